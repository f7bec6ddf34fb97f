"""One control for each kind of setting."""

import math
import re
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from eigenscope.engine.settings import Spec

from . import theme
from .text import menu_text, restyle, short

_TYPING_PAUSE_MS = 450
_NOTCHES_PER_DECADE = 20


class Control(QWidget):
    edited = Signal(object, object)  # the value, and the gesture that it is part of, if any

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(3)

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        """Show `value` or, while that is None, what the lab chose."""
        raise NotImplementedError


class Field(QLineEdit):
    """A line that reports when the user has finished changing it."""

    committed = Signal()
    nudged = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumWidth(30)
        self.editingFinished.connect(self._on_finished)

    def display(self, text: str, is_automatic: bool) -> None:
        if not (self.hasFocus() and self.isModified()):
            self.setText(text)
            self.setCursorPosition(0)
            restyle(self, "automatic", is_automatic)
            restyle(self, "invalid", False)

    def number(self) -> float | None:
        try:
            value = float(self.text().replace("−", "-"))
        except ValueError:
            value = math.nan
        restyle(self, "invalid", not math.isfinite(value))
        return value if math.isfinite(value) else None

    def _on_finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.committed.emit()

    def event(self, event: Any) -> bool:
        # With nothing typed, Undo belongs to the lab and not to this line.
        is_undo = isinstance(event, QKeyEvent) and any(
            event.matches(key) for key in (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
        )
        if is_undo and event.type() == event.Type.ShortcutOverride and not self.isModified():
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.nudged.emit(1 if event.key() == Qt.Key.Key_Up else -1)
        else:
            super().keyPressEvent(event)


class _Slider(QSlider):
    gesture: object = None  # from press to release, on the handle or the groove

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = object()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.gesture = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the form; it must not change what passes under the pointer


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def _nudge(value: float, direction: int) -> float:
    return round(value + direction * 10.0 ** math.floor(math.log10(abs(value) or 1) - 1), 12)


class NumberControl(Control):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._is_whole = spec.kind == "integer"
        self._notches = 1 if self._is_whole or (spec.high or 0) > 10 else 100  # of the slider, per unit
        self.field = Field(spec.title)
        self.field.committed.connect(self._on_typed)
        self.field.nudged.connect(self._on_nudged)
        self.slider = _Slider(Qt.Orientation.Horizontal, self)
        self.slider.setAccessibleName(spec.title)
        self._slides = spec.style.slider or spec.style.logarithmic is not None
        self.slider.setVisible(self._slides)
        self.slider.valueChanged.connect(self._on_slid)
        self.row.addWidget(self.slider, 1)
        self.row.addWidget(self.field)
        if self._slides:
            self._field_width = 54 if spec.style.slider else 68
            theme.themes().changed.connect(self._size_field)
            self._size_field()

    def _size_field(self) -> None:
        self.field.setFixedWidth(theme.px(self._field_width))

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        shown = automatic if value is None else value
        digits = 4 if value is None and abs(shown or 0) < 1e3 else 10
        self.field.display("" if shown is None else f"{shown:.{digits}g}", value is None)
        if self._slides and not self.slider.isSliderDown():
            low, high = self.spec.style.logarithmic or (
                self.spec.low or 0,
                self.spec.high if highest is None else highest,
            )
            with QSignalBlocker(self.slider):
                inset = int(self.spec.is_open_range and self.spec.style.slider)
                self.slider.setRange(self._notch_of(low) + inset, self._notch_of(high or low) - inset)
                self.slider.setValue(min(self._notch_of(shown or low), self.slider.maximum()))
            self.slider.setEnabled(self.slider.maximum() > self.slider.minimum())
            if (highest or 0) > 99_999:
                self._field_width = 76
                self._size_field()

    def _notch_of(self, value: float) -> int:
        return round(_NOTCHES_PER_DECADE * math.log10(value) if self.spec.style.logarithmic else value * self._notches)

    def _on_slid(self, notch: int) -> None:
        value = (
            float(f"{10 ** (notch / _NOTCHES_PER_DECADE):.2g}")
            if self.spec.style.logarithmic
            else notch / self._notches
        )
        self.edited.emit(round(value) if self._is_whole else value, self.slider.gesture)

    def _on_typed(self) -> None:
        if not self.field.text().strip():
            self.edited.emit(self.spec.default, None)
        elif (value := self.field.number()) is not None:
            self.edited.emit(int(value) if self._is_whole and value.is_integer() else value, None)

    def _on_nudged(self, direction: int) -> None:
        if self._slides:
            self.slider.setValue(self.slider.value() + direction)
        elif (value := self.field.number()) is not None:
            self.edited.emit(int(value) + direction if self._is_whole else _nudge(value, direction), None)


class VectorControl(Control):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._value = (0.0,) * len(spec.style.parts)
        self.fields = [Field(f"{spec.title} {axis}") for axis in spec.style.parts]
        for field in self.fields:
            field.committed.connect(self._on_changed)
            field.nudged.connect(self._on_changed)
            self.row.addWidget(field)

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        self._value = value or automatic or (0.0,) * len(self.fields)
        for field, exact in zip(self.fields, self._value, strict=True):
            field.setToolTip(f"{exact:.15g}")
            part = 0 if abs(exact) < 1e-6 * min(max(map(abs, self._value)), 1000) else exact  # rounding noise
            text = f"{part:.6g}" if 1e3 <= abs(part) < 1e5 else short(part, 4, smallest=0.01).replace("−", "-")
            field.display(text if value or automatic else "", value is None)

    def _on_changed(self, direction: int = 0) -> None:
        """The other two parts keep the digits that their fields do not show."""
        axis = next(axis for axis, field in enumerate(self.fields) if field is self.sender())
        if not self.fields[axis].text().strip():
            self.edited.emit(self.spec.default, None)
        elif (part := self.fields[axis].number()) is not None:
            part = _nudge(self._value[axis], direction) if direction else part
            self.edited.emit((*self._value[:axis], part, *self._value[axis + 1 :]), None)


class ChoiceControl(Control):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._names: dict[Any, str] = (
            {True: "yes", False: "no"} if spec.kind == "flag" else {c: c for c in spec.choices}
        )
        self._values = ([None] if spec.default is None else []) + list(self._names)
        self.combo = _Combo()
        self.combo.setAccessibleName(spec.title)
        self.combo.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.combo.addItems([self._names.get(value, "automatic") for value in self._values])
        self.combo.currentIndexChanged.connect(self._on_chosen)
        self.row.addWidget(self.combo)

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        with QSignalBlocker(self.combo):
            if self.spec.default is None and value is None:
                self.combo.setItemText(
                    0, "automatic" + (f": {self._names[automatic]}" if automatic is not None else "")
                )
            self.combo.setCurrentIndex(self._values.index(value))

    def _on_chosen(self, index: int) -> None:
        self.edited.emit(self._values[index], None)


class LineControl(Control):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.field = Field(spec.title)
        self.field.committed.connect(self._on_typed)
        self.row.addWidget(self.field)
        self._offers: list[str] = []
        self.menu, self.more = QMenu(self), icon_button("down", "Choose")
        self.menu.aboutToShow.connect(self._fill_menu)
        self.more.clicked.connect(lambda: self.menu.popup(self.field.mapToGlobal(self.field.rect().bottomLeft())))
        self.row.addWidget(self.more)
        self.more.hide()
        if spec.style.is_path:
            self.browse = icon_button("float", "Choose a file")
            self.browse.clicked.connect(self._on_browse)
            self.row.addWidget(self.browse)

    def offer(self, texts: list[str]) -> None:
        if texts != self._offers:
            self._offers = texts
            self.more.setVisible(bool(texts))

    def _fill_menu(self) -> None:
        self.menu.clear()
        for text in self._offers:
            self.menu.addAction(menu_text(text[:60]), partial(self.edited.emit, text, None))

    def _on_browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, self.spec.title, self.field.text())[0]:
            self.edited.emit(path, None)

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        self.field.display(value or automatic or "", value is None)

    def _on_typed(self) -> None:
        self.edited.emit(self.field.text().strip() or self.spec.default, None)


class ListControl(LineControl):
    """Whole numbers, apart by anything."""

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        self.field.display(" ".join(map(str, value or automatic or ())), value is None)

    def _on_typed(self) -> None:
        self.edited.emit(tuple(map(int, re.findall(r"[0-9]{1,12}", self.field.text()))) or self.spec.default, None)


class TextControl(Control):
    """Several lines, sent after a pause in the typing."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._text = ""
        self.editor = QPlainTextEdit()
        self.editor.setAccessibleName(spec.title)
        self.editor.setTabChangesFocus(True)
        self.editor.setFixedHeight(50 if spec.style.folded else 76)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._on_paused)
        self.editor.textChanged.connect(self._pause.start)
        self.row.addWidget(self.editor)

    def display(self, value: Any, automatic: Any, highest: int | None) -> None:
        if (value or "") != self._text:
            self._text = value or ""
            self._pause.stop()
            with QSignalBlocker(self.editor):
                self.editor.setPlainText(self._text)

    def _on_paused(self) -> None:
        # toPlainText() would turn no-break spaces into plain ones, which are other tokens.
        self._text = self.editor.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")
        self.edited.emit(None if self.spec.default is None and not self._text.strip() else self._text, None)


def control_for(spec: Spec) -> Control:
    if spec.kind == "text":
        return TextControl(spec) if spec.style.long_text else LineControl(spec)
    if spec.kind in ("vector", "integers"):
        return VectorControl(spec) if spec.kind == "vector" else ListControl(spec)
    return ChoiceControl(spec) if spec.kind in ("flag", "choice") else NumberControl(spec)


def icon_button(name: str, tip: str) -> QToolButton:
    button = QToolButton()
    button.setObjectName("small")
    button.setIcon(theme.icon(name))
    button.setIconSize(QSize(13, 13))
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button


def text_button(text: str, tip: str = "", checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setObjectName("space")
    button.setText(text)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
