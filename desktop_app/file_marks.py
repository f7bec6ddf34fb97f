"""How a workspace finds its files again, and tells whether they have changed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal

from .document import Document
from .engine.errors import InputError
from .engine.progress import Progress
from .engine.sources import Source
from .snapshot import Record, Snapshot

Trouble = Literal["missing", "changed"]
_READ_WHOLE = 1 << 28  # bytes; of a larger file, evenly spread pieces that add up to this are read
_PIECE = 1 << 20
_MOST_FILES = 200_000  # in a folder


class Mark(Record):
    relative: str  # to the workspace's folder
    digest: str


def paths_in(snapshot: Snapshot) -> dict[str, str]:
    """The files and folders that it needs, by the setting that names each; the source's has the name ""."""
    source, settings = snapshot.document.source, snapshot.document.settings
    paths = {"": source.location} if source.kind == "path" else {}
    for spec in settings.specs():
        text = getattr(settings, spec.name) if spec.style.is_path or spec.style.names_model else None
        if text and (os.path.isabs(text) or os.path.exists(os.path.expanduser(text))):  # noqa: PTH110, PTH111, PTH117
            paths[spec.name] = str(Path(text).expanduser().absolute())
    return paths


def relocated(snapshot: Snapshot, places: dict[str, str]) -> Snapshot:
    paths = {name: places[path] for name, path in paths_in(snapshot).items() if path in places}
    source = _source_at(paths.pop("")) if "" in paths else snapshot.document.source
    return replace(snapshot, document=Document(source, snapshot.document.settings.changed(**paths)))


def mark_of(path: str, stamp: str, folder: Path, progress: Progress) -> Mark | None:
    """None if it is gone. A file that has changed since it got `stamp` is no longer the one on screen."""
    if not _exists(Path(path)):
        return None
    try:
        relative = Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        relative = path
    now = _source_at(path).stamp
    is_stale = Path(path).is_file() and stamp not in ("", now)
    return Mark(
        relative=relative, digest="" if is_stale else _digest(path, now if Path(path).is_file() else stamp, progress)
    )


def look_for(path: str, mark: Mark, folder: Path, progress: Progress) -> tuple[str, Trouble | None]:
    """Beside the workspace first, and then where it was."""
    found = [place for place in (os.path.normpath(folder / mark.relative), path) if _exists(Path(place))]
    same = next((place for place in found if is_same(place, mark, progress)), None)
    return (same, None) if same else (found[0], "changed") if found else (path, "missing")


def is_same(path: str, mark: Mark, progress: Progress) -> bool:
    return _exists(Path(path)) and _digest(path, _source_at(path).stamp, progress) == mark.digest


def _source_at(path: str) -> Source:
    try:
        return Source.at(path)
    except (InputError, ValueError):
        return Source("path", path)


def _exists(path: Path) -> bool:
    """A pipe or a device would never end."""
    with suppress(OSError, ValueError):
        return path.is_file() or path.is_dir()
    return False


@lru_cache(256)
def _slot(path: str, stamp: str) -> list[str]:
    return []


def _digest(path: str, stamp: str, progress: Progress) -> str:
    slot = _slot(path, stamp) if stamp else []
    if not slot:
        root, digest = Path(path), hashlib.sha256()
        members = sorted(islice(_files_in(root), _MOST_FILES)) if root.is_dir() else [root]
        for done, member in enumerate(members):
            with suppress(OSError), member.open("rb") as file:
                size = member.stat().st_size
                digest.update(os.fsencode(f"{member.relative_to(root).as_posix()}\0{size}\0"))
                for start in range(0, size, max(size // (_READ_WHOLE // _PIECE), _PIECE)):
                    progress(f"Checking {root.name}", (done + start / size) / len(members))
                    file.seek(start)
                    digest.update(file.read(_PIECE))
        slot.append(digest.hexdigest())
    return slot[0]


def _files_in(folder: Path) -> Iterator[Path]:
    """Without hidden ones, which file managers add, or workspaces, which may be saved among their data."""
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(place, name) for name in names if not (name.startswith(".") or name.endswith(".eigenscope")))
        yield from filter(Path.is_file, paths)
