"""The labs from Python, with no window."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .engine.errors import InputError

if TYPE_CHECKING:
    from .engine.result import Result


def compute(lab: str, source: object = None, *, device: str = "auto", **settings: Any) -> "Result":
    """Run a lab on a path, a model's name, a (model, tokenizer) pair or, with none, its sample.

    Settings are named as the lab's flags are. Bad input raises InputError.
    """
    from .engine.context import Context
    from .engine.devices import resolve
    from .engine.sources import SAMPLE, Source
    from .labs import LABS

    if lab not in LABS:
        raise InputError(f"there is no lab {lab!r}; the labs are {', '.join(LABS)}")
    chosen = LABS[lab]
    if isinstance(source, str | Path):
        origin = chosen.source(str(source))
    else:
        origin = SAMPLE if source is None else Source.holding(source)
    return chosen.compute(origin, chosen.settings.of(**settings), Context(resolve(device)))
