"""A folder of images, as grey pixels of one size with a person's name each."""

import math
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from ..errors import InputError, blaming
from ..formats import IMAGE_SUFFIXES
from ..progress import Progress, silent
from .words import Array

LONGEST_SIDE = 256  # larger images are scaled down as they are read
MAX_FILES = 200_000
# Pillow would hand an EPS file to Ghostscript, which runs it.
_FORMATS = ("PPM", "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_BATCH = 64
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}  # folders that name no person


@dataclass(frozen=True)
class Images:
    pixels: Array  # (images, height, width) float32 in 0–1
    names: list[str]
    people: list[str]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Picture:
    grey: Array
    was_large: bool


def read_images(folder: Path, progress: Progress = silent) -> Images:
    with blaming(folder):
        if not folder.is_dir():
            raise InputError("this is a file, and a folder of face images is needed")
        paths = _files(folder, progress)
        pictures: dict[str, _Picture] = {}
        notes = []
        with ThreadPoolExecutor() as pool:
            for start in range(0, len(paths), _BATCH):
                progress("Reading images", start / len(paths))
                batch = paths[start : start + _BATCH]
                for path, read in zip(batch, pool.map(_read_image, batch), strict=True):
                    name = path.relative_to(folder).as_posix()
                    if isinstance(read, _Picture):
                        pictures[name] = read
                    elif read:
                        notes.append(f"Left out {name}: {read}")
        if len(pictures) < 2:
            raise InputError(". ".join([f"found {len(pictures)} usable images, and PCA needs two", *notes[:3]]))

    shapes = [picture.grey.shape for picture in pictures.values()]
    shape, matching = Counter(shapes).most_common(1)[0]
    if 2 * matching <= len(shapes):  # with no majority, a few icons must not decide
        shape = sorted(shapes, key=math.prod)[len(shapes) // 2]
        matching = shapes.count(shape)
    if large := sum(picture.was_large for picture in pictures.values()):
        notes.append(f"Scaled {large:,} images down to {LONGEST_SIDE} pixels a side")
    if matching < len(pictures):
        notes.append(f"Fitted {len(pictures) - matching:,} images to {shape[1]}×{shape[0]}")
    pixels = np.stack([_fitted(picture.grey, shape) for picture in pictures.values()])
    return Images(pixels, list(pictures), _people(list(pictures)), tuple(notes))


def _files(folder: Path, progress: Progress) -> list[Path]:
    paths, pending = [], [folder]
    while pending:
        progress("Listing images", None)
        for path in pending.pop().iterdir():
            if path.name.startswith((".", "__MACOSX")):
                continue
            if path.is_file():
                paths.append(path)
            elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
                pending.append(path)
            if len(paths) + len(pending) > MAX_FILES:
                raise InputError(f"the folder holds more than the limit of {MAX_FILES:,} files")
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(path).lower()))]


def _read_image(path: Path) -> _Picture | str | None:
    """The picture, or why it is unusable, or None for a file that is no image."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if surplus := _surplus_bytes(image, path):
                return f"it is damaged, {surplus} bytes longer than its pixels"
            was_large = max(image.size) > LONGEST_SIDE
            image.draft("L", (LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(image, in_place=True)
            # convert("L") would clip 16-bit grey.
            white = 65535 if image.mode.startswith("I") else 1 if image.mode == "F" else 255
            is_unscaled = image.format == "TIFF" and image.mode in ("F", "I")  # nothing says what white is
            grey = (image.convert("L") if white == 255 else image).convert("F")
            grey.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BOX)
    except UnidentifiedImageError:
        return "it is not an image that can be read" if path.suffix.lower() in (*IMAGE_SUFFIXES, ".heic") else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        return f"it is damaged or cut short ({error})"
    pixels = np.asarray(grey)
    if is_unscaled:
        white = next((white for white in (1, 255, 65535) if pixels.max() <= 1.001 * white), pixels.max())
    pixels = pixels / np.float32(white)
    return _Picture(pixels, was_large) if np.isfinite(pixels).all() else "it has NaN or infinite pixels"


def _surplus_bytes(image: ImageFile.ImageFile, path: Path) -> int:
    """A PGM whose newline bytes were rewritten in transfer still decodes; only its length gives it away."""
    if image.format != "PPM" or image.mode not in ("L", "RGB") or image.tile[0].codec_name != "raw":
        return 0
    surplus = path.stat().st_size - image.tile[0].offset - image.width * image.height * len(image.mode)
    return 0 if surplus < 0 or (surplus == 1 and path.read_bytes().endswith(b"\n")) else surplus


def _fitted(grey: Array, shape: tuple[int, ...]) -> Array:
    if grey.shape == shape:
        return grey
    return np.asarray(ImageOps.fit(Image.fromarray(grey), (shape[1], shape[0]), Image.Resampling.BILINEAR))


def _people(names: list[str]) -> list[str]:
    """The folder that each image is in or, when all share one, the start of its name: subject01.happy."""
    folders = [[part for part in name.split("/")[:-1] if part.lower() not in _SPLITS] for name in names]
    if any(folder != folders[0] for folder in folders):
        return [folder[-1] if folder else "(top folder)" for folder in folders]
    return [re.sub(r"[ _-]+\(?\d+\)?$", "", name.rpartition("/")[2].partition(".")[0]) for name in names]


def read_photo(path: Path) -> Image.Image:
    """One image in colour, the right way up."""
    with blaming(path):
        try:
            with Image.open(path, formats=_FORMATS) as image:
                ImageOps.exif_transpose(image, in_place=True)
                is_deep = image.mode.startswith("I")
                return (Image.fromarray((np.asarray(image) // 257).astype(np.uint8)) if is_deep else image).convert(
                    "RGB"
                )
        except (UnidentifiedImageError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError("this is not an image that can be read") from error
