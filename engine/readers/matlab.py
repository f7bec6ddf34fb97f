"""What a MATLAB 4 to 7 file's variables hold. SciPy's compiled reader crashes on a type or size that is wrong."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import IO

_HEADER, _OUTLINE = 128, 4096  # bytes
_PACKED, _COMPLEX, _TEXT = 15, 0x800, 4
_NUMBERS = range(6, 16)
_CELL_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}


def kinds_in(file: IO[bytes]) -> Iterator[str]:
    """NumPy's type for each variable in turn. All but real numbers and text are objects."""
    is_old = 0 in file.read(4)  # later versions open with text
    file.seek(0)
    return _version_4(file) if is_old else _version_5(file)


def _version_4(file: IO[bytes]) -> Iterator[str]:
    while header := file.read(20):
        order = "<" if int.from_bytes(header[:4], "little") < 5000 else ">"
        code, rows, columns, is_complex, name = struct.unpack(f"{order}5I", header)
        if not 0 < name < _OUTLINE:
            raise ValueError("a variable has no name")
        is_sparse, itemsize = code % 10 == 2, (8, 4, 4, 2, 2, 1)[code // 10 % 10]
        file.seek(name + rows * columns * itemsize * (2 if is_complex == 1 and not is_sparse else 1), 1)
        yield "O" if is_complex or is_sparse else "U1" if code % 10 else "f8"


def _version_5(file: IO[bytes]) -> Iterator[str]:
    order = "<" if file.read(_HEADER).endswith(b"IM") else ">"
    while tag := file.read(8):
        kind, size = struct.unpack(f"{order}2I", tag)
        end, opening = file.tell() + size, file.read(min(size, _OUTLINE))
        parts = _parts(zlib.decompressobj().decompress(opening, _OUTLINE)[8:] if kind == _PACKED else opening, order)
        (flags,) = struct.unpack_from(f"{order}I", next(parts)[2])
        if flags & _COMPLEX or flags & 255 not in (_TEXT, *_NUMBERS):
            yield "O"
        else:
            (_, _, shape), _, (cell_type, length, _) = next(parts), next(parts), next(parts)
            sizes = struct.unpack(f"{order}{len(shape) // 4}i", shape)
            if cell_type not in _CELL_TYPES or min(sizes) < 0 or length > 8 * math.prod(sizes):
                raise ValueError("a variable's values do not fit its header")
            yield "U1" if flags & 255 == _TEXT else "f8"
        file.seek(end)


def _parts(data: bytes, order: str) -> Iterator[tuple[int, int, bytes]]:
    """The type, length and opening of a variable's flags, shape, name and values."""
    start = 0
    while True:
        kind, length = struct.unpack_from(f"{order}2I", data, start)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, kind >> 16, data[start + 4 : start + 4 + (kind >> 16)]
            start += 8
        else:
            yield kind, length, data[start + 8 : start + 8 + length]
            start += 8 + length + -length % 8
