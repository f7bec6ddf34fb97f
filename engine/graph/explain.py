"""Why a node ranks where it does."""

from collections.abc import Sequence

from torch import Tensor

from ..explanation import Explanation, counted, number, operand, step
from .transitions import Transitions


def explain_rank(walk: Transitions, rank: Tensor, damping: float, names: Sequence[str], node: int) -> Explanation:
    senders, chances = walk.in_links(node)
    flows, order = (rank[senders] * chances).sort(descending=True)
    senders, chances = senders[order], chances[order]
    stranded, inflow, size = float(rank[walk.out_weight == 0].sum()), float(flows.sum()), len(rank)
    restart = (1 - damping + damping * stranded) / size
    d = number(damping)
    return Explanation(
        f"{names[node]}: place {int((rank > rank[node]).sum()) + 1:,} of {size:,}",
        [
            step(
                "Its share of the restarts, and of the rank s held by nodes without out-links",
                rf"\frac{{1 - d + d\,s}}{{n}} = \frac{{1 - {d} + {d}\cdot {operand(stranded, 3)}}}{{{size}}}",
                f"= {number(restart)}",
            ),
            step(
                f"What it gets along {counted(len(senders), 'in-link')}",
                rf"d\sum_j P_{{ij}}\,r_j = {d}\cdot {operand(inflow)} = {number(damping * inflow)}",
            ),
            step("Together", f"r_i = {number(restart + damping * inflow, 6)}"),
        ],
        ("from j", "rank", "P", "adds"),
        [
            (names[sender], *numbers)
            for sender, *numbers in zip(
                senders.tolist(), rank[senders].tolist(), chances.tolist(), (damping * flows).tolist(), strict=True
            )
        ],
    )
