"""The main window: it holds a page per lab, and routes commands and files to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QGridLayout, QMainWindow, QMenu, QStackedWidget, QWidget

from . import actions, dialogs
from .engine.downloads import DOWNLOADS
from .engine.errors import InputError
from .engine.formats import is_image
from .engine.settings import Settings
from .engine.sources import SAMPLE, Source
from .engine.writing import replacing
from .interpreter import InterpreterTuning
from .labs import LABS, Lab, labs_for
from .page import Page
from .preferences import Preferences
from .session import Session
from .status import StatusBar
from .toolbar import Rail, Toolbar
from .widgets import theme
from .widgets.picture import png_of
from .widgets.text import menu_text

_TITLE_BAR = 36  # pixels to leave for the window manager


class Window(QMainWindow):
    def __init__(self, preferences: Preferences, device: str = "auto") -> None:
        super().__init__()
        self.preferences, self._device = preferences, device
        self.pages: dict[str, Page] = {}
        self._tuning = InterpreterTuning(self)
        self.commands, self.menus = actions.install(self, lambda name: getattr(self, name))
        self._add_menus()
        self.rail = Rail(self._lab_actions.actions())
        self.toolbar = Toolbar(self.commands)
        self.toolbar.sources.aboutToShow.connect(self._fill_sources)
        self.toolbar.columns.clicked.connect(lambda: self.page.toggle_columns())
        self.status = StatusBar()
        self.setStatusBar(self.status)
        self._stack = QStackedWidget()
        centre = QWidget()
        grid = QGridLayout(centre)
        grid.setContentsMargins(0, 0, 6, 0)
        grid.setHorizontalSpacing(0)
        grid.setVerticalSpacing(5)
        grid.addWidget(self.rail, 0, 0, 2, 1)
        grid.addWidget(self.toolbar, 0, 1)
        grid.addWidget(self._stack, 1, 1)
        self.setCentralWidget(centre)
        QOpenGLWidget(centre).hide()  # or Qt closes and reopens the window when the first canvas arrives

        self.setWindowTitle("Eigenscope")
        self.setWindowIcon(theme.icon("mvp", theme.named("light").accent))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize((self.screen().availableSize() - QSize(0, _TITLE_BAR)).boundedTo(QSize(1366, 768)))
        self.restoreGeometry(QByteArray(preferences.state("geometry") or b""))
        theme.themes().changed.connect(self._apply_theme)
        chosen = preferences.text("theme")
        self.theme_actions.get(chosen, self.theme_actions["system"]).trigger()

    @property
    def page(self) -> Page:
        page = self._stack.currentWidget()
        assert isinstance(page, Page)
        return page

    @property
    def session(self) -> Session:
        return self.page.session

    def show_lab(self, lab: Lab, source: Source | None = None, settings: Settings | None = None) -> None:
        """Every way of opening something ends here."""
        self.turn_to(lab)
        session = self.session
        if source or settings or not (session.shown or session.failure or session.jobs.is_busy("result")):
            session.open(source or SAMPLE, settings)

    def turn_to(self, lab: Lab) -> None:
        """Bring a lab's page to the front without starting it."""
        if lab.name not in self.pages:
            session = Session(lab, self._device, self)
            session.redrawn.connect(self._tuning.confine_torch)
            session.changed.connect(self._refresh)
            session.played.connect(self._refresh)
            session.opened.connect(partial(self._remember, lab))
            self.pages[lab.name] = Page(session, lambda name: self.preferences.state(f"layouts/{lab.name}{name}"))
            self._stack.addWidget(self.pages[lab.name])
        page = self.pages[lab.name]
        if page is not self.page and self.page.area:
            self.page.area.park()
        self._stack.setCurrentWidget(page)
        self.commands[lab.name].setChecked(True)
        self.status.watch(page.session)
        self._refresh()

    def open_location(self, location: str, lab: Lab | None = None) -> None:
        """A path or a model's name, in this lab if it fits and else in one that does."""
        try:
            source = lab.source(location) if lab else Source.model(location)
            if lab:
                self.show_lab(lab, source)
            elif is_image(source) and "image" in self.session.lab.settings.model_fields:
                self.page.edit({"image": source.location})
            else:
                self._open_where_it_fits(source)
        except InputError as error:
            self.session.refuse(error)

    def _open_where_it_fits(self, source: Source) -> None:
        here = self.session.lab
        if lab := here if here.accepts(source) else dialogs.ask_lab(self, labs_for(source)):
            self.show_lab(lab, source)

    # Commands, named in actions.COMMANDS

    def open(self) -> None:
        getattr(self, f"open_{self.session.lab.opens}")()

    def open_file(self) -> None:
        if location := dialogs.ask_file(self, self.session.lab, self.preferences.text("folder")):
            self.open_location(location)

    def open_folder(self) -> None:
        if location := dialogs.ask_folder(self, self.preferences.text("folder")):
            self.open_location(location)

    def open_model(self) -> None:
        lab = self.session.lab if self.session.lab.suggested_models else LABS["attention"]
        if location := dialogs.ask_model(self, lab.suggested_models, self.preferences.text("folder")):
            self.open_location(location, lab)

    def open_sample(self) -> None:
        self.session.open(SAMPLE)

    def paste(self) -> None:
        if (text := QGuiApplication.clipboard().text()).strip():
            self._open_where_it_fits(Source.pasted(text))

    def save_picture(self) -> None:
        panel, suggested = (self.page.main_panel, Path(self.preferences.text("folder"), f"{self.session.lab.name}.png"))
        if panel and (path := dialogs.ask_picture_path(self, suggested)):
            try:
                with replacing(path) as file:
                    file.write(png_of(panel))
            except InputError as error:
                dialogs.tell(self, "The picture was not saved", str(error))

    def undo(self) -> None:
        self.session.undo()

    def redo(self) -> None:
        self.session.redo()

    def reset_settings(self) -> None:
        self.session.open(self.session.document.source, self.session.lab.settings())

    def escape(self) -> None:
        if self.session.failure or self.session.jobs.is_busy("result"):
            self.session.go_back()
        else:
            self.session.select(None)

    def reset_zoom(self) -> None:
        for widget in self.page.findChildren(QWidget):
            if reset_view := getattr(widget, "reset_view", None):
                reset_view()

    def reset_layout(self) -> None:
        if self.page.area:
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
        self.preferences.keep("geometry", bytes(self.saveGeometry().data()))
        self.preferences.keep("lab", self.session.lab.name)
        self.hide()
        for name, page in self.pages.items():
            if page.area:
                for arrangement, state in page.area.layouts().items():
                    self.preferences.keep(f"layouts/{name}{arrangement}", state)
                page.area.park()
        self.preferences.flush()
        for page in self.pages.values():
            page.session.close()
        self._tuning.stop()

    def _add_menus(self) -> None:
        file, view = self.menus["&File"], self.menus["&View"]
        self.recent = QMenu("Open &Recent", file)
        self.recent.aboutToShow.connect(self._fill_recent)
        file.insertMenu(self.commands["open_sample"], self.recent)
        self.panels = view.addMenu("&Panels")
        self.panels.aboutToShow.connect(self._fill_panels)
        themes, self._lab_actions = QActionGroup(self), QActionGroup(self)
        self.theme_actions = {
            choice: _add_choice(themes, choice.title(), partial(self._choose_theme, choice))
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

    def _fill_recent(self) -> None:
        self.recent.clear()
        for name, location in self.preferences.recent():
            if name in LABS:
                self._offer(self.recent, f"{location}  ({LABS[name].title})", location, LABS[name])
        self.recent.addSeparator()
        self.recent.addAction("Clear", self.preferences.clear_recent).setEnabled(bool(self.preferences.recent()))

    def _fill_sources(self) -> None:
        menu, lab = self.toolbar.sources, self.session.lab
        menu.clear()
        menu.addAction("Sample", self.open_sample)
        recent = [location for name, location in self.preferences.recent() if name == lab.name]
        for location in dict.fromkeys([*recent, *lab.suggested_models]):
            self._offer(menu, location, location, lab)
        for name in lab.downloads:
            self._offer(menu, f"Download: {DOWNLOADS[name].title}", name, lab)
        if lab.suggested_models:
            menu.addAction("Another model…", self.open_model)

    def _offer(self, menu: QMenu, text: str, location: str, lab: Lab) -> None:
        menu.addAction(menu_text(text), lambda: self.open_location(location, lab))

    def _fill_panels(self) -> None:
        self.panels.clear()
        if self.page.area:
            self.panels.addActions([dock.toggleViewAction() for dock in self.page.area.arranged_docks])

    def _remember(self, lab: Lab, source: Source) -> None:
        if source.kind in ("path", "hub"):
            self.preferences.add_recent(lab.name, source.location)
        if source.kind == "path":
            self.preferences.keep("folder", str(source.path.parent))

    def _choose_theme(self, choice: str) -> None:
        self.preferences.keep("theme", choice)
        theme.themes().choose(choice)

    def _apply_theme(self) -> None:
        self.setPalette(theme.current().palette())
        self.setStyleSheet(theme.current().style_sheet())

    def _refresh(self) -> None:
        session = self.session
        self.toolbar.display(session)
        self.commands["undo"].setEnabled(session.history.can_undo)
        self.commands["redo"].setEnabled(session.history.can_redo)
        self.setWindowTitle(f"{session.document.source.name} – {session.lab.title} – Eigenscope")


def _add_choice(group: QActionGroup, text: str, choose: Callable[[], None]) -> QAction:
    action = group.addAction(text)
    action.setCheckable(True)
    action.triggered.connect(lambda: choose())
    return action
