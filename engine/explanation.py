"""What the Inspector shows, and helpers that put real operands into LaTeX."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Selection:
    """One number: a cell of a named matrix, or a row of a named list."""

    item: str
    row: int
    column: int = 0


@dataclass(frozen=True)
class Step:
    """Plain text, then lines of LaTeX. Users' own text belongs in the caption, never in the LaTeX."""

    caption: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Explanation:
    title: str
    steps: Sequence[Step]
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str | int | float]] = ()  # every term of a sum too long to typeset


class LazyRows(Sequence[Any]):
    """Terms or titles that are worked out as they scroll into view."""

    def __init__(self, count: int, row: Callable[[int], Any]) -> None:
        self._count, self._row = count, row

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._row(range(self._count)[int(index)])


def step(caption: str, *lines: str) -> Step:
    return Step(caption, lines)


def number(value: float, digits: int = 4) -> str:
    if math.isinf(value):
        return r"\infty" if value > 0 else r"-\infty"
    mantissa, _, exponent = f"{abs(value):.{digits}g}".partition("e")
    if value < 0:
        mantissa = rf"\text{{−{mantissa}}}"  # a bare minus would be spaced as a subtraction
    return rf"{mantissa}\times 10^{{{int(exponent)}}}" if exponent else mantissa


def operand(value: float, digits: int = 4) -> str:
    """A number that can stand inside a product."""
    text = number(value, digits)
    return f"({text})" if value < 0 or "times" in text else text


def sum_of_products(left: Sequence[float], right: Sequence[float], digits: int = 4) -> list[str]:
    """`= a·b + c·d + …`, two terms a line; past four terms the rest is left to the table."""
    terms = [rf"{operand(a, digits)}\cdot {operand(b, digits)}" for a, b in zip(left[:4], right[:4], strict=True)]
    if len(left) > 4:
        terms[3] = r"\cdots"
    lines = [" + ".join(terms[start : start + 2]) for start in range(0, len(terms), 2)]
    return [f"= {lines[0]}", *(rf"\quad + {line}" for line in lines[1:])]


def product_rows(left: Sequence[float], right: Sequence[float]) -> list[tuple[int, float, float, float]]:
    return [(index, a, b, a * b) for index, (a, b) in enumerate(zip(left, right, strict=True))]


def bracketed(rows: Iterable[Iterable[float]], digits: int = 3) -> str:
    body = r" \\ ".join(" & ".join(number(value, digits) for value in row) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
