"""The form that a lab's settings declaration turns into."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QScrollArea, QToolButton, QWidget

from eigenscope.engine.settings import FormHints, Settings, Spec

from .controls import Control, LineControl, control_for, icon_button
from .text import label, tooltip


class SettingsForm(QScrollArea):
    edited = Signal(str, object, object)  # name, value, gesture

    def __init__(self, declaration: type[Settings]) -> None:
        super().__init__()
        self.controls: dict[str, Control] = {}
        self._rows: dict[str, tuple[QWidget, QToolButton]] = {}
        self.headings: dict[str, QToolButton] = {}
        self._states: dict[str, tuple[Any, Any, int | None]] = {}
        self._unused: frozenset[str] = frozenset()
        self._shown_rows: object = None
        content = QWidget()
        self._grid = QGridLayout(content)
        self._grid.setContentsMargins(10, 0, 2, 6)
        self._grid.setHorizontalSpacing(4)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(2, 18)
        for spec in declaration.specs():
            if not spec.style.is_topic:
                self._add(spec)
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(250)

    def display(self, settings: Settings, hints: FormHints) -> None:
        for name, control in self.controls.items():
            state = (getattr(settings, name), hints.automatic.get(name), hints.highest.get(name))
            if isinstance(control, LineControl):
                control.offer(hints.offers.get(name, []))
            if state != self._states.get(name):
                was_set = name in self._states and self._states[name][0] != control.spec.default
                if (
                    control.spec.style.folded
                    and not control.spec.style.stays_folded
                    and state[0] != control.spec.default
                    and not was_set
                ):
                    self.headings[control.spec.style.group].setChecked(True)  # nothing in force stays out of sight
                self._states[name] = state
                control.display(*state)
        rows = (
            hints.unused,
            [self._states[name][0] == control.spec.default for name, control in self.controls.items()],
        )
        if rows != self._shown_rows:
            self._unused, self._shown_rows = hints.unused, rows
            self._show_rows()

    @property
    def specs_in_use(self) -> list[Spec]:
        return [control.spec for name, control in self.controls.items() if name not in self._unused]

    def reveal(self, name: str, is_focused: bool = False) -> None:
        """Unfold a setting's group, and scroll to it."""
        if not (control := self.controls.get(name)):  # a topic
            return
        if heading := self.headings.get(control.spec.style.group):
            heading.setChecked(True)
        fields = [
            w for w in control.findChildren(QWidget) if w.isVisible() and w.focusPolicy() != Qt.FocusPolicy.NoFocus
        ]
        QTimer.singleShot(0, self, lambda: self.ensureWidgetVisible(control))
        if fields and is_focused:
            self.activateWindow()
            fields[0].setFocus(Qt.FocusReason.TabFocusReason)

    def _show_rows(self) -> None:
        for name, control in self.controls.items():
            heading = self.headings.get(control.spec.style.group)
            is_shown = name not in self._unused and (heading is None or heading.isChecked())
            is_changed = name in self._states and self._states[name][0] != control.spec.default
            for widget, is_wanted in zip(
                (control, *self._rows[name]), (is_shown, is_shown, is_shown and is_changed), strict=True
            ):
                if widget.isHidden() == is_wanted:
                    widget.setVisible(is_wanted)
        used = {control.spec.style.group for name, control in self.controls.items() if name not in self._unused}
        for group, heading in self.headings.items():
            heading.setVisible(group in used)
            heading.setText(f"{'▾' if heading.isChecked() else '▸'} {group.upper()}")

    def _add(self, spec: Spec) -> None:
        grid, group = self._grid, spec.style.group
        if group and group not in self.headings:
            heading = self.headings[group] = QToolButton()
            heading.setObjectName("group")
            heading.setCheckable(True)
            heading.setChecked(not spec.style.folded)
            heading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            heading.toggled.connect(self._show_rows)
            grid.addWidget(heading, grid.rowCount(), 0, 1, 3)
        control = self.controls[spec.name] = control_for(spec)
        control.edited.connect(partial(self._on_edited, spec.name))
        title = label(spec.title)
        reset = icon_button("reset", "Back to the default")
        reset.clicked.connect(partial(self._on_edited, spec.name, spec.default, None))
        self._rows[spec.name] = (title, reset)
        for widget in (title, control):
            widget.setToolTip(tooltip(f"{spec.description}\n{spec.flag}"))
        row = grid.rowCount()
        grid.addWidget(title, row, 0)
        grid.addWidget(reset, row, 2)
        grid.addWidget(control, *((row + 1, 0, 1, 2) if spec.style.long_text else (row, 1, 1, 1)))

    def _on_edited(self, name: str, value: Any, gesture: object, *_: object) -> None:
        self._states.pop(name, None)  # a refused value must give way to the one in force
        self.edited.emit(name, value, gesture)
