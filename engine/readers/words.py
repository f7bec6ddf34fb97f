"""Lines of whitespace-separated words, split and converted in bulk, with line numbers for messages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..devices import CPU, require_memory
from ..errors import InputError

Array = NDArray[Any]


def to_numbers(words: Any, dtype: type[np.generic], line_of: Callable[[int], int]) -> Array:
    """Convert an Arrow array of text, or name the first word that is not a finite number."""
    target = pa.from_numpy_dtype(dtype)
    try:
        values: Array = pc.cast(words, target).to_numpy(zero_copy_only=False, writable=True)
        if np.isfinite(values).all():
            return values
        bad = int(np.isfinite(values).argmin())
    except pa.ArrowInvalid:
        bad, stop = 0, len(words)
        while stop - bad > 1:  # Arrow does not say where a cast failed
            middle = (bad + stop) // 2
            try:
                pc.cast(words[bad:middle], target)
                bad = middle
            except pa.ArrowInvalid:
                stop = middle
    expected = "a whole number" if np.issubdtype(dtype, np.integer) else "a finite number"
    raise InputError(f"line {line_of(bad)}: {words[bad].as_py()[:40]!r} is not {expected}")


def is_count(word: str) -> bool:
    """Whether `int` takes it, and gives what fits 64 bits."""
    return word.isdecimal() and len(word) < 19


def ranges(starts: Array, counts: Array) -> Array:
    """start, start + 1, … for each start and count, joined."""
    joined: Array = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    joined += np.arange(len(joined))
    return joined


@dataclass(frozen=True)
class Lines:
    """The lines of a text that hold anything but a # comment."""

    words: Any  # Arrow array of every word in the text
    starts: Array  # of each line in `words`
    counts: Array
    numbers: Array  # counted from 1

    @classmethod
    def of(cls, text: str, first_line: int = 1) -> Self:
        require_memory(4 * len(text) + 60 * text.count("\n"), CPU, "splitting its lines")
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
        if pc.any(pc.match_substring(lines, "#")).as_py():
            lines = pc.list_element(pc.split_pattern(lines, "#", max_splits=1), 0)
        lines = pc.ascii_trim_whitespace(lines)
        filled = np.flatnonzero(pc.binary_length(lines).to_numpy())
        split = pc.ascii_split_whitespace(lines)
        offsets = split.offsets.to_numpy().astype(np.int64)
        return cls(split.values, offsets[filled], np.diff(offsets)[filled], filled + first_line)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | Array) -> Self:
        return type(self)(self.words, self.starts[which], self.counts[which], self.numbers[which])

    def starting_with(self, keyword: str) -> Self:
        return self[pc.equal(self.words.take(self.starts), keyword).to_numpy(zero_copy_only=False)]

    def row(self, index: int) -> list[str]:
        words: list[str] = self.words.slice(self.starts[index], self.counts[index]).to_pylist()
        return words

    def table(self, first: int, width: int, dtype: type[np.generic] = np.float64) -> Array:
        """(lines, width) numbers, from word `first` of each line."""
        return self.ragged(first, np.full(len(self), width), dtype).reshape(-1, width)

    def ragged(self, first: int, counts: Array, dtype: type[np.generic], until: str | None = None) -> Array:
        """counts[i] numbers from word `first` of line i, joined. Each word is read up to `until`."""
        short = (self.counts - first < counts) | (counts < 0)
        if short.any():
            raise InputError(f"line {self.numbers[short.argmax()]} is cut short: it has too few values")
        words = self.words.take(ranges(self.starts + first, counts))
        if until and pc.any(pc.match_substring(words, until)).as_py():
            words = pc.list_element(pc.split_pattern(words, until, max_splits=1), 0)
        return to_numbers(words, dtype, lambda index: int(np.repeat(self.numbers, counts)[index]))
