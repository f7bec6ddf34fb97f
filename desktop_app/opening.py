"""Every way in which the window is given something to open, and the menus of what it has opened before."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from . import dialogs
from .bench import Bench
from .engine.downloads import DOWNLOADS
from .engine.errors import InputError
from .engine.formats import is_image, is_workspace
from .engine.sources import SAMPLE, Source
from .keeping import Keeper
from .labs import LABS, Lab, labs_for
from .preferences import Preferences
from .widgets.text import menu_text


class Opener(QObject):
    def __init__(self, bench: Bench, keeper: Keeper, preferences: Preferences) -> None:
        super().__init__(bench)
        self._bench, self._keeper, self._preferences = bench, keeper, preferences
        bench.opened.connect(self._remember)

    def open_location(self, location: str, lab: Lab | None = None) -> None:
        """A path or a model's name, in this lab if it fits and else in one that does."""
        try:
            source = lab.source(location) if lab else Source.model(location)
            if is_workspace(source):
                self._keeper.open_workspace(source.path)
            elif lab:
                self._bench.show_lab(lab, source)
            elif is_image(source) and "image" in self._bench.session.lab.settings.model_fields:
                self._bench.page.edit({"image": source.location})
            else:
                self._open_where_it_fits(source)
        except InputError as error:
            self._bench.session.refuse(error)

    def _open_where_it_fits(self, source: Source) -> None:
        here = self._bench.session.lab
        if lab := here if here.accepts(source) else dialogs.ask_lab(self._bench, labs_for(source)):
            self._bench.show_lab(lab, source)

    def open(self) -> None:
        getattr(self, f"open_{self._bench.session.lab.opens}")()

    def open_file(self) -> None:
        if location := dialogs.ask_file(self._bench, self._bench.session.lab, self._preferences.text("folder")):
            self.open_location(location)

    def open_folder(self) -> None:
        if location := dialogs.ask_folder(self._bench, self._preferences.text("folder")):
            self.open_location(location)

    def open_model(self) -> None:
        lab = self._bench.session.lab if self._bench.session.lab.suggested_models else LABS["attention"]
        if location := dialogs.ask_model(self._bench, lab.suggested_models, self._preferences.text("folder")):
            self.open_location(location, lab)

    def open_sample(self) -> None:
        self._bench.show_lab(self._bench.session.lab, SAMPLE)

    def paste(self) -> None:
        if (text := QGuiApplication.clipboard().text()).strip():
            self._open_where_it_fits(Source.pasted(text))

    def fill_recent(self, menu: QMenu) -> None:
        for name, location in self._preferences.recent():
            if name in LABS:
                self._offer(menu, f"{location}  ({LABS[name].title})", location, LABS[name])
            else:
                self._offer(menu, location, location, None)
        menu.addSeparator()
        menu.addAction("Clear", self._preferences.clear_recent).setEnabled(bool(self._preferences.recent()))

    def fill_sources(self, menu: QMenu) -> None:
        lab = self._bench.session.lab
        menu.addAction("Sample", self.open_sample)
        recent = [location for name, location in self._preferences.recent() if name == lab.name]
        for location in dict.fromkeys([*recent, *lab.suggested_models]):
            self._offer(menu, location, location, lab)
        for name in lab.downloads:
            self._offer(menu, f"Download: {DOWNLOADS[name].title}", name, lab)
        if lab.suggested_models:
            menu.addAction("Another model…", self.open_model)

    def _offer(self, menu: QMenu, text: str, location: str, lab: Lab | None) -> None:
        menu.addAction(menu_text(text), lambda: self.open_location(location, lab))

    def _remember(self, lab: Lab, source: Source) -> None:
        if source.kind in ("path", "hub"):
            self._preferences.add_recent(lab.name, source.location)
        if source.kind == "path":
            self._preferences.keep("folder", str(source.path.parent))
