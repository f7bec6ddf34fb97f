"""What a lab's folder of panels gives the shell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from eigenscope.engine.explanation import Selection

from .jobs import Jobs
from .steps import Steps

LIVE = "live"  # the channel of the job that works out a run's figures


@dataclass(frozen=True)
class Panel:
    name: str  # saved layouts refer to it
    title: str
    widget: QWidget
    tab: str = ""  # a shorter title


@dataclass(frozen=True)
class Split:
    """Parts side by side or stacked, each with its share of the room. A list of panels is a set of tabs."""

    orientation: Qt.Orientation
    parts: Sequence[tuple["Part", float]]


Part = Panel | list[Panel] | Split


def beside(*parts: tuple[Part, float]) -> Split:
    return Split(Qt.Orientation.Horizontal, parts)


def stacked(*parts: tuple[Part, float]) -> Split:
    return Split(Qt.Orientation.Vertical, parts)


def panels_of(part: Part) -> list[Panel]:
    if isinstance(part, Split):
        return [panel for inner, _ in part.parts for panel in panels_of(inner)]
    return part if isinstance(part, list) else [part]


def tab_sets_of(part: Part) -> list[list[Panel]]:
    if isinstance(part, Split):
        return [tabs for inner, _ in part.parts for tabs in tab_sets_of(inner)]
    return [part] if isinstance(part, list) else []


@dataclass(frozen=True)
class Edit:
    changes: dict[str, Any]
    gesture: object = None  # edits that share a gesture are one undo step


class LabView(QObject):
    """Panels draw results and emit selections and edits; they do no maths."""

    edited = Signal(Edit)
    selected = Signal(object)  # a Selection, or None
    checked = Signal(object, object)  # a result, and a Check that only drawing it could make
    sought = Signal(int)  # a step of an animation
    offered = Signal(str, bool)  # a panel's name, and whether this result has anything for it
    raised = Signal(str)  # a panel's name
    retitled = Signal(str, str)  # a panel's name, and its title for this result
    arranged = Signal(str)  # the name of an alternative arrangement, or "" for the usual one
    failed = Signal(object)  # the error of a job that the view started

    arrangement: Split
    settings_share = 0.4  # of the side column; the Inspector has the rest
    figure_size = (1000, 900)  # of the main view in --figure

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.jobs = jobs
        self.topic: str | None = None  # on show, in a lab whose other settings could call for another
        self.alternatives: dict[str, Split] = {}  # for other topics, or other kinds of source

    @property
    def panels(self) -> dict[str, QWidget]:
        """Of every arrangement, by name."""
        splits = (self.arrangement, *self.alternatives.values())
        return {panel.name: panel.widget for split in splits for panel in panels_of(split)}

    def prepare_for(self, result: Any) -> Steps[None]:
        """Build whatever widgets this result needs and the last did not, with a step for each."""
        yield from ()

    def display(self, result: Any, selection: Selection | None) -> None:
        """Called for a new result and for a new selection."""
        raise NotImplementedError

    def main_widget(self, result: Any) -> QWidget:
        """What a picture of the lab shows."""
        return panels_of(self.arrangement)[0].widget

    def display_at_rest(self, result: Any) -> None:
        """Called after a pause, for what is too slow to follow a drag."""

    def complete_figure(self, result: Any) -> None:
        """The part of `display_at_rest` that shows in the main view."""

    def completed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """An edit, with whatever must change along with it. A topic that the lab chose must not change under it."""
        return ({"view": self.topic} if self.topic else {}) | self.stale_after(changes) | changes

    def stale_after(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The other settings that an edit resets."""
        return {}

    def display_state(self, state: Any) -> None:
        """Draw the newest snapshot of the result's run."""
