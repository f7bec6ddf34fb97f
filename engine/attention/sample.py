"""A one-layer model with seeded weights, small enough to read every number of. A token is a word."""

import math
import re
import zlib

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from ..devices import CPU, seeded
from ..errors import InputError
from ..prompts import Tokens
from ..transformer.capture import Capture, Layer, Projection, probes
from ..transformer.head import Mask

WIDTH, HEADS, HEAD_WIDTH = 8, 2, 4
MAX_TOKENS = 131_072


def seeded_example(text: str, typed: str | None, device: torch.device) -> Capture:
    words, rows = _typed_rows(typed) if typed else (re.findall(r"\w+|\S", text), None)
    if not words:
        raise InputError("the text is empty")
    if len(words) > MAX_TOKENS:
        raise InputError(f"the text has {len(words):,} tokens, and the example reads at most {MAX_TOKENS:,}")
    ids = [zlib.crc32(word.lower().encode()) for word in words]
    x = torch.stack([torch.randn(WIDTH, generator=seeded(seed), device=CPU) for seed in ids]) if rows is None else rows
    x, width = x.to(device), x.shape[1]
    weights = torch.randn(3, HEADS, width, HEAD_WIDTH, generator=seeded(3), device=CPU).to(device) / math.sqrt(width)
    q, k, v = x @ weights  # each (heads, tokens, d)
    output = scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0, :, probes(len(x))]
    projections = {
        name: Projection(x, weight.mT.flatten(0, 1), None) for name, weight in zip("qkv", weights, strict=True)
    }
    layer = Layer(q, k, v, 1 / math.sqrt(HEAD_WIDTH), Mask.causal(len(x), device), output, projections=projections)
    return Capture("example", Tokens(ids, words), {"self": 1}, {("self", 0): layer})


def _typed_rows(typed: str) -> tuple[list[str], Tensor]:
    names: list[str] = []
    rows = []
    for number, line in enumerate(typed.splitlines(), 1):
        if words := re.findall(r"[^\s,;:\[\]]+", line):
            is_named = not re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", words[0])
            names.append(words[0] if is_named else f"x{len(names)}")
            try:
                rows.append([float(word) for word in words[is_named:]])
            except ValueError as error:
                raise InputError(f"line {number} of X: {error}") from error
            if not rows[-1] or len(rows[-1]) != len(rows[0]) or not all(abs(value) < 1e9 for value in rows[-1]):
                raise InputError(
                    f"line {number} of X must have {len(rows[0]) or 'some'} finite numbers, as every line must"
                )
    return names, torch.tensor(rows, device=CPU)
