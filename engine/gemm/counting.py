"""The products of a model's forward pass, from its config alone: it runs on tensors that have shapes and no values."""

import logging
import math
import re
from collections import Counter
from copy import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode
from torch.utils.module_tracker import ModuleTracker

from ..devices import CPU
from ..errors import InputError
from .timing import cells_of, flops_of


@dataclass(frozen=True)
class Product:
    name: str
    count: int
    shape: tuple[int, int, int]  # m, k, n

    @property
    def flops(self) -> int:
        return self.count * flops_of(*self.shape)

    def seconds(self, peak: float, bandwidth: float, itemsize: int) -> float:
        """The longer of doing its arithmetic and moving its numbers."""
        return max(self.flops / peak, self.count * itemsize * cells_of(*self.shape) / bandwidth)


class _Listener(TorchDispatchMode):
    def __init__(self, tracker: ModuleTracker) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._tracker, self._is_scored = tracker, False
        self.counts = Counter[tuple[str, tuple[int, int, int]]]()

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function.overloadpacket.__name__ in ("mm", "addmm", "bmm", "baddbmm"):
            (*batch, m, k), n = args[-2].shape, args[-1].shape[-1]
            name = re.sub(r"\.\d+(?=\.|$)", ".*", max(self._tracker.parents, key=len).partition(".")[2])
            if batch and re.search(r"(?i)(attn|attention|self)$", name):  # scores and outputs come in turn
                name, self._is_scored = f"{name}: {'weights·V' if self._is_scored else 'QKᵀ'}", not self._is_scored
            self.counts[name or "lm_head", (m, k, n)] += math.prod(batch)
        return function(*args, **(kwargs or {}))


def products_of(config: Any, batch: int, length: int) -> tuple[list[Product], int]:
    """And torch's own count of the same pass. Attention is counted whole, with no saving from a causal mask."""
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

    from ..readers.model import network_for

    is_decoder = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING and type(config) not in MODEL_FOR_MASKED_LM_MAPPING
    writes = re.search("CausalLM|LMHead|Generation", config.architectures[0]) if config.architectures else is_decoder
    config = copy(config if config.is_encoder_decoder else config.get_text_config())
    config._experts_implementation = "batched_mm"  # whose shapes do not depend on which experts are chosen
    if not hasattr(config, "vocab_size"):
        raise InputError(f"{config.model_type} models read no text")
    logging.getLogger("torch._subclasses.fake_tensor").setLevel(logging.CRITICAL)  # it logs what it also raises
    try:
        with torch.device(CPU), FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
            network, tokens = network_for(config).eval(), torch.zeros(batch, length, dtype=torch.long)
            inputs = {"input_ids": tokens, **({"decoder_input_ids": tokens} if config.is_encoder_decoder else {})}
            with FlopCounterMode(display=False) as counter, ModuleTracker() as tracker, _Listener(tracker) as listener:
                output = network(**inputs, use_cache=False)[0]
                if writes and network.get_output_embeddings() is None:  # a text model on its own comes without it
                    torch.nn.functional.linear(output, output.new_empty(config.vocab_size, output.shape[-1]))
    except Exception as error:  # each architecture fails in its own way
        reason = str(error).strip().partition("\n")[0][:150]
        if length > (most := getattr(config, "max_position_embeddings", length)):
            reason = f"the model has {most:,} positions"
        raise InputError(f"a {config.model_type} pass over {length:,} tokens cannot be counted ({reason})") from error
    return [Product(name, count, shape) for (name, shape), count in listener.counts.items()], counter.get_total_flops()
