"""The arithmetic behind one number of a head."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..explanation import Explanation, Selection, Step, counted, number, operand, product_rows, step, sum_of_products
from ..prompts import Tokens
from ..transformer.capture import Layer, StoredLayer
from ..transformer.head import Head, Map, MeanMap
from .settings import AttentionSettings


@dataclass(frozen=True)
class Scene:
    settings: AttentionSettings
    layer: Layer | StoredLayer
    map: Map
    queries: Tokens
    keys: Tokens


def explain(scene: Scene, selection: Selection) -> Explanation:
    head, i, j = scene.map, selection.row, selection.column
    if not (isinstance(head, Head) and isinstance(scene.layer, Layer)):
        return _combined(scene, i, j)
    if selection.item in ("weights", "scores"):
        return _cell(scene, scene.layer, head, i, j)
    if selection.item == "output":
        return _output(scene, head, i, j)
    return _entry(scene, scene.layer, selection.item, i, j)


def _title(scene: Scene, i: int, j: int) -> str:
    return f"Query {i} “{scene.queries.labels[i]}” on key {j} “{scene.keys.labels[j]}”"


def _cell(scene: Scene, layer: Layer, head: Head, i: int, j: int) -> Explanation:
    own, row = layer.head(scene.settings.head), slice(i, i + 1)
    q, k = own.q[i], own.k[j]
    dot, norms = float(q @ k), (float(q.norm()), float(k.norm()))
    cosine = dot / (norms[0] * norms[1]) if all(norms) else 0.0
    steps = [
        step("Dot product", rf"q_{{{i}}}\cdot k_{{{j}}} = {number(dot)}", *sum_of_products(q.tolist(), k.tolist(), 3)),
        step(
            "As lengths and an angle",
            rf"\|q\|\,\|k\|\cos\theta = {operand(norms[0])}\cdot {operand(norms[1])}\cdot {operand(cosine)}",
        ),
    ]
    score = cosine if scene.settings.similarity == "cosine" else dot * head.scale
    if scene.settings.similarity == "cosine":
        steps.append(step("What if the cosine were the score", f"s = {number(score)}"))
    else:
        is_usual = abs(head.scale**-2 - len(q)) < 1e-3
        divisor = rf"\sqrt{{{len(q)}}}" if is_usual else number(1 / head.scale)
        steps.append(
            step("Divided by √d" if is_usual else "Scaled", f"s = {operand(dot)} / {divisor} = {number(score)}")
        )
    if head.soft_cap:
        cap, before, score = (
            number(head.soft_cap),
            score,
            head.soft_cap * float(torch.tanh(q.new_tensor(score / head.soft_cap))),
        )
        steps.append(step("Soft cap", rf"{cap}\,\tanh({operand(before)} / {cap}) = {number(score)}"))
    if head.bias is not None:
        before, score = score, score + float(head.bias[i, j])
        steps.append(step("Bias for this distance", f"{number(before)} + {operand(score - before)} = {number(score)}"))
    if head.temperature != 1:
        steps.append(
            step("Temperature", f"{operand(score)} / {number(head.temperature)} = {number(score / head.temperature)}")
        )

    weights = head.weights(row)[0]
    steps += _softmax_steps(head, row, j, float(weights[j]))
    if head.v is not None:
        output, value = weights @ head.v, head.v[j]
        steps.append(step("It adds this much of the key's value", rf"w\,v_{{{j}}} = {_vector(weights[j] * value)}"))
        steps.append(step("To the query's output, the sum over all keys", rf"o_{{{i}}} = {_vector(output)}"))
    steps += [found for name, token in (("q", i), ("k", j)) if (found := _origin(scene, layer, name, token))]
    return Explanation(_title(scene, i, j), steps, ("dim", "q", "k", "q·k"), product_rows(q.tolist(), k.tolist()))


def _softmax_steps(head: Head, row: slice, j: int, weight: float) -> list[Step]:
    masked = head.scores(row)[0]
    if masked[j].isinf():
        if head.masks_after:
            return [step("Masked after the softmax, in which it still took a share", "w = 0")]
        return [step("Masked: this query may not look at this key", r"w = e^{s-\infty} / Z = 0")]
    scores = head.raw_scores(row)[0] if head.masks_after else masked
    rivals = counted(int(scores.isfinite().sum()), "key") + (
        ", masked or not" if head.masks_after else " that the mask allows"
    )
    if head.sink is not None:
        scores, rivals = (
            torch.nn.functional.pad(scores, (0, 1), value=head.sink / head.temperature),
            f"{rivals} and the sink",
        )
    peak = float(scores.max())
    fraction = rf"\frac{{e^{{{number(float(scores[j]) - peak)}}}}}{{{number(float((scores - peak).exp().sum()))}}}"
    formula = rf"w = \frac{{e^{{s-m}}}}{{\sum_j e^{{s_j-m}}}} = {fraction} = {number(weight)}"
    return [step(f"Softmax over {rivals}; m is the top score, {peak:.4g}", formula)]


def _vector(values: Tensor) -> str:
    return (
        "(" + ", ".join(number(value, 3) for value in values[:3].tolist()) + (r", \dots)" if len(values) > 3 else ")")
    )


def _projected(scene: Scene, layer: Layer, name: str, token: int) -> tuple[Tensor, Tensor, Tensor, str] | None:
    """The token's x, this head's rows of W and of the bias, and what the model does to their product afterwards."""
    if name not in layer.projections:
        return None
    projection, index = (
        layer.projections[name],
        scene.settings.head if name == "q" else layer.group_of(scene.settings.head),
    )
    used = getattr(layer, name)[index, token].float()
    rows = slice(index * len(used), (index + 1) * len(used))
    x, weight = projection.x[token].float(), projection.weight[rows].float()
    bias = torch.zeros_like(used) if projection.bias is None else projection.bias[rows].float()
    plain, slack = weight @ x + bias, max(1e-4, 8 * torch.finfo(layer.q.dtype).eps) * used.norm()
    if (plain - used).norm() <= slack:
        return x, weight, bias, ""
    return (
        x,
        weight,
        bias,
        "turned by its position" if (plain.norm() - used.norm()).abs() <= slack else "rescaled or turned by the model",
    )


def _origin(scene: Scene, layer: Layer, name: str, token: int) -> Step | None:
    if not (found := _projected(scene, layer, name, token)):
        return None
    x, weight, bias, change = found
    product = rf"x_{{{token}}}\,W_{name}{' + b' if bias.any() else ''} = {_vector(weight @ x + bias)}"
    if not change:
        return step(f"Where {name} comes from; click {name.upper()} for each sum", product)
    used = getattr(layer.head(scene.settings.head), name)[token]
    return step(
        f"Where {name} comes from: this product, then {change}", product, rf"\to {name}_{{{token}}} = {_vector(used)}"
    )


def _entry(scene: Scene, layer: Layer, name: str, token: int, dimension: int) -> Explanation:
    label = (scene.keys if name in ("k", "v") else scene.queries).labels[token]
    title, symbol = (
        f"{name.upper()} of token {token} “{label}”, dimension {dimension}",
        f"{name}_{{{token},{dimension}}}",
    )
    values = layer.projections["q"].x if name == "x" else getattr(layer.head(scene.settings.head), name)
    value = f"{symbol} = {number(float(values[token, dimension]))}"
    if not (found := _projected(scene, layer, name, token)):
        return Explanation(
            title, [step("What the layer is given" if name == "x" else "As the attention received it", value)]
        )
    x, weight, bias, change = found
    row, column, total = x.tolist(), weight[dimension].tolist(), float(weight[dimension] @ x)
    formula = rf"\sum_c x_{{{token},c}}\, W^{name.upper()}_{{c,{dimension}}} = {number(total)}"
    steps = [step("A row of X times a column of W", formula, *sum_of_products(row, column, 3))]
    if shift := float(bias[dimension]):
        steps.append(step("Plus the bias", f"{number(total)} + {operand(shift)} = {number(total + shift)}"))
    steps.append(step(f"Then {change}" if change else "So", value))
    return Explanation(title, steps, ("c", "x", "W", "product"), product_rows(row, column))


def _output(scene: Scene, head: Head, i: int, dimension: int) -> Explanation:
    assert head.v is not None
    weights, values = head.weights(slice(i, i + 1))[0], head.v[:, dimension]
    total = rf"o = \sum_j w_{{{i},j}}\, v_{{j,{dimension}}} = {number(float(weights @ values))}"
    w, v = weights.tolist(), values.tolist()
    return Explanation(
        f"Output of token {i} “{scene.queries.labels[i]}”, dimension {dimension}",
        [step("The values, mixed by this query's weights", total, *sum_of_products(w, v, 3))],
        ("key", "weight", "v", "product"),
        [(scene.keys.labels[j], *numbers) for j, *numbers in product_rows(w, v)],
    )


def _combined(scene: Scene, i: int, j: int) -> Explanation:
    cell = (slice(i, i + 1), slice(j, j + 1))
    value, title = number(float(scene.map.weights(*cell))), _title(scene, i, j)
    if isinstance(scene.map, MeanMap):
        each = [float(head.weights(*cell)) for head in scene.map.heads]
        formula = rf"\bar w = \frac{{{number(sum(each))}}}{{{len(each)}}} = {value}"
        return Explanation(
            title, [step("The mean of the heads' weights", formula)], ("head", "weight"), list(enumerate(each))
        )
    if scene.settings.show != "rollout":
        return Explanation(title, [step("As the file gives it; it has no Q or K to trace", f"w = {value}")])
    steps = [
        step(
            "Each layer mixes its heads' mean half and half with the residual stream",
            r"\tilde A_l = \tfrac12(\bar A_l + I)",
        ),
        step(
            "The product sums every path from the key to the query",
            rf"(\tilde A_L \cdots \tilde A_0)_{{{i},{j}}} = {value}",
        ),
    ]
    return Explanation(title, steps)
