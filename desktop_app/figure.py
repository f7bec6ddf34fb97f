"""A panel as a file, with no window on screen."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QVBoxLayout

from .engine.errors import InputError
from .engine.progress import Progress
from .engine.result import Result
from .engine.runs import state_at
from .interpreter import InterpreterTuning
from .labs import Lab
from .snapshot import Look
from .widgets import cameras, theme
from .widgets.jobs import Jobs
from .widgets.lab_view import LIVE, LabView
from .widgets.picture import is_settled, parts_with_numbers, subject_of
from .widgets.rendering import Playing, Rendering
from .widgets.steps import Steps, run_to_the_end, until


@dataclass(frozen=True)
class Wish:
    path: Path
    size: tuple[int, int] | None
    scale: float


def figure_of(lab: Lab, result: Result, look: Look, wish: Wish, progress: Progress) -> bytes:
    theme.themes().choose("light")
    jobs = Jobs()
    tuning = InterpreterTuning(jobs)
    view: LabView = lab.panels().View(jobs)
    sheet = QFrame()
    sheet.setObjectName("panel")
    sheet.setStyleSheet(theme.current().style_sheet())
    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    try:
        return run_to_the_end(_drawn(view, sheet, result, look, wish, progress))
    finally:
        jobs.close()
        tuning.stop()
        sheet.close()


def _drawn(view: LabView, sheet: QFrame, result: Result, look: Look, wish: Wish, progress: Progress) -> Steps[bytes]:
    runs, suffix, failures = result.runs(), wish.path.suffix.lower(), list[Exception]()
    if look.panel and look.panel not in view.panels:
        raise InputError(f"there is no panel {look.panel!r}; the lab has {', '.join(view.panels)}")
    if suffix == ".gif" and not runs:
        raise InputError(f"{wish.path}: nothing plays in this view, so there is no GIF to make")
    view.failed.connect(failures.append)
    main = view.main_widget(result)
    name = look.panel or next(name for name, panel in view.panels.items() if panel is main or panel.isAncestorOf(main))
    panel = view.panels[name]
    layout = QVBoxLayout(sheet)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(panel)
    sheet.resize(*(wish.size or view.figure_size))
    sheet.show()

    def is_drawn() -> bool:
        sheet.grab()  # off screen, only grabbing makes a canvas draw
        if failures:
            raise failures[0]
        return view.jobs.is_idle and is_settled(sheet)

    view.display(result, look.selection if look.selection and result.allows(look.selection) else None)
    view.display_at_rest(result) if look.panel else view.complete_figure(result)
    for run, step in zip(runs, [*look.steps, *[None] * len(runs)], strict=False):
        view.display_state(state_at(run, step, progress))
    yield from until(is_drawn)
    if cameras.restore({name: panel}, look.cameras) != look.cameras:
        yield from until(is_drawn)
    if not any(part.numbers() for part in parts_with_numbers(panel)):
        raise InputError(f"the panel {name!r} has nothing to show in this view")
    rendering = Rendering(view.jobs, "figure", wish.scale, True)
    if suffix == ".gif":
        playing = Playing(runs[0], view.display_state, lambda: not view.jobs.is_busy(LIVE))
        return (yield from rendering.film(lambda: subject_of(panel), playing))
    return (yield from rendering.picture(subject_of(panel), suffix, result.caption))
