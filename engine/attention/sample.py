"""A one-layer model with seeded weights, small enough to read every number of. A token is a word."""

import math
import re
import zlib

import torch
from torch.nn.functional import scaled_dot_product_attention

from ..devices import CPU, seeded
from ..errors import InputError
from .head import Capture, Layer

WIDTH, HEADS, HEAD_WIDTH = 8, 2, 4
MAX_TOKENS = 131_072


def seeded_example(text: str, device: torch.device) -> Capture:
    tokens = re.findall(r"\w+|\S", text)
    if not tokens:
        raise InputError("the text is empty")
    if len(tokens) > MAX_TOKENS:
        raise InputError(f"the text has {len(tokens):,} tokens, and the example reads at most {MAX_TOKENS:,}")
    ids = [zlib.crc32(token.lower().encode()) for token in tokens]
    x = torch.stack([torch.randn(WIDTH, generator=seeded(seed), device=CPU) for seed in ids]).to(device)
    w_q, w_k, w_v = projections(device)
    q, k, v = x @ w_q, x @ w_k, x @ w_v  # (heads, tokens, d)
    output = scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]
    return Capture(ids, tokens, [Layer(q, k, v, 1 / math.sqrt(HEAD_WIDTH), True, None, output)], x)


def projections(device: torch.device) -> torch.Tensor:
    """Wq, Wk and Wv, each (heads, width, d)."""
    weights = torch.randn(3, HEADS, WIDTH, HEAD_WIDTH, generator=seeded(3), device=CPU) / math.sqrt(WIDTH)
    return weights.to(device)
