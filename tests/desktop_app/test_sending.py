import numpy as np

from tests.gui import choose, click, settle, show


def test_a_head_is_ranked_as_a_graph_and_the_way_back_is_kept(window):
    attention = show(window, "attention", text="a cat saw a dog")
    choose(window.send, "Weights", "Graph: rank it")
    result = settle(window)
    assert window.session.lab.name == "graph"
    assert window.page.view.ranking.table.model().index(0, 1).data() == "a"
    assert result.caption.startswith("5 nodes · 15 edges")
    assert window.status.check.text().startswith("✓")
    assert window.toolbar.source.text() == "Weights of the Attention sample"
    assert window.pages["attention"].view is attention


def test_a_panels_own_button_sends_its_matrix(window):
    weights = show(window, "attention").heatmaps["v"].matrix.whole().numpy()
    click(window.page.area.docks["v"].export_button)
    choose(window.exporter.panel_menu, "Send V", "Matrix")
    np.testing.assert_allclose(settle(window).arrays()["singular_values"], np.linalg.svdvals(weights), rtol=1e-5)


def test_a_table_is_clustered_by_similarity(window, write):
    rows = np.random.default_rng(0).normal(size=(90, 3)) + np.repeat(9 * np.eye(3), 30, 0)
    lines = [f"n{at},{'abc'[at // 30]},{x},{y},{z}" for at, (x, y, z) in enumerate(rows)]
    show(window, "embeddings", write("t.csv", "\n".join(["name,kind,wide,high,deep", *lines])))
    choose(window.send, "Table", "Graph: cluster")
    result = settle(window)
    assert result.summary()["cluster_sizes"] == [30, 30, 30]
    assert (result.edges.labels[89], result.edges.attributes["class"][89]) == ("n89", "c")
    assert window.page.form.controls["neighbours"].isVisible()


def test_what_is_too_big_is_refused_with_its_size(window):
    show(window, "rope", length=1 << 17)
    choose(window.send, "Scores", "Matrix")
    assert window.session.lab.name == "rope"
    assert "131,072 × 131,072, which is 68.7 GB" in window.page.banner.message.text()
