"""A lab's page in the window: its panels, settings and Inspector, wired to its session."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from .document import Document
from .engine.errors import AmbiguousInputError, DownloadNeededError, InputError
from .engine.labelled import Labelled
from .engine.settings import FormHints
from .file_marks import paths_in
from .restoring import Restorer
from .session import Session
from .snapshot import Snapshot
from .widgets.banner import Banner
from .widgets.columns import Columns
from .widgets.docks import Dock, DockArea
from .widgets.inspector import Inspector
from .widgets.lab_view import Edit, LabView, Panel, beside, stacked
from .widgets.picture import is_settled, parts_with_numbers
from .widgets.settings_form import SettingsForm
from .widgets.steps import Steps
from .widgets.text import label
from .widgets.topics import Topics

if TYPE_CHECKING:
    from .engine.numbers import Numbers
    from .engine.result import Result

_SIDE_WIDTH = 310


class _Way(Enum):
    LOCATE = auto()
    RETRY = auto()


class Page(QFrame):
    """The panels are built once the first result is in, by when a worker has imported torch for them."""

    menu_wanted = Signal(Dock)
    locating_wanted = Signal()

    def __init__(self, session: Session, saved_layout: Callable[[str], bytes | None], first: Snapshot | None) -> None:
        super().__init__()
        self.setObjectName("page")
        self.session = session
        self._saved_layout = saved_layout
        self.restorer = Restorer(session, first)
        self.view: LabView | None = None
        self.area: DockArea | None = None
        self.banner = Banner()
        self.form = SettingsForm(session.lab.settings)
        self.inspector = Inspector()
        self._placeholder = label(f"{session.lab.title}: {session.lab.summary}", "muted")
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(5)
        self.topics = next((Topics(spec) for spec in session.lab.settings.specs() if spec.style.is_topic), None)
        if topics := self.topics:
            self._column.addWidget(topics)
            topics.chosen.connect(lambda topic: session.edit({topics.spec.name: topic}))
        self._column.addWidget(self.banner)
        self.columns, self.shows_columns = Columns(session.lab.settings.specs()), False
        self.columns.chosen.connect(self._on_columns)
        self._column.addWidget(self.columns)
        self._column.addWidget(self._placeholder, 1)

        self.form.edited.connect(self._on_form_edit)
        self.banner.answered.connect(self._on_answer)
        self.banner.dismissed.connect(self._on_dismissed)
        session.prepare = self._prepare
        session.changed.connect(self._on_changed)
        session.redrawn.connect(self._on_redrawn)
        session.explained.connect(self.inspector.display)

    @property
    def main_panel(self) -> QWidget | None:
        return self.view.main_widget(self.session.shown.result) if self.view and self.session.shown else None

    @property
    def panels(self) -> list[Dock]:
        """Those that are open in the topic on show, in front or not."""
        docks = self.area.arranged_docks if self.area and self.session.shown else []
        return [dock for dock in docks if not dock.isHidden()]

    @property
    def main_dock(self) -> Dock | None:
        main, docks = self.main_panel, self.area.arranged_docks if self.area and self.session.shown else []
        return next((dock for dock in docks if main and dock.isAncestorOf(main)), docks[0] if docks else None)

    @property
    def is_idle(self) -> bool:
        return self.session.is_idle and is_settled(self)

    def edit(self, changes: dict[str, Any], gesture: object = None) -> None:
        self.session.edit(self.view.completed(changes) if self.view and self.session.shown else changes, gesture)

    def numbers_in(self, dock: Dock) -> list["Numbers"]:
        found = [numbers for part in parts_with_numbers(dock.panel) if (numbers := part.numbers())]
        return [replace(found[0], name=dock.heading)] if len(found) == 1 and isinstance(found[0], Labelled) else found

    def snapshot(self) -> Snapshot:
        return self.restorer.snapshot(True)

    def view_on_show(self) -> Snapshot:
        """With its topic spelt out, as a lab may choose another when it has no window."""
        snapshot = self.restorer.snapshot(False)
        if not (self.topics and self.session.shown):
            return snapshot
        settings = snapshot.document.settings.changed(**{self.topics.spec.name: self.topics.topic})
        return replace(snapshot, document=Document(snapshot.document.source, settings))

    def restore(self, snapshot: Snapshot) -> None:
        self.restorer.restore(snapshot)

    def focus_setting(self, name: str) -> None:
        assert self.area
        self.area.bring_up("settings")
        self.form.reveal(name, True)

    def focus_panel(self, dock: Dock) -> bool:
        """Returns whether it has anything to take the keyboard."""
        assert self.area
        self.area.bring_up(dock.objectName())
        dock.activateWindow()
        widgets = (dock.panel, *dock.panel.findChildren(QWidget))
        if takers := [w for w in widgets if w.isVisible() and w.focusPolicy().value & Qt.FocusPolicy.TabFocus.value]:
            takers[-1 if dock.objectName() != "settings" else 0].setFocus(Qt.FocusReason.TabFocusReason)
        return bool(takers)

    def shut(self) -> None:
        """For good. It waits for the jobs."""
        self.session.close()
        if self.area:
            self.area.park()
        for widget in self.findChildren(QWidget):
            if release := getattr(widget, "release_gl", None):
                release()

    def toggle_columns(self) -> None:
        self.shows_columns = not self.shows_columns
        self._on_changed()

    def _prepare(self, result: "Result") -> Steps[None]:
        """A piece a turn, so that the window goes on answering."""
        if self.view is None:
            module = self.session.lab.panels()
            yield
            self.view = module.View(self.session.jobs)
            yield
        assert self.view
        if self.area is None:
            self._build(self.view)
            yield
        yield from self.view.prepare_for(result)

    def _build(self, view: LabView) -> None:
        session = self.session
        view.setParent(self)
        side = stacked(
            (Panel("settings", "Settings", self.form), view.settings_share),
            (Panel("inspector", "Inspector", self.inspector), 1 - view.settings_share),
        )
        width = max(self.width() - _SIDE_WIDTH, _SIDE_WIDTH)
        arrangements = {
            name: beside((split, width), (side, _SIDE_WIDTH))
            for name, split in {"": view.arrangement, **view.alternatives}.items()
        }
        area = DockArea(arrangements, {name: state for name in arrangements if (state := self._saved_layout(name))})
        self.area = self.restorer.area = area
        area.setParent(self)
        for dock in area.docks.values():
            dock.export_button.clicked.connect(partial(self._on_export, dock))
        area.docks["settings"].export_button.hide()
        view.arranged.connect(area.switch_to)
        view.retitled.connect(area.retitle)
        view.raised.connect(area.bring_up)
        view.failed.connect(session.report)
        view.edited.connect(self._on_view_edit)
        view.selected.connect(session.select)
        view.checked.connect(session.add_check)
        view.offered.connect(area.offer)
        view.sought.connect(lambda step: session.player.seek(step))
        session.advanced.connect(view.display_state)
        session.rested.connect(view.display_at_rest)

    def _on_export(self, dock: Dock, *_: object) -> None:
        self.menu_wanted.emit(dock)

    def _on_redrawn(self) -> None:
        if not ((shown := self.session.shown) and self.view and (area := self.area)):
            return
        if not self._placeholder.isHidden():
            self._placeholder.hide()
            self._column.addWidget(area, 1)
            area.resize(self.size())
            area.setVisible(True)
        self.view.display(shown.result, self.session.selection)
        area.switch_to(area.arrangement_name)  # for a lab that has only one

    def _on_changed(self) -> None:
        shown, failure = self.session.shown, self.session.failure
        settings, hints = self.session.document.settings, shown.result.hints() if shown else FormHints()
        if self.topics:
            name = self.topics.spec.name
            topic = getattr(settings, name) or hints.automatic.get(name) or self.topics.spec.choices[0]
            self.topics.display(topic)
            hints = replace(hints, unused=hints.unused | settings.outside(topic))
        self.form.display(settings, hints)
        values = {**hints.automatic, **{name: value for name, value in settings if value is not None}}
        if failure:
            self.columns.display(failure.error.preview, dict(failure.document.settings))
            self.banner.display([str(failure.error)], True, self._answers_to(failure.error))
        else:
            self.columns.display(shown.result.preview if shown and self.shows_columns else None, values)
            notes = list(result.notes) if (result := self.session.result) else []
            self.banner.display([] if notes == self.restorer.dismissed_notes else notes, False, {})

    def _answers_to(self, error: InputError) -> Mapping[str, object]:
        if isinstance(error, AmbiguousInputError):
            return error.answers
        if isinstance(error, DownloadNeededError):
            return {"Download": True}
        if not self.session.is_restoring:
            return {}
        is_missing = not all(map(os.path.exists, paths_in(self.snapshot()).values()))
        return {**({"Locate…": _Way.LOCATE} if is_missing else {}), "Try again": _Way.RETRY}

    def _on_answer(self, value: object) -> None:
        if value is _Way.LOCATE:
            self.locating_wanted.emit()
        else:
            self.session.refresh() if value is _Way.RETRY else self.session.answer(value)

    def _on_columns(self, changes: dict[str, Any]) -> None:
        self.shows_columns = True
        self.session.amend(changes)

    def _on_dismissed(self) -> None:
        if self.session.failure:
            self.session.go_back()
        elif result := self.session.result:
            self.restorer.dismissed_notes = list(result.notes)
            self._on_changed()

    def _on_form_edit(self, name: str, value: Any, gesture: object) -> None:
        self.edit({name: value}, gesture)

    def _on_view_edit(self, edit: Edit) -> None:
        self.session.edit(edit.changes, edit.gesture)
