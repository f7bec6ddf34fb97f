"""Export: any panel as a picture, a film, its numbers or a command line."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from . import dialogs, held_data, sending
from .bench import Bench
from .engine.errors import InputError
from .engine.labelled import Labelled
from .engine.progress import Progress
from .engine.writing import replacing
from .file_marks import paths_in
from .page import Page
from .preferences import Preferences
from .tasks import Tasks
from .widgets import picture
from .widgets.docks import Dock
from .widgets.lab_view import LIVE
from .widgets.menus import clear
from .widgets.rendering import Playing, Rendering
from .widgets.saving import ask_save_path
from .widgets.steps import Steps, until
from .widgets.text import menu_text

if TYPE_CHECKING:
    from .engine.numbers import Numbers

_PICTURES = (".png", ".svg", ".pdf")
_SCALES = (1.0, 2.0, 4.0)
_MOST_COPIED_CELLS = 2_000_000


class Exporter(QObject):
    def __init__(self, bench: Bench, tasks: Tasks, preferences: Preferences) -> None:
        super().__init__(bench)
        self._bench, self._tasks, self._preferences = bench, tasks, preferences
        self.panel_menu = QMenu(bench)
        bench.menu_wanted.connect(self._pop_up)

    @property
    def scale(self) -> float:
        text = self._preferences.text("export/scale")
        return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else 2.0

    @property
    def is_light(self) -> bool:
        return self._preferences.text("export/colours") != "theme"

    def fill(self, menu: QMenu) -> None:
        """For the main view, and then for the lab."""
        page = self._bench.page
        if not (main := page.main_dock):
            menu.addAction("Nothing is on show").setEnabled(False)
            return
        self._fill_for(menu, main)
        menu.addSeparator()
        others = menu.addMenu("Another Panel")
        for dock in page.panels:
            if dock is not main:
                self._fill_for(others.addMenu(menu_text(dock.heading)), dock)
        menu.addAction("All the Lab's Arrays as .npz…", self.save_arrays)
        menu.addSeparator()
        self._add_options(menu)

    def save_picture(self, dock: Dock | None = None, suffix: str = ".png") -> None:
        if (dock := dock or self._bench.page.main_dock) and (path := self._ask(dock.objectName(), suffix)):
            suffix = path.suffix.lower() if path.suffix.lower() in _PICTURES else suffix  # the name has the last word
            self._tasks.start(self._picture(self._bench.page, dock, path, suffix), "The picture was not saved")

    def save_film(self, dock: Dock) -> None:
        if path := self._ask(dock.objectName(), ".gif"):
            self._tasks.start(self._film(self._bench.page, dock, path), "The GIF was not saved")

    def save_numbers(self, numbers: "Numbers", name: str, suffix: str) -> None:
        from .engine.numbers import write_csv, write_npz

        if path := self._ask(name, suffix):
            writers = {".csv": write_csv, ".npz": write_npz}
            write = partial(writers.get(path.suffix.lower(), writers[suffix]), numbers)
            self._tasks.start(self._written(path, write), "The numbers were not saved")

    def save_arrays(self) -> None:
        if (result := self._bench.session.result) and (path := self._ask("arrays", ".npz")):
            self._tasks.start(self._written(path, result.write_arrays), "The arrays were not saved")

    def copy_picture(self, dock: Dock | None = None) -> None:
        def steps(page: Page, dock: Dock) -> Steps[str]:
            with _held_still(page):
                subject = yield from self._raised(page, dock)
                QGuiApplication.clipboard().setImage((yield from picture.image_of(subject, self.scale, self.is_light)))
            return "Copied the picture"

        if dock := dock or self._bench.page.main_dock:
            self._tasks.start(steps(self._bench.page, dock), "The picture was not copied")

    def copy_numbers(self, numbers: "Numbers") -> None:
        from .engine.numbers import cells_in, write_csv

        def as_text(progress: Progress) -> str:
            if (cells := cells_in(numbers)) > _MOST_COPIED_CELLS:
                raise InputError(
                    f"there are {cells:,} cells, and the clipboard takes {_MOST_COPIED_CELLS:,}; save them"
                )
            write_csv(numbers, file := io.BytesIO(), progress, "\t")
            return file.getvalue().decode()

        def steps() -> Steps[str]:
            QGuiApplication.clipboard().setText((yield from self._tasks.work(as_text)))
            return "Copied the numbers"

        self._tasks.start(steps(), "The numbers were not copied")

    def copy_command(self, dock: Dock | None = None) -> None:
        """Data that has no file is saved first, so that the command can name it."""
        page = self._bench.page
        snapshot = page.view_on_show()
        if dock and dock is not page.main_dock:
            snapshot = replace(snapshot, look=snapshot.look.model_copy(update={"panel": dock.objectName()}))

        def steps() -> Steps[str]:
            kept = yield from self._tasks.work(partial(held_data.without_live_model, snapshot))
            source, paths = kept.document.source, paths_in(kept)
            location = paths.pop("", source.location)
            if source.kind == "memory":
                if not (path := self._ask("data", held_data.suffix_for(source), "Save the Data for the Command")):
                    return ""
                yield from self._written(path, partial(held_data.write_data, source))
                location = str(path)
            document = replace(kept.document, settings=kept.document.settings.changed(**paths))
            QGuiApplication.clipboard().setText(replace(kept, document=document).command(location))
            return "Copied the command; add --figure OUT.pdf to it for a figure"

        self._tasks.start(steps(), "The command was not copied")

    def _pop_up(self, dock: Dock) -> None:
        menu = self.panel_menu
        clear(menu)
        self._fill_for(menu, dock)
        for numbers in self._bench.page.numbers_in(dock):
            if isinstance(numbers, Labelled):
                sending.fill_with_routes(menu.addMenu(menu_text(f"Send {numbers.name} To")), numbers, self._bench)
        menu.addSeparator()
        self._add_options(menu)
        menu.popup(dock.export_button.mapToGlobal(dock.export_button.rect().bottomLeft()))

    def _fill_for(self, menu: QMenu, dock: Dock) -> None:
        for suffix in _PICTURES:
            menu.addAction(f"Picture as {suffix[1:].upper()}…", partial(self.save_picture, dock, suffix))
        if self._bench.session.player.run:
            menu.addAction("Animation as GIF…", partial(self.save_film, dock))
        menu.addAction("Copy Picture", partial(self.copy_picture, dock))
        found = self._bench.page.numbers_in(dock)
        for place, numbers in enumerate(found):
            name = menu_text(getattr(numbers, "name", f"Numbers {place + 1}")) if len(found) > 1 else "Numbers"
            menu.addSeparator()
            menu.addAction(f"{name} as CSV…", partial(self.save_numbers, numbers, dock.objectName(), ".csv"))
            menu.addAction(f"{name} as .npz…", partial(self.save_numbers, numbers, dock.objectName(), ".npz"))
            menu.addAction(f"Copy {name}", partial(self.copy_numbers, numbers))
        menu.addSeparator()
        menu.addAction("Copy as Command", partial(self.copy_command, dock))

    def _add_options(self, menu: QMenu) -> None:
        scales = menu.addMenu(f"PNG Scale: {self.scale:g}×")
        for scale in _SCALES:
            scales.addAction(f"{scale:g}×", partial(self._preferences.keep, "export/scale", f"{scale:g}"))
        scales.addAction("Another…", self._ask_scale)
        keep = partial(self._preferences.keep, "export/colours", "theme" if self.is_light else "light")
        light = menu.addAction("Light Colours, for Paper", keep)
        light.setCheckable(True)
        light.setChecked(self.is_light)

    def _ask_scale(self) -> None:
        if scale := dialogs.ask_number(self._bench, "PNG Scale", "Pixels to one on screen:", self.scale, 0.1, 64):
            self._preferences.keep("export/scale", f"{scale:g}")

    def _ask(self, name: str, suffix: str, title: str = "Export") -> Path | None:
        suggested = Path(self._preferences.text("folder"), f"{self._bench.session.lab.name}-{name}{suffix}")
        path = ask_save_path(self._bench, title, suggested)
        if path and path.exists() and self._is_open(path):
            self._tasks.failed.emit("Nothing was saved", f"{path} is open in a lab, and it would be overwritten")
            return None
        return path

    def _is_open(self, path: Path) -> bool:
        places = (Path(place) for snapshot in self._bench.snapshots() for place in paths_in(snapshot).values())
        return any(place.exists() and path.samefile(place) for place in places)

    def _rendering(self, scale: float) -> Rendering:
        return Rendering(self._tasks.jobs, object(), scale, self.is_light)

    def _raised(self, page: Page, dock: Dock) -> Steps[QWidget]:
        assert page.area
        was_in_view = not dock.visibleRegion().isEmpty()
        page.area.bring_up(dock.objectName())
        yield from until(lambda: was_in_view or (dock.isHidden() or picture.is_settled(dock)))
        return picture.subject_of(dock.panel)

    def _picture(self, page: Page, dock: Dock, path: Path, suffix: str) -> Steps[str]:
        with _held_still(page):
            subject = yield from self._raised(page, dock)
            data = yield from self._rendering(self.scale).picture(subject, suffix, dock.title.text())
        return (yield from self._written(path, lambda file, _: file.write(data)))

    def _film(self, page: Page, dock: Dock, path: Path) -> Steps[str]:
        session, player, view = page.session, page.session.player, page.view
        shown, run = session.shown, player.run
        if not (view and run):
            raise InputError("nothing plays here any more")
        player.pause()

        def is_drawn() -> bool:
            if session.shown is not shown or player.is_playing:
                raise InputError("the lab was changed while it was being filmed")
            return not session.jobs.is_busy(LIVE)

        try:
            yield from self._raised(page, dock)
            playing = Playing(run, view.display_state, is_drawn)
            data = yield from self._rendering(1).film(lambda: picture.subject_of(dock.panel), playing)
        finally:
            if player.state:
                view.display_state(player.state)
        return (yield from self._written(path, lambda file, _: file.write(data)))

    def _written(self, path: Path, write: Callable[[IO[bytes], Progress], object]) -> Steps[str]:
        def work(progress: Progress) -> None:
            progress(f"Writing {path.name}", None)
            with replacing(path) as file:
                write(file, progress)

        yield from self._tasks.work(work)
        return f"Saved {path}"


@contextmanager
def _held_still(page: Page) -> Iterator[None]:
    """A picture is drawn over several turns of the event loop."""
    playing = [(player, player.run) for player in page.session.players if player.is_playing]
    for player, _ in playing:
        player.pause()
    try:
        yield
    finally:
        for player, run in playing:
            if player.run is run and player.has_steps_left and not player.is_playing:
                player.play()
