"""Ways to damage a file: at random, and in ways that are made to exhaust memory."""

import bz2
import gzip
import io
import json
import re
import struct
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import safetensors.numpy
import scipy.io

from .fuzz_seeds import delimited, hdf5, ods, one, parquet, saved, workbook, zipped

NUMBERS = [
    b"0",
    b"-1",
    b"1",
    b"3",
    b"0.5",
    b"nan",
    b"inf",
    b"1e30",
    b"1e200",
    b"1e308",
    b"1e999",
    b"1e-320",
    b"9" * 5000,
]
NUMBERS += [b"%d" % n for n in (65_536, 19_999_999, 2**31 - 1, 2**32, 10**12, 2**63 - 1, 2**64, -(2**63))]
MARKS = [*(bytes([mark]) for mark in b"\0\n\r\t \"',;|#%[]{}<>-=*\\/\xff"), "²".encode(), "٣".encode(), rb"\ud800"]
VALUES = [None, True, -1, 0, 1, 3, 0.5, 10**6, 2**31, 10**12, 10**30, 10**400, 1e308, float("nan"), "", "x", "\ud800"]
VALUES += [[], {}, [[]], [None], [-1], ["x", 1], {"x": 1}]
LONG = 200_000


@dataclass(frozen=True)
class Sparse:
    """A file that goes on with zeros, which take no room on the disk."""

    opening: bytes
    size: int


def damaged(data, random):
    """Mostly inside any packing, since its checksum would stop the damage from reaching the parser."""
    if random.random() < 0.6:
        for inside in (_in_stream, _in_zip, _in_json, _in_safetensors, _in_array, _in_matlab):
            if (changed := inside(data, random)) is not None:
                return changed
    return scrambled(data, random)


def scrambled(data, random):
    at = random.randrange(min(len(data), random.choice((64, 512, len(data)))) or 1)
    numbers = list(re.finditer(rb"\d+(\.\d+)?", data))
    match random.randrange(12):
        case 0:
            return data[: random.randrange(len(data) or 1)]
        case 1 | 2:
            flipped = bytearray(data)
            for place in (at, *random.choices(range(len(data) or 1), k=random.choice((0, 1, 8)))):
                flipped[place : place + 1] = random.randbytes(1)
            return bytes(flipped)
        case 3 | 4 | 5 if numbers:
            found = random.choice(numbers[: random.choice((4, len(numbers)))])
            return data[: found.start()] + random.choice(NUMBERS) + data[found.end() :]
        case 6:
            return data[:at] + random.choice(MARKS) + data[at + random.randrange(2) :]
        case 7:
            return data[:at] + data[at + random.choice((1, 4, 30)) :]
        case 8:
            lines = data.split(b"\n")
            place = random.randrange(len(lines))
            lines[place : place + 1] = random.choice(([], [lines[place]] * 2, [random.choice(lines)]))
            return b"\n".join(lines)
        case 9:
            run = random.choice([b"1", b"a", b"1 ", b"1,", b"[", b"a [ ", b'{"a":', b"<a>", *MARKS])
            return data[:at] + run * (LONG // len(run)) + data[at:]
    word = random.choice(
        (b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", bytes(4), b"\0\0\0\x10", b"\xff" * 8)
    )
    at -= at % random.choice((1, 4))
    return data[:at] + word + data[at + len(word) :]


def _in_stream(data, random):
    for magic, module in ((b"\x1f\x8b", gzip), (b"BZh", bz2)):
        if data.startswith(magic):
            return module.compress(scrambled(module.decompress(data), random))
    return None


def _in_zip(data, random):
    if not data.startswith(b"PK"):
        return None
    members = members_of(data)
    name = random.choice([name for name in members if re.search("sheet1|content", name)] * 9 + list(members))
    members[name] = damaged(members[name], random)
    return zipped({key: content for key, content in members.items() if random.random() > 0.03})


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _in_json(data, random):
    try:
        values = [json.loads(data)]
    except ValueError:
        values = None
        with suppress(ValueError):
            values = [json.loads(line) for line in data.splitlines()]
    if not values:
        return None
    owner, key = random.choice(list(_places(values)))
    if isinstance(owner[key], str) and owner[key].startswith("{"):
        owner[key] = _in_json(owner[key].encode(), random).decode()
    elif random.random() < 0.15 and owner is not values:
        del owner[key]
    else:
        owner[key] = random.choice(VALUES)
    return "\n".join(map(json.dumps, values)).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from [(value, key)] * (20 if str(key).startswith("eigenscope") else 1)
        yield from _places(value[key])


def _in_safetensors(data, random):
    if data[4:10] != b'\0\0\0\0{"':
        return None
    end = 8 + int.from_bytes(data[:8], "little")
    if random.random() < 0.5:
        header = _in_json(json.dumps(json.loads(data[8:end]), sort_keys=True).encode(), random)
        return struct.pack("<Q", len(header)) + header + data[end:]
    arrays = safetensors.numpy.load(data)
    name = random.choice(sorted(arrays))
    odd = _odd(arrays.pop(name), random)
    arrays |= {name: odd.copy()} if odd.dtype.kind in "biuf" and odd.itemsize <= 8 else {}
    return safetensors.numpy.save(arrays, json.loads(data[8:end]).get("__metadata__"))


def _in_array(data, random):
    return saved(np.save, _odd(np.load(io.BytesIO(data)), random)) if data.startswith(b"\x93NUMPY") else None


def _in_matlab(data, random):
    if not data.startswith(b"MATLAB 5") or data[128] != 15:
        return None
    end = 136 + int.from_bytes(data[132:136], "little")
    packed = zlib.compress(scrambled(zlib.decompress(data[136:end]), random))
    return data[:132] + struct.pack("<I", len(packed)) + packed + data[end:]


def _odd(values, random):
    """A sound array of an unexpected shape, type or size of value."""
    match random.randrange(4):
        case 0:
            kinds = ("?", "i1", ">i4", "u8", "f2", ">f8", "g", "c8", "U3", "S3", "M8[s]", "V4", "i4,f4")
            return np.ones(values.shape, random.choice(kinds))
        case 1 if values.dtype.kind in "iuf" and values.size:
            odd = values.astype(np.float64 if values.dtype.kind == "f" or random.random() < 0.3 else np.int64)
            extremes = (np.nan, np.inf, 1e30, 1e300, 1e-300) if odd.dtype.kind == "f" else (2**31 - 1, 10**12)
            odd.flat[random.choice((0, -1, slice(None)))] = random.choice((0, -1, *extremes))
            return odd
        case 2 if values.ndim:
            return random.choice((values[:0], values[:1], values[1:], values[..., :1], values[..., 1:], values.T))
    return np.resize(values, [random.choice((0, 1, 1, 2, 3, 4, 4, 6)) for _ in range(random.randrange(6))])


def bombs(seeds):
    """Small files that unpack to gigabytes, or say that they do."""
    named = {seed.name: seed.files[seed.name] for seed in seeds}
    for name, lab, line in (
        ("edges.txt", "graph", b"1 2\n"),
        ("words.vec", "embeddings", b"\n"),
        ("a.obj", "mvp", b"\0"),
    ):
        yield one(lab, f"{name}.gz", gzip.compress(named.get(name, b"")) + gzip.compress(line * (1 << 22)) * 2000)
    yield one("embeddings", "rows.vec.gz", gzip.compress((b"w" + b" 0.00000000000" * 50 + b"\n") * 6000) * 2000)
    yield one("network", "a-images-idx3-ubyte.bz2", bz2.compress(bytes(1 << 22)) * 10_000)
    yield one("mvp", "blank.obj.gz", gzip.compress(b"\n" * (1 << 22)) * 24)
    yield one("graph", "blank.net.gz", gzip.compress(b"\n" * (1 << 22)) * 24)
    yield one("graph", "blank.csv.gz", gzip.compress(b"a,b\n" + b",\n" * (1 << 21)) * 40)

    yield one("ratings", "bomb.zip", _zip_bomb({}, "ratings.csv", b"", b"1,2,3\n", 3 << 30))
    yield one("ratings", "liar.zip", _zip_bomb({}, "ratings.csv", b"", b"1,2,3\n", 6 << 30, claimed=100))
    yield one("faces", "bomb.zip", _zip_bomb({}, "a.png", named["picture.png"], b"\0", 3 << 30))
    for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        packed = zipped({"ratings.csv": named["ratings.csv"]}, method)
        yield one("ratings", "method.zip", packed[:60] + bytes(8) + packed[68:])
    sheet = "xl/worksheets/sheet1.xml"
    book = members_of(named["edges.xlsx"])
    opening = book.pop(sheet).partition(b"<row")[0]
    for claimed in (None, 1000):
        row = b"<row><c><v>1</v></c></row>"
        yield one("graph", "bomb.xlsx", _zip_bomb(book, sheet, opening, row, 3 << 30, claimed))
    yield one("graph", "far.xlsx", workbook([("a", "b")], XFD1048576=1))
    yield one("graph", "corner.xlsx", workbook([], XFD1048576=1))
    repeats = 'table:number-rows-repeated="1000000"', 'table:number-columns-repeated="16000" '
    yield one("graph", "repeats.ods", ods([["a"]], *repeats))
    yield one("graph", "texts.ods", ods([["a" * 30_000]], repeats[0]))

    def npy(shape, kind="<f8"):
        return saved(np.lib.format.write_array_header_1_0, {"descr": kind, "fortran_order": False, "shape": shape})

    every = "embeddings matrix graph attention faces"
    for shape in ((10**6, 10**6), (50_000, 50_000), (0, 10**12), (-1, 5), (2**62, 2**62)):
        yield one(every, "claim.npy", npy(shape) + bytes(64))
    yield one(every, "blank.npy", npy((10**6, 10**6), "<U0"))
    yield one(every, "bomb.npz", _zip_bomb({}, "x.npy", npy((30_000, 30_000), "|u1"), b"\0", 900_000_000))
    yield one("attention", "header.npz", _zip_bomb({}, "x.npy", b"\x93NUMPY\2\0\0\0\0\xf0", b" ", 0xF1000000))
    yield one("attention", "texts.npz", _zip_bomb({}, "tokens.npy", npy((3 * 10**8,), "|S1"), b"a", 3 * 10**8))
    sparse = members_of(named["csr.npz"])
    yield one("graph matrix", "claim.npz", zipped(sparse | {"data.npy": npy((10**11,))}))
    yield one("graph matrix", "shape.npz", zipped(sparse | {"shape.npy": npy((10**11,))}))
    banner = "%%MatrixMarket matrix {} real {}\n"
    yield one("graph matrix", "claim.mtx", banner.format("array", "symmetric") + "4294967296 4294967296\n1\n")
    yield one("graph matrix", "huge.mtx", banner.format("coordinate", "general") + "2000000000 2000000000 1\n1 1 1\n")
    yield one("matrix", "flat.mtx", banner.format("array", "general") + "0 5\n")
    yield one("matrix", "oblong.mtx", banner.format("array", "symmetric") + "2 900\n" + "1\n" * 1800)
    content = hdf5(lambda file: file.create_dataset("x", (10**6, 10**6), "f8", chunks=(8, 8)))
    yield one("embeddings matrix faces", "claim.mat", content)
    yield one("matrix", "null.mat", hdf5(lambda file: file.create_dataset("x", dtype="f8")))
    yield one("matrix embeddings", "cells.mat", saved(scipy.io.savemat, {"x": {"a": [1, "b"]}, "y": np.eye(3) * 1j}))

    rows = np.zeros(1 << 17, np.int32)
    long = pa.DictionaryArray.from_arrays(rows, ["a" * (1 << 17)])
    for stores in (True, False):
        yield one("graph", "texts.parquet", parquet({"a": long, "b": rows}, store_schema=stores))
    yield one("embeddings", "keys.jsonl", "".join(f'{{"k{at}": 1}}\n' for at in range(40_000)))
    yield one("embeddings", "deep.jsonl", '{"a":' * 50_000 + "1" + "}" * 50_000)
    lists = [[0.5] * 50_000, *[None] * 50_000]
    yield one("embeddings", "lists.parquet", parquet({"v": lists}))
    yield one("graph matrix", "wide.csv", ("1," * 300_000 + "1\n") * 2)

    yield one("graph", "named.csv", delimited([[f"c{at}" for at in range(10_000)], range(10_000)]))

    def png(side):
        header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0)
        return named["picture.png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + named["picture.png"][33:]

    for side in (13_000, 60_000, 2**31 - 1):
        yield one("matrix", "claim.png", png(side))
    yield one("network", "claim.wav", named["tone.wav"][:40] + b"\xf0\xff\xff\xff" + named["tone.wav"][44:])

    entities = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(10))
    yield one("graph", "laughs.graphml", f'<!DOCTYPE g [<!ENTITY e0 "ha">{entities}]><graphml>&e10;</graphml>')
    keys = "".join(f'<key id="k{at}"><default>1</default></key>' for at in range(20_000))
    nodes = "".join(f'<node id="{at}"/>' for at in range(20_000))
    yield one("graph", "keys.graphml", f"<graphml>{keys}<graph>{nodes}</graph></graphml>")
    yield one("graph", "keys.json", json.dumps({"nodes": [{"id": at, at: 1} for at in range(40_000)], "links": []}))
    yield one("graph", "claim.net", "*Vertices 19999999\n")
    scene = json.loads(named["scene.gltf"])
    scene["accessors"][1] = {"componentType": 5125, "count": 10**9, "type": "SCALAR"}
    yield one("mvp", "claim.gltf", json.dumps(scene))
    config = json.loads(named["config.json"])
    for key in ("num_hidden_layers", "head_dim", "hidden_size"):
        yield one("rope gemm", "config.json", json.dumps(config | {"model_type": "qwen2", key: 10**10}))
    yield one("rope", "config.json", json.dumps(config | {"num_labels": 10**10}))


def enormous(seed):
    for size in (3 << 30, 1 << 40):
        yield replace(seed, files=seed.files | {seed.name: Sparse(seed.files[seed.name], size)})


def _zip_bomb(members, name, opening, unit, size, claimed=None):
    """One deflated block is repeated, since packing gigabytes would take a minute. The checksum is wrong."""

    def block(data):
        packer = zlib.compressobj(9, wbits=-15)
        return packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)

    run = unit * ((1 << 20) // len(unit))
    count = -(-size // len(run))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for key, content in members.items():
            archive.writestr(key, content)
        archive.writestr(name, block(opening) + block(run) * count + b"\3\0")
        entry = archive.getinfo(name)
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, claimed or len(opening) + len(run) * count
    return file.getvalue()
