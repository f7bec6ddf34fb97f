"""h = f(Wx + b) forward, and the same products backward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..products import linear
from .activations import Activation

_FAINT = 0.2


@dataclass(frozen=True, eq=False)
class Forward:
    inputs: list[Tensor]  # x of each layer, (rows, its inputs)
    sums: list[Tensor]  # z = Wx + b of each layer; the last is the output


@dataclass(frozen=True, eq=False)
class Backward:
    deltas: list[Tensor]  # δ = ∂L/∂z of each layer
    gradients: list[Tensor]  # in the order of `Network.tensors`


@dataclass(frozen=True, eq=False)
class Network:
    weights: list[Tensor]  # (outputs, inputs)
    biases: list[Tensor]
    alphas: list[Tensor]  # of each hidden layer, if Snake learns them
    activation: Activation

    @classmethod
    def seeded(
        cls, widths: Sequence[int], activation: Activation, seed: int, device: torch.device, gain: float = 0
    ) -> Self:
        generator, gain = seeded(seed), gain or activation.gain
        weights = [
            torch.randn(outputs, inputs, generator=generator, device=CPU).mul_((gain / inputs) ** 0.5).to(device)
            for inputs, outputs in pairwise(widths)
        ]
        biases = [weight.new_zeros(len(weight)) for weight in weights]
        return cls(weights, biases, [], activation).using(activation)

    def suited_to(self, x: Tensor, is_image: bool) -> Self:
        """For a first layer that is yet to be trained."""
        weights, biases = list(self.weights), list(self.biases)
        if is_image:  # or the rows' first noise would hide what they learn
            weights[0] = weights[0] * _FAINT
        elif (
            x.shape[1] <= 2 and len(weights) > 1
        ):  # each fold goes through a data point, and not all through the origin
            through = x[torch.linspace(0, len(x) - 1, len(biases[0]), device=x.device).long()]
            biases[0] = -(weights[0] * through).sum(1)
        return type(self)(weights, biases, self.alphas, self.activation)

    def using(self, activation: Activation) -> Self:
        """The same weights, and the same α's if it learns them."""
        fresh = [torch.full_like(bias, activation.alpha) for bias in self.biases[:-1]]
        return type(self)(self.weights, self.biases, (self.alphas or fresh) if activation.learns else [], activation)

    @property
    def widths(self) -> list[int]:
        return [self.weights[0].shape[1], *map(len, self.biases)]

    @property
    def tensors(self) -> list[Tensor]:
        return [*self.weights, *self.biases, *self.alphas]

    def mapped(self, change: Callable[[Tensor], Tensor]) -> Self:
        weights, biases, alphas = (list(map(change, part)) for part in (self.weights, self.biases, self.alphas))
        return type(self)(weights, biases, alphas, self.activation)

    def alpha(self, layer: int) -> Tensor | None:
        return self.alphas[layer] if self.alphas else None

    def forward(self, x: Tensor) -> Forward:
        inputs, sums = [x], [linear(x, self.weights[0], self.biases[0])]
        for layer in range(1, len(self.weights)):
            inputs.append(self.activation(sums[-1], self.alpha(layer - 1)))
            sums.append(linear(inputs[-1], self.weights[layer], self.biases[layer]))
        return Forward(inputs, sums)

    def backward(self, forward: Forward, delta: Tensor) -> Backward:
        """From δ at the output. Rows are examples, so Wᵀδ is δ·W and δxᵀ, summed over them, is δᵀ·x."""
        deltas, of_alphas = [delta], []
        for layer in range(len(self.weights) - 1, 0, -1):
            z, h, alpha = forward.sums[layer - 1], forward.inputs[layer], self.alpha(layer - 1)
            of_input = linear(deltas[0], self.weights[layer].T)  # ∂L/∂x = Wᵀδ
            if alpha is not None:
                of_alphas.append((of_input * self.activation.slope_in_alpha(z, alpha)).sum(0))
            deltas.insert(0, of_input.mul_(self.activation.slope(z, h, alpha)))  # δ = f′(z) ⊙ ∂L/∂h
        of_weights = [linear(delta.T, x.T) for delta, x in zip(deltas, forward.inputs, strict=True)]  # ∂L/∂W = δxᵀ
        return Backward(deltas, [*of_weights, *(delta.sum(0) for delta in deltas), *of_alphas[::-1]])

    def outputs(self, x: Tensor) -> Tensor:
        size = max((1 << 23) // sum(self.widths), 1)
        return torch.cat([self.forward(part).sums[-1] for part in x.split(size)])

    def collapsed(self) -> tuple[Tensor, Tensor]:
        """The one matrix and bias that the layers come to with no activation between them, in float64."""
        matrix, bias = self.weights[-1].double(), self.biases[-1].double()
        for weight, own in zip(self.weights[-2::-1], self.biases[-2::-1], strict=True):
            matrix, bias = matrix @ weight.double(), bias + matrix @ own.double()
        return matrix, bias


def loss_and_delta(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy for classes, and half the squared error for numbers. Either way δ is (guess − truth) / rows."""
    if targets.is_floating_point():
        error = outputs - targets[:, None]
        return error.square().mean() / 2, error / len(outputs)
    logs = outputs.log_softmax(1)
    loss = torch.nn.functional.nll_loss(logs, targets)
    return loss, logs.exp_().scatter_(1, targets[:, None], -1.0, reduce="add").div_(len(outputs))
