"""Takes a lab's snapshot, and brings one back."""

from itertools import chain, repeat

from PySide6.QtCore import QObject

from .session import Session
from .snapshot import Look, Snapshot
from .widgets import cameras
from .widgets.docks import DockArea
from .widgets.lab_view import LIVE


class Restorer(QObject):
    def __init__(self, session: Session, first: Snapshot | None) -> None:
        super().__init__(session)
        self._session = session
        self.area: DockArea | None = None  # once it is built
        self.dismissed_notes: list[str] = []
        self._awaited = first  # its look is taken on when its result arrives
        self._awaited_cameras: cameras.Cameras = {}
        session.arrived.connect(self._on_arrived)
        session.jobs.changed.connect(self._aim_cameras)

    @property
    def is_waiting(self) -> bool:
        return self._awaited is not None

    def snapshot(self, is_whole: bool) -> Snapshot:
        """Of every topic, or of the one on show."""
        session, document, area = self._session, self._session.document, self.area
        if self._awaited and self._awaited.document == document:
            return self._awaited
        if not (area and session.shown):
            return Snapshot(session.lab.name, document)
        docks = area.docks.values() if is_whole else area.arranged_docks
        steps = [player.chosen_step for player in session.players]
        look = Look(
            selection=session.selection,
            dismissed=self.dismissed_notes,
            steps=steps if any(step is not None for step in steps) else [],
            cameras=self._awaited_cameras | cameras.cameras_of({dock.objectName(): dock.panel for dock in docks}),
            layouts={
                name: state for name, state in area.layouts().items() if is_whole or name == area.arrangement_name
            },
        )
        return Snapshot(session.lab.name, document, look)

    def restore(self, snapshot: Snapshot) -> None:
        self._awaited = snapshot
        self._session.restore(snapshot.document)

    def _on_arrived(self) -> None:
        session, area, awaited, self._awaited_cameras = self._session, self.area, self._awaited, {}
        if not (awaited and session.shown and area):
            return
        if session.shown.document != awaited.document:
            self._awaited = awaited if session.document == awaited.document else None
            return
        look, self._awaited = awaited.look, None
        self.dismissed_notes = look.dismissed
        if look.layouts:
            area.restore(look.layouts)
        if look.panel and look.panel in area.docks:
            area.bring_up(look.panel)
        session.select(look.selection)
        for player, step in zip(session.players, chain(look.steps, repeat(None)), strict=False):
            player.go_to(step)
        for _, viewer in cameras.viewers(area.panels):
            if viewer.camera_state():
                viewer.reset_view()
        self._awaited_cameras = look.cameras
        self._aim_cameras()

    def _aim_cameras(self) -> None:
        """Some panels get their first figure from a later job."""
        if self.area and self._awaited_cameras and not self._session.jobs.is_busy(LIVE):
            self._awaited_cameras = cameras.restore(self.area.panels, self._awaited_cameras)
