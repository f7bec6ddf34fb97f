"""The strip under the panels that holds a lesson's step."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QSizePolicy

from .widgets.text import ElidedLabel, label, restyle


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
        for button in (self.solve, self.back, self.next, self.end):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            buttons.addWidget(button)
        grid = QGridLayout(self)
        grid.setContentsMargins(14, 6, 8, 8)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self.title, 0, 0)
        grid.addLayout(buttons, 0, 1)
        grid.addWidget(self.text, 1, 0, 1, 2)
        grid.addWidget(self.question, 2, 0, 1, 2)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def display(self, text: str, question: str, is_answered: bool) -> None:
        for widget, words in ((self.text, text), (self.question, question)):
            widget.setText(words)
            widget.setVisible(bool(words))
        restyle(self.question, "answered", is_answered)
        self.solve.setVisible(bool(question))
        self.solve.setEnabled(not is_answered)
