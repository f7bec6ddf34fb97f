"""Picks a level of detail from measured frame times."""

from collections.abc import Sequence


class Detail:
    """Level 0 is everything; `counts` holds each level's number of primitives, falling."""

    def __init__(self, counts: Sequence[int]) -> None:
        self.counts = [max(count, 1) for count in counts]
        self._seconds: dict[int, float] = {}

    def record(self, level: int, seconds: float) -> bool:
        """Returns whether this was the level's first frame, which also paid for uploads and compiling."""
        is_first = level not in self._seconds
        self._seconds[level] = min(seconds, (seconds + self._seconds.get(level, seconds)) / 2)  # a spike counts half
        return is_first

    def expected(self, level: int) -> float:
        """Seconds for a frame: as measured, or less if a coarser level has since proved cheap."""
        scaled = [
            seconds * self.counts[level] / self.counts[other]
            for other, seconds in self._seconds.items()
            if other >= level
        ]
        return min(scaled, default=float("inf"))

    def finest_within(self, budget: float) -> int:
        coarsest = len(self.counts) - 1
        return next((level for level in range(coarsest) if self.expected(level) <= budget), coarsest)
