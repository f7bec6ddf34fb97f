"""From images of faces to eigenfaces, and on to the topic that is asked for."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .. import pca
from ..context import Context
from ..devices import precise, to_host
from ..downloads import path_of
from ..errors import InputError, blaming
from ..exchange import dense_of, names_of
from ..labelled import Labelled
from ..progress import Progress
from ..readers.image_arrays import read_image_array
from ..readers.images import Images, read_images, read_like
from ..settings import require_index
from ..sources import Source
from .basis import Basis
from .matching import Fold, People, cross_validation, limits, rows_of
from .rebuilding import Mixing, Rebuilding, Repairing, Steps
from .recognising import Recognising, Trial, identify, known_images
from .result import FacesResult
from .sample import drawn_faces
from .settings import FacesSettings

_AUTOMATIC_COMPONENTS, _AUTOMATIC_FOLDS = 40, 10
_FOLD_COMPONENTS = 256  # at a time, so that the slider seldom needs new folds
_TOPICS = {"steps": Steps, "mix": Mixing, "repair": Repairing}


def compute(source: Source, settings: FacesSettings, context: Context) -> FacesResult:
    is_array = source.kind == "download" or source.path.suffix.lower() in (".npy", ".npz", ".mat")
    is_array &= source.kind != "memory" and not source.path.is_dir()
    images, x, people = _load(source, is_array, settings, context)
    require_index("face", settings.face, len(x))
    require_index("other", settings.other or 0, len(x))
    is_by_share = settings.variance is not None and not settings.components
    wanted = settings.components or _AUTOMATIC_COMPONENTS
    fitted = None if context.pictures or is_by_share else wanted  # the slider reaches every component

    def fit() -> Basis:
        context.progress("Finding the eigenfaces", None)
        trained = rows_of(~people.split(settings.train_per_person), x) if settings.train_per_person else None
        return Basis(images, x, trained, pca.fit(x if trained is None else x[trained], fitted, context.progress))

    with blaming(source.location or "the sample"):
        basis = context.stage("pca", (images, fitted, settings.train_per_person), "compute", fit)
        if (settings.components or 0) > (count := len(basis.pca.components)):
            which = "training images" if settings.train_per_person else "images"
            raise InputError(f"{wanted} components were asked for, and the {which} span only {count}")
    k = basis.pca.enough_for(settings.variance or 0) if is_by_share else min(wanted, count)
    topic = _TOPICS.get(settings.topic, Rebuilding)(basis, settings, k)
    if settings.topic == "recognise":
        topic = _recognising(topic, people, context)
    with context.timed("compute"):
        _ = topic.codes, topic.summary()
        if context.pictures:
            _ = topic.figures, basis.space if settings.topic == "space" else None
    return FacesResult(topic, source.kind == "sample", is_array)


def _load(source: Source, is_array: bool, settings: FacesSettings, context: Context) -> tuple[Images, Tensor, People]:
    choices = (settings.tensor, settings.height, settings.transposed)

    def load() -> tuple[Images, Tensor, People]:
        if source.kind == "sample":
            images = drawn_faces()
        elif isinstance(source.value, Labelled):
            images = _images_in(source.value, context.progress)
        elif is_array:
            images = read_image_array(path_of(source, context.progress), *choices)
        else:
            images = read_images(source.path, context.progress, settings.align)
        return images, torch.from_numpy(images.pixels).flatten(1).to(precise(context.device)), People.of(images.people)

    return context.stage("images", (source, choices if is_array else settings.align), "load", load)


def _recognising(topic: Rebuilding, people: People, context: Context) -> Recognising:
    basis, settings, k = topic.basis, topic.settings, topic.k
    depth = -(-k // _FOLD_COMPONENTS) * _FOLD_COMPONENTS if context.pictures else k

    def split() -> Trial:
        if settings.train_per_person:
            return Trial([Fold.of(basis.x, people, people.split(settings.train_per_person), basis.pca)], people)
        return Trial(
            cross_validation(basis.x, people, settings.folds or _AUTOMATIC_FOLDS, depth, context.progress), people
        )

    recognising = Recognising(basis, settings, k, people, "", [], None)
    if settings.image:
        people.require_names()
        file = Source.at(settings.image)
        grey = context.stage(
            "photo",
            (file, basis.images, settings.align),
            "load",
            lambda: read_like(file.path, basis.images, settings.align),
        )
        bounds = context.stage(
            "limits",
            (basis, k, settings.distance),
            "compute",
            lambda: limits(basis.x, people, known_images(basis, people), k, settings.distance),
        )
        with context.timed("compute"):
            found = identify(topic, people, file.path.name, basis.x.new_tensor(grey).flatten(), *bounds)
        recognising = replace(recognising, identity=found)
        if not (context.pictures or settings.folds or settings.train_per_person):
            return recognising
    try:
        trial = context.stage("trial", (basis, settings.folds, depth), "compute", split)
    except InputError as error:
        if not context.pictures:
            raise
        return replace(recognising, trial=str(error))
    curves = (
        context.stage("curves", trial, "picture", lambda: trial.curves(context.progress)) if context.pictures else []
    )
    return replace(recognising, trial=trial, curves=curves)


def _images_in(matrix: Labelled, progress: Progress) -> Images:
    assert matrix.image_shape
    pixels = to_host(dense_of(matrix, progress).float()).reshape(-1, *matrix.image_shape)
    low, high = min(float(pixels.min()), 0), max(float(pixels.max()), 1e-30)
    if not math.isfinite(high - low):
        raise InputError(f"{matrix.name}: it holds NaN or infinite values")
    notes = (f"Values from {low:.3g} to {high:.3g} are shown as black to white",) * (low < 0 or high > 1)
    names, people = list(names_of(matrix.rows, len(pixels))), list(matrix.classes or [""] * len(pixels))
    return Images((pixels - low) / np.float32(high - low) if notes else pixels, names, people, notes)
