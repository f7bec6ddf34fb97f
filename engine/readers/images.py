"""A folder or zip file of images, as grey pixels of one size with a person's name each."""

import io
import math
import os
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from ..explanation import counted
from ..formats import IMAGE_SUFFIXES
from ..progress import Progress, silent
from . import aligning
from .archives import ZIP_DAMAGE, read_member
from .people import natural_order, people_of
from .pictures import NoImageError, Picture, fitted, longest_side, read_grey
from .words import Array

LONGEST_SIDE = 256  # larger images are scaled down as they are read
PHOTO_SIDE = 1000  # from here on, an image is more likely a scene than a cropped face
MAX_FILES, MAX_MEMBER_BYTES = 200_000, 1 << 28
_BATCH, _NAMED = 32, 20
Files = dict[str, Callable[[], IO[bytes]]]


@dataclass(frozen=True, eq=False)
class Images:
    pixels: Array  # (images, height, width) float32 in 0–1
    names: list[str]
    people: list[str]  # empty where an image names nobody
    notes: tuple[str, ...] = ()
    left_out: int = 0
    is_aligned: bool = False
    is_transposed: bool = False


def read_images(path: Path, progress: Progress = silent, align: bool | None = False) -> Images:
    """With `align` None, faces are looked for if the images are photos."""
    with blaming(path), _files(path, progress) as files:
        notes: list[str] = []
        if align and not aligning.is_available():
            raise InputError(aligning.MISSING)
        is_aligned = align or (align is None and _are_photos(files))
        if is_aligned and not aligning.is_available():
            is_aligned, notes = False, [f"The photos are used whole: {aligning.MISSING}"]
        pictures, faults = _read_all(files, is_aligned, progress)
        if align is None and is_aligned and len(pictures) < max(len(faults), 2):
            is_aligned, notes = False, ["Most photos show no face that could be found, so they are used whole"]
            pictures, faults = _read_all(files, False, progress)
        if len(pictures) < 2:
            raise InputError(". ".join([f"found {len(pictures)} usable images, and PCA needs two", *faults[:3]]))

    notes += [*faults[:_NAMED], *[f"Left out {len(faults) - _NAMED:,} more"] * (len(faults) > _NAMED)]
    shapes = [picture.grey.shape for picture in pictures.values()]
    shape, matching = Counter(shapes).most_common(1)[0]
    if 2 * matching <= len(shapes):  # with no majority, a few icons must not decide
        shape = sorted(shapes, key=math.prod)[len(shapes) // 2]
        matching = shapes.count(shape)
    if not is_aligned and (large := sum(picture.side > LONGEST_SIDE for picture in pictures.values())):
        notes.append(f"Scaled {counted(large, 'image')} down to {LONGEST_SIDE} pixels a side")
    if matching < len(pictures):
        notes.append(f"Fitted {counted(len(pictures) - matching, 'image')} to {shape[1]}×{shape[0]}")
    pixels = np.stack([fitted(picture.grey, shape) for picture in pictures.values()])
    return Images(pixels, list(pictures), people_of(list(pictures)), tuple(notes), len(faults), bool(is_aligned))


def read_like(path: Path, images: Images, align: bool | None) -> Array:
    """A new image, prepared as a set's own were."""
    shape = images.pixels.shape[1:]
    with blaming(path), path.open("rb") as file:
        picture = read_grey(file, aligning.WORKING_SIDE)
        (height, width), is_large = picture.grey.shape, picture.side > 2 * max(*shape, 200)
        is_scene = picture.side >= PHOTO_SIDE or (
            is_large and abs(math.log(height / width * shape[1] / shape[0])) > 0.2
        )
        if not (images.is_aligned or (align is not False and is_scene and aligning.is_available())):
            return fitted(picture.grey, shape)
        eyes = aligning.EYES if images.is_aligned else aligning.eyes_in(images.pixels[:2000].mean(0))
        if (face := aligning.aligned(picture.grey, shape, eyes)) is None:
            raise InputError("no face was found in it")
        return face


@contextmanager
def _files(path: Path, progress: Progress) -> Iterator[Files]:
    def in_order(files: Files) -> Files:
        return {name: files[name] for name in sorted(files, key=natural_order)}

    if path.is_dir():
        yield in_order({file.relative_to(path).as_posix(): partial(io.FileIO, file) for file in _walk(path, progress)})
        return
    try:
        archive = zipfile.ZipFile(path)
    except ZIP_DAMAGE as error:
        if path.suffix.lower() == ".zip":
            raise InputError("the zip file is damaged or cut short") from error
        raise InputError(
            "this is a single file, and a folder, a whole zip file or an array of faces is needed"
        ) from error
    with archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or any(map(_is_hidden, m.filename.split("/"))))]
        _require_few(len(members))
        yield in_order({member.filename: partial(_unpacked, archive, member) for member in members})


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    return io.BytesIO(read_member(archive, member, MAX_MEMBER_BYTES))


def _walk(folder: Path, progress: Progress) -> list[Path]:
    paths, pending, seen = [], [folder], {folder.resolve(), *folder.resolve().parents}
    while pending:
        progress("Listing images", None)
        for path in pending.pop().iterdir():
            if _is_hidden(path.name):
                continue
            if path.is_file():
                paths.append(path)
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                pending.append(path)
            _require_few(len(paths) + len(pending))
    return paths


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX")) and name not in (".", "..")


def _require_few(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"it holds more than the limit of {MAX_FILES:,} files")


def _are_photos(files: Files) -> bool:
    sides: list[int] = []
    for opener in list(files.values())[:: len(files) // 15 or 1]:
        with suppress(InputError, OSError), opener() as file:
            sides += filter(None, [longest_side(file)])
    return 2 * sum(side >= PHOTO_SIDE for side in sides) > len(sides)


def _read_all(files: Files, align: bool, progress: Progress) -> tuple[dict[str, Picture], list[str]]:
    """The pictures, and what is wrong with the other images."""

    def read(name: str) -> Picture | str | None:
        try:
            with files[name]() as file:
                picture = read_grey(file, aligning.WORKING_SIDE if align else LONGEST_SIDE)
        except (InputError, OSError) as error:
            is_stray = isinstance(error, NoImageError) and not name.lower().endswith(IMAGE_SUFFIXES)
            return None if is_stray else str(error)
        face = aligning.aligned(picture.grey) if align else picture.grey
        return "no face was found in it" if face is None else Picture(face, picture.side)

    pictures: dict[str, Picture] = {}
    names, faults, workers = list(files), [], min(os.cpu_count() or 1, 8)
    size = workers if align else _BATCH
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(names), size):
            progress("Finding faces" if align else "Reading images", start / len(names))
            for name, found in zip(
                names[start : start + size], pool.map(read, names[start : start + size]), strict=True
            ):
                if isinstance(found, Picture):
                    pictures[name] = found
                    if len(pictures) == _BATCH:
                        require_memory(2 * found.grey.nbytes * len(names), CPU, f"a set of {len(names):,} images")
                elif found:
                    faults.append(f"Left out {name}: {found}")
    return pictures, faults
