"""The faces lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Topic = Literal["eigenfaces", "steps", "mix", "repair", "space", "recognise"]
Distance = Literal["euclidean", "cosine", "whitened"]

_mixing, _repairing = partial(setting, topics=("mix",)), partial(setting, topics=("repair",))
_recognising = partial(setting, topics=("recognise",))
_reading = partial(setting, group="Reading the images", folded=True)


class FacesSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: the one that the other settings are for.",
        is_topic=True,
        parts=("Eigenfaces", "Step by step", "Make a face", "Repair", "Face space", "Recognise"),
    )
    components: int | None = setting(
        None, "Components k", "How many eigenfaces rebuild a face. Automatic: 40, or all there are.", ge=1, slider=True
    )
    variance: float | None = setting(
        None, "Variance kept", "Sets k to the fewest components that explain this share.", ge=0, le=1, slider=True
    )
    face: int = setting(0, "Face", "The image to rebuild, from 0.", ge=0, slider=True)
    page: int = setting(
        0,
        "Gallery page",
        "Which twelve eigenfaces are shown, from 0.",
        ge=0,
        slider=True,
        topics=("eigenfaces", "steps"),
    )

    other: int | None = _mixing(None, "Morph to", "The image to morph into. Automatic: the last.", ge=0, slider=True)
    morph: float = _mixing(0.0, "Morph", "How far the face has gone towards the other.", ge=0, le=1, slider=True)
    coefficients: str | None = _mixing(
        None, "Coefficients", "Sets coefficients, in standard deviations: 1=2.5 3=-1 sets the first and the third."
    )

    noise: float = _repairing(0.0, "Noise", "The standard deviation of noise on each pixel.", ge=0, le=1, slider=True)
    cover: tuple[float, float, float, float] | None = _repairing(
        None,
        "Cover",
        "The part to hide, in shares of the image. Automatic: the eyes, unless there is noise.",
        parts=("LEFT", "TOP", "WIDTH", "HEIGHT"),
    )

    train_per_person: int | None = setting(
        None,
        "Train on first",
        "Fits the PCA to each person's first N images in natural order, and tests on the rest.",
        ge=1,
    )
    folds: int | None = _recognising(
        None, "Folds", "Stratified cross-validation, with a PCA for each fold. Automatic: 10.", ge=2, le=100
    )
    distance: Distance = _recognising(
        "euclidean", "Distance", "Between coefficients; whitened divides each by its standard deviation.", sticky=True
    )
    image: str | None = _recognising(None, "New photo", "A photo to identify. Drop one on the window.", is_path=True)
    threshold: float | None = _recognising(
        None, "Unknown past", "The distance past which a photo is unknown. Automatic: from the training images.", ge=0
    )

    align: bool | None = _reading(None, "Find faces", "Finds, crops and aligns each face. Automatic: in large photos.")
    tensor: str | None = _reading(None, "Array", "Which array of the file holds the images.")
    height: int | None = _reading(None, "Height", "Of images that are stored as flat rows.", ge=1)
    transposed: bool | None = _reading(None, "Transposed", "Whether pixels are stored column by column, as in MATLAB.")

    @property
    def topic(self) -> Topic:
        if self.view:
            return self.view
        if self.train_per_person or self.folds or self.image:
            return "recognise"
        if self.noise or self.cover:
            return "repair"
        return "mix" if self.coefficients or self.morph or self.other is not None else "eigenfaces"
