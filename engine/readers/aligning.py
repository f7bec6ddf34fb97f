"""Finds the face in a photo with OpenCV, and turns, scales and crops it so that the eyes are always in one place."""

import cmath
import math
import threading
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from .words import Array

SHAPE = (112, 92)
WORKING_SIDE = 900  # pixels, at which faces are looked for
MISSING = "finding faces needs OpenCV, which comes with the `photos` extra: pip install '.[photos]'"
EYES = (0.30 + 0.45j, 0.70 + 0.45j)  # in the crop: x as a share of its width, and y of its height
_EYES_IN_BOX = (0.31, 0.69, 0.39)  # where they usually are in the detector's square
_TILTS = (0, 18, -18)  # degrees; the detector knows upright faces only
_CLOSE_UP = 160  # pixels a side, at which eyes are looked for
_own = threading.local()  # a classifier keeps state while it runs


def is_available() -> bool:
    return find_spec("cv2") is not None


def aligned(grey: Array, shape: tuple[int, ...] = SHAPE, eyes: tuple[complex, ...] = EYES) -> Array | None:
    """The surest face of a picture in 0–1, or None."""
    picture = Image.fromarray((255 * grey.clip(0, 1)).round().astype(np.uint8))
    found = [
        (box, turned) for tilt in _TILTS if (box := _face(turned := picture.rotate(tilt, Image.Resampling.BILINEAR)))
    ]
    if not found:
        return None
    (_, x, y, side), turned = max(found, key=lambda pair: pair[0][0])
    left, right = (complex(x, y) + side * eye for eye in _eyes(turned.crop((x, y, x + side, y + side))))
    height, width = shape
    # As complex numbers, a turn and a scale are one product.
    first, second = (complex(eye.real * width, eye.imag * height) for eye in eyes)
    stride = (right - left) / (second - first)
    origin = left - stride * first
    fine = math.ceil(abs(stride))  # sampled this much finer and then averaged, or detail would alias
    step = stride / fine
    warp = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
    crop = turned.transform((fine * width, fine * height), Image.Transform.AFFINE, warp, Image.Resampling.BILINEAR)
    return np.asarray(crop.reduce(fine), np.float32) / np.float32(255)


def eyes_in(mean: Array) -> tuple[complex, ...]:
    """Where a set's mean face has them, so that a new photo can be framed as the set is."""
    height, width = (_CLOSE_UP * side // mean.shape[1] for side in mean.shape)
    large = np.asarray(Image.fromarray(mean).resize((width, height), Image.Resampling.BICUBIC))
    padded = np.pad((large - large.min()) / (np.ptp(large) or 1), width // 2, "edge")
    picture = Image.fromarray((255 * padded).astype(np.uint8))
    if not (box := _face(picture)):
        return EYES
    _, x, y, side = box
    eyes = [
        complex(x - width // 2, y - width // 2) + side * eye for eye in _eyes(picture.crop((x, y, x + side, y + side)))
    ]
    return tuple(complex(eye.real / width, (eyes[0].imag + eyes[1].imag) / 2 / height) for eye in eyes)


def _find(kind: str, picture: Image.Image, least: int, votes: int) -> list[tuple[int, int, int, int]]:
    """Each find's votes, left, top and side."""
    import cv2

    finders: dict[str, Any] = vars(_own)
    if kind not in finders:
        finders[kind] = cv2.CascadeClassifier(str(files("cv2.data") / f"haarcascade_{kind}.xml"))
    boxes, counts = finders[kind].detectMultiScale2(np.asarray(picture), 1.1, votes, minSize=(least, least))
    return [(int(count), int(x), int(y), int(side)) for (x, y, side, _), count in zip(boxes, counts, strict=True)]


def _face(picture: Image.Image) -> tuple[int, int, int, int] | None:
    """Of the faces about as large as the largest, the one with the most votes."""
    faces = _find("frontalface_alt2", picture, max(min(picture.size) // 14, 24), 4)
    return max((face for face in faces if face[3] > 0.7 * max(other[3] for other in faces)), default=None)


def _eyes(face: Image.Image) -> tuple[complex, complex]:
    """As shares of the face's square: those found near the usual places, or else the usual places."""
    usual = [complex(x, _EYES_IN_BOX[2]) for x in _EYES_IN_BOX[:2]]
    finds = _find("eye", face.resize((_CLOSE_UP, _CLOSE_UP)), _CLOSE_UP // 8, 3)
    centres = [complex(x + side / 2, y + side / 2) / _CLOSE_UP for _, x, y, side in sorted(finds, reverse=True)]
    left, right = (next((eye for eye in centres if abs(eye - place) < 0.13), None) for place in usual)
    if left is None or right is None or abs(cmath.phase(right - left)) > 0.4 or abs(right - left) < 0.28:
        return usual[0], usual[1]
    return left, right
