"""A graph from a labelled matrix: its cells as edges, or each row joined to the rows most like it."""

from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from ..exchange import dense_of, entries_of, names_of
from ..labelled import Labelled
from ..names import Names
from ..neighbours import nearest_rows
from ..progress import Progress
from ..readers.edges import EdgeList, Layout, bad_weight

_DIRECTIONAL = 16  # from so many columns on, rows are compared by their directions


def chosen_for(matrix: Labelled, neighbours: int | None, metric: str | None) -> dict[str, Any]:
    """The settings, with the automatic ones filled in. No neighbours means that the cells are the edges."""
    if neighbours is None:
        neighbours = 0 if matrix.is_adjacency and not metric else matrix.usual_neighbours
    automatic = "cosine" if matrix.shape[1] >= _DIRECTIONAL and matrix.is_signed else "euclidean"
    return {"neighbours": neighbours, **({"metric": metric or automatic} if neighbours else {})}


def graph_of(
    matrix: Labelled, chosen: dict[str, Any], weighted: bool | None, device: torch.device, progress: Progress
) -> EdgeList:
    count = matrix.shape[0]
    if is_similarity := bool(chosen["neighbours"]):
        matrix.require_comparable()
        links = _similar(dense_of(matrix, progress).to(device), chosen["neighbours"], chosen["metric"], progress)
    elif count != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {matrix.size_text}; give each row neighbours")
    else:
        links = entries_of(matrix, progress)
        links = links.T if matrix.leads_from_columns else links
    if weighted is not False and not (np.isfinite(links.data) & (links.data >= 0)).all():
        raise bad_weight("some weights are negative or not finite")
    labels = {"label": matrix.rows, "class": matrix.classes}
    return EdgeList(
        Names.numbered(count),
        links.row.astype(np.int32),
        links.col.astype(np.int32),
        None if weighted is False else links.data.astype(np.float64),
        not is_similarity,
        understood=Layout(weighted=weighted is not False),
        attributes={title: names_of(texts, count) for title, texts in labels.items() if texts is not None},
    )


def _similar(x: Tensor, neighbours: int, metric: str, progress: Progress) -> Any:
    """Each pair once. It weighs 1 if each chose the other, and ½ if one did."""
    if not x.isfinite().all():
        raise InputError("the matrix holds NaN or infinite values")
    x = normalize(x) if metric == "cosine" else x - x.mean(0)
    rows, _ = nearest_rows((x / (x.abs().max() or 1)).float(), min(neighbours, len(x) - 1), progress)
    ends = np.arange(len(x)).repeat(rows.shape[1]), rows.ravel()
    chose = scipy.sparse.csr_array((np.full(rows.size, 0.5), ends), (len(x), len(x)))
    return scipy.sparse.triu(chose + chose.T).tocoo()
