"""The command palette: everything that the menus, topics and settings offer, found by typing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from .bench import Bench
from .labs import LABS, Lab
from .widgets import theme

_MOST_SHOWN = 60
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class Entry:
    text: str
    run: Callable[[], object]
    keys: str = ""
    about: str = ""  # more words to find it by


def entries_of(menu: QMenu, path: str) -> Iterator[Entry]:
    menu.aboutToShow.emit()
    inner = {child.menuAction(): child for child in menu.findChildren(QMenu)}
    for action in menu.actions():
        if action.isEnabled() and not action.isSeparator():
            text = f"{path} › {action.iconText()}"
            if action in inner:
                yield from entries_of(inner[action], text)
            else:
                keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                yield Entry(text, action.trigger, keys, action.toolTip())


def entries_in(bench: Bench) -> Iterator[Entry]:
    """The settings and panels of the lab in front, and the topics of every lab."""

    def turn_to(lab: Lab, name: str, topic: str) -> None:
        bench.show_lab(lab)
        bench.session.edit({name: topic})

    page = bench.page
    for spec in page.form.specs_in_use if bench.session.shown else ():
        yield Entry(f"Setting › {spec.title}", partial(page.focus_setting, spec.name), spec.flag, spec.description)
    for dock in page.panels:
        yield Entry(f"Go to panel › {dock.heading}", partial(page.focus_panel, dock), about=dock.title.text())
    for lab in LABS.values():
        for spec in lab.settings.specs():
            for topic, title in zip(spec.choices, spec.style.parts, strict=True) if spec.style.is_topic else ():
                yield Entry(f"{lab.title} › {title}", partial(turn_to, lab, spec.name, topic), about=topic)


def matching(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Every word must be there. Those with the words in their own text come first, and the shorter of those."""
    words = query.casefold().split()
    found = [entry for entry in entries if all(word in f"{entry.text} {entry.about}".casefold() for word in words)]

    def distance(entry: Entry) -> tuple[int, int]:
        return sum(word not in entry.text.casefold() for word in words), len(entry.text)

    return sorted(found, key=distance) if words else found


class Palette(QDialog):
    def __init__(self, parent: QWidget, entries: Sequence[Entry]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("palette")
        self._entries = entries
        self.found: list[Entry] = []
        self.field, self.list = QLineEdit(placeholderText="Type a command, a setting or a topic"), QTreeWidget()
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(1, theme.px(130))
        column = QVBoxLayout(self)
        column.addWidget(self.field)
        column.addWidget(self.list)
        self.resize(theme.px(680), theme.px(380))
        self.move(parent.mapToGlobal(QPoint((parent.width() - self.width()) // 2, 60)))
        self.field.textChanged.connect(self._search)
        self.field.returnPressed.connect(self.accept)
        self.field.installEventFilter(self)
        self.list.itemClicked.connect(self.accept)
        self.field.setFocus()
        self._search("")

    @property
    def chosen(self) -> Entry | None:
        return self.found[self.list.currentIndex().row()] if self.found else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_move = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _MOVES
        return is_move and QCoreApplication.sendEvent(self.list, event)

    def _search(self, query: str) -> None:
        self.found = matching(self._entries, query)[:_MOST_SHOWN]
        self.list.clear()
        for entry in self.found:
            item = QTreeWidgetItem(self.list, [entry.text, entry.keys])
            item.setForeground(1, theme.faded(theme.current().muted, 1))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.list.setCurrentIndex(self.list.model().index(0, 0))
