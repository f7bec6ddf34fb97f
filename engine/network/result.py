"""A training and a race, at whatever states they have reached."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..exchange import classes_at
from ..explanation import Explanation, Selection, counted
from ..figures import Figure
from ..labelled import Labelled
from ..names import Names
from ..preview import Preview
from ..progress import Progress, silent
from ..result import Result
from ..runs import Animation, Playhead, Run, State, finish
from ..settings import FormHints
from . import storing
from .example import Example
from .gallery import Gallery
from .planes import Plane, bendings, boundary
from .race import Race, Racing, Standings
from .settings import NetworkSettings, Topic
from .signals import Signal
from .training import Trained, Training
from .verify import gradient_check
from .watching import PAGE, Watching

_OF_SOME_SOURCES = {
    "dataset",
    "signal",
    "start",
    "length",
    "target",
    "labels",
    "task",
    "columns",
    "sheet",
    "header",
    "decimal",
}
_CHECKED_ROWS = 32
_SENT_LAYERS = 12


@dataclass(frozen=True, eq=False)
class Contest:
    signal: Signal
    race: Race


@dataclass(frozen=True)
class NetworkResult(Result):
    settings: NetworkSettings
    topic: Topic
    training: Training | None  # or else a contest
    contest: Contest | None
    understood: Mapping[str, Any]
    seed: int  # of the split
    remarks: tuple[str, ...] = ()
    gallery: Gallery | None = None
    drawn: Tensor | None = None
    trained: Trained | None = None  # None is the end, which is worked out when it is needed
    standings: Standings | None = None
    playhead: int | None = None

    def at(self, states: Sequence[State]) -> Self:
        """A state of some other run, as there is for a moment after a change, counts as no step yet."""
        trained = self.training.first if self.training else None
        standings = self.contest.race.start() if self.contest else None
        playhead = None
        for state in states:
            if isinstance(state, Trained) and self.training and self.training.owns(state):
                trained = state
            elif isinstance(state, Standings) and self.contest and self.contest.race.owns(state):
                standings = state
            elif isinstance(state, Playhead):
                playhead = state.step
        return replace(self, trained=trained, standings=standings, playhead=playhead)

    def finished(self, progress: Progress) -> Self:
        if self.contest:
            return self if self.standings else replace(self, standings=finish(self.contest.race, progress))
        assert self.training
        return self if self.trained else replace(self, trained=finish(self.training, progress))

    @cached_property
    def state(self) -> Trained:
        """Of the training or, in a race, of the first racer."""
        return self.racing.state.racers[0] if self.contest else self.trained or finish(self.run, silent)

    @property
    def run(self) -> Training:
        run = self.contest.race.trainings[0] if self.contest else self.training
        assert run
        return run

    @cached_property
    def racing(self) -> Racing:
        assert self.contest
        standings = self.standings or finish(self.contest.race, silent)
        return Racing(self.contest.signal, self.contest.race, standings, self.settings.harmonics)

    @cached_property
    def watching(self) -> Watching:
        return Watching(
            self.run.data, self.state, self.run.batches, min(self.settings.layer, self.depth - 1), self.settings.page
        )

    @cached_property
    def example(self) -> Example:
        data, row = self.run.data, slice(self.settings.example, self.settings.example + 1)
        x, truth = (data.held_x[row], data.held_y[row]) if self.drawn is None else (self.drawn, None)
        return Example(
            data,
            self.state.network,
            x,
            truth,
            self.depth if self.playhead is None else min(self.playhead, 2 * self.depth + 1),
        )

    @property
    def depth(self) -> int:
        return len(self.run.first.network.weights)

    @property
    def is_planar(self) -> bool:
        return self.run.data.x.shape[1] == 2

    @property
    def device(self) -> torch.device:
        return self.run.data.x.device

    @property
    def caption(self) -> str:
        data, network = self.run.data, self.run.first.network
        start = self.contest.signal.start if self.contest else 0
        parts = [
            f"{len(data.rows.x):,} {data.rows.title}" + f" from {start:,} on" * bool(start),
            f"{len(data.held):,} held out",
        ]
        parts += [f"predicts {data.rows.target[:30]}"] * (data.rows.preview is not None and not self.contest)
        parameters = counted(sum(tensor.numel() for tensor in network.tensors), "parameter")
        return " · ".join([*parts, "-".join(map(str, network.widths)), parameters])

    @property
    def notes(self) -> Sequence[str]:
        if self.standings and self.contest:
            return [*self.remarks] + [
                f"{racer.network.activation.name}: {racer.stopped}" for racer in self.standings.racers if racer.stopped
            ]
        return [*self.remarks, *self.run.data.rows.notes, *filter(None, [self.trained.stopped if self.trained else ""])]

    @property
    def preview(self) -> Preview | None:
        return self.run.data.rows.preview

    def summary(self) -> dict[str, Any]:
        data, reading, network = self.run.data, self.state.history[-1], self.state.network
        summary: dict[str, Any] = {
            "rows": len(data.rows.x),
            "widths": network.widths,
            "parameters": sum(tensor.numel() for tensor in network.tensors),
            "accuracy": reading.score if data.rows.classes else None,
        }
        if self.contest:
            diverged = any(racer.stopped for racer in self.racing.state.racers)
            return (
                summary | {"steps": self.racing.state.step, "loss": None, "diverged": diverged} | self.racing.summary()
            )
        summary |= {"steps": reading.step, "loss": reading.held_out_loss, "diverged": bool(self.state.stopped)}
        if not data.rows.classes:
            summary |= {"r2": reading.score, "rmse": (2 * reading.held_out_loss) ** 0.5 * float(data.scaling.scale[-1])}
        # One wild held-out row makes these infinite, which JSON cannot hold.
        summary |= {key: None for key in ("loss", "r2", "rmse") if not math.isfinite(summary.get(key, 0))}
        if self.topic == "bending":
            summary |= dict(zip(("rank", "collapse_error"), self.watching.collapse[1:], strict=True))
        if self.topic == "example":
            summary["outputs"] = self.example.guesses.tolist()
        if self.gallery:
            summary["gradient_sizes"] = self.gallery.gradient_sizes
            summary["gelu_errors"] = {
                name: float(error.abs().max()) for name, error in self.gallery.gelu_errors.items()
            }
        return summary

    def facts(self) -> dict[str, Any]:
        sizes = self.gallery.gradient_sizes if self.gallery else {}
        return {"first_over_last": {name: each[0] / each[-1] for name, each in sizes.items() if each[-1]}}

    def arrays(self) -> dict[str, NDArray[Any]]:
        if self.contest:
            return {"signal": self.contest.signal.values, "held_out": self.run.data.held, **self.racing.curves}
        return storing.arrays_of(self.state.network, self.run.data) | {"held_out": self.run.data.held}

    def save(self, path: Path, progress: Progress = silent) -> None:
        storing.save(path, self.state.network, self.run.data, self.seed)

    def sendable(self) -> Sequence[Labelled]:
        """Of every held-out row; the heatmap has only the first."""
        data, network, rows = self.run.data, self.state.network, self.run.data.rows

        def activations(layer: int, progress: Progress) -> Tensor:
            return network.forward(data.held_x).inputs[layer + 1]

        names, classes = (
            Names(pa.array(data.held)),
            classes_at(rows.classes, rows.y[data.held]) if rows.classes else None,
        )
        return [
            Labelled(
                f"Hidden activations of layer {layer}",
                (len(names), width),
                partial(activations, layer),
                names,
                classes=classes,
            )
            for layer, width in reversed(list(enumerate(network.widths[1:-1])))
        ][:_SENT_LAYERS]

    def checks(self, progress: Progress = silent) -> list[Check]:
        data, states = self.run.data, self.racing.state.racers if self.contest else [self.state]
        checks = [
            gradient_check(state.network, data.held_x[:_CHECKED_ROWS], data.held_y[:_CHECKED_ROWS]) for state in states
        ]
        if self.topic == "bending" and self.state.network.activation.name == "none":
            method = "The product of the layers against the network, on every held-out row."
            checks.append(Check("one matrix gives the same outputs", method, self.watching.collapse[2], 1e-3))
        return checks

    def runs(self) -> Sequence[Run]:
        runs: list[Run] = [self.contest.race] if self.contest else []
        if self.topic == "example":
            runs.append(Animation(self.depth, "Forward and back", 2 * self.depth + 1, 1.1, self.depth))
        return runs + ([self.training] if self.training else [])

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return self._figures

    @cached_property
    def planes(self) -> dict[str, list[Plane]]:
        if not (self.is_planar and self.topic in ("train", "bending")):
            return {}
        network, data = self.state.network, self.run.data
        planes = {"boundary": [boundary(network, data)]} if data.rows.classes else {}
        return planes | ({"bending": bendings(network, data)} if self.topic == "bending" else {})

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        if self.contest:
            return self.racing.explain(selection.row if selection else 0)
        if self.gallery:
            return self.gallery.explain(selection.row if selection else 0)
        if self.topic == "example":
            return self.example.explain(selection)
        return self.watching.explain(selection, self.topic == "bending")

    def holds(self, selection: Selection) -> bool:
        item, widths = selection.item, self.run.first.network.widths
        if self.contest or self.gallery:
            count = (
                len(self.contest.race.trainings) + 1
                if self.contest
                else len(self.gallery.activations if self.gallery else ())
            )
            return item == ("standings" if self.contest else "choices") and selection.row < count
        if self.topic == "example":
            if item == "neuron":
                return selection.row < self.depth and selection.column < widths[selection.row + 1]
            return item in ("weights", "gradients") or (item.startswith("wire") and int(item[4:]) < self.depth)
        rows, columns = getattr(self.at(()).figures().get(item), "shape", (0, 0))
        return selection.row < rows and selection.column < columns

    def hints(self) -> FormHints:
        run, settings, network = self.run, self.settings, self.run.first.network
        names = [
            training.first.network.activation.name
            for training in (self.contest.race.trainings if self.contest else [run])
        ]
        automatic = {
            **self.understood,
            "view": self.topic,
            "hidden": tuple(network.widths[1:-1]) or (0,),
            "activation": None if names[0] == "none" else names[0],
            "learning_rate": run.plan.rate,
            "epochs": run.epochs,
            "racers": ", ".join(names),
        }
        unused = _OF_SOME_SOURCES - set(self.understood)
        unused |= set() if "snake" in names or self.gallery else {"alpha", "learn_alpha", "frequencies"}
        unused |= {"learn_alpha"} if self.gallery else set()
        unused |= set() if run.data.rows.shape else {"drawing", "page"}
        unused |= set() if settings.nonlinear else {"activation"}
        highest = {
            "layer": self.depth - 1,
            "page": (network.widths[1] - 1) // PAGE,
            "example": len(run.data.held) - 1,
            "start": self.understood.get("last start", 0),
        }
        return FormHints(automatic, highest, frozenset(unused))

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        if self.contest:
            return self.racing.figures()
        if self.gallery:
            return self.gallery.figures
        if self.topic == "example":
            return self.example.figures()
        return self.watching.collapse_figures() if self.topic == "bending" else self.watching.training_figures()
