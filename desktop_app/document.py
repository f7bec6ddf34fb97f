"""What a lab is showing, and the undo history of that."""

from dataclasses import dataclass

from .engine.settings import Settings
from .engine.sources import Source


@dataclass(frozen=True)
class Document:
    source: Source
    settings: Settings


class History:
    def __init__(self, first: Document) -> None:
        self.present = first
        self._past: list[Document] = []
        self._future: list[Document] = []
        self._gesture: object = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def push(self, document: Document, gesture: object = None) -> None:
        """The changes of one gesture make one step."""
        if document == self.present:
            return
        if gesture is None or gesture is not self._gesture:
            self._past.append(self.present)
        self.present, self._future, self._gesture = document, [], gesture

    def undo(self) -> None:
        self._future.append(self.present)
        self.present, self._gesture = self._past.pop(), None

    def redo(self) -> None:
        self._past.append(self.present)
        self.present, self._gesture = self._future.pop(), None

    def fall_back_to(self, document: Document) -> None:
        """Forget the steps that led on from a document, as they came to nothing."""
        while self.present != document and document in self._past:
            self.present = self._past.pop()
        self.present, self._gesture = document, None
