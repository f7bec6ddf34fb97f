"""Dockable panels in their default arrangement."""

import json
from itertools import pairwise

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QHBoxLayout, QMainWindow, QTabBar, QTabWidget, QVBoxLayout, QWidget

from .controls import icon_button
from .lab_view import Panel, Part, Split, panels_of, tab_sets_of
from .text import ElidedLabel

Sizes = dict[str, list[int]]  # the width and height of each docked panel in front and, under "", of the whole area
_SIZES_FOLLOW = b"\0sizes"  # in a layout, after Qt's own state
_NOTING_MS = 150


class Dock(QDockWidget):
    resized = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel.tab or panel.title)
        self.setObjectName(panel.name)
        self.panel = panel.widget
        self._sizes: Sizes = {}
        body = QFrame()
        body.setObjectName("panel")
        layout = QVBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(panel.widget)
        self.setWidget(body)

        bar = QFrame()
        bar.setObjectName("panelTitle")
        row = QHBoxLayout(bar)
        row.setContentsMargins(10, 4, 4, 2)
        row.setSpacing(0)
        self.title = ElidedLabel(panel.title)
        row.addWidget(self.title, 1)
        self.float_button, self.close_button = icon_button("float", "Float or dock"), icon_button("close", "Close")
        self.export_button = icon_button("export", "Export or send this panel")
        row.addWidget(self.export_button)
        row.addWidget(self.float_button)
        row.addWidget(self.close_button)
        self.float_button.clicked.connect(self._toggle_floating)
        self.close_button.clicked.connect(self.close)
        self.setTitleBarWidget(bar)

    @property
    def heading(self) -> str:
        """Without any advice that follows it."""
        return (self.windowTitle() if len(self.title.text()) > 30 else self.title.text()).partition(":")[0] or "Panel"

    def _toggle_floating(self) -> None:
        """Docking again gives every panel the size it had."""
        area = self.parentWidget()
        assert isinstance(area, DockArea)
        if not self.isFloating():
            self._sizes = area.sizes()
        self.setFloating(not self.isFloating())
        if not self.isFloating():
            self.raise_()  # among its tabs
            area.share_out(self._sizes)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()


class DockArea(QMainWindow):
    def __init__(self, arrangements: dict[str, Split], saved: dict[str, bytes]) -> None:
        """The arrangement named "" is the usual one. `saved` has the user's own layouts under the same names."""
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(self.DockOption.AllowNestedDocks | self.DockOption.AllowTabbedDocks)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._arrangements, self._saved = arrangements, saved
        self._name: str | None = None
        self._arrangement = arrangements[""]
        panels = {panel.name: panel for split in arrangements.values() for panel in panels_of(split)}
        self.docks = {name: Dock(panel) for name, panel in panels.items()}
        self._noted: Sizes = {}
        self._noting = QTimer(self, singleShot=True, interval=_NOTING_MS)
        self._noting.timeout.connect(self._note_sizes)
        for dock in self.docks.values():
            dock.resized.connect(self._noting.start)
            dock.setParent(self)
            dock.hide()
        self._withheld: set[str] = set()
        self._parked: list[Dock] = []

    def switch_to(self, name: str) -> None:
        if name != self._name:
            self.layouts()
            self._name, self._arrangement = name, self._arrangements[name]
            withheld, self._withheld = self._withheld, set()
            self.arrange()
            if name in self._saved:
                # Qt remembers where removed docks were, and would bring back any that it can find by name.
                others = {dock: dock.objectName() for dock in set(self.docks.values()) - set(self.arranged_docks)}
                for dock, own in others.items():
                    dock.setObjectName(f"away: {own}")
                state, _, sizes = self._saved[name].partition(_SIZES_FOLLOW)
                self.restoreState(QByteArray(state))
                self._noted = _sizes_in(sizes)
                for dock, own in others.items():
                    dock.setObjectName(own)
            for panel in withheld:
                self.offer(panel, False)
            self._keep_shares()
            if not self.isVisible():
                self.park()

    def restore(self, layouts: dict[str, bytes]) -> None:
        name, self._name, self._parked = self._name, None, []
        self._saved |= layouts
        self.switch_to(name or "")

    @property
    def panels(self) -> dict[str, QWidget]:
        return {name: dock.panel for name, dock in self.docks.items()}

    @property
    def arrangement_name(self) -> str:
        return self._name or ""

    @property
    def arranged_docks(self) -> list[Dock]:
        """Those of the topic on show."""
        return [self.docks[panel.name] for panel in panels_of(self._arrangement)]

    def sizes(self) -> Sizes:
        bars = [bar for bar in self.findChildren(QTabBar) if bar.isVisibleTo(self) and bar.parent() is self]
        tabs = max((bar.height() for bar in bars), default=0)
        return {"": [self.width(), self.height()]} | {
            dock.objectName(): [dock.width(), dock.height() + tabs * bool(self.tabifiedDockWidgets(dock))]
            for dock in self.arranged_docks
            if not (dock.isFloating() or dock.isHidden()) and self.rect().intersects(dock.geometry())
        }

    def share_out(self, sizes: Sizes) -> None:
        """Give the panels the shares of the area that they had."""
        docks = [dock for dock in self.arranged_docks if dock.objectName() in sizes and not dock.isFloating()]
        for axis, (way, room) in enumerate(
            ((Qt.Orientation.Horizontal, self.width()), (Qt.Orientation.Vertical, self.height()))
        ):
            lengths = [max(round(sizes[dock.objectName()][axis] * room / sizes[""][axis]), 1) for dock in docks]
            self.resizeDocks(docks, lengths, way)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._keep_shares()

    def _keep_shares(self) -> None:
        """Qt would share out the difference evenly."""
        if self._noted and self._noted[""] != [self.width(), self.height()]:
            self.share_out(self._noted)

    def _note_sizes(self) -> None:
        self._noted = self.sizes()

    def retitle(self, name: str, title: str) -> None:
        self.docks[name].title.setText(title)

    def bring_up(self, name: str) -> None:
        if self.docks[name] in self.arranged_docks and name not in self._withheld:
            self.docks[name].show()
            self.docks[name].raise_()

    def arrange(self) -> None:
        """The default layout, with every panel open and docked."""
        layout, self._noted = self.layout(), {}
        assert layout
        layout.setEnabled(False)  # or every canvas would be resized and drawn as each panel comes and goes
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self._lead(self._arrangement))
        self._lead(self._arrangement).show()
        self._split(self._arrangement)
        layout.setEnabled(True)
        self._size(self._arrangement, self.width(), self.height())
        layout.activate()
        for tabs in tab_sets_of(self._arrangement):
            self._lead(tabs).raise_()
        for name in self._withheld:
            self.docks[name].hide()

    def offer(self, name: str, is_offered: bool) -> None:
        """Take away a panel that has nothing to show, or bring it back."""
        if is_offered == (name in self._withheld):
            self._withheld ^= {name}
            in_front = [
                dock for dock in self.tabifiedDockWidgets(self.docks[name]) if not dock.visibleRegion().isEmpty()
            ]
            self.docks[name].setVisible(is_offered and self.docks[name] in self.arranged_docks)
            for dock in in_front:
                dock.raise_()
            self.docks[name].toggleViewAction().setEnabled(is_offered)

    def park(self) -> None:
        """Floating panels are windows of their own, so they must be put away with their lab."""
        self._parked += [dock for dock in self.docks.values() if dock.isFloating() and not dock.isHidden()]
        for dock in self._parked:
            dock.hide()

    def showEvent(self, event: QShowEvent) -> None:
        while self._parked:
            self._parked.pop().show()

    def layouts(self) -> dict[str, bytes]:
        """Each arrangement as the user left it, whatever is put away for now."""
        sizes = self.sizes()
        away = [*self._parked, *(dock for dock in self.arranged_docks if dock.objectName() in self._withheld)]
        for dock in away:
            dock.show()
        if self._name is not None:
            self._saved[self._name] = bytes(self.saveState().data()) + _SIZES_FOLLOW + json.dumps(sizes).encode()
        for dock in away:
            dock.hide()
        return self._saved

    def _lead(self, part: Part) -> Dock:
        return self.docks[panels_of(part)[0].name]

    def _split(self, part: Part) -> None:
        if isinstance(part, Split):
            leads = [self._lead(inner) for inner, _ in part.parts]
            for before, after in pairwise(leads):
                self.splitDockWidget(before, after, part.orientation)
                after.show()
            for inner, _ in part.parts:
                self._split(inner)
        elif isinstance(part, list):
            for panel in part[1:]:
                self.tabifyDockWidget(self._lead(part), self.docks[panel.name])
                self.docks[panel.name].show()

    def _size(self, part: Part, width: float, height: float) -> None:
        if not isinstance(part, Split):
            self.resizeDocks([self._lead(part)], [round(width)], Qt.Orientation.Horizontal)
            self.resizeDocks([self._lead(part)], [round(height)], Qt.Orientation.Vertical)
            return
        total = sum(share for _, share in part.parts)
        for inner, share in part.parts:
            if part.orientation == Qt.Orientation.Horizontal:
                self._size(inner, width * share / total, height)
            else:
                self._size(inner, width, height * share / total)


def _sizes_in(text: bytes) -> Sizes:
    """Layouts come from files, and older ones have no sizes."""
    try:
        sizes = {name: [int(width), int(height)] for name, (width, height) in json.loads(text).items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return {}
    whole = sizes.get("", [0, 0])
    is_sound = min(whole) > 0 and all(
        0 <= side <= 2 * room for size in sizes.values() for side, room in zip(size, whole, strict=True)
    )
    return sizes if is_sound else {}
