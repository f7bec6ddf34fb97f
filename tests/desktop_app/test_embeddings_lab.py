import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from eigenscope.widgets import theme
from tests.gui import LEFT, click, colour_at, press, rgb, settle, show, turn_to, type_into


def test_a_click_on_a_point_lists_its_neighbours_and_the_inspector_does_the_sum(window):
    view = show(window, "embeddings", dimensions="2")
    result = settle(window)
    assert result.summary()["neighbours"][0]["label"] == "queen"
    row = int(np.abs(result.placing.values[:, 1]).argmax())
    group = result.pictures.cloud.colouring.values[row]
    assert np.abs(colour_at(view.cloud, view.cloud.place_of(row)) - rgb(theme.current().category(group))).max() < 70
    click(view.cloud, view.cloud.place_of(row))
    result = settle(window)
    assert result.query == result.vectors.labels[row]
    explanation, nearest = window.page.inspector.explanation, int(result.found.rows[0])
    dot = float(result.vectors.x[row] @ result.vectors.x[nearest])
    assert abs(sum(terms[-1] for terms in explanation.rows) - dot) < 1e-6
    view.rows.search.setText("VIOLIN")
    QTest.keyClick(view.rows.search, Qt.Key.Key_Return)
    assert settle(window).summary()["neighbours"][0]["label"] == "cello"


def test_the_lasso_catches_isolates_refits_and_undoes(window):
    view = show(window, "embeddings", dimensions="2")
    places, middle = view.cloud.project(), view.cloud.width() // 2 - 40
    click(view.tools.lasso)
    QTest.mousePress(view.cloud, LEFT, pos=QPoint(2, 2))
    for corner in (QPoint(middle, 2), QPoint(middle, view.cloud.height() - 2), QPoint(2, view.cloud.height() - 2)):
        QTest.mouseMove(view.cloud, corner)
    QTest.mouseRelease(view.cloud, LEFT, pos=corner)
    caught = settle(window).lasso
    np.testing.assert_array_equal(caught, np.flatnonzero(places[:, 0] < middle))
    assert len(turn_to(window, "similarity").comparison.rows) == len(caught) > 20
    turn_to(window, "cloud")
    click(view.tools.isolate)
    result = settle(window)
    assert len(view.cloud.cloud.points) == len(caught)
    np.testing.assert_allclose(result.fit.pca.mean, result.vectors.x[caught].mean(0), atol=1e-6)
    press(window, "Ctrl+Z")
    assert len(view.cloud.cloud.points) == 280


def test_a_pasted_table_opens_and_its_correlation_is_explained(window):
    show(window, "embeddings")
    QGuiApplication.clipboard().setText("name\ta\tb\r\n<b>x\t1\t2\r\ny\t2\t4,5\r\nz\t3\t5\r\nw\t\t1\r\n")
    press(window, "Ctrl+V")
    assert window.session.lab.name == "embeddings"
    assert "3 rows · 2 columns · standardised · 1 left out" in window.toolbar.caption.text()
    turn_to(window, "components")
    heatmap = window.page.view.heatmaps["correlation"]
    click(heatmap, heatmap.frame.box(0, 1).center())
    settle(window)
    assert (
        window.page.inspector.explanation.steps[1].lines[0].endswith(f"{np.corrcoef([1, 2, 3], [2, 4.5, 5])[0, 1]:.4g}")
    )


def test_an_unknown_word_is_named_and_the_picture_stays(window):
    view = show(window, "embeddings")
    type_into(window.page.form.controls["query"].field, "eigen")
    settle(window)
    assert "eigenvalue, eigenvector" in str(window.session.failure.error)
    assert len(view.cloud.cloud.points) == 280
