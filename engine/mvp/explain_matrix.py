"""Where a matrix's entries come from, and what a whole matrix does."""

from collections.abc import Iterable

import torch
from torch import Tensor

from ..devices import to_host
from ..explanation import Explanation, Step, number, operand, step, sum_of_products
from .decompose import is_affine, lens_of, placement_of
from .pasted import looks_transposed
from .pipeline import Pipeline, model_factors

_SYMBOLS = {"model": "M", "view": "V", "projection": "P"}


def explain_entry(pipeline: Pipeline, name: str, row: int, column: int) -> Explanation:
    settings, symbol = pipeline.settings, _SYMBOLS.get(name, pipeline.chosen.order)
    entry = f"{symbol}_{{{row}{column}}} = {number(float(getattr(pipeline, name)[row, column]))}"

    def product(letters: str, first: Tensor, second: Tensor, third: Tensor) -> list[Step]:
        terms = sum_of_products((first @ second)[row].tolist(), third[:, column].tolist())
        return [step(f"A row of {letters[0]}·{letters[1]} times a column of {letters[2]}", entry, *terms)]

    if name == "combined":
        steps = product(symbol, *(matrix for _, matrix in reversed(pipeline.factors)))
    elif settings.mvp_matrix or getattr(settings, f"{name}_matrix"):
        steps = [step("From the pasted matrix", entry), *explain_whole(pipeline, name).steps]
    elif name == "model":
        steps = product(settings.model_order, *model_factors(pipeline.chosen, pipeline.model))
    else:
        steps = (_view_steps if name == "view" else _projection_steps)(pipeline, entry, row, column)
    return Explanation(f"{symbol}, row {row}, column {column}", steps)


def explain_whole(pipeline: Pipeline, name: str) -> Explanation:
    if name == "combined":
        caveat = [step("One matrix cannot tell M from V, so the camera is given in the mesh's own coordinates.")]
        steps = caveat if pipeline.settings.mvp_matrix else _placement_steps(pipeline.model)
        return Explanation("P·V·M, decomposed", [*steps, *_camera_steps(pipeline.view), *_lens_steps(pipeline)])
    matrix = getattr(pipeline, name)
    steps = (
        _lens_steps(pipeline)
        if name == "projection"
        else (_placement_steps if name == "model" else _camera_steps)(matrix)
    )
    if looks_transposed(to_host(matrix)):
        steps.insert(0, step("Its last column looks like a last row: it is probably transposed."))
    return Explanation(f"{_SYMBOLS[name]}, decomposed", steps)


def _listed(values: Iterable[float], unit: str = "") -> str:
    return f"({', '.join(number(round(value, 9), 5 if abs(value) < 1e4 else 10) + unit for value in values)})"


def _placement_steps(matrix: Tensor) -> list[Step]:
    if not is_affine(matrix):
        return [
            step(
                "The last row is not 0 0 0 1, so this is no mix of moving, turning and stretching",
                _listed(matrix[3].tolist()),
            )
        ]
    placement = placement_of(matrix)
    (axis, angle), stretch = placement.axis_and_angle, placement.stretch
    determinant = float(stretch.diagonal().prod())
    steps = [
        step("Translation", _listed(placement.translation.tolist())),
        step(
            "Rotation about x, then y, then z",
            _listed(placement.euler, r"^\circ"),
            *([rf"= {number(angle, 5)}^\circ \text{{ about }} {_listed(axis.tolist())}"] if angle > 1e-9 else []),
        ),
        step(
            "Scale" + (": a mirror, which turns the winding over" if determinant < 0 else ""),
            _listed(stretch.diagonal().tolist()),
        ),
    ]
    if stretch.triu(1).abs().max() > 1e-5 * stretch.abs().max():
        steps.append(step("Shear: xy, xz, yz", _listed(stretch[[0, 0, 1], [1, 2, 2]].tolist())))
    return [*steps, step("Determinant" + (": it is singular" if determinant == 0 else ""), number(determinant))]


def _camera_steps(view: Tensor) -> list[Step]:
    inverse, failed = torch.linalg.inv_ex(view)
    if failed or not is_affine(view):
        return _placement_steps(view)
    _, up, back = torch.nn.functional.normalize(inverse[:3, :3].T)
    steps = [
        step("Eye: the point that V takes to the origin", _listed(inverse[:3, 3].tolist())),
        step("Looking along", _listed((-back).tolist())),
        step("Up", _listed(up.tolist())),
    ]
    scale = placement_of(view).stretch.diagonal()
    return steps if (scale - 1).abs().max() < 1e-4 else [*steps, step("It also scales", _listed(scale.tolist()))]


def _lens_steps(pipeline: Pipeline) -> list[Step]:
    lens = lens_of(pipeline.projection, pipeline.lowest_depth)
    if lens is None:
        return [step("This is no usual projection: it is singular, or depth and w depend on x or y.")]
    opening = (
        rf"\text{{fov}} = {number(lens.opening, 5)}^\circ"
        if lens.is_perspective
        else rf"\text{{height}} = {number(lens.opening, 5)}"
    )
    depth = f"Depth, read as {pipeline.chosen.convention}" + (", reversed" if lens.is_reversed else "")
    return [
        step(
            "Perspective" if lens.is_perspective else "Orthographic",
            rf"{opening}, \quad \text{{aspect}} = {number(lens.aspect, 5)}",
        ),
        step(depth, rf"\text{{near}} = {number(lens.near, 5)}, \quad \text{{far}} = {number(lens.far, 5)}"),
    ]


def _view_steps(pipeline: Pipeline, entry: str, row: int, column: int) -> list[Step]:
    if row == 3:
        return [step("The last row keeps w at 1", entry)]
    name, axis = ("right", "up", "back")[row], pipeline.view[row, :3].tolist()
    if column == 3:
        terms = sum_of_products([-part for part in axis], pipeline.chosen.eye)
        return [step(f"Minus the camera's {name} axis, dotted with the eye", entry, *terms)]
    recipe = (r"\text{up}\times\text{back}", r"\text{back}\times\text{right}", r"\text{eye}-\text{target}")[row]
    return [
        step(f"The camera's {name} axis, of length 1", rf"\text{{{name}}}\propto {recipe}", f"= {_listed(axis)}"),
        step(f"Its {'xyz'[column]} part", entry),
    ]


def _projection_steps(pipeline: Pipeline, entry: str, row: int, column: int) -> list[Step]:
    chosen = pipeline.chosen
    is_perspective = chosen.projection == "perspective"
    half = rf"\tan({number(chosen.fov)}^\circ/2)" if is_perspective else f"{number(chosen.height)}/2"
    # Near and far go to the depths p and q.
    ends = (pipeline.lowest_depth, 1.0)
    (p, q), n, f = map(operand, ends[::-1] if chosen.reversed_z else ends), operand(chosen.near), operand(chosen.far)
    if not is_perspective:
        slope, offset = rf"\frac{{{p} - {q}}}{{{f} - {n}}}", rf"\frac{{{p}\cdot {f} - {q}\cdot {n}}}{{{f} - {n}}}"
    elif chosen.infinite_far:
        slope, offset = f"-{q}", rf"({p} - {q})\cdot {n}"
    else:
        slope = rf"\frac{{{p}\cdot {n} - {q}\cdot {f}}}{{{f} - {n}}}"
        offset = rf"\frac{{({p} - {q})\cdot {n}\cdot {f}}}{{{f} - {n}}}"
    depth = "With its neighbour, takes near and far to the ends of the depth range"
    formulas = {
        (0, 0): ("Takes the view's sides to ±1", rf"\frac{{1}}{{{number(chosen.aspect)}\cdot {half}}}"),
        (1, 1): (
            "Takes the view's top and bottom to ±1",
            rf"\frac{{{number(-1 if chosen.convention == 'vulkan' else 1)}}}{{{half}}}",
        ),
        (2, 2): (depth, slope),
        (2, 3): (depth, offset),
        (3, 2 if is_perspective else 3): (
            "Copies the distance into w, for the divide" if is_perspective else "Keeps w at 1",
            "",
        ),
    }
    caption, formula = formulas.get((row, column), ("This coordinate does not depend on that one", ""))
    return [step(caption, entry, *([f"= {formula}"] if formula else []))]
