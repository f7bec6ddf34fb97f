"""Drawn faces that stand in for photographs. Each person has a shape; each picture a light, pose and mood."""

import numpy as np

from ..readers.images import Images
from ..readers.words import Array

PEOPLE, PICTURES_EACH = 24, 6
HEIGHT, WIDTH = 80, 64


def drawn_faces() -> Images:
    random = np.random.default_rng(7)
    count = PEOPLE * PICTURES_EACH
    traits = np.repeat(random.uniform(-1, 1, (12, PEOPLE)), PICTURES_EACH, axis=1)
    moments = random.uniform(-1, 1, (6, count))
    pixels = _draw(*(part[:, :, None, None].astype(np.float32) for part in (traits, moments)))
    pixels += random.normal(0, 0.008, pixels.shape)
    people = [f"person {index // PICTURES_EACH + 1}" for index in range(count)]
    names = [f"{person}/{index % PICTURES_EACH + 1}" for index, person in enumerate(people)]
    return Images(pixels.clip(0, 1).astype(np.float32), names, people)


def _draw(traits: Array, moments: Array) -> Array:
    breadth, jaw, skin, hair, fringe, spacing, brow, nose, lips, glasses, beard, mane = traits
    light, turn, smile, nod, gaze, blink = moments
    y, x = np.meshgrid(
        np.linspace(-1.25, 1.25, HEIGHT, dtype=np.float32), np.linspace(-1, 1, WIDTH, dtype=np.float32), indexing="ij"
    )
    y = y + 0.03 * nod
    u = x - 0.05 * turn  # the features slide across the head as it turns

    def oval(dx: Array, dy: Array, rx: Array | float, ry: Array | float) -> Array:
        squared: Array = (dx / rx) ** 2 + (dy / ry) ** 2
        return squared

    def over(picture: Array, shade: Array | float, shape: Array, edge: float) -> Array:
        painted: Array = picture + (shade - picture) * (0.5 - 0.5 * np.tanh((shape - 1) / edge))
        return painted

    tone, hair_tone = 0.66 + 0.16 * skin, 0.2 + 0.15 * hair
    half_width = 0.68 + 0.06 * breadth - (0.16 + 0.07 * jaw) * np.clip(y - 0.15, 0, 1) ** 2
    head = oval(x, y - 0.05, half_width, 1.0)
    nose_y, eye_x, eye_y = y - 0.24 - 0.04 * nose, np.abs(u) - 0.28 - 0.03 * spacing, y + 0.1
    depth = np.sqrt(np.clip(1.15 - head, 0.02, None))
    depth = depth + 0.2 * np.exp(-oval(u, nose_y, 0.11 + 0.02 * nose, np.where(nose_y < 0, 0.3, 0.08)))
    depth = depth - 0.09 * np.exp(-oval(eye_x, eye_y, 0.19, 0.14))
    slope_y, slope_x = (slope * WIDTH / 2 for slope in np.gradient(depth, axis=(1, 2)))
    lit = (1 + 0.7 * light * slope_x + 0.25 * slope_y) / np.sqrt(1 + 0.45 * (slope_x**2 + slope_y**2))
    flesh = tone * (0.42 + 0.58 * np.clip(lit, 0, 1.3))

    picture = over(0.36 + 0.04 * y + 0 * light, hair_tone, oval(x, y + 0.15, 0.8 + 0.06 * mane, 1.0), 0.08)
    picture = over(picture, 0.55 * tone, oval(x, y - 1.2, 0.38, 0.6), 0.1)
    picture = over(picture, flesh, head, 0.06)
    picture = over(picture, picture * np.where(beard > 0.5, 0.55, 1), oval(u, y - 0.78, 0.45, 0.3), 0.4)
    picture = over(picture, hair_tone, oval(x - 0.1 * mane, y + 0.9, 0.62, 0.26 + 0.1 * fringe), 0.25)
    picture = over(picture, hair_tone, oval(eye_x, y + 0.27 + 0.03 * brow - 1.5 * eye_x**2, 0.16, 0.033), 0.6)
    opening = 0.052 + 0.012 * blink
    picture = over(picture, 0.55 * tone + 0.35, oval(eye_x, eye_y, 0.125, opening), 0.4)
    picture = over(picture, 0.1, oval(eye_x - 0.025 * gaze * np.sign(u), eye_y, 0.055, opening), 0.4)
    mouth_y = y - 0.58 + (0.6 + 0.9 * smile) * u**2
    picture = over(picture, 0.62 * flesh, oval(u, mouth_y, 0.23 + 0.03 * smile, 0.06 + 0.02 * lips), 0.5)
    picture = over(picture, 0.15, oval(u, mouth_y, 0.21, 0.015), 0.9)
    rim = (oval(eye_x, eye_y, 0.22, 0.17) - 1) ** 2 / 0.02
    return over(picture, np.where(glasses > 0.5, 0.12, picture), rim, 0.8)
