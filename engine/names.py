"""Many texts, held in Arrow so that a million of them are not a million Python objects."""

import csv
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .devices import CPU, require_memory
from .errors import InputError

_SCANS = 12


class Names(Sequence[str]):
    def __init__(self, texts: Any) -> None:
        is_arrow = isinstance(texts, pa.Array | pa.ChunkedArray)
        array = texts.cast(pa.large_string()) if is_arrow else pa.array(texts, pa.large_string())
        self.array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        self._searches = 0
        self._sorted: NDArray[Any] | None = None

    @classmethod
    def numbered(cls, count: int, first: int = 0) -> "Names":
        return cls(pa.array(np.arange(first, first + count, dtype=np.int32)))

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.array[index].to_pylist() if isinstance(index, slice) else self.array[index].as_py()

    def find(self, text: str) -> int | None:
        """The first such text. An index is built once it has been asked often enough to pay."""
        self._searches += 1
        if self._searches < _SCANS or self.array.null_count:
            index: int = pc.index(self.array, text).as_py()
            return None if index < 0 else index
        if self._sorted is None:
            self._sorted = pc.array_sort_indices(self.array).to_numpy()
        place = bisect_left(self._sorted, text, key=lambda row: self[int(row)])
        return int(self._sorted[place]) if place < len(self) and self[int(self._sorted[place])] == text else None

    def containing(self, text: str) -> NDArray[np.bool_]:
        is_short = len(text) < 1000  # to ignore case, Arrow compiles a pattern, and it aborts on a long one
        return np.asarray(pc.match_substring(self.array, text, ignore_case=is_short).fill_null(False))

    def to_numpy(self) -> NDArray[np.str_]:
        longest = pc.max(pc.utf8_length(self.array)).as_py() or 0
        require_memory(4 * len(self) * longest, CPU, "the array of names")
        return np.array(self[:], dtype=str)


def listed_in(text: str) -> list[str]:
    """Names that were typed as one line of CSV."""
    try:
        return next(csv.reader([text], skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"names are listed apart by commas, and {text[:40]!r} is not") from error


def natural_key(name: str) -> list[str | int]:
    """Sorts 2 before 10, whatever the case."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,99})", name.lower()))]
