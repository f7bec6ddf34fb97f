"""One example, a layer at a time: forward to the loss, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from ..devices import to_host
from ..explanation import Explanation, Selection, number, operand, step
from ..figures import Figure, listing
from ..readers.words import Array
from .data import Split
from .explain import explain_delta, explain_gradient, explain_neuron
from .layers import Backward, Forward, Network, loss_and_delta
from .watching import weight_map

_WIRES = 90  # drawn between two layers


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Array  # NaN until the pass gets there
    is_backward: bool
    names: Sequence[str] | None = None
    shape: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Wires:
    """The strongest terms between one column and the next."""

    sources: Array
    targets: Array
    terms: Array
    is_active: bool


@dataclass(frozen=True, eq=False)
class Wiring:
    columns: list[Column]
    wires: list[Wires | None]
    caption: str


@dataclass(frozen=True, eq=False)
class Example:
    data: Split
    network: Network
    x: Tensor  # (1, inputs)
    truth: Tensor | None  # a drawing has none
    step: int  # 0 is the input; then a step for each layer, one for the loss, and one for each layer back

    @property
    def depth(self) -> int:
        return len(self.network.weights)

    @property
    def is_backward(self) -> bool:
        return self.step > self.depth

    @property
    def layer(self) -> int:
        """The one at work."""
        return min(max(2 * self.depth + 1 - self.step if self.is_backward else self.step - 1, 0), self.depth - 1)

    @cached_property
    def forward(self) -> Forward:
        return self.network.forward(self.x)

    @cached_property
    def target(self) -> Tensor:
        outputs = self.forward.sums[-1]
        return self.truth if self.truth is not None else outputs.argmax(1) if self.data.rows.classes else outputs[0]

    @cached_property
    def backward(self) -> Backward:
        return self.network.backward(self.forward, loss_and_delta(self.forward.sums[-1], self.target)[1])

    @cached_property
    def guesses(self) -> Array:
        """Chances, or the one number."""
        outputs = self.forward.sums[-1][0]
        return to_host(outputs.softmax(0)) if self.data.rows.classes else self.data.scaling.target(to_host(outputs))

    @cached_property
    def order(self) -> list[int]:
        return list(np.argsort(-self.guesses).tolist())

    @property
    def verdict(self) -> str:
        classes, truth = self.data.rows.classes, self.truth
        if classes:
            guess = f"{classes[int(self.guesses.argmax())]}, at {self.guesses.max():.1%}"
            return guess + ("" if truth is None else f"; it is {classes[int(truth)]}")
        return f"{self.guesses[0]:.4g}" + (
            "" if truth is None else f"; it is {self.data.scaling.target(to_host(truth))[0]:.4g}"
        )

    @cached_property
    def wiring(self) -> Wiring:
        rows, depth, step = self.data.rows, self.depth, self.step
        values = [*(to_host(x[0]) for x in self.forward.inputs), self.guesses]
        columns, wires = [Column("x", values[0], False, None if rows.shape else rows.inputs, rows.shape)], []
        for layer, weight in enumerate(self.network.weights):
            is_last, is_done = layer == depth - 1, step > layer
            is_back = step >= 2 * depth - layer
            shown = (
                to_host(self.backward.deltas[layer][0])
                if is_back
                else values[layer + 1]
                if is_done
                else np.full(len(weight), np.nan)
            )
            name = "δ" if is_back else "h" if not is_last else "p" if rows.classes else "ŷ"
            columns.append(Column(f"{name} of layer {layer}", shown, is_back, rows.classes if is_last else None))
            is_passed = step > 2 * depth - layer
            terms = weight * (self.backward.deltas[layer].T if is_passed else self.forward.inputs[layer])
            top = terms.flatten().abs().topk(min(_WIRES, terms.numel())).indices
            targets, sources = np.divmod(to_host(top), weight.shape[1])
            wires.append(
                Wires(sources, targets, to_host(terms.flatten()[top]), layer == self.layer and step != depth + 1)
                if is_done
                else None
            )
        return Wiring(columns, wires, self._caption())

    def figures(self) -> dict[str, Figure]:
        layer, classes = self.layer, self.data.rows.classes
        return {
            "weights": weight_map("weights", self.network.weights[layer], self.data, layer, "W"),
            "gradients": weight_map("gradients", self.backward.gradients[layer], self.data, layer, "δxᵀ"),
            "guesses": listing(
                ("class", "chance") if classes else ("target", "predicted"),
                [((classes or [self.data.rows.target])[at], float(self.guesses[at])) for at in self.order],
            ),
        }

    def explain(self, selection: Selection | None) -> Explanation:
        """A neuron is a layer and its place there; a wire has the layer in its name."""
        if selection and selection.item != "neuron":
            layer = int(selection.item[4:]) if selection.item.startswith("wire") else self.layer
            shape = self.network.weights[layer].shape
            return explain_gradient(
                self.network,
                self.forward,
                self.backward,
                layer,
                min(selection.row, shape[0] - 1),
                min(selection.column, shape[1] - 1),
            )
        layer = selection.row if selection else self.layer - (self.step > self.depth + 1)
        if layer < 0:
            neuron, source = divmod(int(self.backward.gradients[0].abs().argmax()), self.x.shape[1])
            return explain_gradient(self.network, self.forward, self.backward, 0, neuron, source)
        is_back = self.step >= 2 * self.depth - layer
        strength = self.backward.deltas[layer].abs() if is_back else self.forward.sums[layer]
        neuron = selection.column if selection else int(strength.argmax())
        if not is_back:
            return explain_neuron(self.network, self.forward, layer, neuron)
        return (
            self._explain_loss(neuron)
            if layer == self.depth - 1
            else explain_delta(self.network, self.forward, self.backward, layer, neuron)
        )

    def _explain_loss(self, neuron: int) -> Explanation:
        outputs, delta = self.forward.sums[-1], float(self.backward.deltas[-1][0, neuron])
        loss, classes = float(loss_and_delta(outputs, self.target)[0]), self.data.rows.classes
        guess = float(self.guesses[neuron] if classes else outputs[0, 0])
        truth = float(int(self.target) == neuron) if classes else float(self.target)
        formula = rf"-\log {operand(float(self.guesses[int(self.target)]))}" if classes else r"(\hat y - y)^2 / 2"
        steps = [
            step(
                "The loss" + ", taking the network's own answer as true" * (self.truth is None),
                f"L = {formula} = {number(loss)}",
            ),
            step(
                "Its slope at this output is the guess less the truth",
                rf"\delta = {number(guess)} - {operand(truth)} = {number(delta)}",
            ),
        ]
        return Explanation(f"Output {classes[neuron] if classes else neuron}, backward", steps)

    def _caption(self) -> str:
        if not self.step:
            return "The input, scaled"
        if self.step == self.depth + 1:
            return "The loss gives δ = guess − truth at the output"
        if self.is_backward:
            return f"Back through layer {self.layer}: ∂L/∂W = δxᵀ" + " and ∂L/∂x = Wᵀδ" * bool(self.layer)
        return f"The answer is {self.verdict}" if self.step == self.depth else f"Layer {self.layer}: h = f(Wx + b)"
