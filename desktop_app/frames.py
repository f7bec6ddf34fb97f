"""A caller's data frame as a source. Its header and its index are never taken for data."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from .engine.errors import InputError
from .engine.exchange import of_values
from .engine.names import Names
from .engine.sources import Packed, Source

_NAME = "Data frame"


def is_frame(value: Any) -> bool:
    """Or a series; pandas itself is not needed."""
    return hasattr(value, "iloc") and hasattr(value, "index")


def is_adjacency(frame: Any) -> bool:
    is_square = frame.ndim == 2 and _is_numeric(frame) and frame.index.equals(frame.columns)
    return bool(is_square and (frame >= 0).all(axis=None))


def source_of_frame(frame: Any, lab: str, labels: Names | None) -> Source:
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if frame.empty:
        raise InputError("the data frame is empty")
    titles, is_numbered = _texts(frame.columns), np.array_equal(frame.index, np.arange(len(frame)))
    rows = labels or (None if is_numbered else Names(_texts(frame.index)))
    if _is_numeric(frame) and (lab in ("matrix", "mvp", "attention") or (lab == "graph" and is_adjacency(frame))):
        return Source.holding(of_values(_NAME, frame.to_numpy(float, copy=True), rows=rows, columns=Names(titles)))
    columns = [_column(frame.iloc[:, at]) for at in range(len(titles))]
    if rows and lab == "embeddings":
        # A column of numbers is a measurement, so names that could pass for one get a word.
        could_pass = 2 * sum(text[:1] in "+-.0123456789" for text in rows) >= len(rows)
        named = [f"{frame.index.name or 'row'} {text}" for text in rows] if could_pass else list(rows)
        titles, columns = ["row name" if "name" in titles else "name", *titles], [pa.array(named), *columns]
    pyarrow.parquet.write_table(pa.table(columns, titles), file := io.BytesIO())
    return Source.holding(Packed(_NAME, ".parquet", file.getvalue()))


def _is_numeric(frame: Any) -> bool:
    return all(kind.kind in "biuf" for kind in frame.dtypes) and not frame.isna().any(axis=None)


def _texts(index: Any) -> list[str]:
    return [" ".join(map(str, entry)).strip() if isinstance(entry, tuple) else str(entry) for entry in index]


def _column(series: Any) -> Any:
    return pa.array(series if series.dtype.kind in "biuf" else series.astype("string"), from_pandas=True)
