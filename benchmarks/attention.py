"""From text to the first map, against eager attention with output_attentions."""

from collections.abc import Iterator

import torch
from transformers import AutoModel, AutoTokenizer

import eigenscope

from .timing import Row, fastest

MODEL, TOKENS = "HuggingFaceTB/SmolLM2-135M", 2048
LAYER, HEAD = 29, 4  # the last layer, so that neither side can stop early


def text_of(tokenizer, count: int) -> str:
    sentences = " ".join(f"Row {n} of the matrix meets column {n * n % 97} in a dot product." for n in range(count))
    return tokenizer.decode(tokenizer(sentences, add_special_tokens=False, verbose=False)["input_ids"][:count])


def run(device: str) -> Iterator[Row]:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModel.from_pretrained(MODEL, dtype=torch.float32, attn_implementation="eager").to(device)
    text = text_of(tokenizer, TOKENS)
    maps = {}

    def ours() -> None:
        result = eigenscope.compute("attention", (model, tokenizer), text=text, layer=LAYER, head=HEAD, device=device)
        maps["ours"] = result.arrays()["weights"]

    def eager() -> None:
        with torch.inference_mode():
            output = model(**tokenizer(text, return_tensors="pt").to(device), output_attentions=True, use_cache=False)
        maps["eager"] = output.attentions[LAYER][0, HEAD].cpu().numpy().copy()

    seconds = fastest(ours, 2, device), fastest(eager, 2, device)
    note = f"difference {abs(maps['ours'] - maps['eager']).max():.0e}"
    yield Row(f"SmolLM2-135M, {len(maps['ours']):,} tokens, text to map", seconds[0], "eager", seconds[1], 3, note)
