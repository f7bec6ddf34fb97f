"""The faces lab's panels, arranged for each topic."""

from typing import Any

from PySide6.QtWidgets import QWidget

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.faces.basis import PAGE
from eigenscope.engine.faces.rebuilding import Mixing, Repairing, coefficients_in, with_coefficient
from eigenscope.engine.faces.recognising import Recognising, Trial
from eigenscope.engine.faces.result import FacesResult

from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from .bars import Bars
from .space import FaceSpace

_MAIN = {"steps": "stages", "repair": "repair", "recognise": "mistakes"}
_MOST_BARS = 40


class View(FigureView):
    settings_share = 0.34
    figure_size = (1280, 560)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: FacesResult | None = None
        self._barred: object = None  # the PCA whose eigenfaces are under the bars
        self.bars, self.space = Bars(), FaceSpace()
        self.bars.dragged.connect(self._on_bar)
        self.space.picked.connect(self._on_face)

        rebuilding = self.figure("rebuilding", "The mean plus a mix of eigenfaces")
        eigenfaces, variance = self.figure("eigenfaces", "Eigenfaces"), self.figure("variance", "Variance explained")
        faces, codes = (
            self.figure("faces", "Faces: scroll to zoom, click to rebuild", "Faces"),
            self.figure("codes", ""),
        )
        self.arrangement = stacked((rebuilding, 0.52), (beside(([eigenfaces, faces], 0.66), (variance, 0.34)), 0.48))
        centred, stages = self.figure("centred", "1  Centre: take away the mean"), self.figure("stages", "4  Rebuild")
        bars = Panel("bars", "Coefficients: drag a bar, or right-click it to let go", self.bars)
        tests = beside(
            (self.figure("accuracy", "Accuracy against k"), 0.5), (self.figure("confusion", "Confusion"), 0.5)
        )
        photo = beside((self.figure("photo", "A new photo"), 0.7), (self.figure("nearest", "Nearest people"), 0.3))
        mistakes = self.figure("mistakes", "Mistakes")
        self.alternatives = {
            "steps": stacked(
                (beside((centred, 0.42), (eigenfaces, 0.58)), 0.46), (beside((codes, 0.42), (stages, 0.58)), 0.54)
            ),
            "mix": stacked((rebuilding, 0.56), (bars, 0.44)),
            "repair": stacked(
                (self.figure("repair", "Damage and repair: click the first image to move the cover"), 0.58),
                (beside((codes, 0.7), (self.figure("errors", "Against the original"), 0.3)), 0.42),
            ),
            "space": beside(
                (Panel("space", "Face space", self.space), 0.64), (stacked((rebuilding, 0.42), (variance, 0.58)), 0.36)
            ),
            "recognise": stacked((mistakes, 0.48), (tests, 0.52)),
            "photo": stacked((photo, 0.48), (tests, 0.52)),
        }

    def main_widget(self, result: FacesResult) -> QWidget:
        settings = result.topic.settings
        if settings.topic == "space":
            return self.space
        is_photo = settings.topic == "recognise" and settings.image
        return self.main_figure("photo" if is_photo else _MAIN.get(settings.topic, "rebuilding"), result)

    def display(self, result: FacesResult, selection: Selection | None) -> None:
        topic, settings, basis = result.topic, result.topic.settings, result.topic.basis
        self._result, name = result, settings.topic
        self.topic = name
        self.arranged.emit("photo" if name == "recognise" and settings.image else "" if name == "eigenfaces" else name)
        self.retitled.emit("eigenfaces", "2  SVD: the eigenfaces" if name == "steps" else "Eigenfaces")
        self.retitled.emit("codes", "3  Project: the coefficients" if name == "steps" else "Coefficients")
        self.show_figures(figures := result.figures())
        for figure in figures:
            self.mark(selection, figure)
        if "faces" in figures:
            self.heatmaps["faces"].mark(*basis.everyone.image_box(settings.face))
        if (
            "eigenfaces" in figures
            and selection
            and selection.item == "component"
            and selection.row // PAGE == topic.page
        ):
            self.heatmaps["eigenfaces"].mark(*basis.pages[topic.page].image_box(selection.row % PAGE))
        if name == "space":
            self.space.set_images(basis.images.pixels)
            self.space.set_cloud(basis.space)
            self.space.choose(settings.face)
        elif isinstance(topic, Mixing):
            if self._barred is not basis.pca:
                self._barred = basis.pca
                self.bars.set_eigenfaces(to_host(basis.pca.components[:_MOST_BARS].view(-1, *basis.shape)))
            self.bars.display((topic.codes / topic.spreads).tolist(), set(coefficients_in(settings.coefficients)))
        elif isinstance(topic, Recognising):
            is_tested = isinstance(topic.trial, Trial)
            score = f": {topic.accuracy:.1%} at k = {topic.k}" if is_tested else ""
            count = (
                f", {len(topic.mistakes):,} of {len(topic.outcome[0]):,}: each image, then the one it was taken for"
                if is_tested
                else ""
            )
            self.retitled.emit("accuracy", f"Accuracy{score}")
            self.retitled.emit("mistakes", f"Mistakes{count}")
            if topic.identity:
                self.retitled.emit("photo", f"This is {topic.verdict}")

    def completed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Some settings are two ways to say one thing, and a photo is there to be recognised."""
        for pair in (("components", "variance"), ("folds", "train_per_person")):
            changes = dict.fromkeys(pair) | changes if set(pair) & set(changes) else changes
        if changes.get("train_per_person"):  # fewer images may span fewer components
            changes = {"components": None} | changes
        if "image" in changes:
            self.selected.emit(None)
        return super().completed(({"view": "recognise"} if changes.get("image") else {}) | changes)

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        if not (result := self._result):
            return
        topic = result.topic
        if name in ("variance", "accuracy"):
            self.edited.emit(Edit(self.completed({"components": min(max(row, 1), len(result.pca.components))})))
        elif name in ("eigenfaces", "codes"):
            super().on_picked("component", topic.component_at(row, column) if name == "eigenfaces" else row - 1)
        elif name == "faces":
            self._on_face(min(topic.basis.everyone.image_at(row, column)[0], len(topic.basis.x) - 1))
        elif isinstance(topic, Repairing) and name == "repair" and column < topic.basis.shape[1]:
            (height, width), (across, down) = topic.basis.shape, (side or 0.35 for side in topic.cover[2:])
            cover = (round(column / width - across / 2, 2), round(row / height - down / 2, 2), across, down)
            self.edited.emit(Edit({"cover": cover}))
        else:
            super().on_picked(name, row, column)

    def _on_face(self, face: int | None) -> None:
        if face is not None:
            self.edited.emit(Edit({"face": face}))

    def _on_bar(self, index: int, deviations: float | None, gesture: object) -> None:
        assert self._result
        text = with_coefficient(self._result.topic.settings.coefficients, index, deviations)
        self.edited.emit(Edit(self.completed({"coefficients": text}), gesture))
