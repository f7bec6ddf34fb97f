"""Where a lab's input comes from. Sources compare by identity, so no cache hashes a tensor."""

import re
import shutil
import tempfile
import time
import weakref
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

from .errors import InputError, blaming

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_FILE_ENDING = re.compile(r"(?i)\.(json|np[yz]|safetensors|txt|[ct]sv|vec|bin|gz|bz2|parquet|xlsx?|mat|mtx|png|jpe?g)$")


@dataclass(frozen=True, eq=False)
class Packed:
    """A file that exists only in memory."""

    name: str
    suffix: str
    data: bytes = field(repr=False)

    @cached_property
    def path(self) -> Path:
        """Of a private copy, which goes when this does."""
        folder = tempfile.mkdtemp(prefix="eigenscope-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        (path := Path(folder, f"data{self.suffix}")).write_bytes(self.data)
        return path


@dataclass(frozen=True)
class Source:
    kind: Literal["sample", "path", "hub", "download", "memory"]
    location: str = ""
    stamp: str = ""  # differs when the same location may hold something else
    value: object = field(default=None, compare=False, repr=False)

    @classmethod
    def at(cls, location: str | Path) -> Self:
        """A file or folder as it is now."""
        path = Path(location).expanduser().absolute()
        with blaming(location):
            status = path.stat()
        # A folder's own time says nothing about the files inside, so each opening reads it again.
        stamp = time.time_ns() if path.is_dir() else status.st_mtime_ns
        return cls("path", str(path), f"{stamp}-{status.st_size}")

    @classmethod
    def model(cls, name: str) -> Self:
        """A local file or folder if there is one, else a name on the Hugging Face hub."""
        if not name.strip():
            raise InputError("the model's name is empty")
        if Path(name).exists() or _FILE_ENDING.search(name) or not _HUB_NAME.fullmatch(name):
            return cls.at(name)
        return cls("hub", name)

    @classmethod
    def holding(cls, value: object, name: str = "") -> Self:
        """A labelled matrix, a packed file, or a caller's model. It is never changed."""
        return cls("memory", name or getattr(value, "name", type(value).__name__), uuid4().hex, value)

    @classmethod
    def pasted(cls, text: str) -> Self:
        return cls("memory", "Pasted text", uuid4().hex, text)

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def name(self) -> str:
        if self.kind == "path":
            return self.path.parent.name if self.path.name == "config.json" else self.path.name
        return self.location or "Sample"


SAMPLE = Source("sample")
