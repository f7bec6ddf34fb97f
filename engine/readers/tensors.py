"""Named arrays in .npy, .npz, .safetensors and MATLAB files, each read only when it is asked for."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from numpy.lib import format as npy
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..devices import CPU, require_memory, to_host
from ..errors import AmbiguousInputError, InputError
from .words import Array


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, ...]
    kind: str  # NumPy's letter for it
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
    except (SafetensorError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        is_pickle = "Object arrays" in str(error)
        reason = (
            "it holds pickled objects, which could run code"
            if is_pickle
            else "it is damaged, cut short or of another kind"
        )
        raise InputError(f"the arrays cannot be read: {reason}") from error


def _stored(name: str, shape: Any, dtype: np.dtype[Any], read: Callable[[], Array]) -> Stored:
    def guarded() -> Array:
        require_memory(dtype.itemsize * math.prod(shape), CPU, f"the array {name}")
        with _as_damage():
            return read()

    return Stored(tuple(shape), dtype.kind, guarded)


def _numpy(path: Path, stack: ExitStack) -> ArrayFile:
    def member(name: str, stream: IO[bytes]) -> Stored:
        header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(stream)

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
        sets = {n: d for n, d in own.items() if isinstance(d, h5py.Dataset) and not (d.external or d.is_virtual)}
        return ArrayFile(
            {n: _stored(n, d.shape[::-1], d.dtype, partial(lambda d: d[()].T, d)) for n, d in sets.items()}
        )
    try:
        listed = scipy.io.whosmat(path)
    except (scipy.io.matlab.MatReadError, TypeError, IndexError) as error:
        raise ValueError from error

    def read(name: str) -> Array:
        values: Array = scipy.io.loadmat(path, variable_names=[name])[name]
        return values

    kinds: dict[str, Any] = {"char": "U1", "cell": object, "struct": object, "sparse": object, "object": object}
    return ArrayFile(
        {n: _stored(n, shape, np.dtype(kinds.get(kind, float)), partial(read, n)) for n, shape, kind in listed}
    )
