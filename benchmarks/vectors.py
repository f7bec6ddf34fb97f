"""Word vectors from a file to neighbours, against gensim, and one query against one pass of NumPy."""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import eigenscope

from .timing import Row, fastest

ROWS, WIDTH = 400_000, 100


def run(device: str) -> Iterator[Row]:
    from gensim.models import KeyedVectors

    values, found = np.random.default_rng(0).normal(0, 0.4, (ROWS, WIDTH)).round(5), {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vectors.txt")
        with path.open("wb") as file:
            file.write(f"{ROWS} {WIDTH}\n".encode())
            table = pa.table([[f"word{row}" for row in range(ROWS)], *values.T], list(map(str, range(WIDTH + 1))))
            pyarrow.csv.write_csv(
                table, file, pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
            )
        ours = fastest(
            lambda: found.update(ours=eigenscope.compute("embeddings", path, query="word7", device=device)), 3, device
        )
        theirs = fastest(lambda: found.update(theirs=KeyedVectors.load_word2vec_format(path).most_similar("word7")), 1)
    result, table = found["ours"], values.astype(np.float32)
    is_same = [word for word, _ in result.neighbours("word7")] == [word for word, _ in found["theirs"]]
    note = f"{'the same' if is_same else 'OTHER'} neighbours; ours includes the PCA"
    yield Row("400,000 × 100 vectors as text, from the file to neighbours", ours, "gensim", theirs, 8, note)
    rows = count(ROWS - 1, -1000)
    ours = fastest(lambda: result.neighbours(f"word{next(rows)}"), 40, device)
    yield Row("One more query", ours, "a NumPy product", fastest(lambda: table @ table[7], 40), 1 / 1.2)
