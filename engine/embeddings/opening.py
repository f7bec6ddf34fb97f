"""From any source to labelled vectors."""

import re
from dataclasses import dataclass, replace
from importlib.resources import as_file, files
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import torch
from torch import Tensor

from ..devices import CPU
from ..errors import AmbiguousInputError, InputError, blaming
from ..exchange import as_floats, dense_of, names_of
from ..explanation import counted
from ..formats import RECORD_SUFFIXES, VECTOR_SUFFIXES, WORKBOOK_SUFFIXES, is_table, is_tensor_file, suffix_of
from ..labelled import Labelled
from ..names import Names
from ..progress import Progress
from ..readers.features import CLASS_NAMES, distinct_titles, features_of, read_rows
from ..readers.table import Table, plain
from ..readers.table_files import read_table
from ..readers.tensors import open_arrays, texts_of
from ..readers.text import read_text
from ..readers.word_vectors import read_word_vectors
from ..sources import Source
from .vectors import Vectors

_LABEL_NAMES = ("word", "words", "token", "tokens", "vocab", "name", "names", "title", "text", "labels", "label")
_SPREADSHEETS = (*RECORD_SUFFIXES, *WORKBOOK_SUFFIXES)
_LONG_TEXT = 30  # characters, on average


@dataclass(frozen=True)
class Choices:
    """The settings that decide what is read."""

    read_as: str | None
    tensor: str | None
    sheet: str | None
    header: bool | None
    columns: str | None
    label_column: str | None
    decimal: str | None


def open_source(source: Source, choices: Choices, progress: Progress) -> Vectors:
    """On the CPU. Lines of text have no dimensions yet."""
    if source.kind == "sample":
        with as_file(files("eigenscope.resources") / "samples" / "words.npz") as path:
            return replace(_from_arrays(path, None), understood={})
    if (
        source.kind == "path"
        and source.path.is_dir()
        and (pair := list(filter(labels_beside, source.path.glob("*.tsv"))))
    ):
        raise InputError(f"{source.location}: this is a folder; open {pair[0].name} in it")
    if source.kind == "hub" or isinstance(source.value, tuple) or (source.kind == "path" and source.path.is_dir()):
        from .tokens import token_table

        return token_table(source, progress)
    if source.kind == "path" and source.path.name == "config.json":
        return open_source(Source.at(source.path.parent), choices, progress)
    with blaming(source.location):
        if isinstance(source.value, str):
            return _from_text(source.value, choices)
        if source.kind == "memory":
            return _from_matrix(source.value, progress)
        if is_tensor_file(source) or suffix_of(source.path) == ".mat":
            return _from_arrays(source.path, choices.tensor)
        return _from_file(source, choices, progress)


def with_labels(vectors: Vectors, path: Path) -> Vectors:
    """A line for each row or, as the Embedding Projector has it, a header and then columns apart by tabs."""
    count = len(vectors.x)
    with blaming(path):
        if suffix_of(path) in _SPREADSHEETS:
            columns = _columns_of(read_table(path, True, ()))
        else:
            lines = read_text(path).removesuffix("\n").split("\n")
            while len(lines) > count and not lines[-1]:
                lines.pop()
            if len(lines) == count + 1 and "\t" in lines[0]:
                rows = [[*line.split("\t"), *[""] * lines[0].count("\t")] for line in lines]
                columns = {title: Names([row[at] for row in rows[1:]]) for at, title in enumerate(lines[0].split("\t"))}
            elif len(lines) > count and re.search("[,;]", lines[0]) and suffix_of(path) == ".csv":
                columns = _columns_of(read_table(path, True, ()))
            else:
                is_headed = len(lines) == count + 1 and plain(lines[0]) in (*_LABEL_NAMES, *CLASS_NAMES)
                columns = {"label": Names(lines[is_headed:])}
        if (found := len(next(iter(columns.values())))) != count:
            raise InputError(f"it has {found:,} labels, and there are {count:,} vectors")
    title = _label_title(columns)
    attributes = {name: column for name, column in columns.items() if name != title or _is_repetitive(column)}
    return replace(vectors, labels=columns[title], attributes={**vectors.attributes, **attributes})


def labels_beside(path: Path) -> Path | None:
    """The other file of an Embedding Projector pair."""
    paired = re.sub(r"(?i)vec(tor)?s?|tensors?|embeddings?", "{}", path.name.replace("{", "").replace("}", ""), count=1)
    names = [paired.format(word) for word in ("meta", "metadata", "labels")] if "{}" in paired else []
    return next(
        (path.with_name(name) for name in names if path.suffix == ".tsv" and path.with_name(name).is_file()), None
    )


def _from_file(source: Source, choices: Choices, progress: Progress) -> Vectors:
    path, suffix = source.path, suffix_of(source.path)
    if suffix in (".zip", ".kv", ".model", ".pkl", ".pt"):
        raise InputError("unpack a zip file first; pickles can run code, so save vectors as text, .npy or .safetensors")
    is_table_asked_for = choices.header or choices.columns or choices.label_column or choices.read_as == "text"
    if suffix not in _SPREADSHEETS and not is_table_asked_for and (found := read_word_vectors(path, progress)):
        words, values = found
        return Vectors(torch.from_numpy(values), Names.numbered(len(values)) if words is None else words)
    if suffix in VECTOR_SUFFIXES or not is_table(source):
        raise InputError("this holds no word vectors, array, table or text that can be read")
    progress("Reading the table", None)
    if suffix in (*_SPREADSHEETS, ".csv", ".tsv"):
        return _from_table_or_lines(path, choices)
    return _from_text(read_text(path), choices)


def _from_text(text: str, choices: Choices) -> Vectors:
    words = re.findall(r"[^\s,;|]+", text[:20_000])
    is_numeric = 4 * sum(bool(re.fullmatch(r'"?[-+$]?[\d.]+([eE][-+]?\d+)?%?"?', word)) for word in words) > len(words)
    is_columned = all("\t" in line for line in text[:20_000].splitlines()[:-1] or [""])
    is_wanted = choices.read_as == "numbers" or choices.header or choices.columns or choices.label_column
    if is_wanted or is_columned or (is_numeric and not choices.read_as):
        return _from_table_or_lines(text, choices)
    return _lines(text)


def _from_table_or_lines(source: Path | str, choices: Choices) -> Vectors:
    is_text = isinstance(source, str) or suffix_of(source) not in _SPREADSHEETS
    try:
        table = read_rows(source, choices.header, choices.sheet)
    except InputError as error:
        if not is_text or (isinstance(error, AmbiguousInputError) and not choices.read_as):
            raise
        if choices.read_as == "text":
            return _lines(source if isinstance(source, str) else read_text(source))
        raise AmbiguousInputError(str(error), "read_as", {"Read it as lines of text": "text"}) from error
    with table.previewing():
        vectors = _from_table(table, choices)
    is_prose = table.separator == " " and vectors.noun == "line"
    return _lines(table.text()) if is_prose else vectors


def _lines(text: str) -> Vectors:
    lines = [line.strip() for line in re.split(r"[\r\n]+", text) if line.strip()]
    return Vectors(torch.empty(len(lines), 0, device=CPU), Names(lines), "line", understood={"read_as": "text"})


def _from_table(table: Table, choices: Choices) -> Vectors:
    named = [] if choices.label_column is None else [table.column_called(choices.label_column)]
    understood = {"header": bool(table.names), "sheet": None, "columns": None, "decimal": None}
    features = None if choices.read_as == "text" else features_of(table, choices.columns, choices.decimal, named)
    if features and len(features.titles) > 1:
        others = features.others
        title = distinct_titles(table)[named[0]] if named else _label_title(others) if others else ""
        return Vectors(
            torch.from_numpy(features.values),
            others[title] if title in others else Names(Names.numbered(len(table)).array.take(features.places)),
            "row",
            others,
            features.titles if table.names else None,
            features.notes,
            summary={"dropped_rows": features.dropped, "columns": features.titles},
            understood=understood | {"label_column": title, "read_as": "numbers"},
            preview=features.preview,
        )
    texts = _columns_of(table)
    lengths = {title: pc.mean(pc.utf8_length(column.array[:500])).as_py() or 0 for title, column in texts.items()}
    title = table.titles[named[0]] if named else max(lengths, key=lengths.__getitem__)
    if choices.read_as == "numbers" or (
        not choices.read_as and features and features.titles and lengths[title] < _LONG_TEXT
    ):
        raise InputError("PCA needs two columns of numbers, and the table has fewer")
    filled = np.flatnonzero(pc.not_equal(texts[title].array, ""))
    texts = {name: Names(column.array.take(filled)) for name, column in texts.items()}
    return Vectors(
        torch.empty(len(filled), 0, device=CPU),
        texts.pop(title),
        "line",
        texts,
        notes=(*table.notes, *[f"Left out {len(table) - len(filled):,} with no {title}"] * (len(filled) < len(table))),
        understood=understood | {"label_column": title, "read_as": "text"},
        preview=table.preview,
    )


def _columns_of(table: Table) -> dict[str, Names]:
    return {title: Names(table.texts(at).array.fill_null("")) for at, title in enumerate(table.titles)}


def _label_title(columns: dict[str, Names]) -> str:
    """A column with a usual name, or else the first that tells the rows apart, or else the first."""
    usual = (title for name in _LABEL_NAMES[:-2] for title in columns if plain(title) == name)
    return next(
        usual, next((title for title, column in columns.items() if not _is_repetitive(column)), next(iter(columns)))
    )


def _is_repetitive(column: Names) -> bool:
    return bool(2 * len(pc.unique(column.array[:2000])) <= len(column.array[:2000]))


def _from_matrix(matrix: object, progress: Progress) -> Vectors:
    if not isinstance(matrix, Labelled):
        raise InputError("a value in memory is a matrix with a row for each vector, or a (model, tokenizer) pair")
    x = _finite(dense_of(matrix, progress))
    classes = {} if matrix.classes is None else {"class": names_of(matrix.classes, len(x))}
    columns = None if matrix.columns is None else list(matrix.columns)
    return Vectors(x, names_of(matrix.rows, len(x)), attributes=classes, columns=columns)


def _from_arrays(path: Path, chosen: str | None) -> Vectors:
    with open_arrays(path) as file:
        matrices = [n for n, a in file.arrays.items() if a.is_numeric and len(a.shape) == 2 and min(a.shape) > 1]
        name = file.pick(chosen, matrices, "matrix")
        x = _finite(as_floats(file.arrays[name].read()))
        columns = {
            title: Names(texts_of(array.read()))
            for title, array in file.arrays.items()
            if array.shape in ((len(x),), (len(x), 1), (1, len(x))) and array.kind in "biufUS"
        }
        texts = [title for title in columns if file.arrays[title].kind in "US"]
    notes = tuple(
        f"{n} holds pickled objects, which are not read; save it with dtype=str"
        for n, a in file.arrays.items()
        if a.kind == "O"
    )
    title = _label_title({title: columns[title] for title in texts}) if texts else None
    attributes = {key: column for key, column in columns.items() if key != title or _is_repetitive(column)}
    return Vectors(
        x,
        columns[title] if title else Names.numbered(len(x)),
        attributes=attributes,
        notes=notes,
        understood={"tensor": name},
    )


def _finite(x: Tensor) -> Tensor:
    if len(bad := (~x.sum(1).isfinite()).nonzero()):
        raise InputError(f"NaN or infinite values are in {counted(len(bad), 'row')}, first in row {int(bad[0]):,}")
    return x.contiguous()
