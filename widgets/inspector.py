"""The formula behind the selection, with its own numbers in it."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QVBoxLayout, QWidget

from eigenscope.engine.explanation import Explanation
from eigenscope.engine.progress import Progress

from .formula import Formula, typeset
from .table import Table
from .text import label


@dataclass(frozen=True)
class Typeset:
    explanation: Explanation
    drawings: list[list[str]]  # for each step, for each line


def prepare(explanation: Explanation, progress: Progress) -> Typeset:
    drawings = []
    for step in explanation.steps:
        progress("Typesetting", None)
        drawings.append([typeset(line) for line in step.lines])
    return Typeset(explanation, drawings)


class Inspector(QScrollArea):
    is_one_figure = True  # its table is not exported without its formulas

    def __init__(self) -> None:
        super().__init__()
        self.explanation: Explanation | None = None
        self.title = label("", "heading", wrap=True)
        self.terms = Table(fits_text=True)
        self.terms.hide()
        self._steps: list[tuple[QLabel, Formula]] = []
        content = QWidget()
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(10, 2, 8, 6)
        self._column.setSpacing(4)
        self._column.addWidget(self.title)
        self._column.addWidget(self.terms)
        self._column.addStretch()
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def display(self, typeset: Typeset) -> None:
        explanation = self.explanation = typeset.explanation
        self.title.setText(explanation.title)
        while len(self._steps) < len(explanation.steps):
            self._steps.append((label("", "muted", wrap=True), Formula()))
            for widget in self._steps[-1]:
                self._column.insertWidget(self._column.indexOf(self.terms), widget)
        for index, (caption, formula) in enumerate(self._steps):
            is_used = index < len(explanation.steps)
            caption.setVisible(is_used)
            formula.setVisible(is_used)
            if is_used:
                caption.setText(explanation.steps[index].caption)
                formula.set_lines(typeset.drawings[index])
        self.terms.set_rows(explanation.headers, len(explanation.rows), explanation.rows.__getitem__)
        self.terms.setFixedHeight(self.terms.fitting_height(8))
        self.terms.setVisible(bool(explanation.rows))
