"""What the views of one head have in common."""

from dataclasses import dataclass, replace

from ..explanation import counted
from ..matrix import Axis
from ..settings import FormHints
from ..transformer.capture import Capture, Layer
from .passes import Passes
from .result import RopeResult


def axes_of(capture: Capture) -> tuple[Axis, Axis]:
    labels = None if capture.kind == "example" else capture.tokens.labels
    return Axis("query", len(capture.tokens), labels), Axis("key", len(capture.tokens), labels)


def cell_title(capture: Capture, query: int, key: int) -> str:
    if capture.kind == "example":
        return f"Query {query:,} on key {key:,}"
    return f"Query {query:,} “{capture.tokens.labels[query]}” on key {key:,} “{capture.tokens.labels[key]}”"


@dataclass(frozen=True)
class HeadResult(RopeResult):
    passes: Passes
    layer: Layer

    @property
    def index(self) -> int:
        return self.passes.index(self.settings.layer)

    @property
    def caption(self) -> str:
        count = len(self.passes.own.tokens)
        if self.passes.is_seeded:
            return f"{super().caption} · no weights: seeded q and k at {count:,} positions"
        return f"{super().caption} · {counted(count, 'token')}"

    def hints(self) -> FormHints:
        hints = super().hints()
        unused = {"text", "head", "dtype"} if self.passes.is_seeded else {"length", "pairing", "vectors"}
        return replace(hints, highest=hints.highest | {"head": len(self.layer) - 1}, unused=hints.unused | unused)
