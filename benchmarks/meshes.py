"""Reading meshes, against trimesh."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import trimesh

from eigenscope.engine.readers.mesh import read_mesh

from .inputs import write_knot
from .timing import Row, fastest


def run(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("knot.obj", "knot.ply"):
            path = write_knot(Path(folder, name), 1_000_000)
            ours, theirs = fastest(partial(read_mesh, path), 2), fastest(partial(trimesh.load, path, process=False), 2)
            yield Row(f"Read 1M vertices, 2M triangles, {path.suffix}", ours, "trimesh", theirs)
