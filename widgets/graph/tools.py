"""The drawing, under the buttons that say what a click on it does."""

from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from ..controls import text_button
from ..text import ElidedLabel

_TOOLS = {
    "select": ("Select", "Area follows PageRank"),
    "add": ("Add", "Click a gap for a node; click two nodes to link them"),
    "delete": ("Delete", "Click a node or an edge"),
    "restart": ("Restart here", "Click the nodes at which the walk restarts"),
}


class Tools(QWidget):
    def __init__(self, drawing: QWidget) -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        self.group = QButtonGroup(self)
        self._help = ElidedLabel(role="muted")
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 0, 4, 0)
        bar.setSpacing(2)
        for name, (title, _) in _TOOLS.items():
            button = self.buttons[name] = text_button(title, checkable=True)
            self.group.addButton(button)
            bar.addWidget(button)
        self.new = text_button("New graph", "Start from an empty graph")
        bar.addSpacing(8)
        bar.addWidget(self._help, 1)
        bar.addWidget(self.new)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(1)
        column.addLayout(bar)
        column.addWidget(drawing, 1)
        self.group.buttonToggled.connect(lambda *_: self._help.setText(f"│  {_TOOLS[self.tool][1]}"))
        self.buttons["select"].setChecked(True)

    @property
    def tool(self) -> str:
        return next((name for name, button in self.buttons.items() if button.isChecked()), "select")
