"""What every lab's engine returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .checks import Check
from .explanation import Explanation, Selection
from .figures import Figure
from .labelled import Labelled
from .preview import Preview
from .progress import Progress, silent
from .runs import Run, State
from .settings import FormHints


class Result(ABC):
    """Named tensors, and lazy ways to report, check and explain them."""

    @property
    @abstractmethod
    def device(self) -> torch.device:
        """Where the maths ran."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """One line on what was read and how it was understood."""

    @property
    def notes(self) -> Sequence[str]:
        """Anything that was left out of the input or changed in it."""
        return ()

    @property
    def preview(self) -> Preview | None:
        """Of the table that was read, if one was."""
        return None

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The lab's part of `--json`."""

    @abstractmethod
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The contents of `--arrays`."""

    @abstractmethod
    def checks(self, progress: Progress = silent) -> list[Check]:
        """Errors against independent computations."""

    @abstractmethod
    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        """The arithmetic behind the selected number, or behind a telling one, at that step of the run."""

    @abstractmethod
    def holds(self, selection: Selection) -> bool:
        """Whether a selection made in an earlier result exists in this one."""

    @abstractmethod
    def hints(self) -> FormHints:
        """What the automatic settings came to."""

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        """Heatmaps, charts and tables, by the names of their panels."""
        return {}

    def write_arrays(self, file: IO[bytes], progress: Progress = silent) -> None:
        np.savez(file, allow_pickle=False, **self.arrays())

    def allows(self, selection: Selection) -> bool:
        """Whether it holds a selection that may have come from a file."""
        try:
            return selection.row >= -1 and selection.column >= 0 and self.holds(selection)
        except ValueError:
            return False

    def facts(self) -> Mapping[str, Any]:
        """Numbers that a lesson may quote, besides those of the summary."""
        return {}

    def sendable(self) -> Sequence[Labelled]:
        """Matrices for other labs, besides those that heatmaps show. The most telling comes first."""
        return ()

    def save(self, path: Path, progress: Progress = silent) -> None:
        """Write what opens again without the source, in a lab that saves captures."""
        raise NotImplementedError

    def at(self, states: Sequence[State]) -> Self:
        """This result at the newest states of its runs, if what it shows and checks depends on them."""
        return self

    def runs(self) -> Sequence[Run]:
        """The play button plays the first; any others go on by themselves."""
        return ()


def relative_error(ours: Tensor, theirs: Tensor) -> float:
    """The largest difference, as a share of the largest reference value."""
    scale = theirs.abs().max().clamp(min=torch.finfo(theirs.dtype).tiny)
    return float((ours - theirs).abs().max() / scale)
