"""A set of rows as text, so that undo, the command line and the form all carry a lasso."""

import base64
import re
import zlib

import numpy as np

from ..errors import InputError
from ..readers.words import Array

_MOST_RANGES = 2000


def text_of(rows: Array) -> str | None:
    """Rising rows as ranges or, where those would be many, as a packed bitmap."""
    if not len(rows):
        return None
    breaks = np.flatnonzero(np.diff(rows) > 1)
    if len(breaks) > _MOST_RANGES:
        return "bits:" + base64.urlsafe_b64encode(zlib.compress(np.packbits(np.bincount(rows)).tobytes(), 1)).decode()
    ends = zip(rows[np.append(0, breaks + 1)].tolist(), rows[np.append(breaks, -1)].tolist(), strict=True)
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ends)


def rows_in(text: str, count: int) -> Array:
    mask = np.zeros(count + 1, bool)
    if text.startswith("bits:"):
        try:
            packed = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text[5:]), count // 8 + 2)
        except (ValueError, zlib.error) as error:
            raise InputError("the list of rows is damaged") from error
        mask[np.flatnonzero(np.unpackbits(np.frombuffer(packed, np.uint8))).clip(max=count)] = True
    else:
        for part in text.replace(" ", "").split(","):
            if not (ends := re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", part)):
                raise InputError(f"rows are listed as 0-99,250, and {part[:20]!r} is not")
            mask[min(int(ends[1]), count) : int(ends[2] or ends[1]) + 1] = True
    if mask[count] or not mask.any():
        raise InputError(f"the rows are counted from 0 to {count - 1:,}, and others are listed")
    return np.flatnonzero(mask)
