"""A strip above the panels for a failure, a question or notes on the input."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from .text import label, menu_text, restyle, tooltip

_MOST_LINES = 3
_MOST_ANSWERS = 8


class Banner(QFrame):
    answered = Signal(object)
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.answers: list[QPushButton] = []
        self.dismiss = QPushButton()
        self.dismiss.clicked.connect(self.dismissed)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 5, 6, 5)
        self._row.addWidget(self.message, 1)
        self._row.addWidget(self.dismiss)
        self._content: object = None
        self.hide()

    def display(self, lines: list[str], is_failure: bool, answers: Mapping[str, object]) -> None:
        self.setVisible(bool(lines))
        if (lines, is_failure, answers) == self._content:
            return
        self._content = (lines, is_failure, answers)
        more = [f"… and {len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
        self.message.setText("\n".join(lines[:_MOST_LINES] + more))
        self.message.setToolTip(tooltip("\n".join(lines[:40])) if more else "")
        self.dismiss.setText("Go back" if is_failure else "Dismiss")
        restyle(self, "failed", is_failure and not answers)
        for button in self.answers:
            button.hide()
            button.deleteLater()
        self.answers = []
        for text, value in list(answers.items())[:_MOST_ANSWERS]:
            self.answers.append(QPushButton(menu_text(text[:24])))
            self.answers[-1].clicked.connect(partial(self._on_answer, value))
            self._row.insertWidget(self._row.count() - 1, self.answers[-1])

    def _on_answer(self, value: object, *_: object) -> None:
        self.answered.emit(value)
