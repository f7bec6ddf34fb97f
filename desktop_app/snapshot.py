"""All that it takes to show a lab as it was: in a workspace, in a lesson or from a command line."""

import shlex
import subprocess
import sys
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from .document import Document
from .engine.errors import InputError
from .engine.explanation import Selection
from .engine.settings import Spec


class Record(BaseModel):
    """Of a file that anyone may have written."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Look(Record):
    """What is saved but never undone."""

    selection: Selection | None = None
    steps: list[NonNegativeInt | None] = []  # of each run; None is where the run rests if it is left alone
    cameras: dict[str, list[float]] = {}  # by panel
    layouts: dict[str, bytes] = {}  # Qt's, by arrangement
    dismissed: list[str] = []  # notes on the input
    panel: str | None = None  # to bring to the front

    @classmethod
    def parsed(cls, text: str) -> "Look":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"--look cannot be read: {first_problem(error)}") from None


@dataclass(frozen=True)
class Snapshot:
    lab: str
    document: Document
    look: Look = field(default_factory=Look)

    def command(self, location: str) -> str:
        """For this platform's shell. `location` stands for the source."""
        settings, look = self.document.settings, self.look
        words = ["eigenscope", self.lab, *filter(None, [location])]
        for spec in settings.specs():
            words += [] if settings.is_default(spec.name) else _words_for(spec, getattr(settings, spec.name))
        if (rest := look.model_dump_json(exclude={"layouts", "dismissed", "panel"}, exclude_defaults=True)) != "{}":
            words += ["--look", rest]
        words += ["--panel", look.panel] if look.panel else []
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return " ".join([".".join(map(str, problem["loc"]))[:80], problem["msg"].lower()]).strip()


def _words_for(spec: Spec, value: object) -> list[str]:
    if isinstance(value, bool):
        return [spec.flag if value else f"--no-{spec.flag[2:]}"]
    if isinstance(value, tuple):
        return [spec.flag, *map(str, value)]
    return [f"{spec.flag}={value}"] if str(value).startswith("-") else [spec.flag, str(value)]
