"""Why a node ranks where it does, and the arithmetic behind the matrix and the clusters."""

from collections.abc import Sequence

from torch import Tensor

from ..explanation import Explanation, LazyRows, counted, number, operand, step
from .pagerank import Surfer
from .spectral import Clusters
from .transitions import Transitions


def explain_rank(surfer: Surfer, rank: Tensor, names: Sequence[str], node: int, title: str) -> Explanation:
    """The node's entry of G times `rank`."""
    senders, chances = surfer.walk.in_links(node)
    flows, order = (rank[senders] * chances).sort(descending=True)
    columns = [part.cpu() for part in (senders[order], rank[senders[order]], chances[order], surfer.damping * flows)]
    stranded, inflow, damping = float(rank[surfer.walk.stranded].sum()), float(flows.sum()), surfer.damping
    share, d = float(surfer.restart[node]), number(damping)
    restart = (1 - damping + damping * stranded) * share
    return Explanation(
        title,
        [
            step(
                "Its share v of the restarts, and of the rank s held by nodes without out-links",
                rf"(1 - d + d\,s)\,v_i = {number(restart)}",
                rf"= (1 - {d} + {d}\cdot {operand(stranded, 3)})\cdot {operand(share, 3)}",
            ),
            step(
                f"What it gets along {counted(len(senders), 'in-link')}",
                rf"d\sum_j P_{{ij}}\,r_j = {d}\cdot {operand(inflow)} = {number(damping * inflow)}",
            ),
            step("Together", f"r_i = {number(restart + damping * inflow, 6)}"),
        ],
        ("from j", "rank", "P", "adds"),
        LazyRows(len(senders), lambda row: (names[int(columns[0][row])], *(float(part[row]) for part in columns[1:]))),
    )


def explain_chance(walk: Transitions, unit: float, names: Sequence[str], source: int, target: int) -> Explanation:
    """`unit` is the weight that the matrix counts as 1."""
    chance, total = float(walk.on_host[target, source]), unit * float(walk.out_weight[source])
    title = f"From {names[source]} to {names[target]}"
    if not total:
        return Explanation(
            title, [step("This node has no out-links, so its rank goes where restarts go", "P_{ij} = 0")]
        )
    line = rf"P_{{ij}} = \frac{{{number(chance * total, 6)}}}{{{number(total, 6)}}} = {number(chance)}"
    return Explanation(title, [step("The weight of this link, over the weight of all its node's out-links", line)])


def explain_cluster(clusters: Clusters, name: str, node: int) -> Explanation:
    label, spectrum = int(clusters.labels[node]), clusters.spectrum
    if label < 0:
        return Explanation(f"{name}: no cluster", [step("It lies in a small piece, apart from the rest of the graph.")])
    row = int((spectrum.nodes == node).nonzero())
    values = spectrum.vectors[row, : len(clusters.centres)]
    distances = (clusters.centres - values / values.norm()).norm(dim=1).tolist()
    return Explanation(
        f"{name}: cluster {label}",
        [
            step(
                "Its entries in the k lowest eigenvectors of L, scaled to length 1",
                rf"u = (v_0,\ldots,v_{{{len(values) - 1}}})/{number(float(values.norm()))}",
            ),
            step(
                "It joins the nearest centre that k-means found", rf"\|u - c_{{{label}}}\| = {number(distances[label])}"
            ),
        ],
        ("i", "λᵢ", "vᵢ", "‖u − cᵢ‖"),
        list(zip(range(len(values)), spectrum.values.tolist(), values.tolist(), distances, strict=False)),
    )


def explain_eigenvalue(clusters: Clusters, index: int) -> Explanation:
    values = clusters.spectrum.values.tolist()
    steps = [
        step("The normalised Laplacian, with direction ignored", r"L = I - D^{-1/2} A\, D^{-1/2}"),
        step(
            "Small when few edges cross the split that v makes",
            rf"\lambda_{{{index}}} = v^\top L\, v = {number(values[index])}",
        ),
    ]
    if index + 1 < len(values):
        gap = rf"{number(values[index + 1])} - {number(values[index])} = {number(values[index + 1] - values[index])}"
        steps.append(step(f"The gap to the next; a wide one would speak for {counted(index + 1, 'cluster')}", gap))
    return Explanation(f"Eigenvalue {index}", steps)


def explain_start(name: str, size: int) -> Explanation:
    return Explanation(
        f"{name} at step 0",
        [
            step("Every node starts with the same rank", rf"r_i = 1/{size}"),
            step("Each step multiplies by G", r"r \leftarrow d\,P r + (1 - d + d\,s)\,v"),
        ],
    )
