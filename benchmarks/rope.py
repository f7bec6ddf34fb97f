"""Rotating q and k, against transformers."""

from collections.abc import Iterator

import torch
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

from eigenscope.engine.devices import precise, resolve
from eigenscope.engine.rope.rotation import rotate

from .timing import Row, fastest


def run(device: str) -> Iterator[Row]:
    q, k = torch.randn(2, 32, 8192, 128, device=device)
    places = torch.arange(8192, device=precise(resolve(device)))
    theta = 1e4 ** -(places[:64].double() / 64)
    angles = (places[:, None] * theta).repeat(1, 2)[None]
    cos, sin = angles.cos().to(q), angles.sin().to(q)  # the peer is given these; we work them out each time

    def peer() -> tuple[torch.Tensor, torch.Tensor]:
        return apply_rotary_pos_emb(q[None], k[None], cos, sin)

    difference = float((rotate(q, places, theta, "half") - peer()[0]).abs().max())
    theirs = fastest(peer, 5, device)
    for pairing, note in (("half", f"difference {difference:.0e}"), ("interleaved", "")):
        ours = fastest(lambda pairing=pairing: [rotate(x, places, theta, pairing) for x in (q, k)], 5, device)
        yield Row(f"RoPE on q and k of (32, 8192, 128), {pairing}", ours, "transformers", theirs, 6, note)
