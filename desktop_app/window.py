"""The main window: it puts the parts together, and routes commands to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication, QGridLayout, QMainWindow, QMenu, QWidget

from . import actions, dialogs, sending
from .appearance import Appearance
from .bench import Bench
from .engine.settings import Settings
from .engine.sources import Source
from .exporting import Exporter
from .interpreter import InterpreterTuning
from .keeping import Keeper
from .labs import LABS, Lab
from .opening import Opener
from .page import Page
from .palette import Palette, entries_in, entries_of
from .preferences import Preferences
from .session import Session
from .status import StatusBar
from .tasks import Tasks
from .teaching import Teacher
from .toolbar import Rail, Toolbar
from .widgets import theme
from .widgets.menus import filled_on_show

_TITLE_BAR = 36  # pixels to leave for the window manager


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, preferences: Preferences, device: str = "auto") -> None:
        super().__init__()
        self.preferences = preferences
        self.tuning = InterpreterTuning(self)
        self._is_closed = False
        self._is_let_go = False  # the user has saved, or has chosen not to
        self.bench, self.tasks = Bench(preferences, device), Tasks(self)
        self.teacher = Teacher(self.bench, self.tasks)
        self.keeper = Keeper(self.bench, self.teacher, self.tasks, preferences)
        self.exporter = Exporter(self.bench, self.tasks, preferences)
        self.opener = Opener(self.bench, self.keeper, preferences)
        self.appearance = Appearance(self, self.bench, preferences)
        self.commands, self.menus = actions.install(self)
        self._add_menus()
        self.rail = Rail(self._lab_actions.actions())
        self.toolbar = Toolbar(self.commands, self.send, self.export)
        filled_on_show(self.toolbar.sources, self.opener.fill_sources)
        self.toolbar.columns.clicked.connect(lambda: self.page.toggle_columns())
        self.status = StatusBar(self.tasks)
        self.setStatusBar(self.status)
        self.tasks.failed.connect(partial(dialogs.tell, self))
        self.bench.redrawn.connect(self.tuning.confine_torch)
        self.bench.turned.connect(self._on_turned)
        self.keeper.changed.connect(self._refresh)
        self.appearance.changed.connect(self._refresh)
        self.appearance.parts = [self.menuBar(), self.rail, self.toolbar, self.status, self.teacher.bar]
        self.appearance.left_out = [
            self.menuBar(),
            self.rail,
            self.toolbar.open,
            self.toolbar.send,
            self.toolbar.export,
        ]
        centre = QWidget()
        grid = QGridLayout(centre)
        grid.setContentsMargins(0, 0, 6, 0)
        grid.setHorizontalSpacing(0)
        grid.setVerticalSpacing(5)
        grid.addWidget(self.rail, 0, 0, 3, 1)
        grid.addWidget(self.toolbar, 0, 1)
        grid.addWidget(self.bench, 1, 1)
        grid.addWidget(self.teacher.bar, 2, 1)
        grid.setRowStretch(1, 1)
        self.setCentralWidget(centre)
        QOpenGLWidget(centre).hide()  # or Qt closes and reopens the window when the first canvas arrives

        self.setWindowTitle("Eigenscope")
        self.setWindowIcon(theme.icon("mvp", theme.named("light").accent))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize((self.screen().availableSize() - QSize(0, _TITLE_BAR)).boundedTo(QSize(1366, 768)))
        self.restoreGeometry(QByteArray(preferences.state("geometry") or b""))
        chosen = preferences.text("theme")
        self.theme_actions.get(chosen, self.theme_actions["system"]).trigger()

    @property
    def page(self) -> Page:
        return self.bench.page

    @property
    def pages(self) -> dict[str, Page]:
        return self.bench.pages

    @property
    def session(self) -> Session:
        return self.bench.session

    @property
    def is_idle(self) -> bool:
        return self.bench.is_idle and self.teacher.is_idle and not self.tasks.is_busy

    def show_lab(self, lab: Lab, source: Source | None = None, settings: Settings | None = None) -> None:
        self.bench.show_lab(lab, source, settings)

    def turn_to(self, lab: Lab) -> None:
        self.bench.turn_to(lab)

    def open_location(self, location: str, lab: Lab | None = None) -> None:
        self.opener.open_location(location, lab)

    # Commands, named in actions.COMMANDS

    def quit(self) -> None:
        self.keeper.once_safe(self._close_for_good)

    def undo(self) -> None:
        self.session.undo()

    def redo(self) -> None:
        self.session.redo()

    def reset_settings(self) -> None:
        self.session.open(self.session.document.source, self.session.lab.settings())

    def escape(self) -> None:
        if (self.session.failure and not self.session.is_restoring) or self.session.is_working:
            self.session.cancel()
        elif self.session.selection or not self.appearance.is_presenting:
            self.session.select(None)
        else:
            self.appearance.present()

    def show_palette(self) -> None:
        menus = [*self.menus.values(), self.toolbar.sources]
        entries = [entry for menu in menus for entry in entries_of(menu, menu.menuAction().iconText() or "Open")]
        palette = Palette(self, [*entries, *entries_in(self.bench)])
        chosen = palette.chosen if palette.exec() else None
        palette.deleteLater()
        if chosen:
            chosen.run()

    def next_panel(self) -> None:
        if docks := self.page.panels:
            at = next(
                (at for at, dock in enumerate(docks) if dock.isAncestorOf(QApplication.focusWidget() or self)), -1
            )
            for dock in (*docks[at + 1 :], *docks[: at + 1]):
                if self.page.focus_panel(dock):
                    break

    def reset_zoom(self) -> None:
        for widget in self.page.findChildren(QWidget):
            if reset_view := getattr(widget, "reset_view", None):
                reset_view()

    def reset_layout(self) -> None:
        if self.page.area and self.session.shown:
            self.page.area.arrange()

    def rewind(self) -> None:
        self.session.player.rewind()

    def play(self) -> None:
        self.session.player.toggle()

    def step(self) -> None:
        self.session.player.step()

    def show_shortcuts(self) -> None:
        dialogs.tell(self, "Mouse and Keys", actions.shortcuts_text(self.commands))

    def show_about(self) -> None:
        credit = (
            "Flight routes: U.S. Bureau of Transportation Statistics, 2008. "
            "Digits: MNIST, by LeCun, Cortes and Burges, CC BY-SA 3.0. "
            "Word vectors: all-MiniLM-L6-v2, by Sentence Transformers. The other samples are generated."
        )
        dialogs.tell(
            self, "About Eigenscope", f"Eigenscope shows the linear algebra inside ML and 3D graphics.\n\n{credit}"
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open_location(url.toLocalFile())

    def closeEvent(self, event: QCloseEvent) -> None:
        """The user is asked about unsaved work. A program is not, and the work is then kept for recovery."""
        if event.spontaneous() and not self._is_let_go and self.keeper.is_modified:
            event.ignore()
            return QTimer.singleShot(0, self, self.quit)
        if self._is_closed:
            return
        self._is_closed = True
        if self.appearance.is_presenting:
            self.appearance.present()
        self.preferences.keep("geometry", bytes(self.saveGeometry().data()))
        self.preferences.keep("lab", self.session.lab.name)
        self.hide()
        self.bench.keep_layouts()
        self.preferences.flush()
        self.tasks.close()
        self.keeper.close(self._is_let_go)
        self.bench.shut()
        self.tuning.stop()
        self.closed.emit()

    def _close_for_good(self) -> None:
        self._is_let_go = True
        self.close()

    def _add_menus(self) -> None:
        file, view = self.menus["&File"], self.menus["&View"]
        self.recent = filled_on_show(QMenu("Open &Recent", file), self.opener.fill_recent)
        self.send = filled_on_show(QMenu("Send &To", file), lambda menu: sending.fill_with_matrices(menu, self.bench))
        self.export = filled_on_show(QMenu("&Export", file), self.exporter.fill)
        for menu in (self.send, self.export):
            file.insertMenu(self.commands["save_picture"], menu)
        self.commands["present"].setCheckable(True)
        self.commands["present"].setToolTip("Full screen, with large type")
        file.insertMenu(self.commands["open_sample"], self.recent)
        self.panels = filled_on_show(view.addMenu("&Panels"), self._fill_panels)
        themes, self._lab_actions = QActionGroup(self), QActionGroup(self)
        self.theme_actions = {
            choice: _add_choice(themes, choice.title(), partial(self.appearance.choose, choice))
            for choice in ("system", "light", "dark")
        }
        view.addMenu("&Theme").addActions(themes.actions())
        for number, lab in enumerate(LABS.values(), 1):
            action = self.commands[lab.name] = _add_choice(self._lab_actions, lab.title, partial(self.show_lab, lab))
            action.setData(lab.name)
            action.setIcon(theme.icon(lab.name))
            action.setShortcut(f"Ctrl+{number}" if number < 10 else "Ctrl+Shift+G")
            action.setToolTip(f"{lab.title}: {lab.summary}")
        view.addSeparator()
        view.addActions(self._lab_actions.actions())
        self.addActions(self._lab_actions.actions())

    def _fill_panels(self, menu: QMenu) -> None:
        if self.page.area and self.session.shown:
            menu.addActions([dock.toggleViewAction() for dock in self.page.area.arranged_docks])

    def _on_turned(self) -> None:
        self.commands[self.session.lab.name].setChecked(True)
        self.status.watch(self.session)
        self._refresh()

    def _refresh(self) -> None:
        session, teacher, path = self.session, self.teacher, self.keeper.path
        self.toolbar.display(session)
        enabled = {
            "undo": session.history.can_undo,
            "redo": session.history.can_redo,
            "locate_files": self.keeper.troubles,
            **dict.fromkeys(("edit_lesson", "play_lesson", "fetch_lesson"), teacher.lesson),
            **dict.fromkeys(("previous_step", "end_lesson"), teacher.playing),
            "next_step": teacher.playing or (teacher.lesson and self.appearance.is_presenting),
        }
        for name, is_enabled in enabled.items():
            self.commands[name].setEnabled(bool(is_enabled))
        self.commands["present"].setChecked(self.appearance.is_presenting)
        name = f"{path.stem}{'*' * self.keeper.is_modified} – " if path else ""
        self.setWindowTitle(f"{name}{session.document.source.name} – {session.lab.title} – Eigenscope")


def _add_choice(group: QActionGroup, text: str, choose: Callable[[], None]) -> QAction:
    action = group.addAction(text)
    action.setCheckable(True)
    action.triggered.connect(lambda: choose())
    return action
