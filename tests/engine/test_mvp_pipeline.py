"""Projections, pasted input, decomposition, the morph, picking and the lighter copies."""

import json

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.mvp.decompose import lens_of, partway, placement_of
from eigenscope.engine.mvp.depth import precision_of
from eigenscope.engine.mvp.morph import stage_at
from eigenscope.engine.mvp.picking import pick
from eigenscope.engine.sources import Source

CONVENTIONS = ["opengl", "vulkan", "direct3d"]
AHEAD = {"eye": (0, 0, 0), "target": (0, 0, -1), "near": 1, "far": 100}
MATRIX = np.array([[0, -2, 0, 1.5], [1e-3, 0, 0, -20], [0, 0, 3, 0.25], [0, 0, 0, 1]])
GLM = "mat4x4(" + ", ".join("(" + ", ".join(f"{value:f}" for value in column) + ")" for column in MATRIX.T) + ")"


def test_the_projection_is_gluperspective(compute):
    # cot(22.5°) is 1 + √2; the depth row is (f + n) / (n − f) and 2fn / (n − f).
    expected = [[1.810660, 0, 0, 0], [0, 2.414213, 0, 0], [0, 0, -1.002002, -0.200200], [0, 0, -1, 0]]
    np.testing.assert_allclose(compute("mvp", near=0.1, far=100).arrays()["projection"], expected, atol=1e-6)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("reversed_z", [False, True])
@pytest.mark.parametrize("lens", [{}, {"infinite_far": True}, {"projection": "orthographic", "height": 3}])
def test_near_and_far_reach_the_ends_of_depth_and_are_recovered(compute, convention, reversed_z, lens):
    far = 1e15 if lens.get("infinite_far") else 100
    points = f"0 0 -1\n0 0 {-far}\n0 0 -0.5\n0 0 -200\n0 900 -2"
    result = compute("mvp", vertices=points, convention=convention, reversed_z=reversed_z, fov=50, **AHEAD, **lens)
    np.testing.assert_allclose(result.arrays()["window"][:2, 2], [1, 0] if reversed_z else [0, 1], atol=1e-12)
    clipped_by = [row[-1] for row in result.vertex_rows(torch.arange(2, 5, device=result.device), "clip")]
    assert clipped_by == ["near", "" if far > 100 else "far", "top"]
    found = lens_of(result.pipeline.projection, result.pipeline.lowest_depth)
    assert (found.opening, found.aspect, found.near, 1 / found.far) == pytest.approx(
        (lens.get("height", 50), 4 / 3, 1, 1 / far)
    )
    assert found.is_reversed == reversed_z


@pytest.mark.parametrize(("convention", "y"), [("opengl", 220), ("vulkan", 20), ("direct3d", 20)])
def test_the_top_right_corner_in_pixels(compute, convention, y):
    arrays = compute(
        "mvp", vertices="4 2 -2", fov=90, viewport=(10, 20, 400, 200), convention=convention, **AHEAD
    ).arrays()
    np.testing.assert_allclose(arrays["window"][0, :2], [410, y])


def test_axis_and_angle_and_the_order_of_products(compute):
    model = compute("mvp", axis=(1, 2, 2), angle=70).arrays()["model"]
    np.testing.assert_allclose(
        model[:3, :3], Rotation.from_rotvec(np.radians(70) * np.array([1, 2, 2]) / 3).as_matrix()
    )
    parts = {"translate": (1, 0, 0), "rotate": (0, 0, 90), "scale": (2, 2, 2)}
    moved = [compute("mvp", model_order=order, **parts).arrays()["model"][:3, 3].tolist() for order in ("TRS", "SRT")]
    assert moved == [[1, 0, 0], [0, 2, 0]]
    arrays = compute("mvp", order="PMV", **parts).arrays()
    np.testing.assert_allclose(
        arrays["clip"][0], arrays["projection"] @ arrays["model"] @ arrays["view"] @ [*arrays["local"][0], 1]
    )


@pytest.mark.parametrize(
    ("text", "major"),
    [
        (GLM, None),
        (f"glm::mat4 m({', '.join(f'{value}f' for value in MATRIX.T.flat)}); // 16 floats", None),
        (json.dumps({"elements": MATRIX.T.ravel().tolist()}), None),
        (json.dumps(MATRIX.T.ravel().tolist()), "column"),
        (json.dumps(MATRIX.tolist()), None),
        (repr(MATRIX.astype(np.float32)), None),
        (str(MATRIX), None),
        (repr(MATRIX).replace("array", "tensor").replace("]])", "]], device='cuda:0', grad_fn=<MmBackward0>)"), None),
        ("\n".join(f"[{index}] = {{x={a} y={b} z={c} w={d}}}" for index, (a, b, c, d) in enumerate(MATRIX)), None),
    ],
    ids=range(9),
)
def test_a_matrix_is_read_as_programs_print_it(compute, text, major):
    np.testing.assert_allclose(compute("mvp", model_matrix=text, major=major).arrays()["model"], MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        "0 0 0\n1 0 0\n0 1 0",
        "[[0,0],[1,0],[0,1]]",
        "{0.f,0,0, 1.f,0,0, 0,1.f,0}",
        "vec4(0,0,0,1), vec4(2,0,0,2), vec4(0,1,0,1)",
    ],
)
def test_pasted_vertices(compute, text):
    arrays = compute("mvp", vertices=text).arrays()
    assert (arrays["local"].tolist(), arrays["faces"].tolist()) == ([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"view_matrix": "1 2 3"}, "view matrix has 3 numbers"),
        ({"mvp_matrix": "nan " * 16}, "NaN"),
        ({"vertices": "1 2 3\n1 2"}, "2 or 3 numbers"),
        ({"vertices": "1 2 3", "vertices_as": "triangles"}, "whole triangles"),
        ({"axis": (0, 0, 0), "angle": 5}, "axis"),
        ({"camera": 0}, "camera 0 does not exist"),
    ],
)
def test_bad_pasted_input_is_named(compute, settings, message):
    with pytest.raises(InputError, match=message):
        compute("mvp", **settings)


@pytest.mark.parametrize("seed", range(10))
def test_a_placement_is_recovered(compute, seed):
    random = np.random.default_rng(seed)
    angles = random.uniform(-89, 89, 3) if seed > 1 else np.array([(180, 0, 0), (30, 90, 0)][seed])
    shift, scale = random.normal(size=3), random.uniform(0.1, 5, 3)
    model = compute("mvp", translate=tuple(shift), rotate=tuple(angles), scale=tuple(scale)).pipeline.model
    placement, turn = placement_of(model), Rotation.from_euler("xyz", angles, degrees=True)
    axis, angle = placement.axis_and_angle
    np.testing.assert_allclose(to_host(placement.stretch), np.diag(scale), atol=1e-12)
    assert Rotation.from_euler("xyz", placement.euler, degrees=True).approx_equal(turn, 1e-7)
    assert Rotation.from_rotvec(to_host(axis) * angle, degrees=True).approx_equal(turn, 1e-7)
    assert float(partway(model, 0.5).det()) == pytest.approx(((1 + scale) / 2).prod())  # turned, not squashed


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_one_combined_matrix_gives_back_its_camera(compute, convention, projection):
    built = compute("mvp", eye=(3, -1, 2), fov=33, convention=convention, projection=projection)
    pasted = compute("mvp", mvp_matrix=str(built.pipeline.combined.tolist()), convention=convention)
    np.testing.assert_allclose(pasted.arrays()["clip"], built.arrays()["clip"], atol=1e-12)
    columns = 4 if projection == "perspective" else 3  # a box does not say where along its axis the eye is
    np.testing.assert_allclose(pasted.arrays()["view"][:, :columns], built.arrays()["view"][:, :columns], atol=1e-12)
    assert pasted.explain(None).title == "P·V·M, decomposed"


def test_a_gltfs_own_cameras(compute, data):
    path = data / "meshes/gltf/cameras/Cameras.gltf"
    perspective, box = (compute("mvp", path, camera=index).arrays() for index in (0, 1))
    np.testing.assert_allclose(perspective["view"][:3], np.column_stack([np.eye(3), [-0.5, -0.5, -3]]))
    assert perspective["projection"][0, 0] == pytest.approx(1 / np.tan(0.35))
    np.testing.assert_allclose(box["projection"].diagonal(), [1, 1, -2 / 99.99, 1])
    assert compute("mvp", data / "meshes/gltf/Duck.glb", camera=0).summary()["diagnosis"] is None


@pytest.mark.parametrize(
    "settings", [{}, {"convention": "vulkan", "reversed_z": True, "infinite_far": True}, {"projection": "orthographic"}]
)
def test_the_morph_is_continuous_and_stops_in_every_space(compute, settings):
    result = compute("mvp", translate=(0.3, 0, 0.2), rotate=(0, 170, 20), **settings)
    pipeline, local = result.pipeline, result.mesh.local[::97]
    for position, space in enumerate(("local", "world", "view", "clip", "NDC", "window")):
        stage = stage_at(pipeline, result.mesh, position)
        drawn, true = to_host(stage.place(local)), to_host(pipeline.coordinates(local, space))
        for axis in range(3):  # the same, but for the shift and scale that fit it on screen
            basis = np.column_stack([true[:, axis], np.ones(len(true))])
            np.testing.assert_allclose(basis @ np.linalg.lstsq(basis, drawn[:, axis])[0], drawn[:, axis], atol=1e-9)
    stages = [stage_at(pipeline, result.mesh, position) for position in np.linspace(0, 5, 251)]
    for path in ([stage.place(local) for stage in stages], [stage.frustum for stage in stages]):
        assert torch.stack(path).diff(dim=0).abs().max() < 0.2


def test_a_vertex_behind_the_camera_does_not_wrap_round(compute):
    result = compute("mvp", vertices="1 1 -50\n1 1 3", **AHEAD)
    assert result.arrays()["ndc"][1, 0] < 0 < result.arrays()["ndc"][1, 2] - 1  # what a plain divide does
    for position in np.linspace(3, 5, 21):
        stage = stage_at(result.pipeline, result.mesh, position)
        x, _, z = stage.place(result.mesh.local)[1].tolist()
        assert x > 0
        assert z > stage.frustum[0, 0, 2]  # on the camera's side of the near plane


def test_depth_precision_follows_the_known_formula_and_reversed_z_helps_floats(compute):
    def precision(**settings):
        return precision_of(compute("mvp", near=0.1, far=1000, **settings).pipeline)

    plain, distances = precision(), to_host(precision().distances)
    np.testing.assert_allclose(to_host(plain.fixed), distances**2 * (1 / 0.1 - 1 / 1000) / (2**24 - 1))
    assert precision(convention="direct3d", reversed_z=True).floating[-20] < plain.floating[-20] / 1000
    assert precision(reversed_z=True).floating[-20] > plain.floating[-20] / 4


@pytest.mark.parametrize("seed", range(8))
def test_picking_finds_a_corner_of_the_nearest_triangle(pictured, seed):
    result = pictured("mvp", rotate=(40 * seed, 25 * seed, 0))
    arrays = result.arrays()
    point = arrays["ndc"][arrays["faces"][1600 * seed], :2].mean(0)
    corners = arrays["ndc"][arrays["faces"]]
    weights = trimesh.triangles.points_to_barycentric(corners * [1, 1, 0], np.tile([*point, 0], (len(corners), 1)))
    depth = np.where((weights >= 0).all(1), (weights * corners[..., 2]).sum(1), np.inf)
    assert np.isfinite(depth).sum() >= 2  # so there is a far side to mistake for it
    matrix = result.pipeline.combined
    assert pick(result.drawable, matrix, tuple(point), (400, 300), True) in arrays["faces"][depth.argmin()]
    inside = arrays["faces"][depth.argsort()[1]]  # what culling the front faces uncovers
    assert pick(result.drawable, matrix, tuple(point), (400, 300), True, winding=-1) in inside
    assert pick(result.drawable, matrix, (0.99, 0.99), (400, 300), True) is None


def test_lighter_copies_keep_the_shape_and_normals_match_trimesh(pictured, data):
    whole, *lighter = pictured("mvp", Source.at(data / "meshes/obj/stanford-bunny.obj")).drawable.levels
    assert lighter[-1].primitives <= 8000
    surface = trimesh.Trimesh(whole.positions, whole.faces, process=False)
    for level in lighter:
        assert cKDTree(level.positions).query(whole.positions)[0].max() < 0.08
        assert trimesh.Trimesh(level.positions, level.faces, process=False).area == pytest.approx(surface.area, rel=0.1)
    used = np.unique(whole.faces)
    assert np.quantile((whole.normals * surface.vertex_normals).sum(1)[used], 0.01) > 0.98


def test_survey_coordinates_are_explained_with_all_their_digits(compute, data):
    result = compute("mvp", data / "meshes/xyz/points_agisoft.xyz")
    assert "5648349.895" in result.explain(Selection("vertex", 0)).steps[0].lines[0]
