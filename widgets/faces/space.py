"""A cloud whose labels are the images themselves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from ..cloud import CloudView

_THUMBNAIL = QSizeF(40, 44)


def grey_image(values: NDArray[Any]) -> QImage:
    """From values in 0–1."""
    pixels = (255 * values.clip(0, 1)).round().astype(np.uint8)
    return QImage(
        pixels.tobytes(), pixels.shape[1], len(pixels), pixels.shape[1], QImage.Format.Format_Grayscale8
    ).copy()


class FaceSpace(CloudView):
    def __init__(self) -> None:
        super().__init__()
        self._pixels: NDArray[Any] = np.empty((0, 1, 1))
        self._thumbnails: dict[int, QImage] = {}
        self.boxes: dict[int, QRectF] = {}  # of the thumbnails on screen

    def set_images(self, pixels: NDArray[Any]) -> None:
        if pixels is not self._pixels:
            self._pixels, self._thumbnails = pixels, {}

    def row_at(self, point: QPointF) -> int | None:
        return next((row for row, box in self.boxes.items() if box.contains(point)), super().row_at(point))

    def paint_labels(self, painter: QPainter) -> None:
        rows, places = self.candidates()
        size = QSizeF(*self._pixels.shape[:0:-1]).scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)
        self.boxes = {}
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for row, (x, y) in zip(rows.tolist(), places.tolist(), strict=True):
            box = QRectF(QPointF(), size * (1.6 if row == self.chosen else 1))
            box.moveCenter(QPointF(x, y))
            if not any(
                map(
                    box.adjusted(-9, -9, 9, 9).intersects, [*self.boxes.values(), *self.reserved * (row != self.chosen)]
                )
            ):
                self.boxes[row] = box
                painter.drawImage(box, self._thumbnail(row))
                painter.setPen(QPen(QColor.fromRgbF(*self.colours[row].tolist()), 2))
                painter.drawRect(box)

    def _thumbnail(self, row: int) -> QImage:
        if row not in self._thumbnails:
            size = (_THUMBNAIL * 1.6 * self.devicePixelRatioF()).toSize()
            ways = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self._thumbnails[row] = grey_image(self._pixels[row]).scaled(size, *ways)
        return self._thumbnails[row]
