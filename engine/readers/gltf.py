"""glTF 2.0 scenes, text or binary, with node transforms applied."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from .polygons import FileCamera, MeshFile, require_finite, triangulate, unit_colours
from .text import decode, parse_json, read_bytes
from .words import Array

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_MOST_UNSTORED = 1 << 20  # values of an accessor that lists only those that are not zero
_DAMAGED = "this is not glTF 2.0, or it is damaged or cut short"

Json = dict[str, Any]


def read_gltf(path: Path) -> MeshFile:
    try:
        return _Scene(path).flatten()
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{_DAMAGED} ({error})") from error


class _Scene:
    def __init__(self, path: Path) -> None:
        data = read_bytes(path)
        embedded = b""
        if data.startswith(b"glTF"):
            length, json_length = np.frombuffer(data, "<u4", 2, 8).tolist()
            if length > len(data):
                raise InputError(f"the file is cut short: it has {len(data):,} of its {length:,} bytes")
            self.document: Json = parse_json(data[20 : 20 + json_length].decode("utf-8-sig"), _DAMAGED)
            embedded = data[28 + json_length :]
        else:
            self.document = parse_json(decode(data), _DAMAGED)
        if packed := _COMPRESSIONS.intersection(self.document.get("extensionsRequired", ())):
            raise InputError(f"the geometry is packed with {min(packed)}; export it without compression")
        self.buffers = [
            _buffer(buffer["uri"], path.parent) if "uri" in buffer else embedded
            for buffer in self.document.get("buffers", ())
        ]

    def flatten(self) -> MeshFile:
        placed = [
            (primitive, world)
            for node, world in self._nodes()
            if "mesh" in node
            for primitive in self.document["meshes"][node["mesh"]]["primitives"]
        ]
        accessors = self.document.get("accessors", ())
        total = sum(accessors[primitive["attributes"]["POSITION"]]["count"] for primitive, _ in placed)
        corners = sum(accessors[primitive["indices"]]["count"] for primitive, _ in placed if "indices" in primitive)
        require_memory(200 * total + 40 * corners, CPU, f"a scene of {total:,} vertices")
        vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
        for primitive, world in placed:
            points = self._accessor(primitive["attributes"]["POSITION"]).astype(np.float64)
            require_finite(points)
            triangles = self._triangles(primitive, points)
            mirrored = np.linalg.det(world) < 0  # glTF turns the winding over with the handedness
            faces.append(count + (triangles[:, ::-1] if mirrored else triangles))
            vertices.append(points @ world[:3, :3].T + world[:3, 3])
            count += len(points)
        cameras = tuple(self._camera(node["camera"], world) for node, world in self._nodes() if "camera" in node)
        colours = self._colours([primitive["attributes"] for primitive, _ in placed])
        return MeshFile(np.concatenate(vertices), np.concatenate(faces), colours, cameras)

    def _colours(self, attributes: list[Json]) -> Array | None:
        if not any("COLOR_0" in names for names in attributes):
            return None
        sizes = (self.document["accessors"][names["POSITION"]]["count"] for names in attributes)
        linear = [
            self._accessor(names["COLOR_0"])[:, :3].reshape(size, 3) if "COLOR_0" in names else np.full((size, 3), 0.6)
            for names, size in zip(attributes, sizes, strict=True)
        ]
        return unit_colours(np.nan_to_num(np.concatenate(linear)).clip(0, 1) ** (1 / 2.2))

    def _camera(self, index: int, world: Array) -> FileCamera:
        camera = self.document["cameras"][index]
        values = camera[camera["type"]]
        lens = {"projection": camera["type"], "near": float(values["znear"])}
        lens |= {"far": float(values["zfar"])} if "zfar" in values else {"infinite_far": True}
        if camera["type"] == "orthographic":
            lens |= {"height": 2 * abs(values["ymag"]), "aspect": abs(values["xmag"] / values["ymag"])}
        else:
            lens["fov"] = float(np.degrees(values["yfov"]))
            lens |= {"aspect": float(values["aspectRatio"])} if "aspectRatio" in values else {}
        return FileCamera(str(camera.get("name", camera["type"])), world, lens)

    def _nodes(self) -> Iterator[tuple[Json, Array]]:
        """Each node of the default scene, depth first, with its matrix to the world."""
        if not self.document.get("scenes"):
            yield from (({"mesh": index}, np.eye(4)) for index in range(len(self.document.get("meshes", ()))))
            return
        roots = self.document["scenes"][self.document.get("scene", 0)].get("nodes", ())
        pending, seen = [(index, np.eye(4)) for index in reversed(roots)], set()
        while pending:
            index, parent = pending.pop()
            if index in seen:
                raise InputError(f"the scene is not a tree: node {index} is reached twice")
            seen.add(index)
            node = self.document["nodes"][index]
            world = parent @ _node_matrix(node)
            yield node, world
            pending += [(child, world) for child in reversed(node.get("children", ()))]

    def _triangles(self, primitive: Json, points: Array) -> Array:
        mode = primitive.get("mode", _TRIANGLES)
        order = self._accessor(primitive["indices"]).ravel() if "indices" in primitive else np.arange(len(points))
        first = np.arange(len(order) - 2)
        if mode == _STRIP:
            order = order[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
        elif mode == _FAN:
            order = order[np.stack([first + 1, first + 2, 0 * first], axis=1)]
        elif mode != _TRIANGLES:  # points and lines bring vertices alone
            order = order[:0]
        return triangulate(points, order.ravel(), np.full(order.size // 3, 3), lambda index: f"triangle {index}")

    def _accessor(self, index: int) -> Array:
        accessor = self.document["accessors"][index]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        shape = (accessor["count"], _WIDTHS[accessor["type"]])
        if not 0 <= shape[0] <= max(_MOST_UNSTORED, sum(map(len, self.buffers))):
            raise InputError(f"accessor {index} has {shape[0]:,} values, which its buffers cannot hold")
        values = self._view(accessor, dtype, shape) if "bufferView" in accessor else np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            index_type = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], index_type, (sparse["count"], 1)).ravel()
            values[rows] = self._view(sparse["values"], dtype, (len(rows), shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.get("normalized") else values

    def _view(self, place: Json, dtype: np.dtype[Any], shape: tuple[int, int]) -> Array:
        view = self.document["bufferViews"][place["bufferView"]]
        start = view.get("byteOffset", 0)
        data = memoryview(self.buffers[view["buffer"]])[start : start + view["byteLength"]]
        if len(data) < view["byteLength"]:
            raise InputError(f"buffer {view['buffer']} is cut short")
        strides = (view.get("byteStride", shape[1] * dtype.itemsize), dtype.itemsize)
        if not (0 <= strides[0] <= len(data) + 256 and 0 <= shape[0] <= len(data)):  # NumPy's own check can overflow
            raise InputError(f"buffer view {place['bufferView']} does not fit its accessor")
        return np.ndarray(shape, dtype, data, place.get("byteOffset", 0), strides).copy()


def _buffer(uri: str, folder: Path) -> bytes:
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    path = folder / unquote(uri)
    with blaming(f"its buffer {uri}"):
        # A scene from a stranger must not pull other files of the user's into its vertices.
        if ".." in Path(unquote(uri)).parts or not path.is_relative_to(folder) or "://" in uri:
            raise InputError("buffers must lie in the scene's own folder or below it")
        return read_bytes(path)


def _node_matrix(node: Json) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), np.float64)
    x, y, z, w = quaternion / (np.linalg.norm(quaternion) or 1)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", (1, 1, 1))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix
