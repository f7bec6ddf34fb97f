"""Stanford PLY, as text or binary, with polygons of mixed sizes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from .polygons import MeshFile, require_finite, triangulate, unit_colours
from .text import decode, read_bytes
from .words import Array, Lines, is_count

_TYPES = {
    **dict.fromkeys(("char", "int8"), "i1"),
    **dict.fromkeys(("uchar", "uint8"), "u1"),
    **dict.fromkeys(("short", "int16"), "i2"),
    **dict.fromkeys(("ushort", "uint16"), "u2"),
    **dict.fromkeys(("int", "int32"), "i4"),
    **dict.fromkeys(("uint", "uint32"), "u4"),
    **dict.fromkeys(("float", "float32"), "f4"),
    **dict.fromkeys(("double", "float64"), "f8"),
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNER_NAMES = ("vertex_indices", "vertex_index")

# Each property's values, joined. A list property's lengths stand under its name with "#" in front.
Columns = dict[str, Array]


@dataclass(frozen=True)
class _Property:
    name: str
    type: str
    length_type: str | None = None  # set for a list


@dataclass
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)

    def cut_short(self) -> InputError:
        return InputError(f"the file is damaged or cut short: it ends inside its {self.count:,} {self.name} records")


def read_ply(path: Path) -> MeshFile:
    data = read_bytes(path)
    if not re.search(rb"^format\s+binary", data[:4096], re.MULTILINE):
        data = decode(data).encode()
    end = re.search(rb"^[ \t\r]*end_header[ \t\r]*\n", data, re.MULTILINE)
    if not re.match(rb"(?i)\s*ply", data):
        raise InputError("this is not a PLY file: it must begin with 'ply'")
    if not end:
        raise InputError("the file is cut short: its header has no end_header line")
    header = data[: end.end()].decode("latin-1")
    is_text, elements = _parse_header(header)

    found: dict[str, Columns] = {}
    if is_text:
        lines = Lines.of(data[end.end() :].decode(errors="replace"), header.count("\n") + 1)
        for element in elements:
            found[element.name], lines = _text_columns(element, lines), lines[element.count :]
    else:
        offset = end.end()
        for element in elements:
            found[element.name], offset = _binary_columns(element, data, offset)
        if data[offset:].strip():
            raise InputError(f"the file is damaged: it is {len(data) - offset:,} bytes longer than it declares")
    return _mesh(found)


def _mesh(found: dict[str, Columns]) -> MeshFile:
    vertex, face = found.get("vertex", {}), found.get("face", {})
    if not {"x", "y", "z"} <= vertex.keys():
        raise InputError("the file has no vertices with x, y and z")
    if found.get("tristrips"):
        raise InputError("the faces are stored as triangle strips; save the mesh with plain faces")
    vertices = np.stack([vertex[axis] for axis in "xyz"], axis=1, dtype=np.float64)
    require_finite(vertices)
    channels = [vertex.get(name, vertex.get(f"diffuse_{name}")) for name in ("red", "green", "blue")]
    present = [channel for channel in channels if channel is not None]
    colours = unit_colours(np.nan_to_num(np.stack(present, axis=1))) if len(present) == 3 else None
    if not face:
        return MeshFile(vertices, colours=colours)
    name = next((name for name in _CORNER_NAMES if f"#{name}" in face), None)
    if name is None:
        raise InputError("the faces have no vertex_indices list")
    counts = face[f"#{name}"]
    return MeshFile(vertices, triangulate(vertices, face[name], counts, lambda index: f"face {index}"), colours)


def _parse_header(header: str) -> tuple[bool, list[_Element]]:
    order = "="
    elements: list[_Element] = []
    for number, line in enumerate(header.split("\n"), 1):
        try:
            match line.lower().split():
                case ["format", name, *_]:
                    order = _BYTE_ORDERS[name]
                case ["element", name, count] if is_count(count):
                    elements.append(_Element(name, int(count)))
                case ["property", "list", length, kind, name] if _TYPES[length][0] != "f":
                    elements[-1].properties.append(_Property(name, order + _TYPES[kind], order + _TYPES[length]))
                case ["property", kind, name]:
                    elements[-1].properties.append(_Property(name, order + _TYPES[kind]))
                case ["element" | "property", *_]:
                    raise KeyError(line)
        except LookupError:
            raise InputError(f"line {number} of the header is not valid: {line.strip()[:60]!r}") from None
    return order == "=", [element for element in elements if element.count and element.properties]


def _text_columns(element: _Element, lines: Lines) -> Columns:
    if len(lines) < element.count:
        raise element.cut_short()
    rest = lines[: element.count]
    columns = {}
    for item in element.properties:
        counts = np.ones(element.count, np.int64)
        if item.length_type:
            counts = columns[f"#{item.name}"] = rest.table(0, 1, np.int64)[:, 0]
            rest = Lines(rest.words, rest.starts + 1, rest.counts - 1, rest.numbers)
        if not item.name.startswith("n"):  # normals are unused, and scanners write NaN in them
            columns[item.name] = rest.ragged(0, counts, np.float64 if "f" in item.type else np.int64)
        rest = Lines(rest.words, rest.starts + counts, rest.counts - counts, rest.numbers)
    return columns


def _binary_columns(element: _Element, data: bytes, offset: int) -> tuple[Columns, int]:
    """Records are read in runs that share their list lengths; most files are one run."""
    runs: list[Array] = []
    remaining, window = element.count, element.count
    while remaining:
        record = _record_type(element, data, offset)
        count = min(remaining, window, (len(data) - offset) // record.itemsize)
        if count == 0:
            raise element.cut_short()
        run = np.frombuffer(data, record, count, offset)
        for lengths in (f"#{item.name}" for item in element.properties if item.length_type):
            differs = run[lengths] != run[lengths][0]
            run = run[: differs.argmax()] if differs.any() else run
        runs.append(run)
        offset, remaining, window = offset + run.nbytes, remaining - len(run), 4 * len(run)
    names = runs[0].dtype.names or ()
    parts = {name: [run[name].reshape(-1) for run in runs] for name in names}
    return {name: np.concatenate(pieces) if len(runs) > 1 else pieces[0] for name, pieces in parts.items()}, offset


def _record_type(element: _Element, data: bytes, offset: int) -> np.dtype[np.void]:
    fields: dict[str, tuple[str, int]] = {}
    for item in element.properties:
        length = 1
        if item.length_type:
            size = int(item.length_type[2])
            length = int.from_bytes(data[offset : offset + size], "big" if ">" in item.type else "little")
            fields[f"#{item.name}"] = (item.length_type, 1)
            offset += size
        fields[item.name] = (item.type, length)
        offset += length * int(item.type[2])
    if offset > len(data):
        raise element.cut_short()
    return np.dtype([(name, kind, (length,)) for name, (kind, length) in fields.items()])
