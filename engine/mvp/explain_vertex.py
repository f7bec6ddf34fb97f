"""One vertex, followed through every space."""

from ..explanation import Explanation, Step, number, operand, step
from .mesh import Mesh
from .pipeline import PLANES, SPACES, Pipeline


def explain_vertex(pipeline: Pipeline, mesh: Mesh, index: int) -> Explanation:
    local, digits = mesh.local[index : index + 1], mesh.digits
    points = {space: pipeline.coordinates(local, space)[0].tolist() for space in SPACES}
    clipped_by = [plane for plane, clips in zip(PLANES, pipeline.outside(local)[0].tolist(), strict=True) if clips]
    verdict = f"clipped by {', '.join(clipped_by)}" if clipped_by else "inside the frustum"

    def tuple_of(values: list[float], digits: int) -> str:
        return f"({', '.join(number(value, digits) for value in values)})"

    steps = [step("Local, from the file", tuple_of(points["local"], digits))]
    for (letter, matrix), before, after in zip(pipeline.factors, SPACES, SPACES[1:4], strict=False):
        shown = digits if before in ("local", "world") else 4
        rows = zip("xyzw", matrix.tolist(), points[after], strict=True)
        lines = [
            line for name, row, value in rows for line in _row_times_column(name, row, points[before], value, shown)
        ]
        steps.append(Step(f"{after.capitalize()}: each row of {letter} times that", lines))

    *clip, w = points["clip"]
    low = number(pipeline.lowest_depth * w)
    steps.append(
        step(f"Against the planes: {verdict}", rf"|x|, |y| \le {number(w)}, \quad {low} \le z \le {number(w)}")
    )
    if w <= 0:
        return Explanation(
            f"Vertex {index:,}: {verdict}",
            [*steps, step("w is not positive: it is behind the camera, and is never divided")],
        )
    ndc, viewport = points["NDC"], pipeline.viewport.tolist()
    steps.append(step("NDC: divided by w", rf"{tuple_of(clip, 4)} / {operand(w)}", f"= {tuple_of(ndc[:3], 4)}"))
    lines = [
        rf"{name} = {operand(viewport[axis][axis])}\cdot {operand(ndc[axis])} + {operand(viewport[axis][3])}"
        f" = {number(points['window'][axis], 5)}"
        for axis, name in enumerate("xyz")
    ]
    steps.append(Step("Window: pixels and depth", lines))
    return Explanation(f"Vertex {index:,}: {verdict}", steps)


def _row_times_column(name: str, row: list[float], column: list[float], value: float, digits: int) -> list[str]:
    """Every term, on as many lines as it takes to stay readable."""
    terms = [rf"{operand(a, digits)}{{\cdot}}{operand(b, digits)}" for a, b in zip(row, column, strict=True)]
    per_line = 1 if digits > 8 else 2 if any(entry not in (0, 1) for entry in row) or digits > 4 else 4
    lines = [" + ".join(terms[start : start + per_line]) for start in range(0, 4, per_line)]
    lines = [f"{name} = {lines[0]}", *(rf"\quad + {line}" for line in lines[1:])]
    return [*lines[:-1], f"{lines[-1]} = {number(value, digits)}"]
