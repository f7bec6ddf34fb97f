"""The form that a lab's settings declaration turns into."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QScrollArea, QToolButton, QWidget

from eigenscope.engine.settings import FormHints, Settings, Spec

from .controls import Control, control_for, icon_button
from .text import label, tooltip


class SettingsForm(QScrollArea):
    edited = Signal(str, object, object)  # name, value, gesture

    def __init__(self, declaration: type[Settings]) -> None:
        super().__init__()
        self.controls: dict[str, Control] = {}
        self._rows: dict[str, tuple[QWidget, QToolButton]] = {}
        self._headings: dict[str, QWidget] = {}
        content = QWidget()
        self._grid = QGridLayout(content)
        self._grid.setContentsMargins(10, 0, 2, 6)
        self._grid.setHorizontalSpacing(4)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(2, 18)
        for spec in declaration.specs():
            self._add(spec)
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(250)

    def display(self, settings: Settings, hints: FormHints) -> None:
        for name, control in self.controls.items():
            value, is_used = getattr(settings, name), name not in hints.unused
            control.display(value, hints.automatic.get(name), hints.highest.get(name))
            title, reset = self._rows[name]
            for widget, is_shown in (
                (control, is_used),
                (title, is_used),
                (reset, is_used and value != control.spec.default),
            ):
                if widget.isHidden() == is_shown:
                    widget.setVisible(is_shown)
        used_groups = {control.spec.style.group for name, control in self.controls.items() if name not in hints.unused}
        for group, heading in self._headings.items():
            heading.setVisible(group in used_groups)

    def _add(self, spec: Spec) -> None:
        grid, group = self._grid, spec.style.group
        if group and group not in self._headings:
            self._headings[group] = label(group.upper(), "group")
            grid.addWidget(self._headings[group], grid.rowCount(), 0, 1, 3)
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
        self.edited.emit(name, value, gesture)
