"""Draws a Chart."""

import html
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from eigenscope.engine.figures import Chart, Listing, Row, Series

from . import theme
from .keyboard import KeyboardPointer
from .plot_figure import paint_plot
from .steps import TURN_MS, take_turn
from .text import short

_PACE_MS = 150  # a plot takes longer to paint than a frame lasts, so it follows a drag at its own pace
_SIGNS = {"line": "━", "dashes": "╍", "dots": "●", "rings": "○"}


class _Axis(pg.AxisItem):  # type: ignore[misc]
    is_whole = False

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.enableAutoSIPrefix(False)  # before it has a title; later, this call itself rescales the ticks

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return self.logTickStrings(values, scale, spacing)
        if self.is_whole or spacing >= 1:
            return [f"{value:z,.0f}".replace("-", "−") if value == round(value) else "" for value in values]
        return [text.replace("-", "−") for text in super().tickStrings(values, scale, spacing)]

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Within a decade, labels on every tick would pile up."""
        numbers = [10**value for value in values]
        return [
            short(number, 5, smallest=0) if len(numbers) < 6 or f"{number:.0e}"[0] in "125" else ""
            for number in numbers
        ]


class Plot(QWidget):
    picked = Signal(float)  # the x that was clicked

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._drawn: Chart | None = None
        self.area = pg.PlotWidget(enableMenu=False, axisItems={side: _Axis(side) for side in ("bottom", "left")})
        self.area.showGrid(x=True, y=True, alpha=0.12)
        self.area.getPlotItem().setContentsMargins(2, 4, 12, 2)
        self.area.getPlotItem().hideButtons()
        self.curves: list[Any] = []
        self._guides: list[Any] = []
        self.marker = self.area.plot(pen=None, symbol="o", symbolSize=10, antialias=True)
        self.marker.setZValue(1)
        self.area.scene().sigMouseClicked.connect(self._on_click)
        self.legend = QLabel(alignment=Qt.AlignmentFlag.AlignCenter, wordWrap=True)  # above, where it covers no line
        self.legend.setContentsMargins(10, 0, 10, 0)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 1, 0, 0)  # wholly covered, it would get no paint events and seem out of view
        layout.setSpacing(0)
        layout.addWidget(self.legend)
        layout.addWidget(self.area, 1)
        self.setMinimumSize(140, 110)
        self._pace = QTimer(self, singleShot=True, interval=_PACE_MS)
        self._pace.timeout.connect(self._catch_up)
        self._zoom: list[float] | None = None  # the ranges that the user chose
        self._zoom_to_keep: list[float] | None = None  # through a change of theme
        self.area.getViewBox().sigRangeChangedManually.connect(self._on_zoom)
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        KeyboardPointer(self, "Plot", self.area.viewport())
        theme.themes().changed.connect(self.follow_theme)
        self.follow_theme()

    @property
    def is_settled(self) -> bool:
        return self._drawn is self.chart

    def set_chart(self, chart: Chart) -> None:
        self.chart = chart
        if not self._pace.isActive():
            self._catch_up()

    @property
    def layers(self) -> tuple[QWidget]:
        return (self.area,)

    def paint_figure(self, painter: QPainter) -> None:
        self._catch_up(is_urgent=True)
        if layout := self.layout():
            layout.activate()
        paint_plot(painter, self.area, [*self.curves[::-1], self.marker], self._guides)

    def numbers(self) -> Listing | None:
        if not (chart := self.chart):
            return None
        ends = np.cumsum([len(line.x) for line in chart.series]).tolist()

        def row(index: int) -> Row:
            line = chart.series[at := bisect_right(ends, index)]
            return line.name, line.x[index - ends[at]].item(), line.y[index - ends[at]].item()

        return Listing(("series", chart.x_title, chart.y_title), ends[-1] if ends else 0, row)

    def camera_state(self) -> list[float] | None:
        return self._zoom

    def restore_camera(self, state: Sequence[float]) -> bool:
        left, right, bottom, top = (min(max(value, -1e300), 1e300) for value in state)
        self._catch_up(is_urgent=True)
        if self.is_settled and self.chart:
            self.area.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
            self._on_zoom()
        return self._zoom is not None

    def reset_view(self) -> None:
        self._zoom = None
        self.area.enableAutoRange()
        if self.chart and self.chart.y_range:
            self.area.setYRange(*self.chart.y_range, padding=0)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self.is_settled or self._pace.isActive()):  # its tab has come up
            self._pace.start(0)

    def _catch_up(self, is_urgent: bool = False) -> None:
        chart, old = self.chart, self._drawn
        if chart is None or chart is old or self.visibleRegion().isEmpty():
            return
        is_new = old is None or _frame_of(old) != _frame_of(chart)
        if is_new and not (is_urgent or take_turn()):
            return self._pace.start(TURN_MS)
        self._drawn, (zoom, self._zoom_to_keep) = chart, (self._zoom_to_keep, None)
        self._pace.start(_PACE_MS)
        if is_new:
            self._build(chart)
            old = None
        for index, (curve, line) in enumerate(zip(self.curves, chart.series, strict=True)):
            if old is None or not _is_same(old.series[index], line):
                curve.setData(line.x, line.y, antialias=len(line.x) < 1000, connect="finite")
                self.reset_view()
        for item, guide in zip(self._guides, chart.guides, strict=True):
            item.setValue(math.log10(guide.at) if getattr(chart, f"log_{guide.axis}") else guide.at)
        if old is None or old.marker != chart.marker:
            self.marker.setData(*([value] for value in chart.marker) if chart.marker else ([], []))
        if zoom:
            self.restore_camera(zoom)

    def _build(self, chart: Chart) -> None:
        colours = theme.current()
        for item in (*self.curves, *self._guides):
            self.area.removeItem(item)
        self.marker.setData([], [])
        self.area.setLogMode(chart.log_x, chart.log_y)
        self.area.getViewBox().setLimits(minYRange=chart.least_height)
        self.curves, entries = [], []
        for index, line in enumerate(chart.series):
            colour = (
                colours.muted if line.colour == -1 else colours.category(index if line.colour is None else line.colour)
            )
            self.curves.append(self.area.plot(**_style_of(line, colour)))
            self.curves[-1].curve.setSegmentedLineMode("on" if line.stroke == "line" else "off")  # wide paths are slow
            self.curves[-1].setZValue(-index / 100)
            if line.name:
                name = html.escape(line.name).replace(" ", "&nbsp;")
                entries.append(f"<span style='color: {colour}'>{_SIGNS[line.stroke]}&nbsp;{name}</span>")
        self.legend.setText("&nbsp;&nbsp; ".join(entries))
        self.legend.setVisible(bool(entries))
        self._guides = []
        for index, guide in enumerate(chart.guides):
            place = 0.9 if guide.axis == "x" else 0.01 + 0.4 * (index % 2)
            item = pg.InfiniteLine(
                angle=90 if guide.axis == "x" else 0, pen=pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)
            )
            text, anchors = (
                guide.name.replace("{", "{{").replace("}", "}}"),
                None if guide.axis == "x" else [(0, 0), (0, 1)],
            )
            pg.InfLineLabel(item, text, False, place, anchors, color=colours.muted)
            self.area.addItem(item)
            self._guides.append(item)
        font = QFont()
        font.setPixelSize(theme.px(11))
        for side, title in (("bottom", chart.x_title), ("left", chart.y_title)):
            axis = self.area.getAxis(side)
            axis.is_whole = side == "bottom" and all(line.x.dtype.kind == "i" for line in chart.series)
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=0 if axis.logMode else 1)
            axis.setLabel(html.escape(title), **{"color": colours.muted, "font-size": f"{theme.px(11)}px"})

    def _on_zoom(self) -> None:
        self._zoom = [float(end) for ends in self.area.viewRange() for end in ends]

    def _on_click(self, event: Any) -> None:
        if event.double():
            self.reset_view()
        elif event.button() == Qt.MouseButton.LeftButton and self.chart:
            x = self.area.getViewBox().mapSceneToView(event.scenePos()).x()
            self.picked.emit(10**x if self.chart.log_x else x)

    def follow_theme(self) -> None:
        colours = theme.current()
        self.area.setBackground(colours.panel)
        self.marker.setSymbolBrush(colours.text)
        self.marker.setSymbolPen(colours.panel)
        self._drawn, self._zoom_to_keep = None, self._zoom
        self._pace.start(TURN_MS)


def _frame_of(chart: Chart) -> object:
    """All but the numbers."""
    lines = [(line.name, line.stroke, line.colour) for line in chart.series]
    guides = [(guide.name, guide.axis) for guide in chart.guides]
    return chart.x_title, chart.y_title, chart.log_x, chart.log_y, chart.least_height, lines, guides


def _is_same(first: Series, second: Series) -> bool:
    return np.array_equal(first.x, second.x) and np.array_equal(first.y, second.y, equal_nan=True)


def _style_of(line: Series, colour: str) -> dict[str, Any]:
    if line.stroke in ("line", "dashes"):
        return {
            "pen": pg.mkPen(
                colour, width=2 if line.stroke == "line" else 1.5, dash=None if line.stroke == "line" else [4, 3]
            )
        }
    is_ring = line.stroke == "rings"
    edge = pg.mkPen(colour, width=1.5) if is_ring else None
    return {
        "pen": None,
        "symbol": "o",
        "symbolSize": 9 if is_ring else 5,
        "symbolPen": edge,
        "symbolBrush": None if is_ring else colour,
    }
