"""Picks the reader for a mesh file."""

from pathlib import Path

from ..errors import InputError, blaming
from ..formats import suffix_of
from .gltf import read_gltf
from .obj import read_obj
from .off import read_off
from .ply import read_ply
from .polygons import FURTHEST, MeshFile
from .stl import read_stl
from .xyz import read_xyz

_READERS = {
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".off": read_off,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".xyz": read_xyz,
}


def read_mesh(path: Path) -> MeshFile:
    with blaming(path):
        if suffix_of(path) not in _READERS:
            raise InputError(f"this is not a mesh: the name must end in one of {', '.join(_READERS)}")
        mesh = _READERS[suffix_of(path)](path)
        if not len(mesh.vertices):
            raise InputError("the file has no vertices")
        if not max(mesh.vertices.max(), -mesh.vertices.min()) <= FURTHEST:
            raise InputError(f"its coordinates go beyond {FURTHEST:.0e}, where float32 ends")
        return mesh
