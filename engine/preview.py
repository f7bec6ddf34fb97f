"""The first rows of a table, as the importer understood them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Preview:
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    count: int  # of all the rows
    has_header: bool
    separator: str
    meaning: str = ""  # of the whole, where its columns have no roles
    uses: Sequence[str] = ()  # of each column while it has no role
