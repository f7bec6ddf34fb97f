"""A plot in an export. pyqtgraph does the axes alone: its lines do not grow with the scale, and its dots are images."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from . import theme


def paint_plot(painter: QPainter, area: Any, lines: list[Any], guides: list[Any]) -> None:
    box = area.getViewBox()
    for side in ("bottom", "left"):
        pen = area.getAxis(side).pen()
        pen.setCosmetic(False)
        area.getAxis(side).setPen(pen)
    for _ in range(2):  # an axis finds the room for its labels as it paints them
        area.getPlotItem().layout.activate()
        area.grab()
    scene, pens = area.mapToScene(area.viewport().rect()).boundingRect(), [each.pen for each in guides]
    to_widget = box.childGroup.sceneTransform() * QTransform.fromTranslate(
        *(area.pos().toPointF() - scene.topLeft()).toTuple()
    )
    view = box.viewRect()
    for guide in guides:
        at = guide.value()
        ends = (at, view.top(), at, view.bottom()) if guide.angle else (view.left(), at, view.right(), at)
        painter.setPen(_scalable(guide.pen))
        painter.drawLine(to_widget.map(QLineF(*ends)))
        guide.setPen(None)
    for line in lines:
        _paint_series(painter, line, to_widget)
        line.hide()
    margins = QPainterPath()  # which hide what runs out of the axes, as an SVG has no clipping
    margins.addRect(area.parentWidget().rect())
    margins.addRect(to_widget.mapRect(view))
    painter.fillPath(margins, QColor(theme.current().panel))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    area.scene().render(painter, QRectF(area.geometry()), scene)
    for guide, pen in zip(guides, pens, strict=True):
        guide.setPen(pen)
    for line in lines:
        line.show()


def _paint_series(painter: QPainter, line: Any, to_widget: QTransform) -> None:
    x, y = line.getData()
    if x is None:
        return
    if line.opts["symbol"] is None:
        return painter.strokePath(to_widget.map(pg.arrayToQPath(x, y, "finite")), _scalable(line.opts["pen"]))
    painter.setPen(_scalable(line.opts["symbolPen"]))
    painter.setBrush(pg.mkBrush(line.opts["symbolBrush"]))
    radius, is_finite = line.opts["symbolSize"] / 2, np.isfinite(x + y)
    for point in zip(x[is_finite].tolist(), y[is_finite].tolist(), strict=True):
        painter.drawEllipse(to_widget.map(QPointF(*point)), radius, radius)


def _scalable(given: Any) -> QPen:
    pen = QPen(pg.mkPen(given))
    pen.setCosmetic(False)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen
