"""PageRank of 100M edges, once. It needs about 10 GB of memory and 2 GB of disk."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .inputs import web_like, write_columns
from .timing import Row, measured

_SCRIPT = """
import time, eigenscope
eigenscope.compute("graph", device="{device}")
start = time.perf_counter()
result = eigenscope.compute("graph", text, device="{device}")
print(time.perf_counter() - start)
"""


def run(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = write_columns(Path(folder, "web.txt"), ("", web_like(10_000_000, 100_000_000)))
        peak, output = measured(_SCRIPT.format(device=device), str(path))
    yield Row("PageRank from the file, 10M nodes, 100M edges", float(output.split()[0]))
    yield Row("Its peak memory", peak, unit="MB")
