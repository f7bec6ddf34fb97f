"""A themed plot of up to three lines, with one marked point."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from . import theme
from .text import label, short


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.enableAutoSIPrefix(False)  # before it has a title; later, this call itself rescales the ticks

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Within a decade, labels on every tick would pile up."""
        numbers = [10**value for value in values]
        return [
            short(number, 5, smallest=0) if len(numbers) < 6 or f"{number:.0e}"[0] in "125" else ""
            for number in numbers
        ]


class Plot(QWidget):
    picked = Signal(float)  # the x that was clicked

    def __init__(
        self, x_title: str, y_title: str, log_x: bool = False, log_y: bool = False, series: Sequence[str] = ("",)
    ) -> None:
        super().__init__()
        self._titles = {"bottom": x_title, "left": y_title}
        self._log_x = log_x
        self.chart = pg.PlotWidget(enableMenu=False, axisItems={side: _Axis(side) for side in self._titles})
        self.chart.setLogMode(log_x, log_y)
        self.chart.showGrid(x=True, y=True, alpha=0.12)
        self.chart.getPlotItem().setContentsMargins(2, 4, 12, 2)
        self._legend = [label(f"— {name}") for name in series if name]
        self.curves = [self.chart.plot() for _ in series]
        for curve in self.curves:
            curve.curve.setSegmentedLineMode("on")  # Qt strokes a long wide path very slowly
        self.marker = self.chart.plot(pen=None, symbol="o", symbolSize=10, antialias=True)
        self.chart.scene().sigMouseClicked.connect(self._on_click)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        legend = QHBoxLayout()  # above the plot, where it covers no line
        legend.setSpacing(12)
        legend.addStretch()
        for entry in self._legend:
            legend.addWidget(entry)
        legend.addStretch()
        layout.addLayout(legend)
        layout.addWidget(self.chart, 1)
        self.setMinimumSize(140, 110)
        theme.themes().changed.connect(self._restyle)
        self._restyle()

    def set_curve(self, x: NDArray[Any], y: NDArray[Any], series: int = 0) -> None:
        old_x, old_y = self.curves[series].getOriginalDataset()
        if not (np.array_equal(x, old_x) and np.array_equal(y, old_y)):
            self.curves[series].setData(x, y, antialias=len(x) < 1000)
            self.chart.enableAutoRange()

    def set_marker(self, x: float | None, y: float = 0) -> None:
        self.marker.setData(*(([], []) if x is None else ([x], [y])))

    def _on_click(self, event: Any) -> None:
        if event.double():
            self.chart.enableAutoRange()
        elif event.button() == Qt.MouseButton.LeftButton:
            x = self.chart.getViewBox().mapSceneToView(event.scenePos()).x()
            self.picked.emit(10**x if self._log_x else x)

    def _restyle(self) -> None:
        colours = theme.current()
        self.chart.setBackground(colours.panel)
        for index, colour in enumerate((colours.accent, colours.contrast, colours.muted)[: len(self.curves)]):
            self.curves[index].setPen(colour, width=2)
            for entry in self._legend[index : index + 1]:
                entry.setStyleSheet(f"color: {colour}")
        self.marker.setSymbolBrush(colours.contrast)
        self.marker.setSymbolPen(colours.panel)
        font = QFont()
        font.setPixelSize(11)
        for side, title in self._titles.items():
            axis = self.chart.getAxis(side)
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=0 if axis.logMode else 1)
            axis.setLabel(title, **{"color": colours.muted, "font-size": "11px"})
