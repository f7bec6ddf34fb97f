"""A file's bytes, and its text as UTF-8 with LF line ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import InputError

MAX_FILE_BYTES = 4 << 30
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


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """A stream of the contents, unpacked if the name ends in .gz or .bz2."""
    packing = {".gz": "gzip", ".bz2": "bz2"}.get(path.suffix)
    with path.open("rb") as file, pa.input_stream(file, packing) if packing else file as stream:
        yield stream


def read_bytes(path: Path) -> bytes:
    """The contents, unpacked if the name ends in .gz or .bz2."""
    if path.is_dir():
        raise InputError("this is a folder, and a file is needed")
    chunks: list[bytes] = []
    size = path.stat().st_size
    with unpacked(path) as stream:
        while size <= MAX_FILE_BYTES and (chunk := stream.read(max(size, 1 << 20) if not chunks else 1 << 24)):
            chunks.append(chunk)
            size = max(size, sum(map(len, chunks)))
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file holds more than the limit of {MAX_FILE_BYTES >> 30} GB")
    if not chunks:
        raise InputError("the file is empty")
    return b"".join(chunks)


def read_buffer(path: Path) -> NDArray[np.uint8]:
    """As `read_bytes`, and several times faster for a large file that is not packed."""
    is_plain = path.suffix not in (".gz", ".bz2") and path.is_file() and 0 < path.stat().st_size <= MAX_FILE_BYTES
    return np.fromfile(path, np.uint8) if is_plain else np.frombuffer(read_bytes(path), np.uint8)


def decode_with_name(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError("this is not a text file")
    text = str(match)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, match.encoding


def decode(data: bytes) -> str:
    return decode_with_name(data)[0]


def read_text(path: Path) -> str:
    return decode(read_bytes(path))
