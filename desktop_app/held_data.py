"""Data that has no file of its own, as the bytes of one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from .document import Document
from .engine.labelled import Labelled
from .engine.progress import Progress
from .engine.sources import Packed, Source
from .labs import LABS, importing
from .snapshot import Snapshot

SUFFIXES = (".txt", ".npz", ".safetensors", ".json", ".parquet")


def is_live(source: Source) -> bool:
    """A caller's model, which no file of ours can hold."""
    return source.kind == "memory" and not isinstance(source.value, str | Labelled | Packed)


def suffix_for(source: Source) -> str:
    return (
        source.value.suffix if isinstance(source.value, Packed) else ".txt" if isinstance(source.value, str) else ".npz"
    )


def write_data(source: Source, file: IO[bytes], progress: Progress) -> None:
    if isinstance(source.value, Labelled):
        with importing():
            from .engine.readers.labelled import write_labelled
        write_labelled(source.value, file, progress)
    else:
        file.write(
            source.value.data if isinstance(source.value, Packed) else str(source.value).encode(errors="replace")
        )


def source_from(name: str, suffix: str, data: bytes) -> Source:
    return Source.holding(data.decode(errors="replace") if suffix == ".txt" else Packed(name, suffix, data), name)


def without_live_model(snapshot: Snapshot, progress: Progress) -> Snapshot:
    """In its place: a capture of its attention, its table of embeddings, or else its config."""
    source, settings, lab = snapshot.document.source, snapshot.document.settings, LABS[snapshot.lab]
    if not is_live(source):
        return snapshot
    from .engine.context import Context
    from .engine.devices import CPU
    from .engine.readers.model import read_config

    context = Context(CPU, progress, pictures=True)
    value: Packed | Labelled
    if lab.capture_help:
        settings = settings.changed(head_off=False, capture_layers=None)
        with _scratch() as path:
            lab.compute(source, settings, context).save(path, progress)
            value = Packed(source.name, ".safetensors", path.read_bytes())
    elif lab.name == "embeddings":
        value = lab.compute(source, lab.settings(), context).sendable()[0]
    else:
        value = Packed(source.name, ".json", read_config(source, progress).to_json_string(use_diff=False).encode())
    return replace(snapshot, document=Document(Source.holding(value, source.name), settings))


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "capture.safetensors")
