"""MNIST's IDX files: images, and the labels that lie beside them."""

import math
import re
import struct
from pathlib import Path

import numpy as np

from ..errors import InputError, blaming
from .text import read_bytes
from .words import Array

_KINDS = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_idx_pair(path: Path, labels: Path | None) -> tuple[Array, Array]:
    """Either file of the two may be given."""
    first = _read(path)
    if first.ndim == 1:
        images, names = _read(_beside(path, "labels", "images")), first
    else:
        images, names = first, _read(labels or _beside(path, "images", "labels"))
    if images.ndim != 3 or names.shape != images.shape[:1] or not images.size:
        raise InputError(
            f"{path}: images of shape {list(images.shape)} do not go with labels of shape {list(names.shape)}"
        )
    return images, names


def _beside(path: Path, own: str, other: str) -> Path:
    start = re.split(f"(?i){own}", path.name)[0].lower()
    found = sorted(
        file for file in path.parent.iterdir() if file.name.lower().startswith(start + other) and file.is_file()
    )
    if not found:
        raise InputError(
            f"{path}: no file of {other} lies beside it, such as {start}{other}-idx-ubyte; --labels names one"
        )
    return found[0]


def _read(path: Path) -> Array:
    with blaming(path):
        data = read_bytes(path)
        if len(data) < 8 or data[:2] != b"\0\0" or data[2] not in _KINDS or not 0 < 4 * data[3] <= len(data) - 4:
            raise InputError("this is not an IDX file")
        shape, kind, start = struct.unpack_from(f">{data[3]}I", data, 4), np.dtype(_KINDS[data[2]]), 4 + 4 * data[3]
        if math.prod(shape) * kind.itemsize != len(data) - start:
            raise InputError(f"its header promises {' × '.join(map(str, shape))} values: is it cut short?")
        values = np.frombuffer(data, kind, offset=start).reshape(shape)
        if kind.kind == "f" and not np.isfinite(values).all():
            raise InputError("it holds NaN or infinite values")
        return values
