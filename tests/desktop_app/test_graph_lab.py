"""The graph lab, driven by mouse and keyboard."""

import networkx as nx
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from eigenscope.widgets import theme
from tests.gui import click, colour_at, drag, drag_slider, pixels, rgb, settle, show, turn_to, type_name, wait_until


def test_the_graph_is_ranked_drawn_and_follows_damping(window, data):
    view = show(window, "graph", data / "graphs/snap/wiki-Vote.txt")
    result, table = settle(window), view.ranking.table.model()
    assert [table.index(row, 1).data() for row in range(3)] == ["4037", "15", "6634"]
    top = int(result.ranks.order[0])
    np.testing.assert_allclose(
        colour_at(view.drawing, view.drawing.place_of(top)), rgb(theme.current().category(1)), atol=3
    )
    click(view.drawing, view.drawing.place_of(top))
    settle(window)
    assert window.page.inspector.title.text() == "4037: place 1 of 7,115"
    assert view.ranking.table.currentIndex().row() == 0

    place = view.drawing.place_of(top)
    drag_slider(window.page.form.controls["damping"].slider, -60)
    assert settle(window).settings.damping < 0.5
    assert window.session.shown.result.rank[top] < result.rank[top]
    assert view.drawing.place_of(top) == place
    click(view.ranking.table.viewport(), QPointF(view.ranking.table.visualRect(table.index(4, 1)).center()))
    assert window.session.selection.row == settle(window).ranks.order[4]


def test_a_graph_is_built_by_clicks_edited_and_undone(window):
    view = show(window, "graph")
    drawing, spots = view.drawing, {"A": QPointF(120, 300), "B": QPointF(420, 300), "C": QPointF(270, 120)}

    def clicks(*points):
        for point in points:
            click(drawing, spots.get(point) if isinstance(point, str) else point)
            result = settle(window)
        return dict(zip(result.arrays()["nodes"], result.arrays()["pagerank"], strict=True))

    click(view.tools.new)
    assert settle(window).summary()["nodes"] == 0
    assert clicks(*"ABC", *"AB", *"BC", *"AC") == pytest.approx(nx.pagerank(nx.DiGraph(["AB", "BC", "AC"]), tol=1e-12))
    assert (drawing.place_of(1) - spots["B"]).manhattanLength() < 1
    picture, gap = pixels(drawing), round(drawing.diameters(1) / 2) + 7
    at_head, at_middle = ((picture[290:310, x, 0] < 240).sum() for x in (420 - gap, 270))
    assert at_head > at_middle + 1 > 1  # the arrow

    click(view.tools.buttons["delete"])
    assert clicks(QPointF(270, 301)) == pytest.approx(nx.pagerank(nx.DiGraph(["BC", "AC"]), tol=1e-12))
    assert list(clicks("C")) == ["A", "B"]
    window.commands["undo"].trigger()
    settle(window)
    click(view.tools.buttons["restart"])
    assert clicks("A") == pytest.approx({"A": 1 / 1.85, "B": 0, "C": 0.85 / 1.85})


def test_stepping_moves_rank_and_the_layout_stays(window, data):
    view = show(window, "graph", data / "graphs/lesmiserables.gml")
    points = view.drawing.cloud.points
    turn_to(window, "power")
    assert view.drawing.cloud.points is points
    assert np.ptp(view.drawing.cloud.shares) == 0
    for _ in range(3):
        click(window.toolbar.transport["step"])
        result = settle(window)
    np.testing.assert_allclose(view.drawing.cloud.shares, result.ranks.surfer.after(3))
    assert len(view.plots["residual"].chart.series[0].y) == 3
    assert window.page.inspector.title.text() == "Valjean at step 3"
    heatmap = view.heatmaps["matrix"]
    click(heatmap, heatmap.frame.box(0, 1).center())
    settle(window)
    assert window.page.inspector.title.text() == "From Marius to Valjean"


def test_clusters_colour_the_drawing_and_their_embedding_turns(window, data):
    view = show(window, "graph", data / "graphs/football.gml", clusters=12)
    labels, picture = settle(window).arrays()["cluster"], pixels(view.drawing)
    shown = np.array([picture[int(y), int(x)] for x, y, _ in view.drawing.project()])
    assert (np.abs(shown - [rgb(theme.current().category(label)) for label in labels]).max(1) < 6).mean() > 0.8
    before = view.embedding.project().copy()
    drag(view.embedding, view.embedding.rect().center(), QPoint(60, 0))
    settle(window)
    assert np.abs(view.embedding.project() - before).max() > 20
    window.session.edit({"colour": "value", "dimensions": "3"})
    settle(window)
    assert view.drawing.is_solid
    assert view.tables["members"].model().headerData(2, Qt.Orientation.Horizontal).startswith("value; NMI 0.9")


def test_the_ranking_is_searched_sorted_and_exported(window, data, tmp_path):
    view = show(window, "graph", data / "graphs/miserables.json")
    table, header = view.ranking.table.model(), view.ranking.table.horizontalHeader()
    QTest.keyClicks(view.ranking.search, "mme")
    for _ in range(2):
        click(header.viewport(), QPointF(header.sectionPosition(1) + 20, 8))
    assert [table.index(row, 1).data() for row in range(2)] == ["Mme.Thenardier", "Mme.Pontmercy"]
    type_name(tmp_path / "ranks")
    click(view.ranking.export)
    wait_until((tmp_path / "ranks.csv").exists)
    assert len((tmp_path / "ranks.csv").read_text().splitlines()) == 78


def test_an_unclear_table_is_previewed_and_its_columns_are_picked(window, write):
    show(window, "graph")
    window.open_location(str(write("pay.csv", "Datum;Bank;Von;An;Betrag\n1.2.2024;X;a;b;1,5\n2.2.2024;Y;b;c;2,25")))
    settle(window)
    for column, role in ((2, 1), (3, 2), (4, 3)):
        picker = window.page.columns.pickers[column]
        assert picker.isVisible()
        picker.setCurrentIndex(role - 1)
        QTest.keyClick(picker, Qt.Key.Key_Down)
        result = settle(window)
    assert (result.edges.names[:], result.edges.weights.tolist()) == (["a", "b", "c"], [1.5, 2.25])
    assert [picker.currentText() for picker in window.page.columns.pickers[2:]] == ["Source", "Target", "Weight"]
