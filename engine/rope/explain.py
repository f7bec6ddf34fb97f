"""The arithmetic behind one score, and behind one pair's turn."""

import math

import torch

from ..explanation import Explanation, bracketed, number, step, sum_of_products
from .rotation import pairs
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
    first, second = (int(side[pair]) for side in pairs(torch.arange(len(rotor.q), device="cpu"), rotor.pairing))
    q, k = rotor.arrows(m, n)[:, pair].tolist()
    gain = "" if rotor.gain == 1 else number(rotor.gain)
    steps = [step("Radians per position", rf"\theta_{{{pair}}} = {number(theta)}")]
    for name, position, vector, turned in (("q", m, rotor.q, q), ("k", n, rotor.k, k)):
        cos, sin = math.cos(position * theta), math.sin(position * theta)
        before = bracketed([[float(vector[first])], [float(vector[second])]])
        steps.append(
            step(
                f"{name} turns by {position:,} θ = {position * theta:,.6g} radians",
                f"{gain}{bracketed([[cos, -sin], [sin, cos]])}{before} = {bracketed([[turned[0]], [turned[1]]])}",
            )
        )
    share = number(q[0] * k[0] + q[1] * k[1])
    steps.append(step("This pair's share of the score", rf"q\cdot k = {share}", *sum_of_products(q, k, 3)))
    return Explanation(f"Pair {pair}: dimensions {first} and {second}", steps)
