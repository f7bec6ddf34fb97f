"""Images stored as one array, in whichever shape and order they were saved."""

import math
import re
from pathlib import Path

import numpy as np

from ..errors import InputError, blaming
from .images import Images
from .pictures import white_of
from .tensors import ArrayFile, open_arrays, texts_of
from .words import Array

_IMAGE_NAMES = ("images", "faces", "fea", "x", "data")
_LABEL_NAMES = ("people", "labels", "label", "gnd", "target", "y", "names")
_LUMA = (0.299, 0.587, 0.114)
_SURE = 1.5  # times as symmetric one way as the other
_SOME = 200  # images, from which their layout is judged


def read_image_array(path: Path, tensor: str | None, height: int | None, transposed: bool | None) -> Images:
    with blaming(path), open_arrays(path) as file:
        fitting = [n for n, a in file.arrays.items() if a.is_numeric and 2 <= sum(size > 1 for size in a.shape) <= 4]
        usual = next((name for wanted in _IMAGE_NAMES for name in fitting if name.lower() == wanted), None)
        name = file.pick(tensor or usual, fitting, "array of images")
        values = file.arrays[name].read()
        if values.ndim > 2 and values.shape[0] == 1 and np.squeeze(values).ndim == 2:
            raise InputError(f"{name} holds one image, and PCA needs two")
        values = np.squeeze(values)
        if values.dtype.kind == "c" or not values.size or not np.isfinite(values).all():
            raise InputError(f"{name} is empty, or holds NaN, infinite or complex values")
        is_matlab = path.suffix.lower() == ".mat"
        labels, is_flat = None, values.ndim == 2
        if values.ndim == 4 and not _colour_axes(values):  # people, and each one's images
            labels = [str(person + 1) for person in range(len(values)) for _ in range(values.shape[1])]
            values = values.reshape(-1, *values.shape[2:])
        pixels = _stacked(values, is_matlab)
        if is_flat:
            pixels = _unflattened(pixels, height)
        if transposed is None:
            lines, length = pixels.shape[1:]  # a face is taller than it is wide
            is_told = is_flat and height is not None and lines != length
            is_usual = is_flat and (is_matlab if lines == length else lines < length)
            transposed = length == height if is_told else _lies_on_its_side(pixels, is_usual)
        labels = labels or _labels(file, name, len(pixels))
    if labels is None and (name, values.shape) == ("faces", (4096, 400)):  # Olivetti's file has ten of each, in order
        labels = [str(index // 10 + 1) for index in range(400)]
    pixels, notes = _in_range(np.ascontiguousarray(pixels.swapaxes(1, 2) if transposed else pixels, np.float32))
    if labels is None and (
        unread := [n for n, a in file.arrays.items() if a.kind == "O" and n.lower() in _LABEL_NAMES]
    ):
        notes += (f"{unread[0]} holds objects or cells, which are not read; save the names as text or numbers",)
    people = labels or [""] * len(pixels)
    names = [f"{person}/{index}" if person else f"image {index}" for index, person in enumerate(people)]
    return Images(pixels, names, people, notes, is_transposed=transposed)


def _labels(file: ArrayFile, images: str, count: int) -> list[str] | None:
    """From a list with a usual name, or the only list; as text, whole numbers or one-hot rows."""
    partner = re.sub(r"(?i)^(x|images|faces|fea)", "", images).lower()  # x_test goes with y_test
    lists = {
        n.lower(): a for n, a in file.arrays.items() if count in a.shape[:2] and n != images and a.kind in "biufUS"
    }
    usual = [name + ending for ending in (partner, "") for name in _LABEL_NAMES if name + ending in lists]
    for name in usual or (lists if len(lists) == 1 else ()):
        labels = np.squeeze(lists[name].read())
        if labels.ndim == 2 and labels.dtype.kind in "biuf" and len(labels) == count and (labels.sum(1) == 1).all():
            labels = labels.argmax(1)
        if labels.shape != (count,) or (labels.dtype.kind == "f" and (labels % 1).any()):
            continue
        if (key := file.arrays.get("target_names")) and labels.dtype.kind in "iu" and key.kind in "US":
            labels = key.read().ravel()[labels] if 0 <= labels.min() <= labels.max() < math.prod(key.shape) else labels
        return [label.strip().removesuffix(".0") for label in texts_of(labels)]
    return None


def _colour_axes(values: Array) -> list[int]:
    """Those of three or four layers that look alike, as the channels of one picture do."""
    corner = values[(slice(_SOME),) * 4].astype(np.float32)
    limit = _roughness(corner, 0) / 2
    return [
        a
        for a in (3, 1, 2)
        if values.shape[a] in (3, 4)
        and (a != 1 or _roughness(corner[:, :3] - corner[:, :3].mean((2, 3), keepdims=True), 1) < limit)
    ]


def _roughness(values: Array, axis: int, stride: int = 1) -> float:
    """How much values differ from those a stride along an axis."""
    values = np.moveaxis(values, axis, 0)
    return float(np.abs(values[stride:] - values[:-stride]).mean())


def _stacked(values: Array, is_matlab: bool) -> Array:
    """Grey, with the images along the first axis."""
    if values.ndim == 4:
        values = np.moveaxis(values, _colour_axes(values)[0], -1)[..., :3] @ np.array(_LUMA, np.float32)
    # Neighbouring pixels are alike, and neighbouring images less so.
    corner = values[(slice(_SOME),) * values.ndim].astype(np.float32)
    first, last = _roughness(corner, 0), _roughness(corner, -1)
    is_last = last > (1.1 if is_matlab or values.ndim == 2 else 2) * first
    return np.moveaxis(values, -1, 0) if is_last else values


def _unflattened(rows: Array, height: int | None) -> Array:
    """The length of a line of pixels is the stride at which values are most alike."""
    count, size = rows.shape
    if height is not None and size % height:
        raise InputError(f"an image of {size:,} values cannot have a height of {height}")
    lengths = [n for n in range(2, size // 2 + 1) if size % n == 0 and size / 4 <= n * n <= 4 * size]
    lengths = [n for n in (size // height, height) if n < size] if height else lengths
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
