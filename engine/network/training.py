"""Gradient descent as a run: each state is a copy, so any can be drawn, kept or gone on from."""

import itertools
import math
import time
from collections.abc import Hashable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..products import leaving_cores_free
from ..progress import Progress, silent
from .data import Split
from .layers import Network, loss_and_delta

_BETAS, _EPSILON = (0.9, 0.999), 1e-8
_HOPELESS = 1e15  # a loss from which float32 overflows within a step or two
_LEAST_BETWEEN, _UNWATCHED = 24, 400  # steps between readings
_READINGS = 30  # in a long run
_WORTH_THREADS = 1 << 20  # multiplications in a layer
_FIRST_ROWS = 2000


@dataclass(frozen=True)
class Plan:
    optimiser: Literal["adam", "sgd"]
    rate: float
    batch_size: int
    seed: int


@dataclass(frozen=True)
class Reading:
    step: int
    loss: float  # the mean over the batches since the last reading
    held_out_loss: float
    score: float  # accuracy, or R², on the held-out rows


@dataclass(frozen=True, eq=False)
class Trained:
    step: int
    network: Network
    moments: tuple[list[Tensor], list[Tensor]]  # Adam's
    history: tuple[Reading, ...]
    outputs: Tensor  # for the held-out rows
    stopped: str = ""  # why it cannot go on
    key: Hashable = None  # of the run that made it


@dataclass(frozen=True, eq=False)
class Training:
    data: Split
    first: Trained
    plan: Plan
    epochs: int

    title = "Training"
    pace = 0.0

    @property
    def key(self) -> Hashable:
        return self.first, self.plan

    @property
    def batches(self) -> int:
        return -(-len(self.data.x) // self.plan.batch_size)

    @property
    def steps(self) -> int:
        return self.epochs * self.batches

    def start(self) -> Trained:
        return self.first

    def owns(self, state: Trained) -> bool:
        return state is self.first or state.key == self.key

    def advance(self, state: Trained) -> Trained:
        return self.rush(state, 0, silent)

    def rush(self, state: Trained, seconds: float, progress: Progress, goal: int | None = None) -> Trained:
        """As many steps as fit in the time, and at least one."""
        deadline, goal = time.monotonic() + seconds, goal or self.steps
        # Readings come at the ends of epochs, and sooner at first, where the loss falls fastest. With no deadline
        # nobody is watching, and they only look out for divergence.
        is_watched = seconds < math.inf
        period = (
            -(-max(_LEAST_BETWEEN, self.steps // _READINGS) // self.batches) * self.batches
            if is_watched
            else _UNWATCHED
        )
        is_tiny = max(weight.numel() for weight in state.network.weights) * self.plan.batch_size < _WORTH_THREADS
        while True:
            stop = min((state.step // period + 1) * period, max(4 * state.step, 1) if is_watched else goal, goal)
            with leaving_cores_free() if is_tiny else nullcontext():
                following = self._stepped(state, stop, deadline, progress)
            state = following if _is_sound(following) else self._last_sound(state, following.step, progress)
            if state.stopped or state.step >= goal or time.monotonic() >= deadline:
                return state

    def _stepped(self, state: Trained, stop: int, deadline: float, progress: Progress) -> Trained:
        data, plan, step = self.data, self.plan, state.step
        network, (means, squares) = (
            state.network.mapped(Tensor.clone),
            ([t.clone() for t in part] for part in state.moments),
        )
        tensors, losses, count = network.tensors, [], data.x.new_tensor(step)
        for rows in self._batches_from(step):
            progress(self.title, step / max(self.steps, 1))
            forward = network.forward(data.x.index_select(0, rows))
            loss, delta = loss_and_delta(forward.sums[-1], data.y.index_select(0, rows))
            gradients = network.backward(forward, delta).gradients
            if plan.optimiser == "sgd":
                torch._foreach_add_(tensors, gradients, alpha=-plan.rate)
            else:
                torch._fused_adam_(
                    tensors,
                    gradients,
                    means,
                    squares,
                    [],
                    [count.add_(1)] * len(tensors),
                    lr=plan.rate,
                    beta1=_BETAS[0],
                    beta2=_BETAS[1],
                    weight_decay=0,
                    eps=_EPSILON,
                    amsgrad=False,
                    maximize=False,
                )
            losses.append(loss)
            step += 1
            if step >= stop or time.monotonic() >= deadline:
                break
        outputs, reading = _read(data, network, step, float(torch.stack(losses).mean()))
        return Trained(step, network, (means, squares), (*state.history, reading), outputs, key=self.key)

    def _batches_from(self, step: int) -> Iterator[Tensor]:
        """Each epoch's order comes from the seed alone, so it does not matter where a run was paused."""
        first, skipped = divmod(step, self.batches)
        for epoch in itertools.count(first):
            order = torch.randperm(len(self.data.x), generator=seeded(self.plan.seed * 100_003 + epoch), device=CPU)
            yield from order.to(self.data.x.device).split(self.plan.batch_size)[skipped * (epoch == first) :]

    def _last_sound(self, state: Trained, stop: int, progress: Progress) -> Trained:
        """The same steps again, one at a time."""
        while state.step < stop and _is_sound(following := self._stepped(state, state.step + 1, math.inf, progress)):
            state = following
        message = f"Training diverged at step {state.step + 1:,} and keeps the weights before it. Lower the rate."
        return replace(state, stopped=message, key=self.key)


def untrained(data: Split, network: Network) -> Trained:
    loss = loss_and_delta(network.outputs(data.x[:_FIRST_ROWS]), data.y[:_FIRST_ROWS])[0]
    outputs, reading = _read(data, network, 0, float(loss))
    means, squares = ([torch.zeros_like(tensor) for tensor in network.tensors] for _ in range(2))
    return Trained(0, network, (means, squares), (reading,), outputs)


def _read(data: Split, network: Network, step: int, loss: float) -> tuple[Tensor, Reading]:
    outputs, truth = network.outputs(data.held_x), data.held_y
    held_out_loss = float(loss_and_delta(outputs, truth)[0])
    if truth.is_floating_point():
        score = 1 - 2 * held_out_loss / (float(truth.var(correction=0)) or 1)
    else:
        score = int((outputs.argmax(1) == truth).sum()) / len(truth)
    return outputs, Reading(step, loss, held_out_loss, score)


def _is_sound(state: Trained) -> bool:
    reading = state.history[-1]
    total = torch.stack([tensor.sum() for tensor in state.network.tensors]).sum()
    return reading.loss < _HOPELESS and reading.held_out_loss < _HOPELESS and bool(total.isfinite())
