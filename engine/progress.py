"""How long work reports, and where it can be cancelled."""

from collections.abc import Callable

# Called with what is being done and the share finished, if known. It may raise Cancelled.
Progress = Callable[[str, float | None], None]


def silent(activity: str, share: float | None) -> None:
    """Progress for callers that do not watch."""
