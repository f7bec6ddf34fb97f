"""Named arrays from .npy, .npz and .safetensors files."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..devices import require_memory
from ..errors import InputError


def read_tensors(path: Path, device: torch.device) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The numbers, and the texts: safetensors' metadata, or arrays of strings as JSON."""
    if not path.stat().st_size:
        raise InputError("the file is empty")
    require_memory(2 * path.stat().st_size, device, "this file")
    try:
        if path.suffix.lower() not in (".npy", ".npz"):
            with safe_open(path, "pt", device.type) as file:
                return {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
        with path.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            if not isinstance(loaded, np.ndarray):
                require_memory(2 * sum(entry.file_size for entry in loaded.zip.infolist()), device, "this archive")
            arrays = {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except InputError:
        raise
    except (SafetensorError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        reason = (
            "it holds pickled objects, which could run code"
            if "Object arrays" in str(error)
            else "it is damaged, cut short or of another kind"
        )
        raise InputError(f"the arrays cannot be read: {reason}") from error
    texts = {
        name: json.dumps(array.astype(str).ravel().tolist())
        for name, array in arrays.items()
        if array.dtype.kind in "US"
    }
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}
    return {
        name: torch.from_numpy(np.array(array, np.float32, copy=None)).to(device) for name, array in numbers.items()
    }, texts
