"""Large seeded inputs."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from eigenscope.engine.mvp.sample import trefoil


def web_like(nodes: int, edges: int) -> NDArray[np.int32]:
    """Sites of skewed sizes that link mostly within themselves, a tenth of them only so; 15% of pages link nowhere.

    Closed sites make the power iteration converge as slowly as on the real web, which a random graph does not.
    """
    random = np.random.default_rng(0)
    ends = np.unique(np.minimum(np.cumsum(5 + 40 * random.pareto(1.5, nodes)).astype(np.int64), nodes))
    starts = np.concatenate([[0], ends[:-1]])
    activity = (1 + random.pareto(2.0, nodes)) * (random.random(nodes) > 0.15)
    sources = np.repeat(np.arange(nodes), random.multinomial(edges, activity / activity.sum()))
    site = np.searchsorted(ends, sources, side="right")
    within = starts[site] + (ends - starts)[site] * random.random(edges) ** 2
    anywhere = random.permutation(nodes)[(nodes * random.random(edges) ** 3).astype(np.int64)]
    leaves = (random.random(edges) < 0.1) & (site % 10 > 0)
    return np.stack([sources, np.where(leaves, anywhere, within)], axis=1).astype(np.int32)


def social(nodes: int, edges: int, groups: int, mixing: float = 0.3) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Friendships among people of skewed popularity, mostly within equal groups; and each person's group."""
    random = np.random.default_rng(0)
    popularity = (1 + random.pareto(2.0, nodes)).cumsum()
    bounds = np.append(0, popularity[np.arange(1, groups + 1) * nodes // groups - 1])
    group = np.arange(nodes) * groups // nodes
    sources = popularity.searchsorted(np.sort(random.random(edges)) * popularity[-1])
    into = np.where(random.random(edges) < mixing, random.integers(0, groups, edges), group[sources])
    targets = popularity.searchsorted(bounds[into] + random.random(edges) * np.diff(bounds)[into])
    shuffled = random.permutation(nodes)  # real ids say nothing of the groups
    pairs = shuffled[np.stack([sources, targets], axis=1)[sources != targets]]
    return pairs[pairs[:, 0].argsort(kind="stable")].astype(np.int32), group[shuffled.argsort()]


def write_columns(path: Path, *blocks: tuple[str, NDArray[np.generic]]) -> Path:
    """Each block's rows as lines of text, after its keyword if it has one."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    with path.open("wb") as file:
        for keyword, rows in blocks:
            columns = ([pa.repeat(keyword, len(rows))] if keyword else []) + [pa.array(column) for column in rows.T]
            pyarrow.csv.write_csv(pa.table(columns, [str(index) for index in range(len(columns))]), file, options)
    return path


def write_knot(path: Path, vertices: int, with_faces: bool = True) -> Path:
    """A trefoil as OBJ or as binary PLY, by the path's ending."""
    around = round((vertices / 10) ** 0.5)
    mesh = trefoil(vertices // around, around)
    points, faces = mesh.vertices.astype("<f4"), mesh.faces[: None if with_faces else 0]
    if path.suffix == ".obj":
        return write_columns(path, ("v", points), ("f", faces + 1))
    records = np.empty(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    records["count"], records["corners"] = 3, faces
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path.write_bytes(header.encode() + points.tobytes() + records.tobytes())
    return path
