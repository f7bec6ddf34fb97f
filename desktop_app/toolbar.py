"""The rail of labs, and the bar with the source and the play controls."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QPushButton, QToolButton, QVBoxLayout, QWidget

from .session import Session
from .widgets import theme
from .widgets.text import ElidedLabel, label, menu_text, tooltip


class Rail(QFrame):
    def __init__(self, lab_actions: Iterable[QAction]) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.setFixedWidth(84)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 2, 4, 6)
        column.setSpacing(1)
        self.buttons: dict[str, QToolButton] = {}
        for action in lab_actions:
            button = self.buttons[action.data()] = QToolButton()
            button.setDefaultAction(action)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.setIconSize(QSize(24, 24))
            button.setFixedWidth(76)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            column.addWidget(button)
        column.addStretch()


class Toolbar(QWidget):
    def __init__(self, actions: dict[str, QAction], send: QMenu, export: QMenu) -> None:
        super().__init__()
        self._actions = actions
        self._icons = {False: theme.icon("play"), True: theme.icon("pause")}
        self.sources = QMenu(self)
        self.source, self.send, self.export = map(_menu_button, (self.sources, send, export))
        self.open = QPushButton("Open…")
        self.open.clicked.connect(actions["open"].trigger)
        self.columns = QPushButton("Columns")
        self.columns.setToolTip("Show or hide how the table was read")
        self.caption = ElidedLabel(role="muted")
        self.run_title = label(role="muted")
        self.transport = {name: QToolButton() for name in ("rewind", "play", "step")}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 2, 0, 0)
        for button in (self.source, self.open, self.columns):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(button)
        row.addSpacing(6)
        row.addWidget(self.caption, 1)
        row.addWidget(self.run_title)
        for name, tool in self.transport.items():
            tool.setDefaultAction(actions[name])
            tool.setIconSize(QSize(18, 18))
            tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(tool)
        row.addSpacing(6)
        row.addWidget(self.send)
        row.addWidget(self.export)
        theme.themes().changed.connect(self.follow_theme)
        self.follow_theme()

    def follow_theme(self) -> None:
        self.setFixedHeight(theme.px(30))

    def display(self, session: Session) -> None:
        source, player, shown = session.document.source, session.player, session.shown
        self.source.setText(menu_text(self.fontMetrics().elidedText(source.name, Qt.TextElideMode.ElideMiddle, 260)))
        self.source.setToolTip(tooltip(source.location))
        self.caption.setText(shown.result.caption if shown and shown.document.source == source else "")
        self.columns.setVisible(shown is not None and shown.result.preview is not None)
        self.run_title.setText(
            f"{player.run.title} · {player.step_count:,} of {player.run.steps:,}" if player.run else ""
        )
        for name, tool in self.transport.items():
            tool.setVisible(player.run is not None)
            self._actions[name].setEnabled(player.has_steps_left if name == "step" else player.run is not None)
        if self._actions["play"].data() != player.is_playing:
            self._actions["play"].setData(player.is_playing)
            self._actions["play"].setIcon(self._icons[player.is_playing])


def _menu_button(menu: QMenu) -> QPushButton:
    button = QPushButton(menu.menuAction().iconText())
    button.setObjectName("menuButton")
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setMenu(menu)
    return button
