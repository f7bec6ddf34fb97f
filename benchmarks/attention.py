"""From text to the first map, against eager attention with output_attentions."""

import sys
from collections.abc import Iterator
from functools import partial

import torch
from transformers import AutoModel, AutoTokenizer

import eigenscope

from .timing import Row, fastest, measured

MODEL, TOKENS, HEAD = "HuggingFaceTB/SmolLM2-135M", 2048, 4
LAYERS = (0, 14, 29)  # a pass stops at the layer asked for, so the first, the middle and the last are timed
_OURS = f"""
import eigenscope
eigenscope.compute("attention", "{MODEL}", text=text, layer=29, device="cpu").arrays()
"""
_EAGER = f"""
import torch, transformers
model = transformers.AutoModel.from_pretrained("{MODEL}", dtype=torch.float32, attn_implementation="eager")
with torch.inference_mode():
    ids = transformers.AutoTokenizer.from_pretrained("{MODEL}")(text, return_tensors="pt")
    model(**ids, output_attentions=True, use_cache=False)
"""


def text_of(model: str, count: int) -> str:
    tokenizer = AutoTokenizer.from_pretrained(model)
    sentences = " ".join(f"Row {n} of the matrix meets column {n * n % 97} in a dot product." for n in range(count))
    return tokenizer.decode(tokenizer(sentences, add_special_tokens=False, verbose=False)["input_ids"][:count])


def run(device: str) -> Iterator[Row]:
    tokenizer, text = AutoTokenizer.from_pretrained(MODEL), text_of(MODEL, TOKENS)
    model = AutoModel.from_pretrained(MODEL, dtype=torch.float32, attn_implementation="eager").to(device)
    ours, theirs = {}, {}

    def first_map(layer: int) -> None:
        result = eigenscope.compute("attention", (model, tokenizer), text=text, layer=layer, head=HEAD, device=device)
        ours[layer] = result.arrays()["weights"]

    def eager() -> None:
        with torch.inference_mode():
            output = model(**tokenizer(text, return_tensors="pt").to(device), output_attentions=True, use_cache=False)
        theirs.update({layer: output.attentions[layer][0, HEAD].cpu().numpy().copy() for layer in LAYERS})

    eager_seconds = fastest(eager, 2, device)
    for layer in LAYERS:
        seconds = fastest(partial(first_map, layer), 3, device)
        note = f"difference {abs(ours[layer] - theirs[layer]).max():.0e}"
        yield Row(
            f"SmolLM2-135M, {len(ours[layer]):,} tokens, text to a map of layer {layer}",
            seconds,
            "eager",
            eager_seconds,
            5,
            note,
        )
    if sys.platform == "linux":
        yield Row(
            "The same, last layer: peak memory on the CPU",
            measured(_OURS, text)[0],
            "eager",
            measured(_EAGER, text)[0],
            4,
            unit="MB",
        )
