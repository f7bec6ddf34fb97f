"""A drawn digit: strokes as text, and as the image that MNIST would have made of them."""

import re

import numpy as np
from PIL import Image, ImageDraw

from ..errors import InputError
from ..readers.words import Array

Strokes = list[list[tuple[int, int]]]
_FINE = 8  # times the image's own size
_BOX, _PEN = 20 / 28, 2.4 / 28  # of the image's side


def strokes_in(text: str | None) -> Strokes:
    strokes = [stroke.split() for stroke in (text or "").split(";") if stroke.strip()]
    if not all(re.fullmatch(r"[0-9]{1,3},[0-9]{1,3}", point) for stroke in strokes for point in stroke):
        raise InputError("a drawing is points such as 30,20 70,20, with ; between strokes")
    return [[(int(x), int(y)) for x, y in (point.split(",") for point in stroke)] for stroke in strokes]


def text_of(strokes: Strokes) -> str | None:
    return "; ".join(" ".join(f"{x},{y}" for x, y in stroke) for stroke in strokes) or None


def image_of(strokes: Strokes, shape: tuple[int, int]) -> Array:
    """In 0–1, fitted to a box and with its centre of mass in the middle."""
    size, every = _FINE * np.array(shape[::-1]), np.concatenate(strokes)
    pen = round(_PEN * size.min())
    scale = (_BOX * size.min() - pen) / max(np.ptp(every, axis=0).max(), 25)

    def drawn(shift: Array) -> Image.Image:
        image = Image.new("L", tuple(size.tolist()))
        canvas = ImageDraw.Draw(image)
        for stroke in strokes:
            points = [
                (x, y) for x, y in ((np.array(stroke) - (every.min(0) + every.max(0)) / 2) * scale + shift).tolist()
            ]
            canvas.line(points, 255, pen)
            for point in points:
                canvas.circle(point, pen / 2, 255)
        return image

    ink = np.asarray(drawn(size / 2), float)
    centre = np.array([ink.sum(0) @ np.arange(size[0]), ink.sum(1) @ np.arange(size[1])]) / ink.sum()
    return np.asarray(drawn(size + _FINE / 2 - centre).reduce(_FINE), np.float32) / np.float32(255)
