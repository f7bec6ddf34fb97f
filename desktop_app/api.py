"""The labs from Python, with a window or with none."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.result import Result
    from .window import Window


def compute(lab: str, source: object = None, *, device: str = "auto", **settings: Any) -> "Result":
    """Run a lab on a path, a model's name, a matrix, a (model, tokenizer) pair or, with none, its sample.

    Settings are named as the lab's flags are. Bad input raises InputError.
    """
    from .engine.context import Context
    from .engine.devices import resolve
    from .engine.sources import SAMPLE
    from .labs import lab_called
    from .values import source_of

    chosen = lab_called(lab)
    if isinstance(source, str | Path):
        origin = chosen.source(str(source))
    else:
        origin = SAMPLE if source is None else source_of(source, lab)
    return chosen.compute(origin, chosen.settings.of(**settings), Context(resolve(device)))


def show(
    value: object = None,
    *,
    lab: str | None = None,
    labels: Sequence[object] | str | Path | None = None,
    tokenizer: object = None,
    block: bool | None = None,
    device: str = "auto",
    **settings: Any,
) -> "Window":
    """Open a tensor, array, sparse matrix, data frame, path or transformers model in the lab that suits it.

    `labels` name the rows. Settings, such as a model's `text`, are named as the lab's flags are. In a script it returns
    when the window is closed; at a prompt or in a notebook it returns at once. The value is left as it was.
    """
    from . import showing

    if isinstance(labels, str | Path):
        labels, settings = None, {**settings, "labels": str(labels)}
    return showing.show(value, lab, labels, tokenizer, block, device, settings)
