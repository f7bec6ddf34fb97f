"""How far apart two surfaces must be for the depth buffer to tell them apart."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .decompose import lens_of
from .pipeline import Pipeline

_POINTS = 240


@dataclass(frozen=True)
class Precision:
    distances: Tensor
    fixed: Tensor  # the step in distance that changes a 24-bit buffer by one
    floating: Tensor  # the same for a float32 buffer


def precision_of(pipeline: Pipeline) -> Precision | None:
    """From near to far, or None for a matrix that is no usual projection."""
    lens = lens_of(pipeline.projection, pipeline.lowest_depth)
    if lens is None or lens.far <= 0:
        return None
    near = lens.near if lens.near > 0 else lens.far / 1000
    far = lens.far if math.isfinite(lens.far) else 1e6 * near
    like = pipeline.projection
    distances = torch.logspace(math.log10(near), math.log10(far), _POINTS + 2, dtype=like.dtype, device=like.device)[
        1:-1
    ]
    (a, b), (c, d) = like[2:, 2:].tolist()
    z = distances if c > 0 else -distances
    ndc, span = (a * z + b) / (c * z + d), 1 - pipeline.lowest_depth
    slope = abs(a * d - b * c) / (c * z + d).square() / span  # of stored depth against distance
    stored = (ndc - pipeline.lowest_depth) / span
    # OpenGL rounds z to float32 before it moves it from −1…1 to 0…1, which undoes reversed Z.
    spacing = torch.maximum(_float32_spacing(stored), _float32_spacing(ndc) / span)
    return Precision(distances, 1 / (2**24 - 1) / slope, spacing / slope)


def _float32_spacing(values: Tensor) -> Tensor:
    return (values.abs().clamp(min=2.0**-126).log2().floor() - 23).exp2()
