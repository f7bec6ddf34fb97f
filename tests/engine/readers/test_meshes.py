import base64
import json
import struct

import numpy as np
import pytest
import trimesh

from eigenscope import InputError
from eigenscope.engine.readers.mesh import read_mesh

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
FILES = {
    "obj/teapot.obj": (3644, 6320),
    "obj/stanford-bunny.obj": (35947, 69451),
    "obj/suzanne.obj": (507, 968),
    "obj/spot/spot_triangulated.obj": (2930, 5856),
    "obj/spot/spot_quadrangulated.obj": (2930, 5856),
    "obj/negative_indices.obj": (8, 12),
    "obj/fuze.obj": (502, 1000),
    "obj/cube_with_vertexcolors.obj": (8, 12),
    "ply/bunny.ply": (8171, 16301),
    "ply/suzanne.ply": (1966, 968),
    "ply/cube_binary.ply": (8, 12),
    "stl/teapot.stl": (2682, 894),
    "stl/20mm-xyz-cube.stl": (780, 260),
    "stl/angle_block.STL": (2112, 704),
    "off/ballA.off": (1900, 3796),
    "off/Cube.off": (8, 12),
    "gltf/Duck.glb": (2399, 4212),
    "gltf/BoxInterleaved.glb": (24, 12),
    "gltf/BoxTextured.gltf": (24, 12),
    "gltf/2CylinderEngine.glb": (84657, 121496),
    "gltf/cameras/Cameras.gltf": (4, 2),
}


def surface(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


@pytest.mark.parametrize("name", FILES)
def test_public_meshes_have_their_counts_and_the_shape_that_trimesh_reads(data, name):
    mesh = read_mesh(data / "meshes" / name)
    assert (len(mesh.vertices), len(mesh.faces)) == FILES[name]
    theirs = trimesh.load_scene(data / "meshes" / name, process=False, skip_materials=True).to_mesh()
    np.testing.assert_allclose(surface(mesh).bounds, theirs.bounds, atol=1e-6 * theirs.scale)
    assert surface(mesh).area == pytest.approx(theirs.area, rel=2e-3)


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith((".obj", ".off", "Cameras.gltf"))])
def test_a_cut_file_is_called_so(data, write, name):
    whole = (data / "meshes" / name).read_bytes()
    with pytest.raises(InputError, match="cut short"):
        read_mesh(write(name, whole[: len(whole) * 2 // 3]))


def test_the_damaged_scan_is_called_so(data):
    with pytest.raises(InputError, match=r"pond\.0\.ply: the file is damaged"):
        read_mesh(data / "meshes/ply/pond.0.ply")


def test_a_concave_polygon_keeps_its_area(data):
    assert surface(read_mesh(data / "meshes/obj/concave_polygon.obj")).area == pytest.approx(0.2455, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_a_random_star_keeps_its_area_and_winding(write, seed):
    random = np.random.default_rng(seed)
    outline = random.uniform(0.2, 1, 12) * np.exp((-1) ** seed * 2j * np.pi * np.arange(12) / 12)
    turn = trimesh.transformations.random_rotation_matrix(random.random(3))[:3, :3]
    points = np.column_stack([outline.real, outline.imag, np.zeros(12)]) @ turn.T
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f " + " ".join(map(str, range(1, 13)))
    signed = surface(read_mesh(write("star.obj", text))).triangles_cross @ turn[:, 2] / 2
    assert signed.sum() == pytest.approx((outline.conj() * np.roll(outline, -1)).imag.sum() / 2)
    assert (signed * (-1) ** seed > 0).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_obj_indices_count_from_where_they_stand(write, encoding, end):
    text = f"o a\n{SQUARE}f -4/1 -3/1 -2/1 # note\n\no b\nusemtl x\n  v\t2 2 2\nf 1//1 -1//1 \\\n 2//1\n"
    mesh = read_mesh(write("two.OBJ", text.replace("\n", end).encode(encoding)))
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 4, 1]]


@pytest.mark.parametrize(("name", "order"), [("little", "<"), ("big", ">")])
def test_binary_ply_with_mixed_polygons(write, name, order):
    header = (
        f"ply\nformat binary_{name}_endian 1.0\nelement vertex 4\nproperty double x\nproperty double y\n"
        "property double z\nelement face 3\nproperty list uchar int vertex_index\nproperty short flag\nend_header\n"
    )
    body = struct.pack(f"{order}12d", 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0)
    for face in ([0, 1, 2], [0, 1, 2, 3], [3, 2, 1]):
        body += struct.pack(f"{order}B{len(face)}ih", len(face), *face, 7)
    assert read_mesh(write("m.ply", header.encode() + body)).faces.tolist() == [
        [0, 1, 2],
        [0, 1, 2],
        [0, 2, 3],
        [3, 2, 1],
    ]


def gltf(uri=None, mode=5, nodes=({"mesh": 0},), **extra):
    square = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]], "<f4").tobytes()
    return json.dumps(
        {
            "scenes": [{"nodes": [0]}],
            "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 48}],
            "buffers": [{"uri": uri or f"data:;base64,{base64.b64encode(square).decode()}"}],
            **extra,
        }
    )


def test_a_mirrored_gltf_strip_still_faces_the_front(write):
    mesh = read_mesh(
        write("a.gltf", gltf(nodes=[{"children": [1], "translation": [5, 0, 0]}, {"mesh": 0, "scale": [-2, 1, 1]}]))
    )
    assert mesh.vertices[:, 0].tolist() == [5, 3, 5, 3]
    assert surface(mesh).face_normals.tolist() == [[0, 0, 1]] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", "", "empty"),
        ("a.obj", "Dear reader,\nthis is a letter.", "no vertices"),
        ("a.obj", bytes(range(256)) * 9, "not a text file"),
        ("a.obj", SQUARE + "v 1 nan 0", "line 5: 'nan' is not a finite number"),
        ("a.obj", SQUARE + "v 1 0,5 0", "line 5: '0,5'"),
        ("a.obj", SQUARE + "v 1 0", "line 5 is cut short"),
        ("a.obj", SQUARE + "f 1 2", "line 5 is cut short"),
        ("a.obj", SQUARE + "f 1 2 3\nf 1 2 5", "line 6 has a bad index"),
        ("a.obj", SQUARE + "f 0 1 2", "line 5 has a bad index"),
        ("a.obj", SQUARE + "f -5 1 2", "line 5 has a bad index"),
        ("a.off", "OFF\n4 1 0\n0 0 0\n", "cut short"),
        ("a.off", SQUARE, "not an OFF file"),
        ("a.ply", SQUARE, "not a PLY file"),
        ("a.ply", "ply\nformat binary_big_endian 1\nelement vertex 99999999999\nproperty float x\nend_header\n", "cut"),
        ("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n", "cut short"),
        ("a.stl", bytes(80) + struct.pack("<I12fH", 1, *[np.nan] * 12, 0), "NaN"),
        ("a.gltf", gltf("missing.bin"), "missing.bin: No such file"),
        ("a.gltf", gltf("../outside.bin"), "own folder"),
        ("a.gltf", gltf(nodes=[{"children": [0]}]), "not a tree"),
        ("a.gltf", gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
        ("a.docx", "x", "not a mesh"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_files_name_the_file_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_mesh(write(name, content))


def test_colours_in_every_format(data, write):
    obj = read_mesh(data / "meshes/obj/cube_with_vertexcolors.obj")
    np.testing.assert_allclose(obj.colours[3], [0.87843, 0, 0.03922], rtol=1e-6)
    properties = "".join(f"property float {axis}\n" for axis in "xyz") + "".join(
        f"property uchar {name}\n" for name in ("red", "green", "blue")
    )
    files = {
        "a.ply": f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n1 2 3 255 51 0\n",
        "a.off": "COFF 1 0 0\n1 2 3 255 51 0 255\n",
        "a.xyz": "1 2 3 0.6 0 -0.8 255 51 0\n",
        "b.xyz": "//Z;X;Y;R;G;B\n3;1,000;2;255;51;0\n",
    }
    for name, content in files.items():
        mesh = read_mesh(write(name, content))
        np.testing.assert_allclose([*mesh.vertices[0], *mesh.colours[0]], [1, 2, 3, 1, 0.2, 0], err_msg=name)


def test_survey_coordinates_keep_every_digit(data):
    path = data / "meshes/xyz/points_agisoft.xyz"
    mesh, rows = read_mesh(path), np.loadtxt(path)
    np.testing.assert_array_equal(mesh.vertices, rows[:, :3])
    np.testing.assert_allclose(mesh.colours * 255, rows[:, 3:], atol=1e-4)
