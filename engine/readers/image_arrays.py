"""Images stored as one array, in whichever shape and order they were saved."""

import math
from pathlib import Path

import numpy as np

from ..errors import InputError, blaming
from .images import Images
from .pictures import white_of
from .tensors import ArrayFile, open_arrays
from .words import Array

_IMAGE_NAMES = ("images", "faces", "fea", "x", "data")
_LABEL_NAMES = ("people", "names", "labels", "gnd", "target", "y")
_LUMA = (0.299, 0.587, 0.114)
_SURE = 1.5  # times as symmetric one way as the other
_SOME = 200  # images, from which their layout is judged


def read_image_array(path: Path, tensor: str | None, height: int | None, transposed: bool | None) -> Images:
    with blaming(path), open_arrays(path) as file:
        fitting = [n for n, a in file.arrays.items() if a.is_numeric and 2 <= sum(size > 1 for size in a.shape) <= 4]
        usual = next((name for wanted in _IMAGE_NAMES for name in fitting if name.lower() == wanted), None)
        name = file.pick(tensor or usual, fitting, "array of images")
        values = np.squeeze(file.arrays[name].read())
        if values.dtype.kind == "c" or not values.size or not np.isfinite(values).all():
            raise InputError(f"{name} is empty, or holds NaN, infinite or complex values")
        is_matlab = path.suffix.lower() == ".mat"
        pixels, is_flat = _stacked(values, is_matlab), values.ndim == 2
        if is_flat:
            pixels = _unflattened(pixels, height, is_matlab if transposed is None else transposed)
        if transposed is None:
            lines, length = pixels.shape[1:]  # a face is taller than it is wide
            is_usual = is_matlab if lines == length or height else lines < length
            transposed = _lies_on_its_side(pixels, usually=is_flat and is_usual)
        labels = _labels(file, len(pixels))
    if labels is None and (name, values.shape) == ("faces", (4096, 400)):  # Olivetti's file has ten of each, in order
        labels = [str(index // 10 + 1) for index in range(400)]
    pixels, notes = _in_range(np.ascontiguousarray(pixels.swapaxes(1, 2) if transposed else pixels, np.float32))
    people = labels or [""] * len(pixels)
    names = [f"{person}/{index}" if person else f"image {index}" for index, person in enumerate(people)]
    return Images(pixels, names, people, notes, is_transposed=transposed)


def _labels(file: ArrayFile, count: int) -> list[str] | None:
    lists = {n.lower(): a for n, a in file.arrays.items() if math.prod(a.shape) == count and a.kind in "iufUS"}
    if not (
        name := next((name for name in _LABEL_NAMES if name in lists), next(iter(lists)) if len(lists) == 1 else "")
    ):
        return None
    labels = lists[name].read().ravel()
    return [str(label).removesuffix(".0") for label in labels.astype(str)]


def _roughness(values: Array, axis: int, stride: int = 1) -> float:
    """How much values differ from those a stride along an axis."""
    values = np.moveaxis(values, axis, 0)
    return float(np.abs(values[stride:] - values[:-stride]).mean())


def _stacked(values: Array, is_matlab: bool) -> Array:
    """Grey, with the images along the first axis."""
    if values.ndim == 4:
        if not (colour := [axis for axis in (3, 1, 2) if values.shape[axis] in (3, 4)]):
            raise InputError(f"an array of shape {list(values.shape)} has no axis of colours")
        values = np.moveaxis(values, colour[0], -1)[..., :3] @ np.array(_LUMA, np.float32)
    # Neighbouring pixels are alike, and neighbouring images less so.
    corner = values[(slice(_SOME),) * values.ndim].astype(np.float32)
    first, last = _roughness(corner, 0), _roughness(corner, -1)
    is_last = last > (1.1 if is_matlab or values.ndim == 2 else 2) * first
    return np.moveaxis(values, -1, 0) if is_last else values


def _unflattened(rows: Array, height: int | None, by_columns: bool) -> Array:
    """The length of a line of pixels is the stride at which values are most alike."""
    count, size = rows.shape
    if height is not None:
        if size % height:
            raise InputError(f"an image of {size:,} values cannot have a height of {height}")
        return rows.reshape(count, -1, height) if by_columns else rows.reshape(count, height, -1)
    lengths = [length for length in range(2, size // 2 + 1) if size % length == 0 and size / 4 <= length**2 <= 4 * size]
    if not lengths:
        raise InputError(f"rows of {size:,} values fit no image of a usual shape; give their height")
    some = rows[:: count // _SOME or 1].astype(np.float32)
    return rows.reshape(count, -1, min(lengths, key=lambda length: _roughness(some, 1, length)))


def _lies_on_its_side(pixels: Array, usually: bool) -> bool:
    """The mean face is its own mirror image from left to right, and not from top to bottom."""
    mean = pixels[:: len(pixels) // _SOME or 1].mean(0, dtype=np.float64)
    edges = np.hypot(*np.gradient(mean)) if min(mean.shape) > 1 else mean  # which light from one side does not move
    down, across = (float(np.abs(edges - np.flip(edges, axis)).mean()) for axis in (0, 1))
    return _SURE * down < across or (usually and not _SURE * across < down)


def _in_range(pixels: Array) -> tuple[Array, tuple[str, ...]]:
    low, high = float(pixels.min()), float(pixels.max())
    if (low >= 0 and high > white_of(pixels) / 4) or low == high:
        return pixels / np.float32(white_of(pixels)), ()
    low = min(low, 0)
    return (pixels - np.float32(low)) / np.float32(high - low), (
        f"Values from {low:.3g} to {high:.3g} were scaled to 0–1",
    )
