"""A matrix's colour scale."""

from functools import cache

import numpy as np
from cmap import Colormap
from numpy.typing import NDArray

from eigenscope.engine.matrix import Matrix

from .. import theme


def colours_for(matrix: Matrix) -> NDArray[np.uint8]:
    """(256, 4) RGBA, from the low limit to the high."""
    if matrix.signed:  # pictures keep a pale centre in both themes, or their shapes drown in black
        return _table((theme.named("light") if matrix.image_shape else theme.current()).diverging)
    return _table("matlab:gray") if matrix.image_shape else sequential()


def sequential() -> NDArray[np.uint8]:
    return _table(theme.current().sequential)


def scale_for_points(signed: bool) -> NDArray[np.float32]:
    """(steps, 3). A point in the colour of the paper would vanish, so these scales leave that colour out."""
    if not signed:
        return sequential()[40:236, :3].astype(np.float32) / np.float32(255)
    colours = theme.current()
    stops = np.array([theme.rgb(colour) for colour in (colours.accent, colours.border, colours.contrast)])
    stops[1] = (2 * stops[1] + theme.rgb(colours.muted)) / 3
    return np.stack([np.interp(np.linspace(0, 2, 255), (0, 1, 2), part) for part in stops.T], axis=1).astype(np.float32)


def share_of(matrix: Matrix, value: float) -> float:
    """Where a value lies along the colour bar, as heatmap.frag computes it."""
    low, high = matrix.limits
    return float(min(max((value - low) / (high - low), 0), 1) ** matrix.power)


@cache
def _table(name: str) -> NDArray[np.uint8]:
    return np.ascontiguousarray(Colormap(name)(np.linspace(0, 1, 256), bytes=True))
