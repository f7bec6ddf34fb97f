"""The arithmetic behind a lookup, a cosine and a component."""

from collections.abc import Sequence

from torch import Tensor

from ..explanation import Explanation, Step, number, product_rows, step, sum_of_products
from ..pca import Pca
from .search import Term
from .vectors import Vectors


def lookup_steps(vectors: Vectors, terms: list[Term]) -> list[Step]:
    term = terms[0]
    opening = r",\ ".join(number(value, 2) for value in term.vector[:2].tolist()) + r",\ \dots"
    if not term.rows:
        steps = [step(f"{term.word[:60]!r} is embedded as the lines were", f"a = ({opening})")]
    elif len(term.rows) == 1:
        also = "".join(f". {vectors.shown[row]} is another token, row {row:,}" for row in term.twins)
        steps = [
            step(
                f"A one-hot row times the table picks out {vectors.shown[term.rows[0]][:60]}{also}",
                rf"(0 \cdots \underset{{{term.rows[0]}}}{{1}} \cdots 0)\,E = ({opening})",
            )
        ]
    else:
        rows = " + ".join(f"E_{{{row}}}" for row in term.rows[:2]) + r" + \cdots" * (len(term.rows) > 2)
        pieces = " | ".join(vectors.shown[row] for row in term.rows) if vectors.tokenize else ""
        pieces += ". ⟨n⟩ is token n, a part of a letter's bytes" * ("⟨" in pieces)
        steps = [
            step(
                f"{term.word} is {len(term.rows)} {vectors.noun}s, so it takes their mean. {pieces}",
                rf"({rows}) / {len(term.rows)} = ({opening})",
            )
        ]
    if len(terms) > 1:
        total = " ".join(f"{'+' if other.sign > 0 else '−'} {other.word}" for other in terms)[2:]
        steps.append(step(f"Each word is scaled to length 1, then a = {total}"))
    return steps


def explain_cosine(title: str, a: Tensor, b: Tensor, is_centred: bool, before: Sequence[Step] = ()) -> Explanation:
    a, b = a.double(), b.double()
    dot, first, second = float(a @ b), float(a.norm()), float(b.norm())
    if not first * second:
        return Explanation(title, [step("A zero vector has no direction, and so no cosine", r"\|a\|\,\|b\| = 0")])
    left, right = a.tolist(), b.tolist()
    steps = [
        step(
            "The dot product over both lengths" + ", with the mean row taken from each" * is_centred,
            rf"\frac{{a\cdot b}}{{\|a\|\,\|b\|}} = \frac{{{number(dot)}}}{{{number(first)}\cdot {number(second)}}}"
            rf" = {number(dot / (first * second))}",
        ),
        step("The dot product", rf"a\cdot b = {number(dot)}", *sum_of_products(left, right, 2)),
    ]
    return Explanation(title, [*before, *steps], ("i", "a", "b", "product"), product_rows(left, right))


def explain_component(vectors: Vectors, pca: Pca, index: int) -> Explanation:
    i, variance, direction = index + 1, float(pca.variances[index]), pca.components[index]
    steps = [
        step("An eigenvector of the covariance matrix", rf"C\,u_{{{i}}} = {number(variance)}\,u_{{{i}}}"),
        step(
            "Its share of the variance",
            rf"\frac{{{number(variance)}}}{{{number(pca.total)}}} = {number(variance / pca.total)}",
        ),
        step("A row's place along it", rf"u_{{{i}}}\cdot(x - \mu)"),
    ]
    order, entries = direction.abs().argsort(descending=True).tolist(), direction.tolist()
    return Explanation(
        f"Component {i}", steps, ("column", "entry"), [(vectors.title_of(at), entries[at]) for at in order]
    )
