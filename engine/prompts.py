"""What a model is given, as it would be in production: text, a pair, chat messages, token ids or an image."""

import json
import math
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jinja2 import TemplateError
from PIL import Image, ImageDraw
from torch import Tensor

from .errors import AmbiguousInputError, InputError
from .models import Model, visible
from .readers.pictures import read_photo
from .readers.words import Array, is_count

_ROLE = re.compile(r"^(system|user|assistant|tool):[ \t]*", re.MULTILINE | re.IGNORECASE)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_WRITTEN_TOKENS = 32


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    labels: list[str]

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Patches:
    picture: Array  # (height, width, 3) uint8, as the model saw it
    rows: int
    columns: int


@dataclass(frozen=True, eq=False)
class Prompt:
    inputs: dict[str, Tensor]
    tokens: Tokens
    decoder_tokens: Tokens | None = None
    patches: Patches | None = None


def text_prompt(model: Model, text: str, read_as: str, second: str | None, past_context: bool) -> Prompt:
    if not text.strip():
        raise InputError("the text is empty")
    has_decoder, types = model.config.is_encoder_decoder, None
    if read_as == "ids":
        tokens = _listed_ids(model, text)
    else:
        text = _chat_text(model, text) if read_as == "chat" else text
        # A template writes its own start token, and so may a user.
        is_whole = read_as == "chat" or text.startswith(model.processor.bos_token or "\0")
        tokens, types = _tokenized(model, [text, second] if second and not has_decoder else [text], not is_whole)
    _require_fit(model, len(tokens), past_context)
    device = model.network.device
    inputs = {"input_ids": torch.tensor([tokens.ids], device=device)}
    if types and any(types):
        inputs["token_type_ids"] = torch.tensor([types], device=device)
    if not has_decoder:
        return Prompt(inputs, tokens)
    decoder = _decoder_tokens(model, inputs["input_ids"], second)
    _require_fit(model, len(decoder), past_context)
    return Prompt({**inputs, "decoder_input_ids": torch.tensor([decoder.ids], device=device)}, tokens, decoder)


def image_prompt(model: Model, path: Path | None) -> Prompt:
    patch = getattr(model.config, "patch_size", None)
    if not isinstance(patch, int):
        raise InputError(
            f"{model.config.model_type} models do not cut an image into plain patches, so they cannot be shown"
        )
    pixels = torch.from_numpy(
        model.processor(read_photo(path) if path else _drawn_scene(), return_tensors="np")["pixel_values"]
    )
    picture = pixels[0].permute(1, 2, 0).numpy()
    if getattr(model.processor, "do_normalize", False):
        picture = picture * model.processor.image_std + model.processor.image_mean
    rows, columns = picture.shape[0] // patch, picture.shape[1] // patch
    picture = (255 * picture[: rows * patch, : columns * patch].clip(0, 1)).round().astype(np.uint8)
    labels = [f"{row},{column}" for row in range(rows) for column in range(columns)]
    inputs = {"pixel_values": pixels.to(model.network.device, model.network.dtype)}
    return Prompt(inputs, Tokens(list(range(len(labels))), labels), patches=Patches(picture, rows, columns))


def _require_fit(model: Model, count: int, past_context: bool) -> None:
    limit, is_rotary = model.context_length, bool(getattr(model.config, "rope_parameters", None))
    if limit and count > limit and not (past_context and is_rotary):
        message = f"the text has {count:,} tokens, and the model reads at most {limit:,}"
        if is_rotary:
            raise AmbiguousInputError(
                f"{message}; its positions are rotary, so it can be made to go on", "past_context", {"Go past it": True}
            )
        raise InputError(message)


def _tokenized(model: Model, texts: list[str], adds_special: bool) -> tuple[Tokens, list[int] | None]:
    tokenizer = model.processor
    encoded = tokenizer(
        *texts, add_special_tokens=adds_special, return_offsets_mapping=tokenizer.is_fast, verbose=False
    )
    ids: list[int] = encoded["input_ids"]
    if not ids:
        raise InputError("the text is empty")
    if max(ids) >= (count := getattr(model.network.get_input_embeddings(), "num_embeddings", math.inf)):
        raise InputError(f"the tokenizer gives the id {max(ids):,}, and the model has {count:,} tokens")
    if not tokenizer.is_fast:
        return Tokens(ids, model.labels(ids)), encoded.get("token_type_ids")
    places = zip(model.pieces(ids), encoded.sequence_ids(), encoded["offset_mapping"], strict=True)
    spans = [(piece, texts[which or 0][start:stop], stop) for piece, which, (start, stop) in places]
    return Tokens(ids, _labels(spans)), encoded.get("token_type_ids")


def _labels(spans: list[tuple[str, str, int]]) -> list[str]:
    """A token that holds some of a character's bytes shows the character, numbered if it takes several."""
    labels: list[str] = []
    for (is_partial, _), members in groupby(spans, lambda span: ("\ufffd" in span[0] or not span[0], span[2])):
        run = list(members)
        for part, (piece, text, _) in enumerate(run, 1):
            shown = " " * (piece.startswith(" ") and not text.startswith(" ")) + text if is_partial else piece
            labels.append(visible(shown) + (str(part).translate(_SUBSCRIPTS) if is_partial and len(run) > 1 else ""))
    return labels


def _listed_ids(model: Model, text: str) -> Tokens:
    words, size = re.findall(r"[^\s,;\[\]()]+", text.replace("tensor", "")), model.config.vocab_size
    for word in words or [text]:
        if not (is_count(word) and int(word) < size):
            raise InputError(f"{word[:30]!r} is no token id: ids run from 0 to {size - 1:,}")
    ids = list(map(int, words))
    return _from_ids(model, ids)


def _from_ids(model: Model, ids: list[int]) -> Tokens:
    labels = model.labels(ids)
    if any(label.startswith("⟨") for label in labels):  # whole characters may show if the ids are a text's own
        again, _ = _tokenized(model, [model.processor.decode(ids) or " "], False)
        labels = again.labels if again.ids == ids else labels
    return Tokens(ids, labels)


def _chat_text(model: Model, text: str) -> str:
    if not model.processor.chat_template:
        raise InputError("this model has no chat template; use its instruction-tuned version, or plain text")
    messages = _messages(text)
    try:
        is_waiting = messages[-1]["role"] != "assistant"
        return str(model.processor.apply_chat_template(messages, tokenize=False, add_generation_prompt=is_waiting))
    except (TemplateError, TypeError, ValueError) as error:
        raise InputError(f"the model's chat template refuses these messages: {error}") from error


def _messages(text: str) -> list[dict[str, Any]]:
    if not text.lstrip().startswith(("[", "{")):
        opening, *rest = _ROLE.split(text)
        turns = [("user", opening)] * bool(opening.strip()) + list(zip(rest[::2], rest[1::2], strict=True))
        return [{"role": role.lower(), "content": content.strip()} for role, content in turns]
    try:
        parsed = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"the messages are not valid JSON: {error}") from error
    messages = parsed.get("messages", [parsed]) if isinstance(parsed, dict) else parsed
    if not (
        isinstance(messages, list)
        and messages
        and all(isinstance(m, dict) and {"role", "content"} <= m.keys() for m in messages)
    ):
        raise InputError("the messages must be a list, each with a role and a content")
    return messages


def _decoder_tokens(model: Model, input_ids: Tensor, text: str | None) -> Tokens:
    start = getattr(model.config, "decoder_start_token_id", None)
    if text:
        written, _ = _tokenized(model, [text], True)
        ids = [model.config.pad_token_id if start is None else start]
        return Tokens(ids + written.ids, model.labels(ids) + written.labels)
    if model.output_layer is None:
        raise InputError("this model cannot write, so its decoder needs a second text")
    with model.one_pass(), torch.device(input_ids.device):
        ids = model.network.generate(input_ids, max_length=_WRITTEN_TOKENS, min_length=0, do_sample=False, num_beams=1)[
            0
        ].tolist()
    return _from_ids(model, ids)


def _drawn_scene() -> Image.Image:
    """For a vision model that has been given no picture yet."""
    scene = Image.new("RGB", (448, 448), "#9cc9ee")
    pen = ImageDraw.Draw(scene)
    pen.rectangle((0, 320, 448, 448), "#5c9a4a")
    pen.ellipse((320, 40, 400, 120), "#ffd94a")
    pen.rectangle((90, 220, 260, 350), "#f1e6cf")
    pen.polygon((70, 222, 175, 125, 280, 222), "#b4432f")
    pen.rectangle((155, 275, 195, 350), "#5a3b25")
    return scene
