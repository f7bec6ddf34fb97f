"""One image file, the right way up."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pi_heif
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from .text import require_readable
from .words import Array

pi_heif.register_heif_opener()
# Pillow would hand an EPS file to Ghostscript, which runs it.
_FORMATS = ("PPM", "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "HEIF")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError)
_LARGE = 1 << 24  # bytes; for less, asking what is free takes longer than decoding


class NoImageError(InputError):
    """The file is something else."""


@dataclass(frozen=True)
class Picture:
    grey: Array  # (height, width) float32 in 0–1
    side: int  # the longer one, in the file


def _opened(file: IO[bytes]) -> ImageFile.ImageFile:
    if (size := file.seek(0, io.SEEK_END)) > _LARGE:
        require_readable(size)  # WebP and HEIF files are read whole
    file.seek(0)
    return Image.open(file, formats=_FORMATS)


def _require_room(image: Image.Image) -> None:
    if (size := 16 * image.width * image.height) > _LARGE:  # up to four copies in RGBA
        require_memory(size, CPU, f"an image of {image.width:,} × {image.height:,}")


def longest_side(file: IO[bytes]) -> int | None:
    """From the header alone."""
    try:
        with _opened(file) as image:
            return max(image.size)
    except _DAMAGE:
        return None


def read_grey(file: IO[bytes], most: int) -> Picture:
    """Scaled down, as it is decoded where the format allows, to `most` pixels a side."""
    try:
        with _opened(file) as image:
            if surplus := _surplus_bytes(image, file):
                raise InputError(f"it is damaged, {surplus} bytes longer than its pixels")
            side = max(image.size)
            image.draft("L", (most * image.width // side or 1, most * image.height // side or 1))
            _require_room(image)
            # convert("L") would clip 16-bit grey.
            white = 65535 if image.mode.startswith("I") else 1 if image.mode == "F" else 255
            is_unscaled = image.format == "TIFF" and image.mode in ("F", "I")  # nothing says what white is
            ImageOps.exif_transpose(image, in_place=True)
            opaque = _on_white(image) if image.has_transparency_data and white == 255 else image
            grey = (opaque.convert("L") if white == 255 else opaque).convert("F")
            grey.thumbnail((most, most), Image.Resampling.BOX)
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise NoImageError("it is not an image that can be read") from error
    except _DAMAGE as error:
        raise InputError(f"it is damaged or cut short ({error})") from error
    pixels = np.asarray(grey)
    if not np.isfinite(pixels).all():
        raise InputError("it has NaN or infinite pixels")
    return Picture(pixels / np.float32(white_of(pixels) if is_unscaled else white), side)


def white_of(pixels: Array) -> float:
    """The first usual full scale that holds every value."""
    brightest = float(pixels.max())
    return next((white for white in (1, 255, 65535) if brightest <= 1.001 * white), brightest)


def fitted(grey: Array, shape: tuple[int, ...]) -> Array:
    """Scaled, and cropped about its centre."""
    if grey.shape == shape:
        return grey
    return np.asarray(ImageOps.fit(Image.fromarray(grey), (shape[1], shape[0]), Image.Resampling.BILINEAR))


def read_photo(path: Path) -> Image.Image:
    """In colour."""
    with blaming(path), path.open("rb") as file:
        try:
            with _opened(file) as image:
                _require_room(image)
                ImageOps.exif_transpose(image, in_place=True)
                is_deep = image.mode.startswith("I")
                shallow = Image.fromarray((np.asarray(image) // 257).astype(np.uint8)) if is_deep else image
                return shallow.convert("RGB")
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError("this is not an image that can be read") from error


def _on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _surplus_bytes(image: ImageFile.ImageFile, file: IO[bytes]) -> int:
    """A PGM whose newline bytes were rewritten in transfer still decodes; only its length gives it away."""
    if image.format != "PPM" or image.mode not in ("L", "RGB") or image.tile[0].codec_name != "raw":
        return 0
    surplus = file.seek(-1, 2) + 1 - image.tile[0].offset - image.width * image.height * len(image.mode)
    return 0 if surplus < 0 or (surplus == 1 and file.read(1) == b"\n") else surplus
