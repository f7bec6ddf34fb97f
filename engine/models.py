"""The owner of a model: it runs one pass at a time and leaves the model as it found it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import torch

from .errors import InputError

_LOCKS: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


class Model:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network = network.base_model
        self.tokenizer = tokenizer
        self._lock = _LOCKS.setdefault(self.network, threading.Lock())

    @property
    def context_length(self) -> int | None:
        config = self.network.config.get_text_config()
        positions: int | None = getattr(config, "max_position_embeddings", None)
        # RoBERTa's family numbers its positions from just past the padding token.
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        reserved = getattr(table, "padding_idx", None)
        return positions - reserved - 1 if positions and reserved is not None else positions

    def tokenize(self, text: str) -> tuple[list[int], list[str]]:
        """Token ids, special ones included, and how each is displayed."""
        encoded = self.tokenizer(text, return_offsets_mapping=self.tokenizer.is_fast, verbose=False)
        ids: list[int] = encoded["input_ids"]
        if not text.strip() or not ids:
            raise InputError("the text is empty")
        if self.context_length and len(ids) > self.context_length:
            raise InputError(f"the text has {len(ids):,} tokens, and the model reads at most {self.context_length:,}")
        pieces = self.tokenizer.batch_decode([[token] for token in ids], clean_up_tokenization_spaces=False)
        for index, (start, stop) in enumerate(encoded.get("offset_mapping", ())):
            if "\ufffd" in pieces[index] or not pieces[index]:  # some of a character's bytes: show the character
                pieces[index] = text[start:stop]
        return ids, [visible(piece) for piece in pieces]

    @contextmanager
    def one_pass(self, attention: str) -> Iterator[Any]:
        """The network, without dropout or gradients, and attending through the function of that name."""
        with self._lock, torch.no_grad():
            modes = {module: module.training for module in self.network.modules()}
            config = self.network.config.get_text_config()
            original = config._attn_implementation
            self.network.eval()
            config._attn_implementation = attention
            try:
                yield self.network
            finally:
                config._attn_implementation = original
                for module, was_training in modes.items():
                    module.training = was_training


def visible(token: str) -> str:
    return token.translate({ord(" "): "␣", ord("\n"): "↵", ord("\t"): "⇥", ord("\r"): "␍"})
