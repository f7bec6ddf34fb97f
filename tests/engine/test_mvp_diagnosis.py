import numpy as np
import pytest

TRIANGLE = {"vertices": "-1 -1 0\n1 -1 0\n0 1 0", "eye": (0, 0, 5), "target": (0, 0, 0)}
PUSHED_BACK = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -5], [0, 0, 0, 1]])
LENS = np.array([[1.8, 0, 0, 0], [0, 2.4, 0, 0], [0, 0, -1.002, -0.2], [0, 0, -1, 0]])
FAULTS = [
    ("behind", {"translate": (0, 0, 9)}),
    ("behind", {"view_matrix": str(np.linalg.inv(PUSHED_BACK).tolist())}),
    ("behind", {"translate": (0, 0, 9), "projection": "orthographic"}),
    ("near", {"near": 20, "far": 50}),
    ("far", {"near": 0.1, "far": 2}),
    ("far", {"near": 0.1, "far": 2, "reversed_z": True, "convention": "vulkan"}),
    ("outside", {"translate": (30, 0, 0)}),
    ("singular", {"scale": (0, 0, 0)}),
    ("singular", {"scale": (1, 0, 1)}),
    ("singular", {"mvp_matrix": "0 " * 16}),
    ("culled", {"cull": "back", "front_face": "cw"}),
    ("culled", {"cull": "back", "scale": (-1, 1, 1)}),
    ("culled", {"cull": "back", "convention": "vulkan", "viewport": (0, 600, 800, -600)}),
    ("depth", {"reversed_z": True, "depth_function": "less"}),
    ("depth", {"depth_clear": 0}),
    ("transposed", {"projection_matrix": str(LENS.T.tolist()), "view_matrix": str(PUSHED_BACK.T.tolist())}),
    ("transposed", {"projection_matrix": str(LENS.tolist()), "view_matrix": str(PUSHED_BACK.T.tolist())}),
    ("viewport", {"viewport": (0, 0, 0, 0)}),
    ("viewport", {"viewport": (900, 0, 100, 100), "window": (800, 600)}),
    ("order", {"order": "MVP"}),
    ("small", {"scale": (1e-4, 1e-4, 1e-4)}),
    ("flat", {"rotate": (0, 90, 0)}),
]


@pytest.mark.parametrize(("cause", "fault"), FAULTS, ids=[cause for cause, _ in FAULTS])
def test_each_fault_is_named_and_its_fix_brings_the_mesh_back(compute, cause, fault):
    diagnosis = compute("mvp", **TRIANGLE, **fault).summary()["diagnosis"]
    assert diagnosis["cause"] == cause
    assert len(diagnosis["fix"].keys() - {"eye", "target", "height"}) <= 1
    fixed = compute("mvp", **{**TRIANGLE, **fault, **diagnosis["fix"]})
    assert fixed.summary()["diagnosis"] is None
    assert (np.abs(fixed.arrays()["ndc"].mean(0)) <= 1).all()


def test_several_faults_are_fixed_together(compute):
    faults = {**TRIANGLE, "far": 2, "cull": "front", "depth_function": "never"}
    assert compute("mvp", **faults).summary()["diagnosis"]["fix"].keys() == {"far", "front_face", "depth_function"}


@pytest.mark.parametrize(
    "settings",
    [
        {"scale": (100, 100, 1)},  # every vertex is outside, and the triangle fills the view
        {"scale": (1, 1, 0)},  # singular, and still there
        {"cull": "back", "convention": "vulkan"},
        {"cull": "back", "convention": "direct3d", "reversed_z": True},
    ],
)
def test_a_visible_mesh_gets_no_diagnosis(compute, settings):
    assert compute("mvp", **TRIANGLE, **settings).summary()["diagnosis"] is None


def test_one_visible_point_among_many_is_found(compute):
    points = "\n".join("0 0 0" if index == 7001 else f"50 {index / 1e4} 0" for index in range(10_000))
    assert compute("mvp", **{**TRIANGLE, "vertices": points}).summary()["diagnosis"] is None


@pytest.mark.parametrize("seed", range(12))
def test_a_transposed_combined_matrix_is_caught_even_if_some_garbage_shows(compute, seed):
    eye = tuple(np.random.default_rng(seed).normal(size=3) * 5)
    combined = compute("mvp", eye=eye, near=0.1, far=100).pipeline.combined
    assert not compute("mvp", mvp_matrix=str(combined.tolist())).notes
    wrong = compute("mvp", mvp_matrix=str(combined.T.tolist()))
    assert "probably transposed" in wrong.notes[0]
    diagnosis = wrong.summary()["diagnosis"]
    assert diagnosis is None or diagnosis["fix"] == {"major": "column"}


def test_a_triangle_with_no_area_is_named(compute):
    assert compute("mvp", vertices="0 0 0 1 1 1 2 2 2").summary()["diagnosis"]["cause"] == "flat"
