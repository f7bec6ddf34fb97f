"""The arithmetic behind a vertex's coordinates and a matrix's entries."""

from torch import Tensor

from ..explanation import Explanation, Step, bracketed, number, operand, step, sum_of_products
from . import transforms
from .pipeline import Pipeline


def explain_vertex(pipeline: Pipeline, local: Tensor, index: int) -> Explanation:
    clip = transforms.transform(pipeline.combined, local[None])[0]
    before, after = (bracketed([[value] for value in [*local.tolist(), 1]], 4), bracketed(clip[:, None].tolist(), 4))
    ndc = ", ".join(number(value) for value in (clip[:3] / clip[3]).tolist())
    steps = [step("To clip space", rf"P\,V\,M {before} = {after}"), step("Divided by w", rf"({ndc})")]
    return Explanation(f"Vertex {index:,}", steps)


def explain_entry(pipeline: Pipeline, name: str, row: int, column: int) -> Explanation:
    symbol = {"model": "M", "view": "V", "projection": "P", "combined": "PVM"}[name]
    value = float(getattr(pipeline, name)[row, column])
    entry = f"{symbol}_{{{row}{column}}} = {number(value)}"
    if name == "view":
        steps = _view_steps(pipeline, entry, row, column)
    elif name == "projection":
        steps = _projection_steps(pipeline, entry, row, column)
    else:
        caption, left, right = ("A row of P·V times a column of M", pipeline.projection @ pipeline.view, pipeline.model)
        if name == "model":
            vector, settings = pipeline.model.new_tensor, pipeline.settings
            caption, right = ("M = T·R·S: a row of T·R times a column of S", transforms.scaling(vector(settings.scale)))
            left = transforms.translation(vector(settings.translate)) @ transforms.euler_rotation(
                vector(settings.rotate)
            )
        steps = [step(caption, entry, *sum_of_products(left[row].tolist(), right[:, column].tolist()))]
    return Explanation(f"{symbol}, row {row}, column {column}", steps)


def _view_steps(pipeline: Pipeline, entry: str, row: int, column: int) -> list[Step]:
    if row == 3:
        return [step("The last row keeps w at 1", entry)]
    name = ("right", "up", "back")[row]
    axis, eye = pipeline.view[row, :3].tolist(), pipeline.camera.eye
    if column == 3:
        return [
            step(
                f"Minus the camera's {name} axis, dotted with the eye", entry, *sum_of_products([-a for a in axis], eye)
            )
        ]
    recipe = (r"\text{up}\times\text{back}", r"\text{back}\times\text{right}", r"\text{eye}-\text{target}")[row]
    vector = ", ".join(number(part) for part in axis)
    return [
        step(f"The camera's {name} axis, of length 1", rf"\text{{{name}}}\propto {recipe}", f"= ({vector})"),
        step(f"Its {'xyz'[column]} part", entry),
    ]


def _projection_steps(pipeline: Pipeline, entry: str, row: int, column: int) -> list[Step]:
    settings = pipeline.settings
    n, f, tangent = operand(pipeline.near), operand(pipeline.far), rf"\tan({number(settings.fov)}^\circ/2)"
    is_opengl, sign = settings.convention == "opengl", "-" if settings.convention == "vulkan" else ""
    formulas = {
        (0, 0): (
            "One over the aspect and the slope of the view's edge",
            rf"\frac{{1}}{{{number(settings.aspect)}\,{tangent}}}",
        ),
        (1, 1): ("One over the slope of the view's edge", rf"\frac{{{sign}1}}{{{tangent}}}"),
        (2, 2): (
            "With the next entry, takes near and far to the ends of the depth range",
            rf"\frac{{{f} + {n}}}{{{n} - {f}}}" if is_opengl else rf"\frac{{{f}}}{{{n} - {f}}}",
        ),
        (2, 3): (
            "With the entry before, takes near and far to the ends of the depth range",
            rf"\frac{{{'2' if is_opengl else '1'}\cdot {f}\cdot {n}}}{{{n} - {f}}}",
        ),
        (3, 2): ("Copies the distance into w, for the perspective divide", "-1"),
    }
    caption, formula = formulas.get((row, column), ("This coordinate does not depend on that one", "0"))
    return [step(caption, entry, f"= {formula}")]
