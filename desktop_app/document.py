"""What a lab is showing, and the undo history of that."""

from dataclasses import dataclass

from .engine.labelled import MOST_CELLS, Labelled
from .engine.settings import Settings
from .engine.sources import Source

_MOST_CELLS_KEPT = MOST_CELLS  # of matrices that were sent and then replaced; the oldest steps go first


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
        is_new_source = document.source != self.present.source
        self.present, self._future, self._gesture = document, [], gesture
        while is_new_source and _cells_held_by(self._past) > _MOST_CELLS_KEPT:
            del self._past[0]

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


def _cells_held_by(documents: list[Document]) -> int:
    matrices = {each.source.value for each in documents if isinstance(each.source.value, Labelled)}
    return sum(matrix.shape[0] * matrix.shape[1] for matrix in matrices if not matrix.is_sparse)
