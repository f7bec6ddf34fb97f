"""The labelled matrix that labs send each other. Importing this loads neither NumPy nor torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import InputError
from .progress import Progress, silent

MOST_CELLS = 1 << 28  # a gigabyte of float32; of a sparse matrix, only the entries count
MOST_COMPARED = 200_000


@dataclass(eq=False)
class Labelled:
    """Its shape is known at once, and its values are worked out when a lab first asks."""

    name: str
    shape: tuple[int, int]
    make: Callable[[Progress], Any]  # an array, a tensor, or a SciPy sparse array
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    classes: Sequence[str] | None = None  # what each row is an example of
    image_shape: tuple[int, int] | None = None  # of each row or, if this is `shape`, of the whole
    is_sparse: bool = False
    is_signed: bool = True  # may hold negative values
    is_masked: bool = False  # NaN marks a cell with no value, and is no mistake
    leads_from_columns: bool = False  # as a graph, entry (i, j) is an edge from j to i
    _values: list[Any] = field(default_factory=list, init=False, repr=False)

    @property
    def size_text(self) -> str:
        return f"{self.shape[0]:,} × {self.shape[1]:,}"

    @property
    def is_adjacency(self) -> bool:
        return self.shape[0] == self.shape[1] and not self.is_signed

    @property
    def is_image(self) -> bool:
        return self.image_shape == self.shape

    @property
    def usual_neighbours(self) -> int:
        """Of a row, in a similarity graph."""
        return min(10, max(self.shape[0] // 4, 1))

    def require_portable(self) -> None:
        """Refuse a matrix that is too big to send or to export."""
        if not self.is_sparse and (cells := self.shape[0] * self.shape[1]) > MOST_CELLS:
            raise InputError(
                f"{self.name} is {self.size_text}, which is {4 * cells / 1e9:,.1f} GB; "
                f"up to {4 * MOST_CELLS / 1e9:.1f} GB can be sent or exported"
            )

    def require_comparable(self) -> None:
        """Refuse a matrix that has too many rows for each to be compared with every other."""
        if not 3 <= self.shape[0] <= MOST_COMPARED:
            raise InputError(
                f"a similarity graph takes 3 to {MOST_COMPARED:,} rows, and {self.name} is {self.size_text}"
            )

    def values(self, progress: Progress = silent) -> Any:
        """As they are stored. They are never to be changed."""
        if not self._values:
            values = self.make(progress)
            self._values, self.make = [values], lambda _: values  # which lets go of the result that they came from
        return self._values[0]
