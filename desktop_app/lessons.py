"""Lessons: steps that set a lab's state, quote its numbers, and know when their question is answered."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from pydantic import Field

from .document import Document
from .engine.explanation import Selection
from .engine.settings import Settings
from .engine.sources import SAMPLE
from .labs import LABS
from .snapshot import Look, Record, Snapshot

if TYPE_CHECKING:
    from .engine.result import Result

_QUOTE = re.compile(r"\{([\w.-]{1,80})(?::(,?(?:\.\d)?[defg%]?))?\}")


class Condition(Record):
    figure: str
    at_least: float | None = None
    at_most: float | None = None
    equals: Any = None


class Solution(Record):
    settings: dict[str, Any] = {}
    look: Look | None = None


class Question(Record):
    text: str
    goal: list[Condition]
    solution: Solution
    answer: str


@dataclass(frozen=True)
class Step:
    snapshot: Snapshot
    text: str
    title: str = ""
    question: Question | None = None

    def solved(self) -> Snapshot:
        assert self.question
        start, solution = self.snapshot, self.question.solution
        document = Document(start.document.source, start.document.settings.changed(**solution.settings))
        return Snapshot(start.lab, document, solution.look or start.look)


class _StoredStep(Record):
    title: str
    settings: dict[str, Any] = {}
    look: Look = Field(default_factory=Look)
    text: str
    question: Question


class _Tour(Record):
    steps: list[_StoredStep]


@cache
def tour_of(lab: str) -> tuple[Step, ...]:
    """On the lab's sample, so that it needs no network."""
    stored = _Tour.model_validate_json((files("eigenscope.resources") / "lessons" / f"{lab}.json").read_bytes())
    settings = LABS[lab].settings
    return tuple(
        Step(
            Snapshot(lab, Document(SAMPLE, settings.of(**step.settings)), step.look),
            step.text,
            step.title,
            step.question,
        )
        for step in stored.steps
    )


class Figures:
    """A result's numbers by name, as in `top.0.pagerank` or `settings.damping`. For a worker."""

    def __init__(self, result: "Result", settings: Settings, selection: Selection | None, step: int) -> None:
        chosen = {name: value for name, value in settings if value is not None}
        self._values = {
            **result.summary(),
            **result.facts(),
            "settings": result.hints().automatic | chosen,
            "selection": vars(selection) if selection else {},
            "step": step,
        }

    def __getitem__(self, name: str) -> Any:
        """None if there is no such figure."""
        value: Any = self._values
        for key in name.split("."):
            if isinstance(value, Mapping):
                value = value.get(key)
            elif isinstance(value, Sequence) and re.fullmatch(r"-?\d+", key) and -len(value) <= int(key) < len(value):
                value = value[int(key)]
            else:
                return None
        return value

    def filled(self, text: str) -> str:
        """Braces that name no figure stay as they are."""

        def quoted(match: re.Match[str]) -> str:
            if isinstance(value := self[match[1]], str):
                return value
            try:
                text = format(value, match[2] or ("," if isinstance(value, int) else ".4g"))
                return re.sub(r"^-(?=[0.]+%?$)", "", text).replace("-", "−")
            except (TypeError, ValueError):
                return match[0]

        return _QUOTE.sub(quoted, text)

    def meet(self, goal: Sequence[Condition]) -> bool:
        return all(self._meets(condition, self[condition.figure]) for condition in goal)

    @staticmethod
    def _meets(condition: Condition, value: Any) -> bool:
        if condition.at_least is None and condition.at_most is None:
            return bool(value == condition.equals)
        low, high = (value if bound is None else bound for bound in (condition.at_least, condition.at_most))
        return isinstance(value, int | float) and low <= value <= high


def unfilled(text: str) -> str:
    """While the figures are being worked out."""
    return _QUOTE.sub("…", text)
