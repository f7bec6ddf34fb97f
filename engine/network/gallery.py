"""The activations side by side: their shapes, their slopes, and what depth does to their gradients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import torch
from torch import Tensor

from ..devices import CPU
from ..explanation import Explanation, number, step
from ..figures import Chart, Figure, listing, series
from .activations import COLOURS, Activation
from .data import Split
from .layers import Network, loss_and_delta
from .settings import Kind

_WIDTH, _ROWS = 64, 128
_APPROXIMATIONS = ("gelu-tanh", "gelu-sigmoid")


@dataclass(frozen=True, eq=False)
class Gallery:
    data: Split
    snake: Activation
    depth: int

    @cached_property
    def activations(self) -> dict[str, Activation]:
        return {
            name: replace(self.snake, learns=False) if name == "snake" else Activation(name) for name in get_args(Kind)
        }

    @cached_property
    def z(self) -> Tensor:
        return torch.arange(-400, 401, 4, dtype=torch.float64, device=CPU) / 100

    @cached_property
    def gelu_errors(self) -> dict[str, Tensor]:
        return {name: self.activations[name](self.z) - self.activations["gelu"](self.z) for name in _APPROXIMATIONS}

    @cached_property
    def gradient_sizes(self) -> dict[str, list[float]]:
        """The root mean square of ∂L/∂z at each layer. All start from the same weights, of variance 1/inputs."""
        data, sizes = self.data, {}
        widths, x, y = [data.x.shape[1], *[_WIDTH] * self.depth, data.outputs], data.held_x[:_ROWS], data.held_y[:_ROWS]
        for name, activation in self.activations.items():
            network = Network.seeded(widths, activation, 0, CPU, gain=1).mapped(Tensor.double)
            forward = network.forward(x.to(CPU).double())
            deltas = network.backward(forward, loss_and_delta(forward.sums[-1], y.to(CPU))[1] * len(x)).deltas[:-1]
            sizes[name] = [float(delta.square().mean().sqrt()) for delta in deltas]
        return sizes

    @cached_property
    def figures(self) -> dict[str, Figure]:
        z, shown = self.z, {name: f for name, f in self.activations.items() if name not in _APPROXIMATIONS}
        depths = [series(name, None, self.gradient_sizes[name]) for name in shown]
        errors = [
            series(f"{name}: up to {float(error.abs().max()):.1e}", z, error, "line", COLOURS[name])
            for name, error in self.gelu_errors.items()
        ]
        return {
            "functions": Chart("z", "f(z)", [series(name, z, f(z)) for name, f in shown.items()], y_range=(-2, 3)),
            "slopes": Chart("z", "f′(z)", [series(name, z, f.slope(z, f(z))) for name, f in shown.items()]),
            "depths": Chart("layer", "size of δ", depths, log_y=True),
            "errors": Chart("z", "less the exact GELU", errors),
            "choices": listing(
                ("activation", "first δ / last δ"),
                [(name, sizes[0] / sizes[-1]) for name, sizes in self.gradient_sizes.items()],
            ),
        }

    def explain(self, row: int) -> Explanation:
        name, f = list(self.activations.items())[row]
        z, sizes = self.z.new_ones(1), self.gradient_sizes[name]
        steps = [
            step("The function", f"f(z) = {f.formula}"),
            step("At z = 1", rf"f = {number(float(f(z)))},\ f' = {number(float(f.slope(z, f(z))))}"),
            step(
                f"Each of {self.depth} layers multiplies δ by Wᵀ and by f′; on average, by",
                rf"({number(sizes[0], 3)} / {number(sizes[-1], 3)})^{{1/{self.depth - 1}}}"
                rf" = {number((sizes[0] / sizes[-1]) ** (1 / (self.depth - 1)), 3)}",
            ),
        ]
        return Explanation(name, steps)
