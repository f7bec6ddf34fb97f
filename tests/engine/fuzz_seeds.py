"""A small valid input in every format, and the labs that take it."""

import base64
import bz2
import gzip
import io
import json
import struct
import zipfile
from dataclasses import dataclass, field

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import safetensors.numpy
import scipy.io
import scipy.io.wavfile
import scipy.sparse
from PIL import Image

import eigenscope
from eigenscope.engine.progress import silent
from tests.tiny_models import save_tiny

TABLE_LABS = ("embeddings", "matrix", "network")


@dataclass(frozen=True)
class Input:
    """The first file is the one that is damaged. In `source` and the settings, @NAME is a file's path."""

    labs: tuple
    files: dict
    source: str | None = ""  # the first file; None is the lab's sample
    settings: dict = field(default_factory=dict)

    @property
    def name(self):
        return next(iter(self.files), "")


def one(labs, name, content, **settings):
    return Input(tuple(labs.split()), {name: content.encode() if isinstance(content, str) else content}, "", settings)


def saved(save, *values, **options):
    file = io.BytesIO()
    save(file, *values, **options)
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def parquet(columns, **options):
    return saved(lambda file: pyarrow.parquet.write_table(pa.table(columns), file, **options))


def hdf5(fill):
    file = io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as opened:
        fill(opened)
    return file.getvalue()


def workbook(rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as archive:  # without the time of day
        return zipped({name: archive.read(name) for name in archive.namelist() if "docProps" not in name})


def ods(rows, row_options="", cell_options=""):
    cell = '<table:table-cell {}office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row {row_options}>{''.join(cell.format(cell_options, value) for value in row)}</table:table-row>"
        for row in rows
    )
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
        f"{body}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def picture(pixels, kind):
    return saved(Image.fromarray(pixels).save, kind)


def delimited(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def meshes():
    points = np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [1, 0.5, 0], [0, 2, 1]], "<f4")
    listed = delimited(points.tolist(), " ")
    yield one("mvp", "mesh.obj", "".join(f"v {line}\n" for line in listed.splitlines()) + "f 1/1 2 3 4 5\nf -1 -2 -3\n")
    yield one("mvp", "mesh.off", f"OFF\n5 2 0\n{listed}3 0 1 2\n4 0 1 2 4\n")
    yield one("mvp", "mesh.xyz", listed)
    header = (
        "ply\nformat {} 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
        "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    )
    yield one("mvp", "text.ply", f"{header.format('ascii')}{listed}3 0 1 2\n4 0 1 2 4\n")
    faces = struct.pack("<B3iB4i", 3, 0, 1, 2, 4, 0, 1, 2, 4)
    yield one("mvp", "binary.ply", header.format("binary_little_endian").encode() + points.tobytes() + faces)
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
    yield one("mvp", "text.stl", f"solid a\n{facet}endsolid a\n")
    yield one("mvp", "binary.stl", bytes(80) + struct.pack("<I", 1) + points[:4].tobytes() + bytes(2))
    buffer = points.tobytes() + struct.pack("<4H", 0, 1, 2, 4)
    sparse = {"count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0}}
    scene = {
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "children": [1], "scale": [1, 2, 1]}, {"camera": 0, "translation": [0, 0, 5]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1, "zfar": 50}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 2}, "indices": 1, "mode": 5}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 5, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 4, "type": "SCALAR"},
            {"componentType": 5126, "count": 5, "type": "VEC3", "sparse": sparse},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 60, "byteStride": 12},
            {"buffer": 0, "byteOffset": 60, "byteLength": 8},
        ],
    }
    uri = f"data:application/octet-stream;base64,{base64.b64encode(buffer).decode()}"
    yield one("mvp", "scene.gltf", json.dumps(scene | {"buffers": [{"uri": uri}]}))
    text = json.dumps(scene | {"buffers": [{"byteLength": 68}]}).encode()
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 68, b"BIN") + buffer
    yield one("mvp", "scene.glb", struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks)


def graphs(random):
    edges = [(1, 2, 0.5), (2, 3, 2), (3, 1, 1), (3, 4, 4), (4, 5, 1), (5, 1, 3)]

    def each(form):
        return "".join(form.format(*edge) for edge in edges)

    def nodes(form):
        return "".join(form.format(node) for node in range(1, 6))

    rows = [("source", "target", "weight"), *edges]
    yield one("graph", "edges.csv", delimited(rows))
    yield one("graph", "edges.txt", "# Directed graph\n" + each("{}\t{}\n"))
    yield one("graph", "edges.txt.gz", gzip.compress(each("{} {}\n").encode(), mtime=0))
    yield one("graph", "edges.csv.bz2", bz2.compress(delimited(rows).encode()))
    yield one("graph", "wide.csv", delimited([*rows, ("é", '"a, b"', "1")], ";").encode("utf-16"))
    yield one("graph", "square.csv", ",a,b,c\na,0,1,2\nb,1,0,0\nc,0,3,0\n")
    yield one("graph", "edges.xlsx", workbook(rows))
    yield one("graph", "edges.ods", ods(rows, 'table:number-rows-repeated="1"', 'table:number-columns-repeated="1" '))
    yield one("graph", "edges.parquet", parquet(dict(zip(rows[0], zip(*edges, strict=True), strict=True))))
    listed = nodes('node [ id {0} label "n{0}" graphics [ x {0} y 1 ] ]\n') + each(
        "edge [ source {} target {} value {} ]\n"
    )
    yield one("graph", "graph.gml", f"graph [ directed 1\n{listed}]")
    listed = nodes('<node id="{}"/>') + each('<edge source="{}" target="{}"><data key="w">{}</data></edge>')
    key = '<?xml version="1.0" encoding="UTF-8"?><graphml><key id="w" for="edge" attr.name="weight"/>'
    yield one("graph", "graph.graphml", f'{key}<graph edgedefault="directed">{listed}</graph></graphml>')
    listed = nodes('<node id="{0}"><position x="{0}" y="2"/></node>') + each(
        '<edge source="{}" target="{}" weight="{}"/>'
    )
    yield one("graph", "graph.gexf", f"<gexf><graph>{listed}</graph></gexf>")
    yield one("graph", "graph.net", "*Vertices 5\n" + nodes('{0} "n{0}" 0.{0} 0.5\n') + "*Arcs\n" + each("{} {} {}\n"))
    links = [dict(zip(rows[0], edge, strict=True)) for edge in edges]
    yield one("graph", "graph.json", json.dumps({"nodes": [{"id": 1, "x": 0, "y": 1}, {"id": 2}], "links": links}))
    banner = "%%MatrixMarket matrix {} real general\n"
    yield one("graph matrix", "sparse.mtx", banner.format("coordinate") + "5 5 6\n" + each("{} {} {}\n"))
    yield one("graph matrix", "dense.mtx", banner.format("array") + "2 2\n1\n2\n3\n4\n")
    for kind in ("csr", "coo", "dia", "bsr"):
        matrix = scipy.sparse.coo_array(np.triu(random.random((4, 4)))).asformat(kind)
        yield one("graph matrix", f"{kind}.npz", saved(scipy.sparse.save_npz, matrix))
    files = {"nodes.csv": b"id,label,x,y\n1,a,0,1\n2,b,1,1\n9,c,2,0\n", "edges.csv": delimited(rows).encode()}
    yield Input(("graph",), files, "@edges.csv", {"nodes": "@nodes.csv"})


def tables(random):
    x = random.normal(size=(12, 9)).round(3)
    rows = [("name", "a", "b", "label"), *((f"n{at}", *x[at, :2].tolist(), "xy"[at % 2]) for at in range(12))]
    columns = dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True))
    labs = " ".join(TABLE_LABS)
    yield one(labs, "rows.csv", delimited(rows))
    yield one(labs, "rows.tsv", delimited(rows, "\t").replace(".", ","))
    yield one(labs, "rows.xlsx", workbook(rows))
    yield one(labs, "rows.parquet", parquet(columns | {"embedding": x.tolist()}, compression="none"))
    yield one(labs, "rows.jsonl", "\n".join(map(json.dumps, pa.table(columns | {"v": x[:, :3].tolist()}).to_pylist())))
    yield one(
        labs, "lists.csv", delimited([("label", "vector"), *((at % 2, f'"{x[at, :3].tolist()}"') for at in range(12))])
    )
    words = delimited([(f"w{at}", *row) for at, row in enumerate(x.tolist())], " ")
    yield one("embeddings", "glove.txt", words)
    yield one("embeddings", "words.vec", f"12 9\n{words}")
    yield one("embeddings", "words.vec.gz", gzip.compress(f"12 9\n{words}".encode(), mtime=0))
    records = (b"w%d %b\n" % (at, row.astype("<f4").tobytes()) for at, row in enumerate(x))
    yield one("embeddings", "words.bin", b"12 9\n" + b"".join(records))
    some = np.array(["cat", "dog", "sat", "ran", "mat", "door", "red", "old"])
    yield one("embeddings", "lines.txt", delimited(random.choice(some, (12, 4)), " "))
    files = {"labels.tsv": delimited([row[::3] for row in rows], "\t").encode(), "x.npy": saved(np.save, x)}
    yield Input(("embeddings",), files, "@x.npy", {"labels": "@labels.tsv"})

    ratings = [(user, item, 1 + user * item % 5) for user in range(1, 5) for item in range(1, 5)]
    listed = delimited([("userId", "movieId", "rating"), *ratings])
    titles = "movieId,title,genres\n1,One,Drama|War\n2,Two,Comedy\n"
    yield one("ratings", "ratings.csv", listed)
    yield one("ratings", "ratings.dat", delimited(ratings, "::"))
    yield one("ratings", "ml.zip", zipped({"ml/ratings.csv": listed, "ml/movies.csv": titles}))
    yield Input(("ratings",), {"movies.csv": titles.encode(), "ratings.csv": listed.encode()}, "@ratings.csv")
    yield Input(("ratings",), {"u.item": b"1|One|0\n2|Two|1\n", "u.data": delimited(ratings, "\t").encode()}, "@u.data")


def arrays(random):
    square, faces = random.random((6, 6)), random.integers(0, 256, (6, 8, 8), np.uint8)
    yield one("embeddings matrix graph attention", "square.npy", saved(np.save, square))
    yield one("faces", "faces.npy", saved(np.save, faces))
    named = {"faces": faces.reshape(6, -1), "labels": np.array(list("aabbcc"))}
    yield one("faces embeddings matrix", "named.npz", saved(np.savez_compressed, **named))
    for name, is_packed in (("plain.mat", False), ("packed.mat", True)):
        content = saved(scipy.io.savemat, named, do_compression=is_packed)
        yield one("faces embeddings matrix", name, b"MATLAB 5.0".ljust(116) + content[116:])
    yield one("matrix", "old.mat", saved(scipy.io.savemat, {"x": square}, format="4"))
    content = hdf5(lambda file: file.create_dataset("faces", data=named["faces"].T, compression="gzip"))
    yield one("faces embeddings matrix", "new.mat", content)
    yield one("embeddings matrix", "x.safetensors", safetensors.numpy.save({"x": square}))
    heads = dict(zip("qkv", random.normal(size=(3, 2, 4, 4)).astype(np.float32), strict=True))
    yield one("attention", "heads.npz", saved(np.savez, **heads, tokens=np.array(list("abcd"))))
    yield one("attention", "heads.safetensors", safetensors.numpy.save(heads, {"tokens": '["a", "b", "c", "d"]'}))
    port = saved(np.savez, before=heads["q"], after=heads["q"][..., ::-1])
    yield Input(("rope",), {"port.npz": port}, None, {"before": "@port.npz", "after": "@port.npz"})

    for kind in ("png", "jpeg", "bmp", "gif", "tiff", "webp", "ppm"):
        yield one("matrix", f"picture.{kind}", picture(faces[0], kind))
    images = {f"{'ab'[at % 2]}/{at}.png": picture(face, "png") for at, face in enumerate(faces)}
    yield one("faces", "faces.zip", zipped(images))
    yield Input(("faces",), images, "@")
    files = {"photo.jpg": picture(faces[0], "jpeg"), "faces.zip": zipped(images)}
    yield Input(("faces",), files, "@faces.zip", {"image": "@photo.jpg"})

    pair = {
        "a-images-idx3-ubyte": struct.pack(">4I", 0x803, 12, 4, 8) + faces.tobytes(),
        "a-labels-idx1-ubyte": struct.pack(">2I", 0x801, 12) + bytes([0, 1] * 6),
    }
    yield Input(("network",), pair)
    yield Input(("network",), dict(reversed(pair.items())))
    yield one(
        "network",
        "tone.wav",
        saved(scipy.io.wavfile.write, 8000, (9000 * np.sin(np.arange(80))).astype("<i2")),
        view="train",
    )


def models(folder):
    def files_in(path, first):
        return {name: (path / name).read_bytes() for name in (first, *sorted(file.name for file in path.iterdir()))}

    model = save_tiny(folder / "model", num_hidden_layers=1, hidden_size=8, intermediate_size=8, num_attention_heads=2)
    text, tensor = {"text": "the cat sat"}, {"tensor": "lm_head"}
    for first in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        yield Input(("attention",), files_in(model, first), "@", text)
        yield Input(("embeddings", "matrix"), files_in(model, first), "@", tensor)
    files = files_in(model, "config.json")
    shards = {"weight_map": dict.fromkeys(safetensors.numpy.load(files["model.safetensors"]), "part.safetensors")}
    sharded = {name.replace("model.", "part."): content for name, content in files.items()}
    yield Input(
        ("embeddings", "matrix"), {"model.safetensors.index.json": json.dumps(shards).encode(), **sharded}, "@", tensor
    )
    config = json.loads(files["config.json"])
    yarn = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4, "original_max_position_embeddings": 16}
    yield one("rope gemm", "config.json", json.dumps(config | {"rope_parameters": yarn}))
    yield one("rope", "qwen.json", json.dumps(config | {"model_type": "qwen2"}), view="scaling")

    adapter = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "base_model_name_or_path": str(model), "r": 2}
    adapter |= {"lora_alpha": 4, "target_modules": ["q_proj"], "alpha_pattern": {"q_proj": 8}}
    layer = "base_model.model.model.layers.0.self_attn.q_proj"
    factors = {f"{layer}.lora_A.weight": np.eye(2, 8, dtype="f4"), f"{layer}.lora_B.weight": np.eye(8, 2, dtype="f4")}
    files = {
        "adapter_config.json": json.dumps(adapter).encode(),
        "adapter_model.safetensors": safetensors.numpy.save(factors),
    }
    for ordered in (files, dict(reversed(files.items()))):
        yield Input(("matrix",), ordered, "@")
        yield Input(("attention",), ordered, "@", text)

    eigenscope.compute("attention", model, device="cpu", **text).save(folder / "capture", silent)
    yield one("attention", "capture.safetensors", (folder / "capture").read_bytes())
    settings = {"dataset": "xor", "epochs": 0}
    eigenscope.compute("network", device="cpu", hidden=(3,), **settings).save(folder / "weights", silent)
    files = {"weights.safetensors": (folder / "weights").read_bytes()}
    yield Input(("network",), files, None, settings | {"weights": "@weights.safetensors"})


def files(folder):
    random = np.random.default_rng(0)
    return [*meshes(), *graphs(random), *tables(random), *arrays(random), *models(folder)]


def typed(seeds):
    """Inputs whose first setting is the text that is damaged."""
    named = {seed.name: seed for seed in reversed(seeds)}
    for lab, name, settings in (
        ("mvp", "mesh.obj", {"model_matrix": "[[1, 0, 0, 2], [0, 1.5, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]"}),
        ("mvp", "mesh.obj", {"mvp_matrix": "mat4(1,0,0,0, 0,1,0,0, 0,0,-1,-1, 0,0,-0.2,0)"}),
        ("mvp", "mesh.obj", {"vertices": "(0, 0, 0, 1)\n(1, 0, 0, 2)\n(0, 1e0, 0, 1)"}),
        ("graph", "edges.csv", {"edits": "add 1 'n 9' 2.5\nremove 3 4\nplace 2 0.5 1\nremove 5"}),
        ("graph", "edges.csv", {"restart": "1, 2"}),
        ("graph", "edges.csv", {"weight_column": "2"}),
        ("embeddings", "glove.txt", {"query": "w1 - w2 + w3"}),
        ("embeddings", "glove.txt", {"compare": "w1, w2, w3"}),
        ("embeddings", "glove.txt", {"isolate": "0-5,8"}),
        ("embeddings", "glove.txt", {"lasso": "bits:eAFbAAAAoQCh"}),
        ("embeddings", "glove.txt", {"x_axis": "2"}),
        ("embeddings", "glove.txt", {"y_axis": "w1 -> w2"}),
        ("embeddings", "rows.csv", {"columns": "a, 2"}),
        ("faces", "faces.npy", {"coefficients": "1=2.5 3=-1"}),
        ("ratings", "ml.zip", {"mine": "1=5; Two=4.5"}),
        ("matrix", "square.npy", {"values": "[1 2.5; 3, -4]"}),
        ("matrix", "square.npy", {"target": "2"}),
        ("network", "a-images-idx3-ubyte", {"drawing": "30,20 70,20; 50,20 40,80"}),
        ("attention", "heads.npz", {"tokens": '["a", "b", "c", 4]'}),
    ):
        yield Input((lab,), named[name].files, "", settings)
