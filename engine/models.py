"""The owner of a model: it runs one pass at a time and leaves the model as it found it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from .products import FastLinears

_LOCKS: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


class Model:
    def __init__(self, network: Any, processor: Any) -> None:
        """`processor` is a tokenizer or an image processor."""
        network = (
            network.get_base_model()
            if hasattr(network, "peft_config") and hasattr(network, "get_base_model")
            else network
        )
        self.whole = network  # with any task head
        self.network = network if network.can_generate() else network.base_model
        self.processor = processor
        self.newest: object = None  # what was last asked of it; a pass for anything older may give way
        self._lock = _LOCKS.setdefault(network.base_model, threading.Lock())

    @property
    def config(self) -> Any:
        config = self.network.config
        return config if config.is_encoder_decoder else config.get_text_config()

    @property
    def output_layer(self) -> Any:
        """The layer that gives the next token's logits, or None."""
        return self.network.get_output_embeddings() if self.network.can_generate() else None

    @property
    def context_length(self) -> int | None:
        positions: int | None = getattr(self.config, "max_position_embeddings", None)
        # RoBERTa's family numbers its positions from just past the padding token.
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        reserved = getattr(table, "padding_idx", None)
        return positions - reserved - 1 if positions and reserved is not None else positions

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """Each token's text; U+FFFD stands for part of a character."""
        pieces = self.processor.batch_decode([[token] for token in ids], clean_up_tokenization_spaces=False)
        # SentencePiece drops the space that opens a word when the word stands alone.
        raw = self.processor.convert_ids_to_tokens(list(ids))
        return [
            f" {piece}" if (name or "").startswith("▁") and piece[:1] != " " else piece
            for piece, name in zip(pieces, raw, strict=True)
        ]

    def names(self, ids: Sequence[int]) -> list[str]:
        """Each token's text or, for part of a character, its number."""
        pieces = zip(ids, self.pieces(ids), strict=True)
        return [piece if piece and "\ufffd" not in piece else f"⟨{token}⟩" for token, piece in pieces]

    def labels(self, ids: Sequence[int]) -> list[str]:
        return list(map(visible, self.names(ids)))

    @contextmanager
    def one_pass(self, attention: str | None = None) -> Iterator[None]:
        """Without dropout or gradients, and attending through the function of that name."""
        with self._lock, torch.no_grad(), FastLinears():
            modes = {module: module.training for module in self.network.modules()}
            # An encoder and a decoder may each have a copy of the config.
            configs = {id(m.config): m.config for m in modes if hasattr(getattr(m, "config", None), "model_type")}
            originals = [(config, config._attn_implementation) for config in configs.values()]
            # Dynamic RoPE scaling swaps its frequencies in a long pass, and would keep them for the next.
            rotaries = [(m, dict(vars(m)), dict(m._buffers)) for m in modes if hasattr(m, "max_seq_len_cached")]
            self.network.eval()
            for config, original in originals:
                config._attn_implementation = attention or original
            try:
                yield
            finally:
                for config, original in originals:
                    config._attn_implementation = original
                for module, attributes, buffers in rotaries:
                    vars(module).clear()
                    vars(module).update(attributes, _buffers=buffers)
                for module, was_training in modes.items():
                    module.training = was_training

    def run(self, inputs: dict[str, Tensor]) -> Tensor | None:
        """Within `one_pass`. Returns the output layer's input (tokens, width), and spares it the work."""
        given: list[Tensor] = []

        def keep(layer: Any, arguments: tuple[Tensor]) -> Tensor:
            given.append(arguments[0][0])
            return arguments[0][:, -1:]

        if self.output_layer is None:
            self.network(**inputs, **({} if "pixel_values" in inputs else {"use_cache": False}))
            return None
        with self.output_layer.register_forward_pre_hook(keep):
            self.network(**inputs, use_cache=False)
        return given[0]

    def logits(self, rows: Tensor) -> Tensor:
        """Within `one_pass`. The rows ride on a one-token pass, so that any cap or scale on the logits applies."""
        token = torch.zeros(1, 1, dtype=torch.long, device=rows.device)
        inputs = {"input_ids": token, **({"decoder_input_ids": token} if self.config.is_encoder_decoder else {})}
        with self.output_layer.register_forward_pre_hook(lambda *_: rows[None]):
            logits: Tensor = self.network(**inputs, use_cache=False).logits[0].float()
        return logits


def visible(token: str) -> str:
    return token.translate({ord(" "): "␣", ord("\n"): "↵", ord("\t"): "⇥", ord("\r"): "␍"})
