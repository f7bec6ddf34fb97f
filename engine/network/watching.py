"""What there is to see of a network as it trains, and of its layers multiplied together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..devices import CPU, to_host
from ..explanation import Explanation, Selection, counted, number, product_rows, step, sum_of_products
from ..figures import Chart, Figure, Stroke, listing, series
from ..matrix import Axis, Matrix, dense, montage
from ..result import relative_error
from .data import Split
from .explain import explain_gradient, explain_neuron
from .layers import Backward, Forward, Network, loss_and_delta
from .training import Trained

PAGE = 40  # rows of the first layer that are shown as images
_SHOWN_ROWS, _MOST_DOTS = 64, 500


def weight_map(name: str, values: Tensor, data: Split, layer: int, quantity: str) -> Matrix:
    inputs = Axis("input", values.shape[1], None if layer or data.rows.shape else data.rows.inputs)
    return dense(name, values, Axis("neuron", len(values)), inputs, quantity=quantity, limits=_limits(values))


def _limits(values: Tensor) -> tuple[float, float]:
    """A few large values would leave the rest pale."""
    reach = min(float(values.abs().max()), 4 * float(values.square().mean().sqrt())) or 1.0
    return -reach, reach


@dataclass(frozen=True, eq=False)
class Watching:
    data: Split
    state: Trained
    batches: int  # to an epoch
    layer: int
    page: int

    @property
    def first_shown(self) -> int:
        return PAGE * min(self.page, (self.network.widths[1] - 1) // PAGE)

    @property
    def network(self) -> Network:
        return self.state.network

    @cached_property
    def passes(self) -> tuple[Forward, Backward]:
        """Of the first held-out rows."""
        forward = self.network.forward(self.data.held_x[:_SHOWN_ROWS])
        return forward, self.network.backward(
            forward, loss_and_delta(forward.sums[-1], self.data.held_y[:_SHOWN_ROWS])[1]
        )

    @cached_property
    def collapse(self) -> tuple[Tensor, int, float]:
        """The product of the layers, its rank, and how far its outputs are from the network's."""
        matrix, bias = self.network.mapped(lambda tensor: tensor.to(CPU)).collapsed()
        outputs = self.data.held_x.to(CPU).double() @ matrix.T + bias
        return (
            matrix,
            int(torch.linalg.matrix_rank(matrix, rtol=1e-6)),
            relative_error(outputs, self.state.outputs.to(CPU).double()),
        )

    def training_figures(self) -> dict[str, Figure]:
        history, network, layer, rows = self.state.history, self.network, self.layer, self.data.rows
        history = history[:: len(history) // 400 or 1][:-1] + history[-1:]
        epochs = np.array([reading.step for reading in history]) / self.batches
        stroke: Stroke = "line" if len(history) > 1 else "dots"
        losses = [
            series("training", epochs, [max(reading.loss, 1e-9) for reading in history], stroke),
            series("held out", epochs, [max(reading.held_out_loss, 1e-9) for reading in history], stroke),
        ]
        scores = [series("", epochs, [max(reading.score, 0) for reading in history], stroke, 1)]
        forward, backward = self.passes
        h = [*forward.inputs[1:], forward.sums[-1]][layer]
        counts = [
            (str(at), f"{w.shape[1]} → {len(w)}", w.numel() + len(w) * (1 + (at < len(network.alphas))))
            for at, w in enumerate(network.weights)
        ]
        return {
            "learnt": self._learnt(),
            "loss": Chart("epoch", "loss", losses, log_y=True),
            "score": Chart("epoch", "held-out accuracy" if rows.classes else "held-out R²", scores),
            "confusion": self._confusion(),
            "weights": weight_map("weights", network.weights[layer], self.data, layer, "W"),
            "activations": dense(
                "activations", h, Axis("held-out row", len(h)), Axis("neuron", h.shape[1]), quantity="h"
            ),
            "gradients": weight_map("gradients", backward.gradients[layer], self.data, layer, "∂L/∂W"),
            "layers": listing(
                ("layer", "shape", "parameters"), [*counts, ("all", "", sum(row[2] for row in counts))], layer
            ),
        }

    def collapse_figures(self) -> dict[str, Figure]:
        matrix, rank, gap = self.collapse
        rows, is_linear = self.data.rows, self.network.activation.name == "none" or len(self.network.weights) == 1
        facts = [
            ("Shape", f"{len(matrix)} × {matrix.shape[1]}"),
            ("Rank", f"{rank}, of at most {min(self.network.widths)}"),
            ("Its outputs", f"the network's, to {gap:.0e}" if is_linear else "not the network's: set Nonlinear to no"),
            ("The network's accuracy" if rows.classes else "The network's R²", f"{self.state.history[-1].score:.3f}"),
        ]
        outputs, inputs = Axis("output", len(matrix), rows.classes), Axis("input", matrix.shape[1], rows.inputs)
        picture = (
            self._images("collapsed", matrix, list(rows.classes or "y"))
            if rows.shape
            else dense("collapsed", matrix, outputs, inputs, limits=_limits(matrix))
        )
        return {"collapsed": picture, "facts": listing(("", ""), facts)}

    def explain(self, selection: Selection | None, is_collapsing: bool) -> Explanation:
        item, row, column = (selection.item, selection.row, selection.column) if selection else ("", 0, 0)
        (forward, backward), shape = self.passes, self.data.rows.shape
        if is_collapsing:
            if shape and selection:
                row, column = _entry(self.collapse_figures()["collapsed"], row, column)
            return self._explain_product(min(row, self.data.outputs - 1), column)
        if item == "activations":
            return explain_neuron(self.network, forward, self.layer, column, row)
        if item in ("weights", "gradients"):
            return explain_gradient(self.network, forward, backward, self.layer, row, column)
        if item == "learnt":
            row, column = _entry(self._learnt(), row, column) if shape else (row, column)
            row += self.first_shown * bool(shape)
            return explain_gradient(self.network, forward, backward, 0, min(row, self.network.widths[1] - 1), column)
        reading, truth, classes = self.state.history[-1], self.data.held_y, self.data.rows.classes
        if item == "confusion" and classes:
            found = self.data.held[to_host((truth == row) & (self.state.outputs.argmax(1) == column))]
            title = f"{counted(len(found), 'held-out row')} of {classes[row]} taken for {classes[column]}"
            return Explanation(title, [], ("row of the data",), [[at] for at in found.tolist()])
        steps = [step("Each layer", r"z = Wx + b", rf"h = {self.network.activation.formula}")]
        if classes:
            right = round(reading.score * len(truth))
            steps.append(
                step("Held-out loss", rf"\text{{mean}}\,(-\log p_\text{{true}}) = {number(reading.held_out_loss)}")
            )
            steps.append(step("Held-out accuracy", rf"{right} / {len(truth)} = {number(reading.score)}"))
        else:
            steps.append(
                step(
                    "Held-out loss, on the scaled target",
                    rf"\text{{mean}}\,(\hat y - y)^2 / 2 = {number(reading.held_out_loss)}",
                )
            )
            steps.append(step("The share of its variance explained", rf"R^2 = {number(reading.score)}"))
        return Explanation(f"Epoch {reading.step / self.batches:.4g}, step {reading.step:,}", steps)

    def _explain_product(self, row: int, column: int) -> Explanation:
        weights, (matrix, rank, _) = self.network.weights, self.collapse
        names = "".join(f"W_{{{layer}}}" for layer in range(len(weights))[::-1][-5:])
        steps = [
            step(
                "With no activation between them, the layers are one matrix",
                rf"M = {names},\ \text{{rank}}\,M = {rank}",
            )
        ]
        if len(weights) == 1:
            return Explanation("One layer", steps)
        later = Network(weights[1:], self.network.biases[1:], [], self.network.activation).mapped(lambda t: t.to(CPU))
        left, right = later.collapsed()[0][row].tolist(), weights[0][:, column].tolist()
        total = f"M_{{{row},{column}}} = {number(float(matrix[row, column]))}"
        steps.append(
            step(
                "A row of the later layers' product, times a column of the first",
                total,
                *sum_of_products(left, right, 3),
            )
        )
        return Explanation(
            f"From input {column} to output {row}",
            steps,
            ("neuron", "later", "first", "product"),
            product_rows(left, right),
        )

    def _images(self, name: str, matrix: Tensor, titles: list[str]) -> Matrix:
        images = matrix.float().view(-1, *(self.data.rows.shape or ()))
        across = min(
            (n for n in range(1, len(images) + 1) if n * n >= 1.6 * len(images)),
            default=1,
            key=lambda n: -len(images) % n + n,
        )
        return montage(name, images, across, titles, limits=_limits(matrix), quantity="W")

    def _learnt(self) -> Figure:
        data, rows, first = self.data, self.data.rows, self.network.weights[0]
        if rows.shape:
            shown = range(len(first))[self.first_shown :][:PAGE]
            return self._images("learnt", first[shown.start : shown.stop], list(map(str, shown)))
        if data.x.shape[1] > 1 or rows.classes:
            return weight_map("learnt", first, data, 0, "W")
        low, high = rows.x.min(), rows.x.max()
        x = np.linspace(low - (high - low) / 4, high + (high - low) / 4, 600)
        y = data.scaling.target(to_host(self.network.outputs(data.scaling.inputs(x[:, None], data.x.device)))[:, 0])
        some = data.held[:_MOST_DOTS]
        lines = [series("network", x, y, "line", 1), series("held out", rows.x[some, 0], rows.y[some], "dots", 0)]
        return Chart((rows.inputs or "x")[0], rows.target, lines)

    def _confusion(self) -> Figure:
        data, outputs, classes = self.data, self.state.outputs, self.data.rows.classes
        if not classes:
            truth, guess = data.rows.y[data.held[:_MOST_DOTS]], data.scaling.target(to_host(outputs[:_MOST_DOTS, 0]))
            ends = [truth.min(), truth.max()]
            name = f"{len(truth):,} of {len(outputs):,} held-out rows" * (len(truth) < len(outputs))
            return Chart(
                data.rows.target,
                "predicted",
                [series(name, truth, guess, "dots"), series("", ends, ends, "dashes", -1)],
            )
        count = len(classes)
        cells = (data.held_y * count + outputs.argmax(1)).bincount(minlength=count * count).view(count, count).float()
        return dense(
            "confusion",
            cells,
            Axis("true", count, classes),
            Axis("predicted", count, classes),
            quantity="rows",
            is_whole=True,
        )


def _entry(sheet: Figure, row: int, column: int) -> tuple[int, int]:
    """A montage's cell as a row and a column of its matrix."""
    assert isinstance(sheet, Matrix)
    image, down, across = sheet.image_at(row, column)
    return image, down * (sheet.image_shape or (0, 0))[1] + across
