"""The arithmetic behind one number of a head."""

from ..explanation import Explanation, Selection, number, operand, product_rows, step, sum_of_products
from .head import Capture, Head
from .sample import projections


def explain(capture: Capture, head: Head, head_index: int, selection: Selection) -> Explanation:
    if selection.item in ("weights", "scores"):
        return _cell(capture, head, selection.row, selection.column)
    if selection.item == "output":
        return _output(capture, head, selection.row, selection.column)
    return _projection(capture, head, head_index, selection)


def _cell(capture: Capture, head: Head, i: int, j: int) -> Explanation:
    title = f"Query {i} “{capture.tokens[i]}” on key {j} “{capture.tokens[j]}”"
    q, k = head.q[i].tolist(), head.k[j].tolist()
    dot = float(head.q[i] @ head.k[j])
    row = head.scores(slice(i, i + 1))[0]
    score, peak = float(row[j]), float(row.max())
    terms = (row - peak).exp()
    steps = [
        step("Dot product", rf"q_{{{i}}}\cdot k_{{{j}}} = {number(dot)}", *sum_of_products(q, k, 3)),
        step("Scaled", rf"s = {operand(dot)}\cdot {operand(head.scale)} = {number(dot * head.scale)}"),
    ]
    if row[j].isinf():
        steps.append(step("Masked: this query may not look at this key", r"w = e^{s-\infty} / Z = 0"))
    else:
        fraction = rf"\frac{{e^{{{number(score - peak)}}}}}{{{number(float(terms.sum()))}}}"
        steps.append(
            step(
                f"Softmax over {int(row.isfinite().sum()):,} keys, less their top score m = {peak:.4g}",
                rf"w = \frac{{e^{{s-m}}}}{{\sum_j e^{{s_j-m}}}} = {fraction} = {number(float(terms[j] / terms.sum()))}",
            )
        )
    return Explanation(title, steps, ("dim", "q", "k", "q·k"), product_rows(q, k))


def _output(capture: Capture, head: Head, i: int, dimension: int) -> Explanation:
    weights, values = head.weights(slice(i, i + 1))[0], head.v[:, dimension]
    total = rf"o = \sum_j w_{{{i},j}}\, v_{{j,{dimension}}} = {number(float(weights @ values))}"
    w, v = weights.tolist(), values.tolist()
    return Explanation(
        f"Output of token {i} “{capture.tokens[i]}”, dimension {dimension}",
        [step("The values, mixed by this query's weights", total, *sum_of_products(w, v, 3))],
        ("key", "weight", "v", "product"),
        [(capture.tokens[j], *numbers) for j, *numbers in product_rows(w, v)],
    )


def _projection(capture: Capture, head: Head, head_index: int, selection: Selection) -> Explanation:
    name, i, dimension = selection.item, selection.row, selection.column
    values = capture.x if name == "x" else getattr(head, name)
    assert values is not None
    title = f"{name.upper()} of token {i} “{capture.tokens[i]}”, dimension {dimension}"
    symbol, value = f"{name}_{{{i},{dimension}}}", number(float(values[i, dimension]))
    if name == "x":
        return Explanation(title, [step("An entry of the word's seeded embedding", f"{symbol} = {value}")])
    if capture.x is None:
        return Explanation(title, [step("As the model passed it to its attention", f"{symbol} = {value}")])
    x = capture.x[i].tolist()
    w = projections(capture.x.device)["qkv".index(name), head_index, :, dimension].tolist()
    formula = rf"{symbol} = \sum_c x_{{{i},c}}\, W^{name.upper()}_{{c,{dimension}}} = {value}"
    steps = [step("A row of X times a column of W", formula, *sum_of_products(x, w, 3))]
    return Explanation(title, steps, ("c", "x", "W", "product"), product_rows(x, w))
