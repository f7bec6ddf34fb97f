"""GloVe, word2vec and fastText files, and bare rows of numbers. They are read in pieces, so no copy is held whole."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..devices import CPU, require_memory
from ..errors import InputError
from ..explanation import counted
from ..names import Names
from ..progress import Progress
from .text import decode, is_packed, read_text, unpacked
from .words import Array

_OPENING, _PIECE = 1 << 18, 1 << 22  # bytes
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_LEAST_PLAIN_WIDTH = 8  # with tabs or with no words, anything narrower is left to the table importer
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class _Form:
    width: int
    start: int  # the byte at which the rows begin
    promised: int | None = None
    separator: bytes = b" "
    has_words: bool = True
    is_binary: bool = False


def read_word_vectors(path: Path, progress: Progress) -> tuple[Names | None, Array] | None:
    """The words and their float32 vectors, or None if the file is something else."""
    with unpacked(path) as stream:
        opening = stream.read(_OPENING)
    if opening.startswith(_FASTTEXT_MODEL):
        raise InputError("this is a whole fastText model; open the .vec file that comes with it")
    recoded = None
    if opening.startswith((b"\xff\xfe", b"\xfe\xff")) or (b"\r" in opening and b"\n" not in opening):
        recoded = read_text(path).encode()
    if not (form := _form_of((recoded or opening)[:_OPENING])):
        return None
    words: list[bytes] = []
    numbers = bytearray()  # which grows in place
    size = 0 if recoded or is_packed(path) else path.stat().st_size
    with pa.BufferReader(recoded) if recoded else unpacked(path) as stream:
        stream.read(form.start)
        for some_words, some_numbers in (_binary if form.is_binary else _text)(stream, form):
            progress("Reading vectors", stream.tell() / size if size else None)
            require_memory(8 * _PIECE + len(numbers) // 4, CPU, "the rest of this file")
            words += some_words
            numbers += some_numbers.data.cast("B")
    vectors = np.frombuffer(numbers, np.float32).reshape(-1, form.width)
    if form.promised not in (None, len(vectors)):
        raise InputError(f"the header promises {form.promised:,} rows and there are {len(vectors):,}: is it cut short?")
    return Names(decode(b"\n".join([*words, b"."])).split("\n")[:-1]) if form.has_words else None, vectors


def _form_of(opening: bytes) -> _Form | None:
    header = re.match(rb"(?:\xef\xbb\xbf)?\s*(?:(\d{1,12}) +([1-9]\d{0,5}) *\r?\n)?", opening)
    assert header
    lines = opening[header.end() :].split(b"\n")
    lines = [line.rstrip() for line in lines[: min(len(lines) - (len(opening) == _OPENING), 50)] if line.strip()]
    separator = b"\t" if lines and lines[0].count(b"\t") > lines[0].count(b" ") else b" "
    rows = [line.split(separator) for line in lines]
    tails = [next((at for at, cell in enumerate(row[::-1]) if not _NUMBER.fullmatch(cell)), len(row)) for row in rows]
    if header[1]:
        count, width = int(header[1]), int(header[2])
        if rows and len(rows[0]) > width <= tails[0]:
            return _Form(width, header.end(), count, separator)
        body = opening[header.end() :]
        is_binary = re.search(rb"[\0-\x08\x0e-\x1f\x80-\xff]", body[body.find(b" ") :][: 8 * width + 64])
        if is_binary and not (tails and tails[0] > 2):
            return _Form(width, header.end(), count, is_binary=True)
        if rows and len(rows[0]) > 2 and tails[0] > 1:
            return _Form(width, header.end(), count, separator)  # and reading it will name the line that is wrong
        return None
    if not rows:
        return None
    width = Counter(tails).most_common(1)[0][0]
    has_words = any(len(row) > width for row in rows)
    ids = {row[0] for row in rows if row[0].isdigit() and b"." in b"".join(row[1:2])}
    if not has_words and len(ids) == len(rows) > 2:  # as node2vec writes them
        width, has_words = width - 1, True
    is_plain = separator == b"\t" or not has_words
    if width < (_LEAST_PLAIN_WIDTH if is_plain else 2) or tails[0] < width:
        return None
    is_numbered = [cell.partition(b".")[0] for cell in rows[0][-width:]] == [b"%d" % at for at in range(width)]
    if is_plain and (is_numbered or min(tails) < width or any(len(row) != width + has_words for row in rows)):
        return None
    if not is_plain and 2 * sum(len(row) == width + 1 for row in rows) <= len(rows):
        return None
    return _Form(width, header.end(), None, separator, has_words)


def _text(stream: Any, form: _Form) -> Iterator[tuple[list[bytes], Array]]:
    pending: deque[Future[tuple[list[bytes], Array]]] = deque()
    rest, line, workers = b"", 1 + (form.promised is not None), min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(workers) as pool:
        while True:
            fresh = stream.read(_PIECE)
            end = fresh.rfind(b"\n") + 1 if len(fresh) == _PIECE else len(fresh)
            if fresh and not end:
                raise InputError(f"line {line:,} is far too long")
            piece, rest = b"".join([rest, memoryview(fresh)[:end]]), fresh[end:]
            if piece and not piece.isspace():
                pending.append(pool.submit(_parse, piece, form, line))
            line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            while len(pending) > workers * bool(fresh):
                yield pending.popleft().result()
            if not fresh:
                return


def _parse(piece: bytes, form: _Form, first_line: int) -> tuple[list[bytes], Array]:
    has_gap = piece[: piece.find(b"\n")].rstrip(b"\r").endswith(form.separator)  # as word2vec and fastText write
    if found := _parse_even(piece, form, form.has_words, has_gap):
        return found
    # Some word has a space in it, or some line is wrong.
    words, rows = [], []
    for number, line in enumerate(piece.split(b"\n"), first_line):
        if line := line.rstrip():
            cells = line.rsplit(form.separator, form.width)
            if len(cells) != form.width + form.has_words or _has_more_numbers(cells[0], form):
                count = counted(len(line.split(form.separator)) - form.has_words, "number")
                raise InputError(f"line {number:,} has {count} where the others have {form.width}: is it cut short?")
            words.append(cells[0])
            rows.append((number, line[len(cells[0]) + 1 :] if form.has_words else line))
    if found := _parse_even(b"\n".join(row for _, row in rows), form, False, False):
        return words, found[1]
    number = next(number for number, row in rows if not _parse_even(row, form, False, False))
    raise InputError(f"line {number:,} has a value that is not a finite number, or too few values")


def _has_more_numbers(word: bytes, form: _Form) -> bool:
    """A word may hold a space, as in `route 66`, but a fraction after it is one value too many."""
    return bool(re.search(re.escape(form.separator) + rb"[-+]?\d\.\d+([eE][-+]?\d+)?$", word))


def _parse_even(piece: bytes, form: _Form, has_words: bool, has_gap: bool) -> tuple[list[bytes], Array] | None:
    places = [str(place) for place in range(form.width)]
    kinds = {"word": pa.binary(), **dict.fromkeys(places, pa.float32()), "gap": pa.null()}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(piece if piece.endswith(b"\n") else piece + b"\n"),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(piece) + 1,
                column_names=["word"] * has_words + places + ["gap"] * has_gap,
            ),
            pyarrow.csv.ParseOptions(delimiter=form.separator.decode(), quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=kinds, null_values=[""]),
        )
        numbers = table.select(places).combine_chunks().to_batches()[0].to_tensor().to_numpy()
    except (pa.ArrowException, IndexError):
        return None
    return (table["word"].to_pylist() if has_words else [], numbers) if np.isfinite(numbers).all() else None


def _binary(stream: Any, form: _Form) -> Iterator[tuple[list[bytes], Array]]:
    record, rest = re.compile(rb"(?s)\n?([^ ]{0,2000}) (.{%d})" % (4 * form.width)), b""
    while fresh := stream.read(_PIECE):
        data, end, words, rows = rest + fresh, 0, [], []
        while found := record.match(data, end):
            words.append(found[1].replace(b"\n", b"").replace(b"\r", b""))
            rows.append(found[2])
            end = found.end()
        rest, numbers = data[end:], np.frombuffer(b"".join(rows), "<f4")
        if len(rest) > _PIECE + 4 * form.width or not np.isfinite(numbers).all():
            raise InputError("it is damaged: it holds values that are not finite, or a word that never ends")
        if words:
            yield words, numbers
