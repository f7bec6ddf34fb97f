"""The arithmetic behind one score, and behind one pair's turn."""

import math
from collections.abc import Sequence

from ..explanation import Explanation, bracketed, number, step, sum_of_products
from .rotation import pair_of, partners
from .rotor import Rotor


def explain_score(rotor: Rotor, m: int, n: int) -> Explanation:
    q, k = rotor.arrows(m, n)
    shares = (q * k).sum(1)
    by_distance = float(rotor.score_at(range(m - n, m - n + 1)))
    return Explanation(
        f"Score of a query at {m:,} and a key at {n:,}",
        [
            step(
                "Turn each vector by its position, then take the dot product",
                rf"(R_{{{m}}}\,q)\cdot(R_{{{n}}}\,k) = {number(float(shares.sum()), 6)}",
            ),
            step(
                "The same, from the distance alone",
                rf"(R_{{m-n}}\,q)\cdot k = (R_{{{m - n}}}\,q)\cdot k = {number(by_distance, 6)}",
            ),
        ],
        ("pair", "θ", "(m − n)·θ", "share"),
        [
            (pair, theta, (m - n) * theta, share)
            for pair, (theta, share) in enumerate(zip(rotor.frequencies.tolist(), shares.tolist(), strict=True))
        ],
    )


def explain_pair(rotor: Rotor, pair: int, m: int, n: int) -> Explanation:
    theta = float(rotor.frequencies[pair])
    dimensions = list(partners(len(rotor.q), rotor.pairing)[pair])
    q, k = rotor.arrows(m, n)[:, pair].tolist()
    steps = [step("Radians per position", rf"\theta_{{{pair}}} = {number(theta)}")]
    for name, position, vector, turned in (("q", m, rotor.q, q), ("k", n, rotor.k, k)):
        caption = f"{name} turns by {position:,} θ = {position * theta:,.9g} radians"
        steps.append(step(caption, turning(position * theta, vector[dimensions].tolist(), turned, rotor.gain)))
    share = number(q[0] * k[0] + q[1] * k[1])
    steps.append(step("This pair's share of the score", rf"q\cdot k = {share}", *sum_of_products(q, k, 3)))
    return Explanation("Pair {}: dimensions {} and {}".format(pair, *dimensions), steps)


def turning(angle: float, before: Sequence[float], after: Sequence[float], gain: float = 1.0) -> str:
    """One pair's 2×2 rotation, written out."""
    cos, sin = math.cos(angle), math.sin(angle)
    given, result = (bracketed([value] for value in vector) for vector in (before, after))
    return f"{'' if gain == 1 else number(gain)}{bracketed([[cos, -sin], [sin, cos]])}{given} = {result}"


def explain_entry(rotor: Rotor, position: int, row: int, column: int, name: str = "R") -> Explanation:
    width = len(rotor.q)
    pair, title = pair_of(row, width, rotor.pairing), f"{name}, row {row}, column {column}"
    if column not in partners(width, rotor.pairing)[pair]:
        return Explanation(
            title, [step("These dimensions are in different pairs, which never mix", f"{name}_{{{row},{column}}} = 0")]
        )
    function = r"\cos" if row == column else r"\sin" if row > column else r"-\sin"
    angle, value = position * float(rotor.frequencies[pair]), rotor.matrix_at(position).value(row, column)
    lines = (rf"{function}({position}\,\theta_{{{pair}}})", rf"= {function}({number(angle, 9)}) = {number(value)}")
    return Explanation(title, [step(f"Part of pair {pair}'s 2×2 block", *lines)])
