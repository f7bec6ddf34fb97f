"""A factored matrix, and what one topic makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray

from ..checks import Check
from ..devices import to_host
from ..explanation import Explanation, Selection
from ..figures import Figure
from ..preview import Preview
from ..progress import Progress, silent
from ..result import Result
from ..runs import Animation, Run
from ..settings import FormHints
from .geometry import FRAMES, Geometry
from .low_rank import LowRank
from .opening import Opened
from .settings import Topic
from .solving import Solving


@dataclass(frozen=True)
class MatrixResult(Result):
    topic: Topic
    part: LowRank
    lack: str = ""  # why the topic has nothing to show for this source

    @property
    def opened(self) -> Opened:
        return self.part.factored.opened

    @property
    def device(self) -> torch.device:
        return self.part.factored.a.device

    @property
    def caption(self) -> str:
        (rows, columns), svd = self.part.factored.a.shape, self.part.svd
        return f"{self.opened.name} · {rows:,} × {columns:,}" + f" · the top {len(svd.values)} singular values" * (
            not svd.is_whole
        )

    @property
    def notes(self) -> Sequence[str]:
        return self.opened.notes

    @property
    def preview(self) -> Preview | None:
        return self.opened.preview

    def summary(self) -> dict[str, Any]:
        return {"shape": list(self.part.factored.a.shape), **self.part.summary()}

    def facts(self) -> dict[str, Any]:
        part = self.part
        facts = {"sigma": part.svd.values[:3].tolist(), "cells": part.factored.a.numel()}
        return facts | ({"solution_norm": float(part.x.norm())} if isinstance(part, Solving) else {})

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"singular_values": to_host(self.part.svd.values), **self.part.arrays()}

    def checks(self, progress: Progress = silent) -> list[Check]:
        return [self.part.svd.check(self.part.factored.a, self.part.k, progress)]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return {"lack": self.lack} if self.lack else self.part.figures

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self.part.explain(selection)

    def holds(self, selection: Selection) -> bool:
        figure = self.figures().get(selection.item)
        rows, columns = (
            (getattr(figure, "count", 0), 1) if selection.item == "solution" else getattr(figure, "shape", (0, 0))
        )
        return selection.row < rows and selection.column < columns

    def runs(self) -> Sequence[Run]:
        is_moving = isinstance(self.part, Geometry)
        return (
            [Animation(self.part.factored, "Rotate, stretch, rotate", 3 * FRAMES, 0.04, 3 * FRAMES)]
            if is_moving
            else []
        )

    def hints(self) -> FormHints:
        part, opened = self.part, self.opened
        automatic = {**opened.understood, "view": self.topic, "rank": part.k, "whole": part.svd.is_whole}
        unused = {"tensor", "sheet", "header", "decimal"} - set(opened.understood) | (
            set() if opened.is_image else {"noise"}
        )
        if isinstance(part, Solving):
            automatic["target"] = part.problem.name
            unused |= set() if part.problem.along else {"degree"}
        highest = len(part.svd.values) if part.svd.is_whole else min(*part.factored.a.shape, max(512, part.k))
        return FormHints(automatic, {"rank": highest}, frozenset(unused))
