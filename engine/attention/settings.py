"""The attention lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Score = Literal["position", "entropy", "distance", "previous", "first", "induction", "span"]

_what_if = partial(setting, group="What if", folded=True)
_input = partial(setting, group="Input", folded=True)


class AttentionSettings(Settings):
    text: str = setting(
        "The cat sat on the mat because it was tired", "Text", "What the model reads.", long_text=True, sticky=True
    )
    image: str | None = setting(None, "Image", "The picture that a vision model reads.", is_path=True, sticky=True)
    attention: Literal["encoder", "decoder", "cross"] | None = setting(
        None, "Attention", "Which of an encoder-decoder's three to show. Automatic: the encoder's."
    )
    layer: int | None = setting(None, "Layer", "The layer to show, from 0. Automatic: the first.", ge=0, slider=True)
    head: int = setting(0, "Head", "The head to show, from 0.", ge=0, slider=True)
    show: Literal["head", "mean", "rollout"] = setting(
        "head", "Show", "One head, the mean of the layer's heads, or those means rolled out up to this layer."
    )

    divide_by: Literal["model", "1", "d"] = _what_if(
        "model", "Divide by", "What scores are divided by; most models use √d."
    )
    temperature: float = _what_if(1.0, "Temperature", "Divides the scores once more.", ge=0.01, le=5, slider=True)
    similarity: Literal["dot", "cosine"] = _what_if(
        "dot", "Similarity", "Scaled dot products, or cosines in their place."
    )
    masking: Literal["before", "after"] = _what_if(
        "before", "Mask", "With −∞ before the softmax, or with zero after it."
    )
    head_off: bool = _what_if(False, "Head off", "Zeroes this head's output, to see the next token's chances move.")

    read_as: Literal["plain", "chat", "ids"] = _input(
        "plain", "Text is", "Plain text, chat messages (JSON, or lines such as `user: Hi`), or token ids."
    )
    second_text: str | None = _input(
        None,
        "Second text",
        "A pair's second sentence, or the decoder's text. Automatic: what it writes.",
        long_text=True,
    )
    span: tuple[float, float] | None = _input(
        None,
        "Span",
        "The first and last token of a span; heads are scored by attention to it.",
        parts=("FIRST", "LAST"),
    )
    dtype: Literal["float32", "bfloat16", "float16"] = _input("float32", "Dtype", "What a model is loaded and run in.")
    past_context: bool = _input(False, "Past context", "Lets a rotary model read more tokens than it was made for.")
    example: str | None = _input(
        None,
        "X",
        "Replaces the seeded example's input: a line for each token, its name and then numbers.",
        long_text=True,
    )
    tokens: str | None = _input(
        None, "Tokens", "Labels for your own tensors: a JSON list, or one a line.", long_text=True
    )
    causal: bool | None = _input(None, "Causal", "Whether your own queries see only earlier keys. Automatic: no.")
    capture_layers: str | None = _input(
        None, "Layers to save", "The layers that a capture holds, as in 0,4-7. Automatic: all."
    )
