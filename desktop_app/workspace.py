"""The workspace file: a zip archive of `workspace.json` and the data that has no file of its own."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from . import held_data
from .document import Document
from .engine.downloads import DOWNLOADS
from .engine.errors import InputError, blaming
from .engine.progress import Progress, silent
from .engine.sources import Source
from .engine.writing import replacing
from .file_marks import Mark, Trouble, look_for, mark_of, paths_in, relocated
from .labs import LABS
from .lessons import Step
from .snapshot import Look, Record, Snapshot, first_problem

VERSION = 1
MOST_STEPS = 1000
_INDEX, _MOST_INDEX_BYTES = "workspace.json", 1 << 27
_MEMBER = re.compile(rf"data/\w+({'|'.join(map(re.escape, held_data.SUFFIXES))})")


@dataclass(frozen=True)
class Workspace:
    labs: tuple[Snapshot, ...]
    front: str
    lesson: tuple[Step, ...] = ()
    size: tuple[int, int] | None = None  # of the window
    marks: Mapping[str, Mark] = field(default_factory=dict)  # of its files, by their paths
    troubles: Mapping[str, Trouble] = field(default_factory=dict)
    path: Path | None = None  # that Save writes to

    @property
    def snapshots(self) -> list[Snapshot]:
        return [*self.labs, *(step.snapshot for step in self.lesson)]

    def with_snapshots(self, snapshots: list[Snapshot]) -> "Workspace":
        labs, steps = snapshots[: len(self.labs)], zip(self.lesson, snapshots[len(self.labs) :], strict=True)
        return replace(self, labs=tuple(labs), lesson=tuple(replace(step, snapshot=new) for step, new in steps))


class _View(Record):
    lab: str
    kind: Literal["sample", "path", "hub", "download", "memory"]
    location: str
    data: str | None = None  # the archive's member, for a source in memory
    settings: dict[str, Any]
    look: Look


class _Step(Record):
    view: _View
    caption: str


class _Index(Record):
    version: int
    front: str
    size: tuple[int, int] | None = None
    labs: list[_View] = Field(max_length=100)
    lesson: list[_Step] = Field([], max_length=MOST_STEPS)
    files: dict[str, Mark] = {}
    saved_as: str | None = None  # in a copy for recovery


def save(workspace: Workspace, path: Path, progress: Progress = silent) -> None:
    kept: dict[Document, Document] = {}
    for snapshot in workspace.snapshots:
        if snapshot.document not in kept:
            kept[snapshot.document] = held_data.without_live_model(snapshot, progress).document
    workspace = workspace.with_snapshots([replace(each, document=kept[each.document]) for each in workspace.snapshots])
    index, members = _index_of(workspace, path.resolve().parent, None, progress)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_INDEX, index, zipfile.ZIP_DEFLATED)
        for name, source in members.items():
            progress(f"Saving {source.name}", None)
            with archive.open(name, "w", force_zip64=True) as member:
                held_data.write_data(source, member, progress)


def save_unpacked(workspace: Workspace, folder: Path, progress: Progress = silent) -> None:
    """The same as a folder, so that large data is written once however often the rest changes."""
    labs = tuple(each for each in workspace.labs if not held_data.is_live(each.document.source))
    lesson = tuple(step for step in workspace.lesson if not held_data.is_live(step.snapshot.document.source))
    index, members = _index_of(replace(workspace, labs=labs, lesson=lesson), folder, workspace.path, progress)
    (folder / "data").mkdir(exist_ok=True)
    for name, source in members.items():
        if not (folder / name).exists():
            with replacing(folder / name) as file:
                held_data.write_data(source, file, progress)
    with replacing(folder / _INDEX) as file:
        file.write(index)
    for unused in set((folder / "data").iterdir()) - {folder / name for name in members}:
        unused.unlink()


def is_unpacked(folder: Path) -> bool:
    return (folder / _INDEX).is_file()


def load(path: Path, progress: Progress = silent) -> Workspace:
    """From an archive or an unpacked folder. It looks for the files, and fetches nothing."""
    import psutil  # which is slow to import, and the window has yet to be painted when this module is

    with blaming(path), _members_of(path) as read:
        index = _parsed(read(_INDEX, _MOST_INDEX_BYTES))
        views, sources = [*index.labs, *(step.view for step in index.lesson)], dict[str | None, Source]()
        for view in views:
            if view.data and view.data not in sources:
                if not (match := _MEMBER.fullmatch(view.data)):
                    raise InputError(f"the workspace is damaged: it names {view.data[:60]!r} as data")
                progress(f"Reading {view.location}", None)
                data = read(view.data, psutil.virtual_memory().available // 3)
                sources[view.data] = held_data.source_from(view.location, match[1], data)
        snapshots = [_snapshot(view, sources) for view in views]
    folder = path if path.is_dir() else path.resolve().parent
    used = {place for snapshot in snapshots for place in paths_in(snapshot).values()}
    found = {old: look_for(old, mark, folder, progress) for old, mark in index.files.items() if old in used}
    snapshots = [relocated(snapshot, {old: new for old, (new, _) in found.items()}) for snapshot in snapshots]
    lesson = zip(snapshots[len(index.labs) :], index.lesson, strict=True)
    return Workspace(
        tuple(snapshots[: len(index.labs)]),
        index.front if index.front in LABS else next(iter(LABS)),
        tuple(Step(snapshot, step.caption) for snapshot, step in lesson),
        index.size,
        {new: index.files[old] for old, (new, _) in found.items()},
        {new: trouble for new, trouble in found.values() if trouble},
        (Path(index.saved_as) if index.saved_as else None) if path.is_dir() else path.absolute(),
    )


def _index_of(
    workspace: Workspace, folder: Path, saved_as: Path | None, progress: Progress
) -> tuple[bytes, dict[str, Source]]:
    members: dict[str, Source] = {}
    files: dict[str, Mark] = {}

    def view_of(snapshot: Snapshot) -> _View:
        source, paths, member = snapshot.document.source, paths_in(snapshot), None
        for name, path in paths.items():
            if mark := mark_of(path, "" if name else source.stamp, folder, progress) or workspace.marks.get(path):
                files[path] = mark
        if source.kind == "memory":
            members[member := f"data/{source.stamp}{held_data.suffix_for(source)}"] = source
        # Defaults are written too, since a later release may have others.
        settings = dict(snapshot.document.settings) | {name: path for name, path in paths.items() if name}
        return _View(
            lab=snapshot.lab,
            kind=source.kind,
            location=source.location,
            data=member,
            settings=settings,
            look=snapshot.look,
        )

    labs = list(map(view_of, workspace.labs))
    lesson = [_Step(view=view_of(step.snapshot), caption=step.text) for step in workspace.lesson]
    index = _Index(
        version=VERSION,
        front=workspace.front,
        size=workspace.size,
        labs=labs,
        lesson=lesson,
        files=files,
        saved_as=str(saved_as) if saved_as else None,
    )
    return index.model_dump_json(indent=1).encode(), members


@contextmanager
def _members_of(path: Path) -> Iterator[Any]:
    """A function from a member's name, and the most bytes that it may have, to its bytes."""
    if path.is_dir():
        yield lambda name, most: (path / name).read_bytes()
        return

    def read(name: str, most: int) -> bytes:
        if (member := archive.getinfo(name)).file_size > most:
            raise InputError(f"its {name} unpacks to {member.file_size / 1e9:,.1f} GB, which is more than can be held")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack with no bound
            raise zipfile.BadZipFile
        with archive.open(member) as file:
            return file.read(member.file_size)

    try:
        with zipfile.ZipFile(path) as archive:
            yield read
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise InputError("this is no workspace, or it is damaged or cut short") from error


def _parsed(text: bytes) -> _Index:
    try:
        version = json.loads(text).get("version")
    except (ValueError, AttributeError, RecursionError):
        version = None
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"the workspace has format {version}, which needs a newer Eigenscope")
    try:
        return _Index.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"the workspace is damaged: {first_problem(error)}") from None


def _snapshot(view: _View, sources: Mapping[str | None, Source]) -> Snapshot:
    if view.lab not in LABS:
        raise InputError(f"it has a lab called {view.lab[:40]!r}, which this Eigenscope lacks")
    is_unknown = view.kind == "download" and view.location not in DOWNLOADS
    if is_unknown or (view.kind == "memory" and not view.data) or "\0" in view.location:
        raise InputError(f"the workspace is damaged: the {view.lab} lab has no source")
    source = sources[view.data] if view.data else Source(view.kind, view.location)
    return Snapshot(view.lab, Document(source, LABS[view.lab].settings.of(**view.settings)), view.look)
