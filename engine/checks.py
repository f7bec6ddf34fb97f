"""A self-check: one error against an independent computation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isnan


@dataclass(frozen=True)
class Check:
    claim: str  # reads after a tick: "matches the model"
    method: str
    error: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance


def worst(checks: Sequence[Check]) -> Check:
    """A failed check if there is one, else the one with the largest error."""
    return max(checks, key=lambda check: (not check.passed, inf if isnan(check.error) else check.error))
