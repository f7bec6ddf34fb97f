from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.decomposition import PCA

from eigenscope import InputError
from eigenscope.engine import pca
from eigenscope.engine.devices import precise, to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.sources import Source


@pytest.fixture
def tensor(device):
    return lambda values: torch.from_numpy(values.astype(np.float32)).to(precise(device))


def test_att_variances_are_the_published_ones(compute, data):
    result = compute("faces", data / "faces/att_faces", components=200)
    ratios = result.arrays()["explained_variance_ratio"]
    np.testing.assert_allclose(ratios[:3], [0.1760955, 0.1290664, 0.0684104], atol=1e-7)
    assert ratios[:30].sum() == pytest.approx(0.7533, abs=5e-5)
    assert np.searchsorted(ratios.cumsum(), 0.95) + 1 == 190
    assert (result.summary()["images"], result.summary()["people"]) == (400, 40)
    assert result.arrays()["components"].shape == (200, 112, 92)


@pytest.mark.parametrize("seed", range(8))
def test_fit_agrees_with_scikit_learn_on_tall_and_wide_data_with_a_large_mean(seed, tensor):
    random = np.random.default_rng(seed)
    shape = random.integers(15, 260, 2)
    x = tensor(random.normal(size=shape) * 0.8 ** np.arange(shape[1]).clip(max=20) + 10.0 ** (seed % 4))
    ours, theirs = pca.fit(x, 8), PCA(8, svd_solver="full").fit(to_host(x).astype(np.float64))
    np.testing.assert_allclose(to_host(ours.explained_variance_ratio[:8]), theirs.explained_variance_ratio_, atol=1e-6)
    np.testing.assert_allclose(to_host(ours.components), theirs.components_, atol=2e-4)


def test_null_directions_are_dropped_and_tiny_ones_stay_orthonormal(tensor):
    random = np.random.default_rng(0)
    x = tensor((random.normal(size=(30, 5)) * [1, 0.1, 0.01, 1e-3, 1e-4]) @ random.normal(size=(5, 200)))
    model = pca.fit(x)
    assert len(model.components) == 5
    assert all(check.error < 1e-5 for check in model.checks(x, 5))


def test_the_checks_notice_a_wrong_fit(tensor):
    x = tensor(np.random.default_rng(0).normal(size=(20, 50)))
    model = pca.fit(x)
    assert [check.passed for check in replace(model, components=model.components.flip(0)).checks(x, 5)] == [True, False]
    assert not replace(model, components=1.01 * model.components).checks(x, 5)[0].passed


def test_identical_images_and_too_many_components_are_named(compute, tmp_path):
    for name in "abc":
        Image.new("L", (8, 8), 77).save(tmp_path / f"{name}.png")
    with pytest.raises(InputError, match="no variance"):
        compute("faces", tmp_path)
    with pytest.raises(InputError, match="span only 143"):
        compute("faces", components=500)


def test_the_slider_reuses_the_fit_and_every_component_rebuilds_the_face(pictured, data):
    source = Source.at(data / "faces/att_faces")
    few, every = (pictured("faces", source, components=k, face=17) for k in (3, 399))
    assert few.pca is every.pca
    _, rebuilt, original = to_host(every.rebuilding.whole()).reshape(112, 3, 92).swapaxes(0, 1)
    np.testing.assert_allclose(rebuilt, original, atol=1e-4)
    terms = sum(row[-1] for row in few.explain(Selection("pixel", 40, 30)).rows)
    assert few.rebuilding.value(40, 30) + terms == pytest.approx(few.rebuilding.value(40, 92 + 30), abs=1e-6)
