import pytest
from PySide6.QtTest import QTest

from eigenscope.labs import LABS
from eigenscope.lessons import tour_of
from tests.gui import click, drag_slider, wait_until


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """Besides saving time, this has goals tried on more of the states that a run passes through."""
    monkeypatch.setattr("eigenscope.teaching._QUOTE_EVERY_MS", 20)
    monkeypatch.setattr("eigenscope.session._PAUSE_MS", 20)


def verdicts(window):
    """Whether the step counted as answered, at each moment until the lab and the bar are at rest."""
    seen = set()

    def is_at_rest():
        seen.add(window.teacher.is_answered)
        return window.page.is_idle and window.teacher.is_idle

    wait_until(is_at_rest)
    return seen


def assert_bar(window, is_answered):
    bar = window.teacher.bar
    assert not window.session.failure
    assert bar.question.text().startswith("✓" if is_answered else "→"), bar.title.text()
    for words in (bar.text.text(), bar.question.text()):
        assert not {"{", "…"} & set(words), words


def start(window, lab, place=0):
    window.turn_to(LABS[lab])  # without opening its sample, which in one lab trains on MNIST
    window.commands["start_tour"].trigger()
    for _ in range(place):
        click(window.teacher.bar.next)
    assert verdicts(window) == {False}
    return window.page.view


def answers(window):
    verdicts(window)
    return window.teacher.is_answered


@pytest.mark.parametrize("lab", LABS)
def test_each_step_opens_unanswered_and_show_me_answers_it(window, lab):
    bar, steps = window.teacher.bar, tour_of(lab)
    assert len(steps) >= 3
    start(window, lab)
    for number, step in enumerate(steps, 1):
        assert bar.title.text() == f"{number} of {len(steps)}  ·  {step.title}"
        assert step.snapshot.look.panel in [None, *(dock.objectName() for dock in window.page.panels)]
        assert_bar(window, is_answered=False)
        click(bar.solve)
        verdicts(window)
        assert_bar(window, is_answered=True)
        if number < len(steps):
            window.activateWindow()
            wait_until(window.isActiveWindow)
            QTest.keySequence(window, "PgDown")
            assert verdicts(window) == {False}


def test_a_slider_answers_only_once_it_has_gone_far_enough(window):
    start(window, "matrix", 1)
    slider, bar = window.page.form.controls["rank"].slider, window.teacher.bar
    drag_slider(slider, 2)
    assert not answers(window)
    drag_slider(slider, round(slider.width() * 0.07))
    assert answers(window)
    assert f"Rank {window.session.document.settings.rank} does it" in bar.question.text()


def test_a_click_on_the_right_cell_answers(window):
    product = start(window, "gemm").heatmaps["c"]
    c = window.session.result.working.c
    for place, is_right in ((c.argmin(), False), (c.argmax(), True)):
        click(product, product.frame.box(*divmod(int(place), len(c))).center())
        assert answers(window) == is_right
