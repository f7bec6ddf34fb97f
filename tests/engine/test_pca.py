from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.decomposition import PCA

from eigenscope import InputError
from eigenscope.engine import pca, products
from eigenscope.engine.devices import precise, to_host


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


@pytest.mark.parametrize("shape", [(30_000, 40), (60, 20_000)])
@pytest.mark.parametrize(("mean", "rank"), [(0, 40), (1e3, 40), (0, 6)])
def test_large_data_in_float32_is_as_good_as_a_float64_svd(tensor, shape, mean, rank):
    random = np.random.default_rng(1)
    x = tensor(
        (random.normal(size=(shape[0], rank)) * 0.93 ** np.arange(rank)) @ random.normal(size=(rank, shape[1])) + mean
    )
    values = to_host(x).astype(np.float64)
    squares = np.linalg.svd(values - values.mean(0), compute_uv=False) ** 2
    model = pca.fit(x, 40)
    assert len(model.components) == rank
    np.testing.assert_allclose(to_host(model.explained_variance_ratio), squares[:rank] / squares.sum(), atol=1e-6)
    assert all(check.passed for check in model.checks(x, 4))


@pytest.mark.parametrize("seed", range(6))
def test_products_and_the_highest_scores_agree_with_numpy(seed, tensor):
    random = np.random.default_rng(seed)
    a, b = tensor(random.normal(size=(7, 9))), tensor(random.normal(size=(9, 9)))
    a, b = a.T.contiguous().T if seed % 2 else a, b.T if seed % 3 else b
    np.testing.assert_allclose(to_host(products.product(a, b)), to_host(a) @ to_host(b), atol=1e-5)
    np.testing.assert_allclose(np.tril(to_host(products.gram(a))), np.tril(to_host(a).T @ to_host(a)), atol=1e-5)
    scores = random.normal(size=5**seed * 3).round(1)
    np.testing.assert_array_equal(products.highest(scores, 11), np.argsort(-scores, kind="stable")[:11])


@pytest.mark.parametrize("shape", [(9500, 950), (1300, 5000)])
def test_a_worker_which_takes_numpys_route_finds_the_same_components(shape, device):
    x = np.random.default_rng(0).standard_normal(shape, np.float32) * np.linspace(3, 1, shape[1], dtype=np.float32)
    x = torch.from_numpy(x).to(device)
    with ThreadPoolExecutor(1) as worker:
        theirs = worker.submit(pca.fit, x).result()
    ours = pca.fit(x)
    torch.testing.assert_close(theirs.variances, ours.variances, rtol=1e-3, atol=0)
    torch.testing.assert_close(theirs.components[0], ours.components[0], rtol=0, atol=1e-3)
