"""One lab at work: its document, the newest result, and the jobs that lead from one to the other."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from .document import Document, History
from .engine.checks import Check
from .engine.downloads import allowing_downloads
from .engine.errors import AmbiguousInputError, DownloadNeededError, InputError
from .engine.explanation import Selection
from .engine.progress import Progress
from .engine.settings import Settings
from .engine.sources import SAMPLE, Source
from .labs import Lab
from .player import Player
from .widgets import inspector
from .widgets.jobs import Jobs
from .widgets.steps import Stepping, Steps

if TYPE_CHECKING:
    from .engine.result import Result

_PAUSE_MS = 130  # checking and typesetting wait for this long a pause, so that they do not slow a drag
_EXPLAIN_EVERY_MS = 500  # while something keeps moving
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shown:
    document: Document
    result: "Result"
    seconds: float


@dataclass(frozen=True)
class Failure:
    error: InputError
    document: Document  # that was tried


class Session(QObject):
    changed = Signal()  # the document, the failure or the checks
    redrawn = Signal()  # the result or the selection
    rested = Signal(object)  # a result that has stood for a moment
    advanced = Signal(object)  # the newest state of any run
    played = Signal()  # a run started, stopped or moved
    explained = Signal(object)
    arrived = Signal()  # a result, once its runs have started
    opened = Signal(object)  # a Source, once it has given a result

    def __init__(self, lab: Lab, device: str, first: Document | None = None) -> None:
        super().__init__()
        self.lab = lab
        self._device = device
        self._stages: dict[str, Any] = {}
        self.jobs = Jobs(self)
        self.prepare: Callable[[Result], Steps[None]] = lambda result: (None for _ in ())  # builds what will show it
        self._preparation: Stepping | None = None
        self._players: dict[type, Player] = {}  # by the kind of run, so that one outlasts a change of topic
        self.player = self._player_for(NoneType)  # the one that the buttons steer
        self.history = History(first or Document(SAMPLE, lab.settings()))
        self._restored = first  # from a workspace or a lesson. It has no other copy, so no failure drops it.
        self.guarded: set[Source] = set()  # sources for which nothing is downloaded without asking
        self.shown: Shown | None = None
        self.failure: Failure | None = None
        self.selection: Selection | None = None
        self.checks: list[Check] | None = None  # None until the engine's own are in
        self._drawn_checks: list[Check] = []
        self._pause_timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause_timer.timeout.connect(self._check)
        self._pause_timer.timeout.connect(self._explain)
        self._explain_timer = QTimer(self, singleShot=True, interval=_EXPLAIN_EVERY_MS)
        self._explain_timer.timeout.connect(self._explain)

    @property
    def document(self) -> Document:
        return self.history.present

    @property
    def result(self) -> "Result | None":
        """The one on screen, as far as its runs have got."""
        states = [player.state for player in self._players.values() if player.state]
        return self.shown.result.at(states) if self.shown else None

    @property
    def is_working(self) -> bool:
        """On a new result."""
        return self.jobs.is_busy("result") or self._preparation is not None

    @property
    def has_started(self) -> bool:
        return bool(self.shown or self.failure or self.is_working)

    @property
    def players(self) -> list[Player]:
        """One for each of the result's runs."""
        return [self._player_for(type(run)) for run in self.shown.result.runs()] if self.shown else []

    @property
    def all_checks(self) -> list[Check]:
        return [] if self.checks is None or self.failure else self.checks + self._drawn_checks

    @property
    def is_idle(self) -> bool:
        waiting = (
            self._pause_timer.isActive()
            or self._explain_timer.isActive()
            or any(player.is_playing for player in self._players.values())
        )
        return self.jobs.is_idle and not (waiting or self.is_working)

    def open(self, source: Source, settings: Settings | None = None) -> None:
        self.history.push(Document(source, settings or self.document.settings.for_new_source()))
        self.refresh()

    def restore(self, document: Document) -> None:
        self._restored = document
        self.open(document.source, document.settings)

    @property
    def is_restoring(self) -> bool:
        """Whether what was restored has yet to give a picture."""
        return self.document == self._restored and not (self.shown and self.shown.document == self._restored)

    def cancel(self) -> None:
        """Stop what is loading, or dismiss what has failed. What was restored stays, to be tried again."""
        if not self.is_restoring:
            self.go_back()
        elif self.is_working:
            self.jobs.cancel("result")
            self._drop_preparation()
            self.refuse(InputError(f"{self.document.source.name} was not opened."))

    def edit(self, changes: dict[str, Any], gesture: object = None) -> None:
        try:
            settings = self.document.settings.changed(**changes)
        except InputError as error:
            self.refuse(error)
        else:
            self.history.push(Document(self.document.source, settings), gesture)
            self.refresh()

    def undo(self) -> None:
        self.history.undo()
        self.refresh()

    def redo(self) -> None:
        self.history.redo()
        self.refresh()

    def refuse(self, error: InputError) -> None:
        """Report input that never became a document."""
        self.failure = Failure(error, self.document)
        self.changed.emit()

    def report(self, error: Exception) -> None:
        """A job behind the picture has failed."""
        self._on_failure(error, self.document)

    def answer(self, value: object) -> None:
        """Try again with the setting that the failure asked for."""
        if self.failure and isinstance(self.failure.error, AmbiguousInputError):
            self.amend({self.failure.error.setting: value})
        elif self.failure and isinstance(self.failure.error, DownloadNeededError):
            self.guarded.discard(self.failure.document.source)
            self._stages = {}  # some rest on files that were taken not to exist
            self.amend({})

    def amend(self, changes: dict[str, Any]) -> None:
        """Change the settings of what has failed to open or, if nothing has, of what is open."""
        tried = self.failure.document if self.failure else self.document
        self.open(tried.source, tried.settings.changed(**changes))

    def go_back(self) -> None:
        """Drop what is loading or has failed, and return to the picture on screen."""
        self.jobs.cancel("result")
        self._drop_preparation()
        self.failure = None
        goal = self.shown.document if self.shown else Document(SAMPLE, self.lab.settings())
        self.history.push(goal) if self.document == self._restored else self.history.fall_back_to(goal)
        if self.shown is None:
            self.refresh()
        self._pause_timer.start()
        self.changed.emit()

    def select(self, selection: Selection | None) -> None:
        self.selection = selection if selection and self.shown and self.shown.result.allows(selection) else None
        self.redrawn.emit()
        self._explain()

    def add_check(self, result: "Result", check: Check) -> None:
        if self.shown and result is self.shown.result:
            self._drawn_checks = [check]
            self.changed.emit()

    def refresh(self) -> None:
        document, stages, may_download = self.document, self._stages, self.document.source not in self.guarded

        def work(progress: Progress) -> Shown:
            progress("Starting", None)
            with allowing_downloads(may_download):
                return Shown(
                    document, *self.lab.picture(document.source, document.settings, self._device, progress, stages)
                )

        self._pause_timer.stop()
        self.jobs.cancel("check")
        self.jobs.submit("result", work, self._prepare_for, lambda error: self._on_failure(error, document))
        self.changed.emit()

    def stop(self) -> None:
        """For good, without waiting for the jobs to end."""
        self.jobs.stop()
        self._drop_preparation()
        for player in self._players.values():
            player.pause()
        self._pause_timer.stop()
        self._explain_timer.stop()

    def close(self) -> None:
        self.stop()
        self.jobs.close()

    def _prepare_for(self, shown: Shown) -> None:
        self._drop_preparation()

        def ended(error: Exception | None) -> None:
            self._preparation = None
            self._on_failure(error, shown.document) if error else self._on_result(shown)

        steps = self.prepare(shown.result)
        if next(steps, True):  # nothing had to be built, as while a slider moves
            self._on_result(shown)
        else:
            self._preparation = Stepping(steps, ended, self)

    def _drop_preparation(self) -> None:
        if self._preparation:
            self._preparation.cancel()
            self._preparation = None

    def _on_result(self, shown: Shown) -> None:
        is_new_source = self.shown is None or self.shown.document.source != shown.document.source
        self.shown, self.failure, self.checks, self._drawn_checks = shown, None, None, []
        if self.selection and (is_new_source or not shown.result.holds(self.selection)):
            self.selection = None
        self.redrawn.emit()
        runs = {type(run): run for run in shown.result.runs()}
        self.player = self._player_for(next(iter(runs), NoneType))
        for kind in dict.fromkeys([*self._players, *runs]):
            self._player_for(kind).adopt(runs.get(kind))
        self._pause_timer.start()
        self.arrived.emit()
        self.changed.emit()
        if is_new_source:
            self.opened.emit(shown.document.source)

    def _player_for(self, kind: type) -> Player:
        if kind not in self._players:
            player = self._players[kind] = Player(self.jobs, self)
            player.advanced.connect(self.advanced)
            player.advanced.connect(self._on_advanced)
            player.changed.connect(self._on_played)
        return self._players[kind]

    def _on_failure(self, error: Exception, document: Document) -> None:
        if not isinstance(error, InputError):
            _log.error("The %s lab failed", self.lab.name, exc_info=error)
            error = InputError(f"Eigenscope itself failed: {error!r}")
        if document == self.document:
            self._drop_preparation()  # of an older result, which would hide the failure
        self.failure = Failure(error, document)
        # A bad setting stays in the form to be put right; a bad file must not take the lab's controls with it.
        if self.shown and self.shown.document.source != document.source and document != self._restored:
            self.history.fall_back_to(self.shown.document)
        self.changed.emit()

    def _check(self) -> None:
        if (
            not (shown := self.shown)
            or not (result := self.result)
            or (self.checks is not None and result is shown.result)
        ):
            return

        def done(checks: list[Check]) -> None:
            if shown is self.shown:
                self.checks = checks
                self.changed.emit()

        self.jobs.submit("check", result.checks, done)
        self.rested.emit(shown.result)

    def _on_advanced(self) -> None:
        is_live = self.shown is not None and self.result is not self.shown.result
        if (is_live or (self.player.run and self.player.run.pace)) and not self._explain_timer.isActive():
            is_paced = self.player.run and self.player.run.pace  # typesetting takes the interpreter from a computation
            self._explain_timer.start(_EXPLAIN_EVERY_MS * (1 if is_paced or not self.player.is_playing else 6))

    def _on_played(self) -> None:
        if self.shown and self.result is not self.shown.result:
            is_moving = any(player.is_playing for player in self._players.values())
            self._pause_timer.stop() if is_moving and self.checks is not None else self._pause_timer.start()
            if not is_moving:
                self._explain_timer.stop()
        self.played.emit()

    def _explain(self) -> None:
        if result := self.result:
            selection, step = self.selection, self.player.step_count
            self.jobs.submit(
                "explain",
                lambda progress: inspector.prepare(result.explain(selection, step), progress),
                self.explained.emit,
            )
