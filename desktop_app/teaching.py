"""Plays a lab's tour or the user's own lesson, and builds the latter."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from . import dialogs
from .bench import Bench
from .engine.downloads import allowing_downloads
from .engine.errors import DownloadNeededError, InputError
from .engine.explanation import counted
from .engine.progress import Progress
from .engine.sources import Source
from .file_marks import relocated
from .labs import LABS
from .lesson_bar import LessonBar
from .lesson_editor import LessonEditor
from .lessons import Figures, Step, tour_of, unfilled
from .snapshot import Snapshot
from .tasks import Tasks
from .widgets.steps import Steps
from .workspace import MOST_STEPS

_QUOTE_EVERY_MS = 200


class Teacher(QObject):
    changed = Signal()

    def __init__(self, bench: Bench, tasks: Tasks) -> None:
        super().__init__(bench)
        self._bench, self._tasks = bench, tasks
        self.lesson: tuple[Step, ...] = ()
        self.playing: Sequence[Step] = ()
        self.place = 0
        self.is_answered = False
        self._set_aside: dict[str, Snapshot] = {}
        self._sources: dict[str, set[Source]] = {}  # that each of those has had since
        self._figures: Figures | None = None
        self.bar = LessonBar()
        self.bar.solve.clicked.connect(self.solve)
        self.bar.back.clicked.connect(self.previous_step)
        self.bar.next.clicked.connect(self.next_step)
        self.bar.end.clicked.connect(self.end_lesson)
        self._timer = QTimer(self, singleShot=True, interval=_QUOTE_EVERY_MS)
        self._timer.timeout.connect(self._quote)
        for signal in (bench.changed, bench.redrawn):
            signal.connect(self._on_lab_change)

    @property
    def set_aside(self) -> list[Snapshot]:
        """What the labs showed before the lesson took them over. They go back to it when it ends.

        A lab in which the user has since opened something of their own does not.
        """
        documents = self._bench.documents()
        return [each for name, each in self._set_aside.items() if documents[name].source in self._sources[name]]

    @property
    def is_idle(self) -> bool:
        return not (self._timer.isActive() or self._tasks.jobs.is_busy("figures"))

    def start_tour(self) -> None:
        self._play(tour_of(self._bench.session.lab.name))

    def play_lesson(self) -> None:
        self._play(self.lesson)

    def next_step(self) -> None:
        """With no lesson playing, the user's own starts."""
        self._go_to(min(self.place + 1, len(self.playing) - 1)) if self.playing else self.play_lesson()

    def previous_step(self) -> None:
        if self.playing:
            self._go_to(max(self.place - 1, 0))

    def solve(self) -> None:
        self._bench.restore(self.playing[self.place].solved())

    def end_lesson(self) -> None:
        front, snapshots = self._bench.session.lab, self.set_aside
        self._stop()
        for snapshot in snapshots:
            self._bench.pages[snapshot.lab].restore(snapshot)
        self._bench.show_lab(front)

    def add_view(self) -> None:
        snapshot = self._bench.page.view_on_show()
        if len(self.lesson) == MOST_STEPS:
            self._tasks.failed.emit("The view was not added", f"a lesson has up to {MOST_STEPS:,} steps")
        elif (caption := dialogs.ask_caption(self._bench, len(self.lesson) + 1)) is not None:
            self.replace_lesson((*self.lesson, Step(snapshot, caption)))
            self._tasks.said.emit(f"Your lesson has {counted(len(self.lesson), 'step')}")

    def edit_lesson(self) -> None:
        editor = LessonEditor(self._bench, self.lesson)
        if editor.exec():
            self.replace_lesson(tuple(editor.steps))
        editor.deleteLater()

    def fetch_lesson(self) -> None:
        def steps() -> Steps[str]:
            problems = yield from self._tasks.work(partial(_fetch, self.lesson, self._bench.device))
            if problems:
                raise InputError("\n".join(problems[:12]))
            return f"All of the lesson's {counted(len(self.lesson), 'step')} open with no network"

        self._tasks.start(steps(), "The lesson is not ready")

    def relocate(self, places: dict[str, str]) -> None:
        """Before the labs themselves are."""
        self._set_aside = {each.lab: relocated(each, places) for each in self.set_aside}
        for name, each in self._set_aside.items():
            self._sources[name].add(each.document.source)
        self.replace_lesson(tuple(replace(step, snapshot=relocated(step.snapshot, places)) for step in self.lesson))

    def replace_lesson(self, lesson: tuple[Step, ...]) -> None:
        was_playing, self.lesson = bool(self.playing) and self.playing is self.lesson, lesson
        if was_playing and not lesson:
            self.end_lesson()
        elif was_playing:
            self.playing = lesson
            self._go_to(min(self.place, len(lesson) - 1))
        self.changed.emit()

    def start_over(self, lesson: tuple[Step, ...]) -> None:
        self.lesson = lesson
        self._stop()

    def _stop(self) -> None:
        self.playing, self._set_aside = (), {}
        self._tasks.jobs.cancel("figures")
        self.bar.hide()
        self.changed.emit()

    def _play(self, steps: Sequence[Step]) -> None:
        if steps:
            if self.playing:
                self.end_lesson()
            self.playing = steps
            self._go_to(0)

    def _go_to(self, place: int) -> None:
        self.place, self._figures, self.is_answered = place, None, False
        snapshot = self.playing[place].snapshot
        self._tasks.jobs.cancel("figures")
        self._bench.turn_to(LABS[snapshot.lab])
        if snapshot.lab not in [each.lab for each in self.set_aside]:
            self._set_aside[snapshot.lab] = self._bench.page.snapshot()
            self._sources[snapshot.lab] = {self._bench.session.document.source}
        self._sources[snapshot.lab].add(snapshot.document.source)
        self._show()
        self.bar.show()
        self._bench.restore(snapshot)
        self.changed.emit()

    def _show(self) -> None:
        step, fill = self.playing[self.place], self._figures.filled if self._figures else unfilled
        title = step.title or LABS[step.snapshot.lab].title
        self.bar.title.setText(f"{self.place + 1} of {len(self.playing)}  ·  {title}")
        question = step.question and (f"✓  {step.question.answer}" if self.is_answered else f"→  {step.question.text}")
        self.bar.display(fill(step.text), fill(question or ""), self.is_answered)
        self.bar.back.setEnabled(self.place > 0)
        self.bar.next.setEnabled(self.place < len(self.playing) - 1)

    def _on_lab_change(self) -> None:
        if self.playing and not self._timer.isActive():
            self._timer.start()

    def _quote(self) -> None:
        if not self.playing:
            return
        step = self.playing[self.place]
        page = self._bench.pages[step.snapshot.lab]
        session, result = page.session, page.session.result
        if (
            not (result and session.shown)
            or page.restorer.is_waiting
            or (step.question is None and "{" not in step.text)
        ):
            return
        if any(session.jobs.is_busy(player) and not player.is_playing for player in session.players):
            return  # a run is on its way to the step's start
        state = (result, session.shown.document.settings, session.selection, session.player.step_count)

        def show(figures: Figures) -> None:
            for name in step.question.solution.settings if step.question and not self._figures else ():
                page.form.reveal(name)
            self._figures, self.is_answered = figures, bool(step.question and figures.meet(step.question.goal))
            self._show()

        self._tasks.jobs.submit("figures", lambda _: Figures(*state), show)


def _fetch(lesson: Sequence[Step], device: str, progress: Progress) -> list[str]:
    """Each step is opened with the network forbidden; one that needs it is opened with it, and then again without."""

    def open_step(number: int, snapshot: Snapshot, may_download: bool) -> None:
        def report(activity: str, share: float | None) -> None:
            progress(f"Step {number}: {activity}", share)

        with allowing_downloads(may_download):
            LABS[snapshot.lab].picture(snapshot.document.source, snapshot.document.settings, device, report, {})

    problems = []
    distinct = {step.snapshot.document: (number, step.snapshot) for number, step in enumerate(lesson, 1)}
    for number, snapshot in distinct.values():
        try:
            try:
                open_step(number, snapshot, False)
            except DownloadNeededError:
                open_step(number, snapshot, True)
                open_step(number, snapshot, False)
        except InputError as error:
            problems.append(f"Step {number}: {error}")
    return problems
