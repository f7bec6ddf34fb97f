"""Copies of unsaved work, which outlast a crash."""

import shutil
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile

from . import workspace
from .engine.progress import Progress
from .workspace import Workspace


class Copy:
    """A folder, locked for as long as its window lives."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = QLockFile(str(folder.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # only a dead owner makes it stale

    @classmethod
    def new_in(cls, root: Path) -> "Copy":
        return cls(root / uuid4().hex)

    def claim(self) -> bool:
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def write(self, work: Workspace, progress: Progress) -> None:
        self.claim()
        self.folder.mkdir(0o700, exist_ok=True)
        workspace.save_unpacked(work, self.folder, progress)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


def abandoned_in(root: Path) -> Copy | None:
    """The newest whose window is gone, now claimed."""
    folders = sorted(root.glob("*/"), key=lambda folder: -folder.stat().st_mtime) if root.is_dir() else []
    for copy in map(Copy, filter(Path.is_dir, folders)):
        if copy.claim():
            if workspace.is_unpacked(copy.folder):
                return copy
            copy.discard()
    return None
