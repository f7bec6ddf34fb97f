"""The graph lab's settings."""

from typing import Literal

from ..settings import Settings, setting

_READING = "Reading the file"


class GraphSettings(Settings):
    damping: float = setting(
        0.85, "Damping", "The chance of following a link, not restarting.", ge=0, le=0.99, slider=True, sticky=True
    )
    directed: bool | None = setting(None, "Directed", "Whether an edge runs one way only. Automatic: as the file says.")
    weighted: bool | None = setting(None, "Weighted", "Whether edges have weights. Automatic: if the file has them.")
    header: bool | None = setting(None, "Header row", "Whether the first row names the columns.", group=_READING)
    source_column: str | None = setting(
        None, "Source column", "Where edges start: a name, or a number from 0.", group=_READING
    )
    target_column: str | None = setting(
        None, "Target column", "Where edges end: a name, or a number from 0.", group=_READING
    )
    weight_column: str | None = setting(
        None, "Weight column", "The weights: a name, or a number from 0.", group=_READING
    )
    decimal: Literal["point", "comma"] | None = setting(
        None, "Decimal mark", "The decimal mark of the weights.", group=_READING
    )
