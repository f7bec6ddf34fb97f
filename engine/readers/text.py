"""A file's bytes, and its text as UTF-8 with LF line ends."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..devices import CPU, require_memory
from ..errors import InputError
from .archives import require_usual_ratio

MAX_FILE_BYTES = 4 << 30
_CHUNK = 1 << 24
_PACKINGS = {".gz": "gzip", ".bz2": "bz2"}
# Given every code page to choose from, the library takes a short Western file for a DOS or Baltic one.
_ENCODINGS = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1251",
    "cp932",
    "cp949",
    "gb18030",
]


class _Unpacking:
    """Stops as soon as a file turns out to unpack too far."""

    def __init__(self, file: IO[bytes], stream: Any) -> None:
        self._file, self._stream, self._size = file, stream, 0

    def read(self, count: int) -> bytes:
        data: bytes = self._stream.read_buffer(count).to_pybytes()  # Arrow's `read` leaks its buffer on an error
        self._size += len(data)
        require_usual_ratio(self._size, self._file.tell())
        return data


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """A stream of the contents, unpacked if the name ends in .gz or .bz2."""
    with path.open("rb") as file:
        if is_packed(path):
            with pa.input_stream(file, _PACKINGS[path.suffix]) as stream:
                yield _Unpacking(file, stream)
        else:
            yield file


def is_packed(path: Path) -> bool:
    return path.suffix in _PACKINGS


def require_readable(size: int) -> None:
    """Of a file that is read whole."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file holds more than the limit of {MAX_FILE_BYTES >> 30} GB")
    require_memory(2 * size, CPU, "reading it")


def read_bytes(path: Path) -> bytes:
    """The contents, unpacked if the name ends in .gz or .bz2."""
    if path.is_dir():
        raise InputError("this is a folder, and a file is needed")
    require_readable(size := path.stat().st_size)
    chunks: list[bytes] = []
    with unpacked(path) as stream:
        while chunk := stream.read(_CHUNK if chunks or is_packed(path) or not size else size):
            chunks.append(chunk)
            if len(chunks) > 1:
                require_readable(sum(map(len, chunks)))
    if not chunks:
        raise InputError("the file is empty")
    return b"".join(chunks)


def read_buffer(path: Path) -> NDArray[np.uint8]:
    """As `read_bytes`, and several times faster for a large file that is not packed."""
    if is_packed(path) or not (path.is_file() and path.stat().st_size):
        return np.frombuffer(read_bytes(path), np.uint8)
    require_readable(path.stat().st_size)
    return np.fromfile(path, np.uint8)


def decode_with_name(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    require_memory(3 * len(data), CPU, "its text")
    is_blank = bytes(1024) in data  # as a download that stopped leaves it, and valid in every encoding
    match = None if is_blank else charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError("this is not a text file")
    text = str(match)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, match.encoding


def decode(data: bytes) -> str:
    return decode_with_name(data)[0]


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def parse_json(text: str, fault: str = "this is not JSON, or it is cut short") -> Any:
    require_memory(10 * len(text), CPU, "its JSON")
    try:
        value = json.loads(text)
        if re.search(r"\\u[dD][89a-fA-F]", text):  # half a surrogate pair is no text that Arrow or a terminal takes
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InputError(f"{fault}: {error}") from error
    return value
