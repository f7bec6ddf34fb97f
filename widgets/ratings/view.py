"""R beside its completion, and recommendations beside the items in factor space."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.ratings.result import RatingsResult

from ..cloud import CloudView
from ..controls import text_button
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from ..live_view import LiveView
from ..sheet import SheetView
from ..text import ElidedLabel


class View(LiveView):
    result: RatingsResult
    live: RatingsResult
    settings_share = 0.45

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.space, self.items = CloudView(), SheetView(jobs, "items")
        self.stars = [text_button("☆", f"Rate it {count} of 5") for count in range(1, 6)]
        self.space.picked.connect(self._on_item)
        self.items.picked.connect(self._on_item)
        self.items.failed.connect(self.failed)
        holder, bar = QWidget(), QHBoxLayout()
        bar.setContentsMargins(10, 0, 4, 2)
        self.rated = ElidedLabel(role="muted")
        bar.addWidget(self.rated, 1)
        for place, star in enumerate(self.stars):
            star.clicked.connect(partial(self._on_star, place))
            star.setObjectName("star")
            bar.addWidget(star)
        column = QVBoxLayout(holder)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.items, 1)
        column.addLayout(bar)
        space = Panel("space", "Items in factor space", self.space)
        matrices = beside(
            (self.figure("known", "R, the training ratings: busiest first"), 0.5),
            (self.figure("completed", "Its completion"), 0.5),
        )
        self.arrangement = stacked(
            (matrices, 0.57), (beside((self.figure("errors", "Error by sweep"), 0.45), (space, 0.55)), 0.43)
        )
        lists = stacked((self.figure("recommended", "Recommended"), 0.5), (self.figure("similar", "Similar"), 0.5))
        self.alternatives = {
            "recommend": beside((stacked((space, 0.55), (Panel("items", "Items", holder), 0.45)), 0.58), (lists, 0.42))
        }

    def main_widget(self, result: RatingsResult) -> QWidget:
        return self.main_figure("completed", result.at(())) if result.settings.topic == "fit" else self.space

    def display(self, result: RatingsResult, selection: Selection | None) -> None:
        self.topic = result.settings.topic
        self.arranged.emit("" if result.settings.topic == "fit" else "recommend")
        super().display(result, selection)

    def prepare(self, live: RatingsResult) -> None:
        _ = live.cloud

    def show_live(self, live: RatingsResult) -> None:
        self.mark(self.selection, "known", "completed")
        self.space.set_cloud(live.cloud)
        is_recommending = live.settings.topic == "recommend"
        self.space.noted = [item for item, _ in live.similar] if is_recommending and live.cloud else []
        self.space.choose(live.chosen if is_recommending else live.item)
        self.items.display(live.catalogue.sheet, live.chosen)
        self.retitled.emit(
            "recommended", "For you" if live.user is None else f"For user {live.ratings.users[live.user]}"
        )
        self.retitled.emit("similar", f"Like {live.ratings.titles[live.chosen][:40]}")
        self.rated.setText(f"Your rating of {live.ratings.titles[live.chosen]}")
        for star, rating in zip(self.stars, self._scale(), strict=True):
            star.setText("★" if live.mine.get(live.chosen, -np.inf) >= rating else "☆")

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        if name == "similar":
            self._on_item(self.live.similar[row][0])
        elif name == "recommended":
            super().on_picked("item", self.live.recommended[row][0])
        elif name != "errors":
            super().on_picked(name, row, column)

    def _scale(self) -> list[float]:
        """What each star is worth: 1 to 5 where ratings run so, and else even steps over their range."""
        low, high = self.result.run.known.bounds
        return [round(float(value), 3) for value in np.linspace(1 if high == 5 and low < 1 else low, high, 5)]

    def _on_item(self, item: int | None) -> None:
        self.selected.emit(None)
        self.edited.emit(Edit(self.completed({"item": None if item is None else self.result.ratings.items[item]})))

    def _on_star(self, place: int) -> None:
        """A second click takes the rating back."""
        result, rating = self.result, self._scale()[place]
        mine = {**result.mine, result.chosen: None if result.mine.get(result.chosen) == rating else rating}
        text = "; ".join(f"{result.ratings.items[item]}={value:g}" for item, value in mine.items() if value is not None)
        self.edited.emit(Edit(self.completed({"mine": text or None, "user": None})))
