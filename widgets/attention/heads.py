"""Every head as a thumbnail, in the model's order or by a score."""

from typing import get_args

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QScrollArea, QToolTip, QVBoxLayout, QWidget

from eigenscope.engine.attention.settings import Score
from eigenscope.engine.attention.survey import Profile
from eigenscope.engine.figures import Listing, listing

from .. import theme
from ..heatmap.colours import sequential
from ..keyboard import KeyboardPointer
from ..text import ElidedLabel, label, short

_TITLES: dict[Score, str] = {
    "position": "layer and head",
    "entropy": "entropy, lowest first",
    "distance": "mean distance",
    "previous": "previous token",
    "first": "first token",
    "induction": "induction",
    "span": "attention to the span",
}
_MARGIN, _TOP, _SORTED_SIDE, _CAPTION = 30, 16, 66, 15


class _Sheet(QWidget):
    picked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.profiles: dict[tuple[int, int], Profile] = {}
        self.layers: list[int] = []
        self.heads = 1
        self.chosen = (0, 0)
        self.score: Score = "position"
        self.boxes: dict[tuple[int, int], QRectF] = {}  # in the order shown
        KeyboardPointer(self, "Heads")

    def numbers(self) -> Listing:
        profiles = list(self.profiles.values())
        scores = list(profiles[0].scores) if profiles else []
        rows = [(each.layer, each.head, *(each.scores.get(name, np.nan) for name in scores)) for each in profiles]
        return listing(("layer", "head", *scores), rows)

    def arrange(self) -> None:
        if self.score == "position":
            side = min(max((self.width() - _MARGIN - 6) // self.heads, 12), 90)
            self.boxes = {
                (layer, head): QRectF(_MARGIN + head * side, _TOP + row * side, side - 2, side - 2)
                for row, layer in enumerate(self.layers)
                for head in range(self.heads)
            }
        else:
            sign = 1 if self.score == "entropy" else -1
            order = sorted(self.profiles, key=lambda key: sign * self.profiles[key].scores.get(self.score, 0))
            across = max(1, (self.width() - 12) // (_SORTED_SIDE + 6))
            pitch = (self.width() - 12) / across
            self.boxes = {
                key: QRectF(
                    10 + place % across * pitch,
                    2 + place // across * (_SORTED_SIDE + _CAPTION + 4),
                    _SORTED_SIDE,
                    _SORTED_SIDE,
                )
                for place, key in enumerate(order)
            }
        self.setMinimumHeight(int(max((box.bottom() for box in self.boxes.values()), default=0)) + _CAPTION)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for key, box in self.boxes.items():
            if box.contains(event.position()):
                self.picked.emit(*key)
                return

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        for (layer, head), profile in self.profiles.items():
            if self.boxes.get((layer, head), QRectF()).contains(event.pos()):
                scores = (f"{_TITLES[name].partition(',')[0]}: {value:.3g}" for name, value in profile.scores.items())
                QToolTip.showText(event.globalPos(), "\n".join([f"Layer {layer}, head {head}", *scores]), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, table = theme.current(), sequential()
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)
            for (layer, head), box in self.boxes.items():
                if not box.adjusted(-_MARGIN, -_TOP, 0, _CAPTION).intersects(event.rect()):
                    continue
                painter.fillRect(box, QColor(colours.raised))
                if profile := self.profiles.get((layer, head)):
                    height, width = profile.thumbnail.shape
                    pixels = table[(255 * np.sqrt(profile.thumbnail.clip(0, 1))).astype(int)].tobytes()
                    painter.drawImage(box, QImage(pixels, width, height, QImage.Format.Format_RGBA8888))
                painter.setPen(QColor(colours.muted))
                self._caption(painter, layer, head, box)
                if (layer, head) == self.chosen:
                    painter.setPen(QPen(QColor(colours.contrast), 2))
                    painter.drawRect(box)

    def _caption(self, painter: QPainter, layer: int, head: int, box: QRectF) -> None:
        centred = Qt.AlignmentFlag.AlignCenter
        if self.score != "position":
            value = self.profiles[layer, head].scores.get(self.score, 0)
            below = QRectF(box.left() - 4, box.bottom() + 1, box.width() + 8, _CAPTION - 2)
            painter.drawText(below, centred, f"L{layer}H{head} {f'{value:.2f}' if value < 10 else short(value, 3)}")
            return
        if head == 0:
            painter.drawText(QRectF(0, box.top(), _MARGIN, box.height()), centred, f"L{layer}")
        if layer == self.layers[0]:
            painter.drawText(
                QRectF(box.left() - 2, 0, box.width() + 4, _TOP), centred, f"H{head}" if box.width() > 24 else str(head)
            )


class HeadGrid(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sheet = _Sheet()
        self.order = QComboBox()
        self.order.setAccessibleName("Sort heads by")
        self.order.addItems(list(_TITLES.values()))
        self.order.currentIndexChanged.connect(self._on_order)
        self.status = ElidedLabel(role="muted")
        self._has_span = False
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAlwaysOn
        )  # or its coming would rearrange all
        self._scroll.setWidget(self.sheet)
        row = QHBoxLayout()
        row.setContentsMargins(10, 0, 8, 0)
        row.setSpacing(6)
        for widget, stretch in ((label("Sort by"), 0), (self.order, 0), (self.status, 1)):
            row.addWidget(widget, stretch)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addWidget(self._scroll)

    def start(self, layers: list[int], heads: int, has_span: bool, keeps_pictures: bool) -> None:
        self.sheet.layers, self.sheet.heads, self._has_span = layers, heads, has_span
        if not keeps_pictures:
            self.sheet.profiles = {}
        if has_span and keeps_pictures:
            self.order.setCurrentText(_TITLES["span"])
        elif self.sheet.score == "span" and not has_span:
            self.order.setCurrentIndex(0)
        self.sheet.arrange()
        self.report(0)

    def add(self, profiles: list[Profile]) -> None:
        self.sheet.profiles.update({(profile.layer, profile.head): profile for profile in profiles})
        self.sheet.arrange()

    def report(self, layers_done: int | None) -> None:
        needs_span = self.sheet.score == "span" and not self._has_span
        idle = "No span is chosen" if needs_span else ""
        self.status.setText(
            idle if layers_done is None else f"Scoring: {layers_done} of {len(self.sheet.layers)} layers…"
        )

    def choose(self, layer: int, head: int) -> None:
        if (layer, head) != self.sheet.chosen:
            self.sheet.chosen = (layer, head)
            self.sheet.update()
            if box := self.sheet.boxes.get((layer, head)):
                self._scroll.ensureVisible(0, int(box.center().y()), 0, int(box.height()))

    def _on_order(self, index: int) -> None:
        self.sheet.score = get_args(Score)[index]
        self.sheet.arrange()
        self._scroll.verticalScrollBar().setValue(0)
        if not self.status.text().startswith("Scoring"):
            self.report(None)
