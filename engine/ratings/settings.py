"""The ratings lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

_reading = partial(setting, group="Files", folded=True)
_COLUMN = "A column's name, or its number from 0."


class RatingsSettings(Settings):
    view: Literal["fit", "recommend"] | None = setting(
        None,
        "View",
        "Automatic: recommendations with --user, --item or --mine.",
        is_topic=True,
        parts=("Fit", "Recommend"),
    )
    user: str | None = setting(
        None, "User", "Whose recommendations. Automatic: yours, or the first user's.", topics=("recommend",)
    )
    item: str | None = setting(None, "Item", "An id or a title, for its similar items.", topics=("recommend",))
    mine: str | None = setting(
        None, "Your ratings", "Ids or titles with a rating each: 1=5; 296=4.5.", topics=("recommend",)
    )
    rank: int = setting(16, "Rank", "Factors for each user and item; 0 leaves the biases.", ge=0, le=64, slider=True)
    penalty: float = setting(
        13.0,
        "Penalty λ",
        "On the factors' squares, for ratings of variance 1.",
        ge=0.01,
        le=1e4,
        logarithmic=(0.1, 300),
    )
    sweeps: int = setting(6, "Sweeps", "Each solves for every user, then for every item.", ge=1, le=200)

    test: str | None = _reading(None, "Test file", "Ratings to hold out. Automatic: a seeded fifth.", is_path=True)
    seed: int = _reading(0, "Seed", "Of the split and the first factors.", ge=0, le=2**31)
    sheet: str | None = _reading(None, "Sheet", "The workbook's sheet.")
    header: bool | None = _reading(None, "Header row", "Whether the first row names the columns.")
    user_column: str | None = _reading(None, "User", _COLUMN, is_column=True)
    item_column: str | None = _reading(None, "Item", _COLUMN, is_column=True)
    rating_column: str | None = _reading(None, "Rating", _COLUMN, is_column=True)
    decimal: Literal["point", "comma"] | None = _reading(None, "Decimal mark", "Of the ratings.")

    @property
    def topic(self) -> str:
        return self.view or ("recommend" if self.user or self.item or self.mine else "fit")
