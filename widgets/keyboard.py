"""A pointer that the keys move, so that whatever the mouse can do in a drawing needs no mouse."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from . import theme

_Key, _Button, _Modifier = Qt.Key, Qt.MouseButton, Qt.KeyboardModifier
_WAYS = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0), _Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}
_NOTCHES = {_Key.Key_Plus: 1, _Key.Key_Equal: 1, _Key.Key_Minus: -1}
_STRIDE, _SIZE = 12, 21  # pixels


class _Cross(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in ((theme.current().panel, 5), (theme.current().contrast, 2)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawEllipse(QPointF(_SIZE / 2, _SIZE / 2), 7, 7)

    def paint_figure(self, painter: QPainter) -> None:
        """It has no place in one."""


class KeyboardPointer(QObject):
    """Arrows move it, and with Ctrl a pixel at a time; with Shift they drag. Enter clicks, and + and − scroll."""

    def __init__(self, widget: QWidget, name: str, target: QWidget | None = None) -> None:
        """`target` takes the mouse's events, if the widget itself does not."""
        super().__init__(widget)
        self._target = target or widget
        self._cross: _Cross | None = None
        self.place: QPoint | None = None
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setAccessibleName(name)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            if event.type() == QEvent.Type.FocusIn and event.reason() != Qt.FocusReason.MouseFocusReason:
                self._move(QPoint())
            elif event.type() == QEvent.Type.FocusOut and self._cross:
                self._cross.hide()
                QCoreApplication.sendEvent(self._target, QEvent(QEvent.Type.Leave))
        return isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._on_key(event)

    def _on_key(self, event: QKeyEvent) -> bool:
        key, start = _Key(event.key()), self._move(QPoint())
        if key in _WAYS:
            stop = self._move(QPoint(*_WAYS[key]) * (1 if event.modifiers() & _Modifier.ControlModifier else _STRIDE))
            if event.modifiers() & _Modifier.ShiftModifier:
                self._send(QEvent.Type.MouseButtonPress, start, _Button.LeftButton, _Button.LeftButton)
                self._send(QEvent.Type.MouseMove, stop, _Button.NoButton, _Button.LeftButton)
                self._send(QEvent.Type.MouseButtonRelease, stop, _Button.LeftButton, _Button.NoButton)
            else:
                self._send(QEvent.Type.MouseMove, stop, _Button.NoButton, _Button.NoButton)
        elif key in (_Key.Key_Return, _Key.Key_Enter):
            self._send(QEvent.Type.MouseButtonPress, start, _Button.LeftButton, _Button.LeftButton)
            self._send(QEvent.Type.MouseButtonRelease, start, _Button.LeftButton, _Button.NoButton)
        elif key in _NOTCHES:
            turn, rest = QPoint(0, 120 * _NOTCHES[key]), (_Button.NoButton, _Modifier.NoModifier)
            wheel = QWheelEvent(start, start, QPoint(), turn, *rest, Qt.ScrollPhase.NoScrollPhase, False)
            QCoreApplication.sendEvent(self._target, wheel)
        else:
            return False
        return True

    def _move(self, by: QPoint) -> QPoint:
        room = self._target.rect()
        place = (room.center() if self.place is None else self.place) + by
        self.place = QPoint(min(max(place.x(), 0), room.right()), min(max(place.y(), 0), room.bottom()))
        if self._cross is None:
            self._cross = _Cross(self._target)
            self._cross.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._cross.setGeometry(self.place.x() - _SIZE // 2, self.place.y() - _SIZE // 2, _SIZE, _SIZE)
        self._cross.show()
        return self.place

    def _send(self, kind: QEvent.Type, place: QPoint, button: Qt.MouseButton, held: Qt.MouseButton) -> None:
        if held != _Button.NoButton or button != _Button.NoButton or self._target.hasMouseTracking():
            event = QMouseEvent(kind, place, self._target.mapToGlobal(place), button, held, _Modifier.NoModifier)
            QCoreApplication.sendEvent(self._target, event)
