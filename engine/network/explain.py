"""The arithmetic behind a neuron and a weight, forward and backward."""

from ..explanation import Explanation, number, operand, product_rows, step, sum_of_products
from .layers import Backward, Forward, Network


def explain_neuron(network: Network, forward: Forward, layer: int, neuron: int, row: int = 0) -> Explanation:
    w, x = network.weights[layer][neuron].tolist(), forward.inputs[layer][row].tolist()
    z, bias = float(forward.sums[layer][row, neuron]), float(network.biases[layer][neuron])
    terms = sorted(product_rows(w, x), key=lambda term: -abs(term[3]))
    steps = [
        step(
            "Its row of W times the layer's input, the largest terms first",
            rf"w\cdot x = {number(z - bias)}",
            *sum_of_products([term[1] for term in terms], [term[2] for term in terms], 3),
        ),
        step("Plus its bias", f"z = {number(z - bias)} + {operand(bias)} = {number(z)}"),
    ]
    if layer + 1 < len(network.weights):
        h = float(forward.inputs[layer + 1][row, neuron])
        steps.append(step("Through the activation", f"h = {network.activation.formula} = {number(h)}"))
    return Explanation(f"Layer {layer}, neuron {neuron}", steps, ("input", "w", "x", "product"), terms)


def explain_delta(network: Network, forward: Forward, backward: Backward, layer: int, neuron: int) -> Explanation:
    """Of a hidden neuron, for one example."""
    w, deltas = network.weights[layer + 1][:, neuron].tolist(), backward.deltas[layer + 1][0].tolist()
    slopes = network.activation.slope(forward.sums[layer], forward.inputs[layer + 1], network.alpha(layer))
    terms = sorted(product_rows(w, deltas), key=lambda term: -abs(term[3]))
    total, slope = sum(term[3] for term in terms), float(slopes[0, neuron])
    steps = [
        step(
            "Its column of the next W times that layer's δ",
            rf"\partial L/\partial h = (W^T\delta)_{{{neuron}}} = {number(total)}",
            *sum_of_products([term[1] for term in terms], [term[2] for term in terms], 3),
        ),
        step(
            "Times the activation's slope",
            rf"\delta = {operand(total)}\cdot {operand(slope)} = {number(float(backward.deltas[layer][0, neuron]))}",
        ),
    ]
    return Explanation(f"Layer {layer}, neuron {neuron}, backward", steps, ("next", "w", "δ", "product"), terms)


def explain_gradient(
    network: Network, forward: Forward, backward: Backward, layer: int, neuron: int, source: int
) -> Explanation:
    deltas, x = backward.deltas[layer][:, neuron].tolist(), forward.inputs[layer][:, source].tolist()
    weight, gradient = float(network.weights[layer][neuron, source]), float(backward.gradients[layer][neuron, source])
    caption = "Backward: the neuron's δ times the input" + f", summed over {len(x)} held-out rows" * (len(x) > 1)
    steps = [
        step(
            "Forward: what it adds to the neuron" + " for the first row" * (len(x) > 1),
            rf"w\,x = {operand(weight)}\cdot {operand(x[0])} = {number(weight * x[0])}",
        ),
        step(caption, rf"\partial L/\partial w = {number(gradient)}", *sum_of_products(deltas, x, 3)),
    ]
    rows = product_rows(deltas, x) if len(x) > 1 else []
    return Explanation(
        f"Layer {layer}, from input {source} to neuron {neuron}", steps, ("row", "δ", "x", "product"), rows
    )
