import numpy as np
from PySide6.QtCore import QPoint, QPointF

from tests.gui import click, colour_at, drag, settle, show, turn_to, type_into


def test_it_trains_rewinds_and_steps_and_the_boundary_follows(window):
    view = show(window, "network", dataset="circles", epochs=40)
    plane, transport = view.planes["boundary"], window.toolbar.transport
    middle, corner = (
        colour_at(plane, point) for point in (plane.square(0).center(), plane.square(0).topLeft() + QPointF(8, 8))
    )
    assert middle[2] > middle[0] + 30  # blue inside
    assert corner[0] > corner[2] + 30
    assert view.score.text() == "100.0% right"
    assert window.status.check.text().startswith("✓ matches autograd")
    click(transport["rewind"])
    click(transport["step"])
    settle(window)
    assert (view.live.state.step, window.page.inspector.title.text()[-6:]) == (1, "step 1")
    type_into(window.page.form.controls["hidden"].field, "5, 3")
    settle(window)
    assert (view.live.state.network.widths, view.live.state.step) == ([2, 5, 3, 2], 280)


def test_a_drawn_digit_passes_through_and_a_neuron_explains_itself(window):
    view = show(window, "network", view="example", epochs=6)
    square, trained = view.pad.square, view.live.state
    drag(
        view.pad,
        (square.center() - QPointF(-4, 0.4 * square.height())).toPoint(),
        QPoint(-8, int(0.8 * square.height())),
    )
    settle(window)
    assert view.wiring.wiring.caption.startswith("The answer is 1")
    lit = colour_at(view.wiring, view.wiring.cell(4, 1).topRight() + QPointF(-4, 4))
    assert lit[0] > lit[2] + 80
    neuron = int(np.argmax(view.wiring.wiring.columns[2].values))
    click(view.wiring, view.wiring.cell(2, neuron).center())
    settle(window)
    assert window.page.inspector.title.text() == f"Layer 1, neuron {neuron}"
    for _ in range(3):
        click(window.toolbar.transport["step"])
        settle(window)
    assert window.page.inspector.title.text() == f"Layer 1, neuron {neuron}, backward"
    for topic in ("activations", "race", "train"):
        turn_to(window, topic)
    assert view.live.state is trained


def test_a_diverging_run_says_so(window):
    show(window, "network", dataset="wave", optimiser="sgd", learning_rate=5)
    assert "diverged" in window.page.banner.message.text()
    assert not window.toolbar.transport["step"].isEnabled()
