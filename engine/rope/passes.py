"""Passes of a model over a text, with its own rotation or with ours in its place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import torch
from torch import Tensor

from ..checks import Check
from ..devices import precise
from ..errors import InputError
from ..models import Model
from ..progress import Progress
from ..prompts import Prompt, Tokens
from ..result import relative_error
from ..transformer.capture import Capture, Layer
from ..transformer.head import Mask
from .frequencies import Scheme, inverse_frequencies
from .from_config import scheme_of
from .result import Setup
from .rotation import rotate
from .settings import Pairing, Precision, RopeSettings

MOST_SEEDED = 4096  # positions of a seeded pass
_PROBE_LENGTH = 8


@dataclass(frozen=True)
class Wiring:
    """Which of a head's dimensions turn, listed in the order of the weights' rows, and how they pair."""

    dimensions: tuple[int, ...]
    pairing: Pairing
    direction: int = 1
    still: frozenset[int] = frozenset()  # layers that do not rotate

    def turn(self, x: Tensor, frequencies: Tensor, gain: float, precision: Precision = "float32") -> Tensor:
        """x is (…, positions, d), from position 0."""
        inside, turned = list(self.dimensions), x.clone()
        places = torch.arange(x.shape[-2], device=frequencies.device)
        turned[..., inside] = gain * rotate(
            x[..., inside], places, self.direction * frequencies, self.pairing, precision
        )
        return turned


@dataclass(frozen=True)
class Change:
    base: float | None = None
    scaling: str | None = None
    factor: float | None = None
    pairing: Pairing | None = None
    angles: Precision | None = None

    @classmethod
    def of(cls, settings: RopeSettings) -> Self:
        return cls(settings.new_base, settings.new_scaling, settings.factor, settings.new_pairing, settings.angles)

    def __str__(self) -> str:
        parts = {
            f"base {self.base or 0:,.10g}": self.base,
            f"{'no' if self.scaling == 'default' else self.scaling} scaling": self.scaling,
            f"factor {self.factor or 0:g}": self.factor,
            f"{self.pairing} pairing": self.pairing,
            f"{self.angles} angles": self.angles,
        }
        return ", ".join(text for text, value in parts.items() if value) or "nothing changed yet"

    def factor_for(self, scheme: Scheme) -> float:
        return self.factor or scheme.number("factor", 4)

    def applied_to(self, scheme: Scheme) -> Scheme:
        scheme = replace(scheme, base=self.base or scheme.base)
        if self.scaling and self.scaling != scheme.rope_type:
            return scheme.stretched(self.scaling, self.factor_for(scheme), scheme.trained_context)
        return replace(scheme, parameters={**scheme.parameters, "factor": self.factor}) if self.factor else scheme


@dataclass(frozen=True, eq=False)
class Passes:
    own: Capture
    wiring: Wiring
    rerun: Callable[[Change], Capture]

    @property
    def is_seeded(self) -> bool:
        return self.own.kind == "example"

    def index(self, layer: int) -> int:
        """A seeded pass has the one layer."""
        return 0 if self.is_seeded else layer


def layer_of(capture: Capture, index: int, progress: Progress) -> Layer:
    layer = capture.layer("self", index, progress)
    assert isinstance(layer, Layer)
    return layer


def seeded_passes(setup: Setup) -> Passes:
    """One head whose q and k are the same at every position, so that all its pattern comes from the rotation."""
    rotor, length = setup.rotor, min(setup.length, MOST_SEEDED)
    wiring = Wiring(tuple(range(len(rotor.q))), rotor.pairing)
    tokens = Tokens(list(range(length)), list(map(str, range(length))))

    def rerun(change: Change) -> Capture:
        frequencies, gain = inverse_frequencies(change.applied_to(setup.scheme), setup.length, rotor.q.device)
        given = torch.stack([rotor.q, rotor.k]).float()[:, None, None].expand(-1, -1, length, -1)
        rewired = replace(wiring, pairing=change.pairing or wiring.pairing)
        q, k = rewired.turn(given, frequencies, gain, change.angles or "float32")
        layer = Layer(q, k, None, len(rotor.q) ** -0.5, Mask.causal(length, q.device))
        return Capture("example", tokens, {"self": 1}, {("self", 0): layer})

    return Passes(rerun(Change()), wiring, rerun)


def model_passes(model: Model, prompt: Prompt, wiring: Wiring) -> Passes:
    from ..transformer.recording import Recording

    length, device = len(prompt.tokens), precise(model.network.device)

    def rerun(change: Change) -> Capture:
        rewired = replace(wiring, pairing=change.pairing or wiring.pairing)

        def turn(layer: int, x: Tensor) -> Tensor:
            if layer in wiring.still or (scheme := scheme_of(model.config, layer)) is None:
                return x
            frequencies, gain = inverse_frequencies(change.applied_to(scheme), length, device)
            applied = inverse_frequencies(scheme, 1, device)[1]  # the model lengthens q and k at position 0 too
            return rewired.turn(x, frequencies, gain / applied, change.angles or "float32")

        return Recording(model, prompt, change != Change(), turn)

    return Passes(Recording(model, prompt, True), wiring, rerun)


def wiring_of(model: Model, progress: Progress) -> Wiring:
    """From behaviour: when every token is the same, q differs from position to position by its rotation alone."""
    from ..transformer.recording import Recording

    config, device = model.config, model.network.device
    if config.is_encoder_decoder or model.network.main_input_name != "input_ids":
        raise InputError(f"{config.model_type} models are no single stack that reads text")
    ids = [config.vocab_size // 2] * _PROBE_LENGTH
    prompt = Prompt({"input_ids": torch.tensor([ids], device=device)}, Tokens(ids, [""] * len(ids)))
    probe, tolerance = Recording(model, prompt, True), max(1e-3, 8 * torch.finfo(model.network.dtype).eps)
    probe.complete(progress)
    queries = [layer_of(probe, index, progress).q.float() for index in probe.indices("self")]
    still = frozenset(index for index, q in enumerate(queries) if relative_error(q[:, :1], q) < tolerance)
    rotating = ((q, scheme_of(config, index)) for index, q in enumerate(queries) if index not in still)
    q, scheme = next(rotating, (queries[0], None))
    if scheme is None:
        raise InputError(f"this {config.model_type} model does not rotate in the layers that its config says")
    frequencies, _ = inverse_frequencies(scheme, len(ids), precise(device))
    pairings: tuple[Pairing, ...] = ("half", "interleaved")
    errors = {
        wiring: relative_error(wiring.turn(q[:, :1].expand_as(q), frequencies, 1), q)
        for start in (0, q.shape[2] - scheme.width)
        for wiring in (
            Wiring(tuple(range(start, start + scheme.width)), *way, still) for way in product(pairings, (1, -1))
        )
    }
    best = min(errors, key=errors.__getitem__)
    if not errors[best] < tolerance:
        raise InputError(f"this {config.model_type} model does not rotate as its config says, under either pairing")
    if getattr(config, "rope_interleave", False) and best.pairing == "half":  # it regroups the pairs as it turns them
        halves = best.dimensions[: scheme.width // 2], best.dimensions[scheme.width // 2 :]
        return replace(best, dimensions=sum(zip(*halves, strict=True), ()), pairing="interleaved")
    return best


def tolerance_for(layer: Layer) -> float:
    """A model's float32 angles drift with position, and rounding grows from layer to layer."""
    return max(2e-4 + 1e-6 * layer.q.shape[1], 16 * torch.finfo(layer.q.dtype).eps)


def rotation_check(ours: Layer, theirs: Layer, index: int) -> Check:
    error = max(relative_error(ours.q.float(), theirs.q.float()), relative_error(ours.k.float(), theirs.k.float()))
    method = f"Q and K of layer {index} when we do all the rotating, against the model's own."
    return Check("rotates as the model does", method, error, tolerance_for(theirs))
