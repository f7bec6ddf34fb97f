import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eigenscope import InputError
from eigenscope.engine.mvp.camera import Camera


@pytest.mark.parametrize("seed", range(8))
def test_the_model_matrix_scales_rotates_then_translates(compute, seed):
    shift, angles, scale = np.random.default_rng(seed).uniform(-200, 200, (3, 3))
    arrays = compute("mvp", translate=tuple(shift), rotate=tuple(angles), scale=tuple(scale)).arrays()
    expected = Rotation.from_euler("xyz", angles, degrees=True).apply(arrays["local"] * scale) + shift
    np.testing.assert_allclose(arrays["local"] @ arrays["model"][:3, :3].T + arrays["model"][:3, 3], expected)


@pytest.mark.parametrize(("convention", "near_z", "top_y"), [("opengl", -1, 1), ("direct3d", 0, 1), ("vulkan", 0, -1)])
def test_the_frustums_corners_land_on_the_corners_of_ndc(compute, write, convention, near_z, top_y):
    # From (5, 0, 0) towards the origin, right is −z. tan(45°) is 1.
    path = write("corners.obj", "v 4 1 -2\nv -5 -10 20\n")
    camera = {"eye": (5, 0, 0), "target": (0, 0, 0), "fov": 90, "aspect": 2, "near": 1, "far": 10}
    arrays = compute("mvp", path, convention=convention, **camera).arrays()
    np.testing.assert_allclose(arrays["ndc"], [[1, top_y, near_z], [-1, -top_y, 1]], atol=1e-12)
    np.testing.assert_allclose(arrays["clip"][:, 3], [1, 10])
    points = np.column_stack([arrays["local"], [1, 1]]).T
    np.testing.assert_allclose(
        arrays["projection"] @ arrays["view"] @ arrays["model"] @ points, arrays["clip"].T, atol=1e-12
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_camera_frames_any_mesh(compute, write, seed):
    random = np.random.default_rng(seed)
    points = (random.normal(size=(50, 3)) + random.uniform(-1e4, 1e4, 3)) * 10.0 ** random.integers(-6, 6)
    path = write("cloud.obj", "\n".join(f"v {x} {y} {z}" for x, y, z in points))
    result = compute("mvp", path, fov=random.uniform(10, 120), aspect=random.uniform(0.3, 3))
    arrays = result.arrays()
    np.testing.assert_array_equal(arrays["local"], points)
    np.testing.assert_array_equal(arrays["model"], np.eye(4))
    assert 0.3 < np.abs(arrays["ndc"][:, :2]).max() <= np.abs(arrays["ndc"]).max() < 1
    assert result.checks()[0].passed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"eye": (1, 1, 1), "target": (1, 1, 1)}, "same point"),
        ({"eye": (0, 5, 0), "target": (0, 0, 0), "up": (0, 2, 0)}, "along its up"),
        ({"near": 5, "far": 2}, r"near \(5\) must be less than far \(2\)"),
        ({"near": 0}, "near cannot be 0: a perspective divides"),
        ({"eye": (0, math.inf, 0)}, "finite"),
    ],
)
def test_impossible_cameras_are_named(compute, settings, message):
    with pytest.raises(InputError, match=message):
        compute("mvp", **settings)


def test_mouse_moves():
    camera = Camera((0, 0, 2), (0, 0, 0))
    assert camera.orbited(math.pi / 2, 0).eye == pytest.approx((2, 0, 0))
    assert camera.orbited(0, 9).eye == pytest.approx((0, 2, 0), abs=0.02)
    assert camera.orbited(0, 9).eye[2] > 0
    assert camera.panned(0.5, 1) == Camera((1, 2, 2), (1, 2, 0))
    assert camera.dollied(4).eye == (0, 0, 0.5)
