from dataclasses import replace

import numpy as np
import pytest
import torch

from eigenscope.engine import tiles
from eigenscope.engine.matrix import Axis, dense


def matrix_of(values, device):
    return dense("m", torch.from_numpy(values).to(device), Axis("r", values.shape[0]), Axis("c", values.shape[1]))


@pytest.mark.parametrize("seed", range(40))
def test_spans_cover_every_cell_once_with_bins_of_a_pixel_or_more(seed):
    random = np.random.default_rng(seed)
    size, cells_per_pixel = int(10 ** random.uniform(0, 6)), 10 ** random.uniform(-1, 3)
    spans = tiles.spans(size, 0, size, cells_per_pixel)
    assert [span.start for span in spans] == [0, *(span.stop for span in spans[:-1])]
    assert spans[-1].stop == size
    assert all(span.pool >= min(cells_per_pixel, size) and 1 <= span.texels <= tiles.TILE for span in spans)


@pytest.mark.parametrize("seed", range(10))
def test_a_texel_is_the_cell_of_its_bin_furthest_from_zero(seed, device):
    random = np.random.default_rng(seed)
    values = random.normal(size=random.integers(20, 90, 2)).astype(np.float32)
    values[random.random(values.shape) < 0.3] = np.nan
    values[:8, :8] = np.nan
    (rows,), (columns,) = tiles.spans(len(values), 0, 99, 8), tiles.spans(values.shape[1], 0, 99, 3)
    texels = tiles.render(matrix_of(values, device), (rows, columns))
    for i, band in enumerate(np.split(values, range(8, 8 * rows.texels, 8))):
        for j, cells in enumerate(np.split(band, range(4, 4 * columns.texels, 4), axis=1)):
            peak = np.nan if np.isnan(cells).all() else cells.flat[np.nanargmax(np.abs(cells))]
            np.testing.assert_equal(texels[i, j], peak)


def test_tiles_from_diagonals_equal_tiles_from_cells(pictured):
    scores = pictured("rope", length=2503, vectors="independent").scores
    (span,) = tiles.spans(2503, 0, 2503, 7)
    by_cells = tiles.render(replace(scores, diagonals=None), (span, span))
    np.testing.assert_allclose(tiles.render(scores, (span, span)), by_cells, rtol=1e-5)


def test_an_averaged_matrix_pools_by_its_mean():
    values = torch.arange(20.0, device="cpu").view(4, 5)
    matrix = dense("m", values, Axis("", 4), Axis("", 5), is_averaged=True)
    np.testing.assert_allclose(tiles.render(matrix, (tiles.Span(0, 4, 2), tiles.Span(0, 5, 2))), [[3, 5.5], [13, 15.5]])
