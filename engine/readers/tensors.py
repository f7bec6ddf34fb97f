"""Named arrays in .npy, .npz, .safetensors and MATLAB files, each read only when it is asked for."""

import io
import json
import math
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import torch
from numpy.lib import format as npy
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..devices import CPU, require_memory, to_host
from ..errors import AmbiguousInputError, InputError
from .archives import ZIP_DAMAGE, require_deflated
from .matlab import kinds_in
from .words import Array

# NumPy parses a header as Python. h5py and SciPy report damage as whichever built-in error is nearest.
ARRAY_DAMAGE = (
    *ZIP_DAMAGE,
    SafetensorError,
    TokenError,
    SyntaxError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
)
_MOST_HEADER_BYTES = 1 << 14


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, ...]
    kind: str  # NumPy's letter for it
    itemsize: int
    read: Callable[[], Array]

    @property
    def is_numeric(self) -> bool:
        return self.kind in "biuf"


@dataclass(frozen=True)
class ArrayFile:
    arrays: dict[str, Stored]
    metadata: dict[str, str] = field(default_factory=dict)

    def pick(self, chosen: str | None, fitting: list[str], what: str) -> str:
        """The chosen array, or the only one that fits."""
        if not fitting and any(array.kind == "O" for array in self.arrays.values()):
            raise InputError("it holds pickled objects, which could run code; save plain arrays with numpy.savez")
        if not fitting:
            held = ", ".join(f"{name} {list(array.shape)}" for name, array in self.arrays.items())
            raise InputError(f"it holds no {what}, only {held[:200] or 'an empty archive'}")
        if chosen in fitting or (chosen is None and len(fitting) == 1):
            return chosen or fitting[0]
        question = f"{f'{chosen!r} is no {what}. ' if chosen else ''}Which array is meant?"
        raise AmbiguousInputError(question, "tensor", {name: name for name in fitting[:8]})


@contextmanager
def open_arrays(path: Path) -> Iterator[ArrayFile]:
    if not path.stat().st_size:
        raise InputError("the file is empty")
    opener = {".npy": _numpy, ".npz": _numpy, ".mat": _matlab}.get(path.suffix.lower(), _safetensors)
    with ExitStack() as stack:
        with _as_damage():
            file = opener(path, stack)
        yield file


def read_tensors(path: Path, device: torch.device) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The numbers in float32, and the texts: safetensors' metadata, or arrays of strings as JSON."""
    numbers, texts = {}, {}
    with open_arrays(path) as file:
        require_memory(sum(4 * math.prod(array.shape) for array in file.arrays.values()), device, "this file")
        for name, array in file.arrays.items():
            if array.is_numeric:
                numbers[name] = torch.from_numpy(np.array(array.read(), np.float32, copy=None)).to(device)
            elif array.kind in "USO":
                texts[name] = json.dumps(texts_of(array.read()))
    return numbers, texts | file.metadata


def texts_of(values: Array) -> list[str]:
    texts: list[str] = (
        (np.char.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values.astype(str))
        .ravel()
        .tolist()
    )
    return texts


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*ARRAY_DAMAGE, MemoryError) as error:
        is_pickle = "Object arrays" in str(error)
        reason = (
            "it holds pickled objects, which could run code"
            if is_pickle
            else "it is damaged, cut short or of another kind"
        )
        raise InputError(f"the arrays cannot be read: {reason}") from error


def _stored(name: str, shape: Any, dtype: np.dtype[Any], read: Callable[[], Array]) -> Stored:
    if min(shape, default=0) < 0 or not dtype.itemsize or (not math.prod(shape) and max(shape) > 1 << 24):
        raise InputError(f"it is damaged: the array {name} is declared as {list(shape)} of {dtype}")

    def guarded() -> Array:
        # With room for what it becomes: Python's strings, or floats.
        extra = 100 if dtype.kind in "US" else 0 if dtype.kind == "f" and dtype.itemsize >= 4 else 8
        require_memory((dtype.itemsize + extra) * math.prod(shape), CPU, f"the array {name}")
        with _as_damage():
            values = read()
        if values.dtype.kind == "U":
            codes = values.ravel().view(f"{values.dtype.byteorder}u4")
            if ((codes > 0x10FFFF) | (codes >> 11 == 0xD800 >> 11)).any():
                raise InputError(f"it is damaged: the array {name} holds codes that are no characters")
        return values

    return Stored(tuple(shape), dtype.kind, dtype.itemsize, guarded)


def _numpy(path: Path, stack: ExitStack) -> ArrayFile:
    def member(name: str, stream: IO[bytes]) -> Stored:
        opening = io.BytesIO(stream.read(_MOST_HEADER_BYTES))  # NumPy would read as much as the header claims
        header = npy.read_array_header_1_0 if npy.read_magic(opening) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(opening)

        def read() -> Array:
            stream.seek(0)
            return npy.read_array(stream, allow_pickle=False)

        return _stored(name, shape, dtype, read)

    file = stack.enter_context(path.open("rb"))
    is_single = file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
    file.seek(0)
    if is_single:
        return ArrayFile({path.stem: member(path.stem, file)})
    archive = stack.enter_context(zipfile.ZipFile(file))
    for entry in archive.infolist():
        require_deflated(entry)
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    return ArrayFile({name[:-4]: member(name[:-4], stack.enter_context(archive.open(name))) for name in names})


def _safetensors(path: Path, stack: ExitStack) -> ArrayFile:
    file = stack.enter_context(safe_open(path, "pt", "cpu"))

    def read(name: str) -> Array:
        with CPU:
            stored = file.get_tensor(name)
            return to_host(stored.float() if stored.is_floating_point() and stored.itemsize < 4 else stored.clone())

    arrays = {}
    for name in file.keys():  # noqa: SIM118
        outline = file.get_slice(name)
        kind = np.float32 if "F" in outline.get_dtype() else np.int64
        arrays[name] = _stored(name, outline.get_shape(), np.dtype(kind), partial(read, name))
    return ArrayFile(arrays, file.metadata() or {})


def _matlab(path: Path, stack: ExitStack) -> ArrayFile:
    """With the shapes that MATLAB shows."""
    import h5py
    import scipy.io

    if h5py.is_hdf5(path):  # version 7.3
        file = stack.enter_context(h5py.File(path, "r"))
        # A link or an external dataset would read other files.
        own = {name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)}
        sets = {
            n: d for n, d in own.items() if isinstance(d, h5py.Dataset) and d.shape and not (d.external or d.is_virtual)
        }
        return ArrayFile(
            {n: _stored(n, d.shape[::-1], d.dtype, partial(lambda d: d[()].T, d)) for n, d in sets.items()}
        )
    with path.open("rb") as stream:
        kinds = list(kinds_in(stream))
    try:
        listed = scipy.io.whosmat(path)
    except scipy.io.matlab.MatReadError as error:
        raise ValueError from error

    def read(name: str, kind: str) -> Array:
        if kind == "O":
            raise InputError(f"{name} is a cell, a struct, or sparse or complex, and only plain arrays are read")
        return np.asarray(scipy.io.loadmat(path, variable_names=[name])[name])

    arrays: dict[str, Stored] = {}
    for (name, shape, _), kind in zip(listed, kinds, strict=True):
        arrays.setdefault(name, _stored(name, shape, np.dtype(kind), partial(read, name, kind)))  # as loadmat does
    return ArrayFile(arrays)
