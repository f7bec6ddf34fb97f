"""Rows to learn from: read or generated, then split, and scaled by the training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import as_file, files
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..devices import CPU, require_memory, seeded
from ..errors import InputError
from ..preview import Preview
from ..readers.words import Array

_GENERATED = 1000


@dataclass(frozen=True, eq=False)
class Rows:
    x: Array  # (rows, inputs)
    y: Array  # indices into `classes`, or numbers
    classes: Sequence[str] | None
    title: str
    inputs: Sequence[str] | None = None
    target: str = "target"
    shape: tuple[int, int] | None = None  # of an image
    spread: float = 1.0  # that an input has once it is scaled
    notes: tuple[str, ...] = ()
    understood: Mapping[str, Any] = field(default_factory=dict)  # the settings that apply to this source
    preview: Preview | None = None


@dataclass(frozen=True, eq=False)
class Scaling:
    """(value − mean) / scale. The last entry is the target's."""

    mean: Array
    scale: Array

    def inputs(self, x: Array, device: torch.device) -> Tensor:
        kind = np.float64 if x.dtype == np.float64 else np.float32
        scaled = np.subtract(x, self.mean[:-1], dtype=kind)
        return torch.from_numpy(np.divide(scaled, self.scale[:-1], out=scaled, dtype=kind)).float().to(device)

    def target(self, y: Array) -> Array:
        """Back in its own units."""
        return np.asarray(y * self.scale[-1] + self.mean[-1])


@dataclass(frozen=True, eq=False)
class Split:
    rows: Rows
    scaling: Scaling
    x: Tensor
    y: Tensor
    held_x: Tensor
    held_y: Tensor
    held: Array  # which rows those are

    @property
    def outputs(self) -> int:
        return len(self.rows.classes or "y")


def held_out_fifth(count: int, seed: int) -> Array:
    if count < 5:
        raise InputError(f"a fifth of the rows is held out, so five are needed, and there are {count}")
    return torch.randperm(count, generator=seeded(seed), device=CPU)[: count // 5].numpy()


def split(rows: Rows, held: Array, device: torch.device, scaling: Scaling | None = None) -> Split:
    require_memory(3 * 4 * rows.x.size, device, f"{len(rows.x):,} rows of {rows.x.shape[1]:,} inputs")
    kept = np.setdiff1d(np.arange(len(rows.x)), held, assume_unique=True)
    x = rows.x[kept]
    if scaling is None:
        # Pixels share one scale, or those at the rim that hardly vary would be blown up.
        mean = np.zeros(x.shape[1]) if rows.shape else x.mean(0)
        scale = np.full(x.shape[1], float(x.max())) if rows.shape else x.std(0) * (np.ptp(x, axis=0) > 0) / rows.spread
        ends = (0.0, 1.0) if rows.classes else (rows.y[kept].mean(), rows.y[kept].std())
        scale = np.append(scale, ends[1])
        scaling = Scaling(np.append(mean, ends[0]), np.where(scale > 0, scale, 1))
    y = torch.from_numpy(
        rows.y.astype(np.int64)
        if rows.classes
        else ((rows.y - scaling.mean[-1]) / scaling.scale[-1]).astype(np.float32)
    )
    return Split(
        rows,
        scaling,
        scaling.inputs(x, device),
        y[kept].to(device),
        scaling.inputs(rows.x[held], device),
        y[held].to(device),
        held,
    )


def of_images(images: Array, labels: Array, title: str) -> Rows:
    classes, y = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError("every image has the same label")
    return Rows(
        images.reshape(len(images), -1), y, list(map(str, classes)), title, shape=(images.shape[1], images.shape[2])
    )


def sample(name: str) -> Rows:
    if name == "digits":
        with as_file(files("eigenscope.resources") / "samples" / "digits.npz") as path, np.load(path) as file:
            return of_images(file["images"], file["labels"], "MNIST digits")
    random = np.random.default_rng(0)
    y, along = np.arange(_GENERATED) % 2, random.random(_GENERATED)
    if name == "wave":
        x = 4 * along - 2
        return Rows(
            x[:, None], np.sin(3 * x) + 0.4 * x + random.normal(0, 0.08, len(x)), None, "generated points", ["x"], "y"
        )
    if name == "xor":
        points = random.uniform(-1, 1, _GENERATED) + 1j * random.uniform(-1, 1, _GENERATED)
        y = (points.real * points.imag > 0).astype(int)
    elif name == "spiral":
        points = (0.08 + along**0.7) * np.exp(1j * np.pi * (3.5 * along**0.7 + y))
    elif name == "circles":
        points = (0.45 + 0.5 * y + random.normal(0, 0.07, _GENERATED)) * np.exp(2j * np.pi * along)
    else:
        points = (1 - 2 * y) * (np.exp(1j * np.pi * along) - 0.5 - 0.25j + random.normal(0, 0.08, _GENERATED))
    x = np.stack([points.real, points.imag], 1) + random.normal(0, 0.02, (_GENERATED, 2))
    return Rows(x, y, ["A", "B"], "generated points", ["x₁", "x₂"])
