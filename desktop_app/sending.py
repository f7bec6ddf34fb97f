"""Send to: the matrices on screen, and the labs that can take each."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu

from .bench import Bench
from .engine.errors import InputError
from .engine.labelled import Labelled
from .engine.sources import Source
from .labs import LABS, Lab
from .widgets.text import menu_text

_PURPOSES = {
    "matrix": "its SVD",
    "embeddings": "its rows as points",
    "graph": "rank it, with each cell an edge",
    "attention": "as a map of weights",
    "faces": "its rows as images",
    "network": "predict each row's class",
    "ratings": "fill in its gaps",
    "mvp": "its rows as vertices",
}
_CLUSTERING = "cluster its rows by similarity"


def routes(matrix: Labelled) -> list[tuple[Lab, str, dict[str, Any]]]:
    """Each lab that takes it, what for, and the settings for that."""
    found: list[tuple[Lab, str, dict[str, Any]]] = []
    for name, purpose in _PURPOSES.items():
        if LABS[name].takes(matrix) and (name != "graph" or matrix.is_adjacency):
            found.append((LABS[name], purpose, {}))
        if name == "graph" and matrix.shape[0] > 2:
            found.append((LABS[name], _CLUSTERING, {"view": "clusters", "neighbours": matrix.usual_neighbours}))
    return found


def fill_with_matrices(menu: QMenu, bench: Bench) -> None:
    page, result = bench.page, bench.session.result
    shown = [numbers for dock in page.panels for numbers in page.numbers_in(dock) if isinstance(numbers, Labelled)]
    distinct: dict[str, Labelled] = {}
    for matrix in (*(result.sendable() if result else ()), *shown):
        distinct.setdefault(matrix.name, matrix)
    for matrix in distinct.values():
        fill_with_routes(menu.addMenu(menu_text(f"{matrix.name}  ({matrix.size_text})")), matrix, bench)
    if menu.isEmpty():
        menu.addAction("No matrix is on show").setEnabled(False)


def fill_with_routes(menu: QMenu, matrix: Labelled, bench: Bench) -> None:
    for lab, purpose, settings in routes(matrix):
        menu.addAction(f"{lab.title}: {purpose}", partial(send, matrix, lab, settings, bench))


def send(matrix: Labelled, lab: Lab, settings: dict[str, Any], bench: Bench) -> None:
    session = bench.session
    origin = session.document.source.name.rpartition(" of ")[2]
    named = replace(
        matrix, name=f"{matrix.name} of {f'the {session.lab.title} sample' if origin == 'Sample' else origin}"
    )
    try:
        named.require_portable()
        if "neighbours" in settings:
            named.require_comparable()
    except InputError as error:
        session.refuse(error)
    else:
        bench.show_lab(lab, Source.holding(named), lab.settings.of(**settings))
