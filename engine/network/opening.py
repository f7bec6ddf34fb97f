"""A file as rows with a target, or as a signal."""

import io
import math
import struct
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import scipy.io.wavfile

from ..devices import CPU, require_memory, to_host
from ..errors import AmbiguousInputError, InputError, blaming
from ..exchange import dense_of, names_of
from ..explanation import counted
from ..formats import is_idx, is_sound
from ..labelled import Labelled
from ..names import Names, natural_key
from ..readers.features import (
    CLASS_NAMES,
    column_numbers,
    distinct_titles,
    features_of,
    is_missing,
    is_numeric,
    read_rows,
)
from ..readers.idx import read_idx_pair
from ..readers.table import Table
from ..readers.text import read_bytes
from ..readers.words import Array
from ..sources import Source
from .data import Rows, of_images
from .signals import Signal

_FEW_NUMBERS = 20  # distinct whole ones, up to which a target is classes
_MOST_CLASSES, _MOST_CATEGORIES = 5000, 30
_USUAL_TARGETS = (*CLASS_NAMES[:3], "y", "outcome", "species")


@dataclass(frozen=True)
class Choices:
    """The settings that decide what is read."""

    target: str | None
    labels: str | None
    task: str | None
    columns: str | None
    sheet: str | None
    header: bool | None
    decimal: str | None


def open_file(source: Source, choices: Choices) -> Rows | Signal | Table:
    if isinstance(matrix := source.value, Labelled):
        kinds, codes = _coded(names_of(matrix.classes, 0).array.fill_null(""))
        if not 2 <= len(kinds) <= _MOST_CLASSES or not (x := dense_of(matrix)).isfinite().all():
            raise InputError(f"{matrix.name}: a network needs finite rows of 2 to {_MOST_CLASSES:,} classes")
        return Rows(to_host(x), codes, kinds, "rows", matrix.columns, "class")
    if source.kind == "path" and is_idx(source):
        pair = read_idx_pair(source.path, Path(choices.labels) if choices.labels else None)
        with blaming(source.location):
            return replace(of_images(*pair, "images"), understood={"labels": None})
    with blaming(source.location):
        if is_sound(source):
            return _sound(source.path)
        return read_rows(
            source.value if isinstance(source.value, str) else source.path, choices.header, choices.sheet, True
        )


def signal_of(table: Table, choices: Choices) -> Signal:
    """One column, taken as evenly spaced."""
    numeric = [column for column in range(len(table.columns)) if is_numeric(table, column)]
    columns = {at: column_numbers(table, at, choices.decimal) for at in numeric[:8]} if not choices.target else {}
    moving = [at for at, values in columns.items() if not (np.diff(values) >= 0).all()]  # a clock only rises
    column = _target(table, choices, moving[0] if len(moving) == 1 else None, "is the signal")
    values = column_numbers(table, column, choices.decimal)
    if len(gaps := np.flatnonzero(np.isnan(values))):
        raise InputError(
            f"line {table.line_of(int(gaps[0]))} has no {table.titles[column]}, and a signal can have no gaps"
        )
    understood = _understood(table, column)
    steps = [np.diff(times) for at, times in columns.items() if at not in moving]
    notes = ("Its times are not evenly spaced, and the samples are taken as if they were",) * any(
        np.ptp(s) > 0.2 * s.mean() for s in steps if len(s)
    )
    return Signal(values, distinct_titles(table)[column], understood=understood, preview=table.preview, notes=notes)


def rows_of(table: Table, choices: Choices) -> Rows:
    column = _target(
        table,
        choices,
        table.find(n for n in _USUAL_TARGETS if n != "y" or table.find(("z", *CLASS_NAMES)) is None),
        "should the network predict",
    )
    titles, chosen = (
        distinct_titles(table),
        [name.strip() for name in (choices.columns or "").split(",") if name.strip()],
    )
    wanted = {table.column_called(name) for name in chosen}
    if column in wanted:
        raise InputError(f"{titles[column]} is the target, so it cannot be an input too")
    aside = {column} | (set(range(len(titles))) - wanted if chosen else set())
    features = features_of(table, None, choices.decimal, aside)
    labels = Names(table.texts(column).array.fill_null("").take(features.places))
    is_word = np.asarray(pc.equal(pc.utf8_lower(labels.array), "none")) & (
        not is_numeric(table, column)
    )  # a class's name
    is_kept = ~is_missing(labels.array) | is_word
    notes = [
        *features.notes,
        *[f"Left out {counted(int((~is_kept).sum()), 'row')} with no {titles[column]}"] * (not is_kept.all()),
    ]

    parts, inputs, unused = [features.values[is_kept]], list(features.titles), []
    for at, title in enumerate(titles):
        if at not in aside and title in features.others:
            kinds, codes = _coded(features.others[title].array.filter(is_kept))
            if at in wanted or (len(kinds) <= min(_MOST_CATEGORIES, len(codes) // 2) and not is_numeric(table, at)):
                parts.append(codes[:, None] == np.arange(min(len(kinds), _MOST_CLASSES)))
                inputs += [f"{title}: {kind}" for kind in kinds[:_MOST_CLASSES]]
            elif not is_numeric(table, at):
                unused.append(title)
    notes += [f"Not inputs, as they are names or dates: {', '.join(unused)}"] * bool(unused)
    if not inputs:
        raise InputError("the table has no column besides the target that could be an input")
    x = np.concatenate(parts, 1) if len(parts) > 1 else parts[0]

    numbers = (
        column_numbers(table, column, choices.decimal)[features.places][is_kept]
        if choices.task == "numbers" or is_numeric(table, column)
        else None
    )
    is_few = numbers is None or (
        not (numbers % 1).any() and len(np.unique(numbers)) <= min(_FEW_NUMBERS, len(numbers) // 3)
    )
    classes: list[str] | None = None
    if choices.task == "classes" or (is_few and not choices.task):
        if numbers is None:
            classes, y = _coded(labels.array.filter(is_kept))
        else:
            values, y = np.unique(numbers, return_inverse=True)
            classes = [f"{value:.12g}" for value in values]
        if not 2 <= len(classes) <= _MOST_CLASSES:
            raise InputError(f"{titles[column]} has {len(classes):,} classes, and 2 to {_MOST_CLASSES:,} can be learnt")
    else:
        y = np.asarray(numbers)
    side = math.isqrt(x.shape[1])
    is_image = (
        side >= 8
        and side * side == len(features.titles) == x.shape[1]
        and x.min() == 0
        and x.max() <= 255
        and not (x[:50] % 1).any()
    )
    understood = _understood(table, column) | {"task": "classes" if classes else "numbers", "columns": None}
    return Rows(
        x,
        y,
        classes,
        "rows",
        inputs,
        titles[column],
        (side, side) if is_image else None,
        1.0,
        tuple(notes),
        understood,
        features.preview,
    )


def _understood(table: Table, column: int) -> dict[str, object]:
    return {"target": table.titles[column], "header": bool(table.names), "sheet": None, "decimal": None}


def _target(table: Table, choices: Choices, usual: int | None, role: str) -> int:
    if choices.target:
        return table.column_called(choices.target)
    if usual is None:
        titles = table.titles if len(table.titles) < 9 else [table.titles[0], *table.titles[-3:]]
        raise AmbiguousInputError(f"which column {role}?", "target", {title: title for title in titles if title})
    return usual


def _coded(texts: object) -> tuple[list[str], Array]:
    """Distinct names in natural order. Yes and yes are one, while A and a may be two letters."""
    coded = pc.if_else(pc.greater(pc.utf8_length(texts), 1), pc.utf8_lower(texts), texts).dictionary_encode()
    codes = coded.indices.to_numpy()
    names = Names(texts)
    kinds = [names[int(row)] for row in np.unique(codes, return_index=True)[1]]
    order = sorted(range(len(kinds)), key=lambda at: natural_key(kinds[at]))
    return [kinds[at] for at in order], np.argsort(order)[codes]


def _sound(path: Path) -> Signal:
    data = read_bytes(path)  # from a file, SciPy would make room for as much as the header claims
    require_memory(12 * len(data), CPU, "this sound")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", scipy.io.wavfile.WavFileWarning)  # of chunks that hold no sound
            rate, samples = scipy.io.wavfile.read(io.BytesIO(data))
    except (ValueError, EOFError, UnboundLocalError, ArithmeticError, TypeError, struct.error) as error:
        raise InputError(f"this is not a WAV file of plain samples ({error})") from error
    values = samples.mean(1, dtype=np.float32) if samples.ndim > 1 else samples.astype(np.float32)
    if samples.dtype.kind in "iu":
        half = 2.0 ** (8 * samples.itemsize - 1)
        values = values / half - (samples.dtype.kind == "u")
    if not (rate and len(values) and np.isfinite(values).all()):
        raise InputError("it has no samples or no sample rate, or holds NaN or infinite samples")
    return Signal(values, "amplitude", rate)
