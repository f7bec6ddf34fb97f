"""Saves and opens workspaces, knows what is unsaved, and keeps a copy of that against a crash."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize, QTimer, Signal

from . import dialogs, workspace
from .bench import Bench
from .document import Document
from .engine.formats import WORKSPACE_SUFFIX
from .engine.progress import Progress
from .engine.sources import SAMPLE
from .file_marks import Mark, Trouble, is_same
from .labs import LABS
from .locating import Locator
from .preferences import Preferences
from .recovery import Copy, abandoned_in
from .tasks import Tasks
from .teaching import Teacher
from .widgets.saving import ask_save_path
from .widgets.steps import Steps
from .workspace import Workspace

_COPY_AFTER_MS = 2000
_log = logging.getLogger(__name__)


class Keeper(QObject):
    changed = Signal()

    def __init__(self, bench: Bench, teacher: Teacher, tasks: Tasks, preferences: Preferences) -> None:
        super().__init__(bench)
        self._bench, self._teacher, self._tasks, self._preferences = bench, teacher, tasks, preferences
        self.path: Path | None = None
        self.troubles: dict[str, Trouble] = {}
        self._marks: dict[str, Mark] = {}
        self._kept: tuple[dict[str, Document], object] = ({}, ())  # the documents and the lesson that are safe
        self._copy = Copy.new_in(preferences.recovery_folder)
        self._copied: tuple[dict[str, Document], object] = ({}, ())
        self._timer = QTimer(self, singleShot=True, interval=_COPY_AFTER_MS)
        self._timer.timeout.connect(self._update_copy)
        for signal in (bench.changed, teacher.changed):
            signal.connect(self._on_change)
        bench.locating_wanted.connect(self.locate_files)

    @property
    def is_modified(self) -> bool:
        """With no file yet, a look at samples and files is no work to lose."""
        (documents, lesson), (kept, kept_lesson) = self._work(), self._kept

        def counts(name: str, document: Document) -> bool:
            return _is_edited(document) or (self.path is not None and (name in kept or document.source != SAMPLE))

        return lesson != kept_lesson or any(
            document != kept.get(name) and counts(name, document) for name, document in documents.items()
        )

    def has_work_in(self, lab: str) -> bool:
        document = self._bench.documents().get(lab)
        return document is not None and document != self._kept[0].get(lab) and _is_edited(document)

    def take_as_given(self) -> None:
        """What a command line or a script has opened can be opened again by it."""
        self._kept = ({**self._kept[0], self._bench.session.lab.name: self._bench.session.document}, self._kept[1])
        self.changed.emit()

    def new_workspace(self) -> None:
        self.once_safe(lambda: self._adopt(Workspace((), self._bench.session.lab.name)))

    def open_workspace(self, path: Path | None = None) -> None:
        if path := path or dialogs.ask_workspace(self._bench, self._preferences.text("folder")):
            self.once_safe(lambda: self._tasks.start(self._opening(path), "The workspace was not opened"))

    def save_workspace(self, then: Callable[[], object] | None = None) -> None:
        self._save(self.path, then) if self.path else self.save_workspace_as(then)

    def save_workspace_as(self, then: Callable[[], object] | None = None) -> None:
        suggested = self.path or Path(self._preferences.text("folder"), f"Untitled{WORKSPACE_SUFFIX}")
        if path := ask_save_path(self._bench, "Save Workspace", suggested):
            self._save(path if path.suffix == WORKSPACE_SUFFIX else path.with_name(path.name + WORKSPACE_SUFFIX), then)

    def locate_files(self) -> None:
        locator = Locator(self._bench, self.troubles)
        locator.located.connect(lambda old, new: self._tasks.start(self._locating(old, new), "It was not located"))
        self.changed.connect(locator.refresh)
        locator.open()

    def once_safe(self, go_on: Callable[[], object]) -> None:
        """Ask about unsaved work first."""
        answer = dialogs.ask_about_unsaved(self._bench, self.path) if self.is_modified else "discard"
        if answer == "save":
            self.save_workspace(go_on)
        elif answer == "discard":
            go_on()

    def offer_recovery(self, then: Callable[[], object]) -> None:
        copy = abandoned_in(self._preferences.recovery_folder)
        answer = dialogs.ask_about_recovery(self._bench, copy.folder.stat().st_mtime) if copy else None
        if copy and answer == "restore":
            return self._tasks.start(self._recovering(copy, then), "The work was not restored")
        if copy:
            copy.discard() if answer == "discard" else copy.release()
        then()

    def close(self, is_discarded: bool) -> None:
        """After the jobs have ended. Unsaved work that nobody was asked about stays to be recovered."""
        self._timer.stop()
        if is_discarded or not self.is_modified:
            return self._copy.discard()
        try:
            self._copy.write(self._workspace(), lambda *_: None)
        except (OSError, ValueError) as error:
            self._on_copy_failure(error)
        self._copy.release()

    def _work(self) -> tuple[dict[str, Document], object]:
        return self._bench.documents() | {
            each.lab: each.document for each in self._teacher.set_aside
        }, self._teacher.lesson

    def _workspace(self) -> Workspace:
        labs = {snapshot.lab: snapshot for snapshot in (*self._bench.snapshots(), *self._teacher.set_aside)}
        window = self._bench.window()
        size = (window.width(), window.height()) if not window.isFullScreen() else None
        front = self._bench.session.lab.name
        return Workspace(tuple(labs.values()), front, self._teacher.lesson, size, dict(self._marks), {}, self.path)

    def _save(self, path: Path, then: Callable[[], object] | None) -> None:
        def steps() -> Steps[str]:
            yield from self._tasks.work(partial(workspace.save, saved, path))
            self.path, self._kept = path, work
            self._remember(path)
            self._on_change()
            if then:  # the work may have changed again meanwhile
                QTimer.singleShot(0, self, partial(self.once_safe, then))
            return f"Saved {path}"

        saved, work = self._workspace(), self._work()
        self._tasks.start(steps(), "The workspace was not saved")

    def _opening(self, path: Path) -> Steps[str]:
        loaded = yield from self._tasks.work(partial(workspace.load, path))
        self._remember(path)
        QTimer.singleShot(0, self, partial(self._adopt, loaded))
        return ""

    def _recovering(self, copy: Copy, then: Callable[[], object]) -> Steps[str]:
        def adopt() -> None:
            self._adopt(loaded)
            self._copy.discard()
            self._copy, self._kept = copy, ({}, ())
            self._on_change()
            then()

        try:
            loaded = yield from self._tasks.work(partial(workspace.load, copy.folder))
        except BaseException:
            copy.release()
            QTimer.singleShot(0, self, then)
            raise
        QTimer.singleShot(0, self, adopt)
        return "Restored the unsaved work"

    def _adopt(self, loaded: Workspace) -> None:
        self._tasks.cancel()
        window = self._bench.window()
        if loaded.size and not (window.isFullScreen() or window.isMaximized()):
            wanted = QSize(*(min(max(side, 400), 1 << 14) for side in loaded.size))
            window.resize(wanted.boundedTo(window.screen().availableSize()))
        self._teacher.start_over(loaded.lesson)
        self._bench.start_over(loaded.labs, LABS[loaded.front])
        self.path, self._marks, self.troubles = loaded.path, dict(loaded.marks), dict(loaded.troubles)
        self._kept = self._work()
        self._on_change()
        if self.troubles:
            self.locate_files()

    def _locating(self, old: str, new: str) -> Steps[str]:
        """Other missing files are looked for at the same places beside it."""
        marks, missing = dict(self._marks), [path for path, trouble in self.troubles.items() if trouble == "missing"]

        def search(progress: Progress) -> dict[str, tuple[str, bool]]:
            guesses = {path: str(Path(new).with_name(Path(path).name)) for path in missing if Path(path).name}
            found = {path: (guess, True) for path, guess in guesses.items() if is_same(guess, marks[path], progress)}
            return found | {old: (new, is_same(new, marks[old], progress))}

        found = yield from self._tasks.work(search)
        places = {path: place for path, (place, _) in found.items()}
        for path, (place, is_unchanged) in found.items():
            self.troubles.pop(path, None)
            self._marks[place] = marks[path]
            if not is_unchanged:
                self.troubles[place] = "changed"
        self._teacher.relocate(places)
        self._bench.relocate(places)
        return ""

    def _remember(self, path: Path) -> None:
        self._preferences.add_recent("workspace", str(path))
        self._preferences.keep("folder", str(path.parent))

    def _on_change(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def _update_copy(self) -> None:
        work = self._work() if self.is_modified else ({}, ())
        if work != self._copied:
            self._copied, copy = work, self._copy
            write = partial(copy.write, self._workspace()) if self.is_modified else lambda _: copy.discard()
            self._tasks.jobs.submit("recovery", write, lambda _: None, self._on_copy_failure)

    def _on_copy_failure(self, error: Exception) -> None:
        if not isinstance(error, OSError | ValueError):
            _log.error("Unsaved work was not copied", exc_info=error)
        self._tasks.said.emit(f"Unsaved work has no copy against a crash: {error}")


def _is_edited(document: Document) -> bool:
    settings = document.settings
    is_set = any(not (spec.style.is_topic or settings.is_default(spec.name)) for spec in settings.specs())
    return is_set or document.source.kind == "memory"
