"""The strip under the panels that holds a lesson's step."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QScrollArea, QSizePolicy

from .widgets.text import ElidedLabel, label, restyle

_MARGINS = 36


class LessonBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.title = ElidedLabel(role="heading")
        self.text, self.question = label(role="caption", wrap=True), label(role="question", wrap=True)
        self.solve, self.back, self.next, self.end = map(QPushButton, ("Show me", "Back", "Next", "End"))
        self.back.setToolTip("Page Up")
        self.next.setToolTip("Page Down")
        buttons = QHBoxLayout()
        buttons.setSpacing(6)
        for button in (self.solve, self.back, self.next, self.end):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setAutoDefault(True)  # so that Enter presses it
            buttons.addWidget(button)
        grid = QGridLayout(self)
        grid.setContentsMargins(14, 6, 8, 8)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self.title, 0, 0)
        grid.addLayout(buttons, 0, 1)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(self.text)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self._scroll, 1, 0, 1, 2)
        grid.addWidget(self.question, 2, 0, 1, 2)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def display(self, text: str, question: str, is_answered: bool) -> None:
        self.text.setText(text)
        self.question.setText(question)
        self.question.setVisible(bool(question))
        self._fit()
        restyle(self.question, "answered", is_answered)
        self.solve.setVisible(bool(question))
        self.solve.setEnabled(not is_answered)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """A long caption scrolls, and leaves the lab its room."""
        needed = self.text.heightForWidth(max(self.width() - _MARGINS, 100)) if self.text.text() else 0
        self._scroll.setFixedHeight(min(needed, self.window().height() // 5))
