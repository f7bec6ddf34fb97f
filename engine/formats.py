"""Which kind of input a source is, judged without reading it whole."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from .sources import Source

MESH_SUFFIXES = (".obj", ".ply", ".stl", ".off", ".gltf", ".glb", ".xyz")
IMAGE_SUFFIXES = (
    ".pgm",
    ".ppm",
    ".pnm",
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".heic",
    ".heif",
)
TENSOR_SUFFIXES = (".npy", ".npz", ".safetensors")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
RECORD_SUFFIXES = (".parquet", ".jsonl", ".ndjson")
VECTOR_SUFFIXES = (".vec", ".bin")
WORKSPACE_SUFFIX = ".eigenscope"
LABELLED_KEY = "eigenscope_matrix"
GRAPH_SUFFIXES = (".gml", ".graphml", ".gexf", ".net", ".paj", ".mtx")


def suffix_of(path: Path) -> str:
    """In lower case, and looking through .gz and .bz2."""
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2") else path).suffix.lower()


def is_workspace(source: Source) -> bool:
    return _is_file(source) and source.path.suffix.lower() == WORKSPACE_SUFFIX


def is_labelled(source: Source) -> bool:
    """A matrix that Eigenscope exported."""
    return f"{LABELLED_KEY}.npy" in _arrays_in(source)


def is_mesh(source: Source) -> bool:
    return _is_file(source) and suffix_of(source.path) in MESH_SUFFIXES


def is_model(source: Source) -> bool:
    """A model or an adapter."""
    is_folder = _has_config(source) or (source.kind == "path" and (source.path / "adapter_config.json").is_file())
    return source.kind == "hub" or (is_folder and any(source.path.glob("*.safetensors")))


def is_tensor_file(source: Source) -> bool:
    """By its ending or, since a capture may be given any name, by how a safetensors file begins."""
    if not _is_file(source):
        return False
    if source.path.suffix.lower() in TENSOR_SUFFIXES:
        return True
    return _opening(source.path)[4:10] == b'\0\0\0\0{"'


def _holds_arrays(source: Source) -> bool:
    """Any but a capture of attention."""
    return is_tensor_file(source) and b'"eigenscope_capture"' not in _opening(source.path)


def is_image(source: Source) -> bool:
    return _is_file(source) and suffix_of(source.path) in IMAGE_SUFFIXES


def is_config(source: Source) -> bool:
    return source.kind == "hub" or _has_config(source) or (_is_json(source) and not is_graph(source))


def is_image_set(source: Source) -> bool:
    if _is_file(source):
        return source.path.suffix.lower() in (".zip", ".mat", ".npy", ".npz") and not is_graph(source)
    return source.kind == "path" and source.path.is_dir() and not (_has_config(source) or is_model(source))


def is_table(source: Source) -> bool:
    """Edge lists come with any ending or none, so every file that is nothing else may be one."""
    others = (*MESH_SUFFIXES, *IMAGE_SUFFIXES, *GRAPH_SUFFIXES, *VECTOR_SUFFIXES, ".json", ".zip", ".mat", ".wav")
    return _is_file(source) and suffix_of(source.path) not in others and not (is_tensor_file(source) or is_idx(source))


def is_embeddings(source: Source) -> bool:
    is_array = (_holds_arrays(source) or (_is_file(source) and suffix_of(source.path) == ".mat")) and not is_graph(
        source
    )
    is_vectors = _is_file(source) and suffix_of(source.path) in VECTOR_SUFFIXES
    return source.kind == "memory" or is_model(source) or _holds_rows(source) or is_array or is_vectors


def is_idx(source: Source) -> bool:
    return _is_file(source) and bool(
        re.search(r"(?i)idx\d?(-ubyte|$|\.gz)", source.path.name) or _opening(source.path)[:3] == b"\0\0\x08"
    )


def is_sound(source: Source) -> bool:
    return _is_file(source) and source.path.suffix.lower() == ".wav"


def is_data_set(source: Source) -> bool:
    return isinstance(source.value, str) or is_idx(source) or is_sound(source) or _holds_rows(source)


def is_matrix(source: Source) -> bool:
    is_sparse = _is_file(source) and suffix_of(source.path) in (".mtx", ".mat")
    return (
        source.kind == "memory" or is_sparse or any(f(source) for f in (is_image, is_model, _holds_arrays, _holds_rows))
    )


def is_ratings(source: Source) -> bool:
    is_movielens = source.kind == "path" and re.fullmatch(r"ml-.*", source.path.name)
    return isinstance(source.value, str) or bool(is_movielens) or _holds_rows(source)


def _holds_rows(source: Source) -> bool:
    """A table, unless its header names the ends of edges or its rows are pairs of whole numbers."""
    if not is_table(source):
        return False
    lines = [line for line in _opening(source.path).splitlines()[:30] if line.strip() and line[:1] not in b"#%"]
    is_named = re.search(rb"(?i)\b(from|source|src)\W+(to|target|dst)\b", b"".join(lines[:1]))
    return not (is_named or (lines and all(re.fullmatch(rb"\d+[\s,;]+\d+\s*", line) for line in lines)))


def is_graph(source: Source) -> bool:
    if _is_json(source):
        return source.path.suffix != ".json" or bool(re.search(rb'"(nodes|links|edges)"\s*:', _opening(source.path)))
    if "format.npy" in _arrays_in(source):
        return True
    return is_table(source) or (_is_file(source) and suffix_of(source.path) in GRAPH_SUFFIXES)


def _arrays_in(source: Source) -> list[str]:
    if _is_file(source) and source.path.suffix.lower() == ".npz":
        with suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile), zipfile.ZipFile(source.path) as archive:
            return archive.namelist()
    return []


def _is_json(source: Source) -> bool:
    return _is_file(source) and suffix_of(source.path) == ".json"


def _opening(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(1 << 16)
    return b""


def _is_file(source: Source) -> bool:
    return source.kind == "path" and source.path.is_file()


def _has_config(source: Source) -> bool:
    return source.kind == "path" and (source.path / "config.json").is_file()
