"""The labs' pages, one in front."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from .document import Document
from .engine.settings import Settings
from .engine.sources import SAMPLE, Source
from .file_marks import relocated
from .labs import LABS, Lab
from .page import Page
from .preferences import Preferences
from .session import Session
from .snapshot import Snapshot
from .widgets.docks import Dock

_CLEARING_MS = 60


class Bench(QStackedWidget):
    turned = Signal()
    changed = Signal()  # any lab's document, result or run
    redrawn = Signal()
    opened = Signal(Lab, Source)
    menu_wanted = Signal(Dock)
    locating_wanted = Signal()

    def __init__(self, preferences: Preferences, device: str) -> None:
        super().__init__()
        self._preferences, self.device = preferences, device
        self.pages: dict[str, Page] = {}
        self._waiting: dict[str, Snapshot] = {}  # of labs that have not been turned to yet
        self._retired: list[Page] = []
        self._clearing = QTimer(self, singleShot=True, interval=_CLEARING_MS)
        self._clearing.timeout.connect(self._clear_away)

    @property
    def page(self) -> Page:
        page = self.currentWidget()
        assert isinstance(page, Page)
        return page

    @property
    def session(self) -> Session:
        return self.page.session

    @property
    def is_idle(self) -> bool:
        return self.page.is_idle and not self._retired

    def show_lab(self, lab: Lab, source: Source | None = None, settings: Settings | None = None) -> None:
        """Every way in which the user opens something ends here."""
        self.turn_to(lab)
        session = self.session
        if source or settings:
            session.guarded.discard(source or SAMPLE)
            session.open(source or SAMPLE, settings)
        elif not session.has_started:
            session.refresh()

    def restore(self, snapshot: Snapshot, may_download: bool = False) -> None:
        self.turn_to(LABS[snapshot.lab])
        if not may_download:
            self.session.guarded.add(snapshot.document.source)
        self.page.restore(snapshot)

    def turn_to(self, lab: Lab) -> None:
        """Bring a lab's page to the front without starting it."""
        page = self.pages.get(lab.name) or self._add(lab)
        if page is not self.page and self.page.area:
            self.page.area.park()
        self.setCurrentWidget(page)
        self.turned.emit()

    def documents(self) -> dict[str, Document]:
        """Cheap, unlike the snapshots."""
        waiting = {name: snapshot.document for name, snapshot in self._waiting.items()}
        return {**waiting, **{name: page.session.document for name, page in self.pages.items()}}

    def snapshots(self) -> tuple[Snapshot, ...]:
        return (*self._waiting.values(), *(page.snapshot() for page in self.pages.values()))

    def start_over(self, snapshots: Iterable[Snapshot], front: Lab) -> None:
        """Only the lab in front starts; the others wait until they are turned to."""
        old, self.pages = list(self.pages.values()), {}
        self._waiting = {snapshot.lab: snapshot for snapshot in snapshots}
        self.show_lab(front)
        for page in old:
            if page.area:
                page.area.park()
            self.removeWidget(page)
            self._retired.append(page)
            page.session.stop()
            page.session.jobs.changed.connect(self._clearing.start)
        self._clearing.start()

    def relocate(self, places: dict[str, str]) -> None:
        self._waiting = {name: relocated(snapshot, places) for name, snapshot in self._waiting.items()}
        for page in self.pages.values():
            snapshot = page.snapshot()
            if (moved := relocated(snapshot, places)).document != snapshot.document:
                page.session.guarded.add(moved.document.source)
                page.restore(moved)

    def keep_layouts(self) -> None:
        for name, page in self.pages.items():
            for arrangement, state in page.area.layouts().items() if page.area else ():
                self._preferences.keep(f"layouts/{name}{arrangement}", state)

    def shut(self) -> None:
        for page in (*self.pages.values(), *self._retired):
            page.shut()

    def _add(self, lab: Lab) -> Page:
        waiting = self._waiting.pop(lab.name, None)
        session = Session(lab, self.device, waiting.document if waiting else None)
        page = self.pages[lab.name] = Page(
            session, lambda name: self._preferences.state(f"layouts/{lab.name}{name}"), waiting
        )
        session.setParent(page)
        if waiting:
            session.guarded.add(waiting.document.source)
        session.redrawn.connect(self.redrawn)
        session.changed.connect(self.changed)
        session.played.connect(self.changed)
        session.opened.connect(partial(self.opened.emit, lab))
        page.menu_wanted.connect(self.menu_wanted)
        page.locating_wanted.connect(self.locating_wanted)
        self.addWidget(page)
        return page

    def _clear_away(self) -> None:
        """A page goes once its jobs have, so that nothing waits for them, and one goes at a time."""
        if page := next((page for page in self._retired if page.session.jobs.is_idle), None):
            self._retired.remove(page)
            page.session.jobs.changed.disconnect(self._clearing.start)
            page.shut()
            page.deleteLater()
            self._clearing.start()
