"""Queries, and their exact cosine neighbours among all the rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..devices import to_host
from ..errors import InputError
from ..pca import rows_at_once
from ..products import highest, product
from ..readers.words import Array
from .vectors import Vectors

NEIGHBOURS, _MOST_MARKED = 10, 12
_NO_COSINE = "is a zero vector, which has no direction and so no cosine"


@dataclass(frozen=True, eq=False)
class Term:
    word: str
    vector: Tensor
    rows: list[int]  # of which the vector is the mean; none for text that was embedded
    twins: tuple[int, ...] = ()  # the same word, as a token with or without its space
    sign: int = 1


@dataclass(frozen=True, eq=False)
class Found:
    terms: list[Term]
    vector: Tensor  # the query, centred if cosines are
    cosines: Array  # of every row; −∞ for a zero vector
    rows: Array  # the nearest, without the query's own

    @property
    def own_rows(self) -> list[int]:
        return [row for term in self.terms for row in (*term.rows[:_MOST_MARKED], *term.twins)]


@dataclass(frozen=True, eq=False)
class Space:
    vectors: Vectors
    is_centred: bool

    @cached_property
    def origin(self) -> Tensor:
        x = self.vectors.x
        return x.mean(0) if self.is_centred else x.new_zeros(x.shape[1])

    @cached_property
    def lengths(self) -> Array:
        x = self.vectors.x
        blocks = (block - self.origin if self.is_centred else block for block in x.split(rows_at_once(x)))
        return to_host(torch.cat([torch.linalg.vector_norm(block, dim=1) for block in blocks]))

    @cached_property
    def zero_rows(self) -> Array:
        is_zero = self.lengths == 0
        if self.is_centred:  # a row that says nothing must not turn into the opposite of the mean
            is_zero |= to_host(torch.linalg.vector_norm(self.vectors.x, dim=1) == 0) & (self.vectors.noun != "row")
        return np.flatnonzero(is_zero)

    @cached_property
    def _inverse_lengths(self) -> Array:
        inverse: Array = np.divide(1, self.lengths, out=np.zeros_like(self.lengths), where=self.lengths > 0)
        return inverse

    @cached_property
    def _is_far(self) -> bool:
        """Whether taking the mean out after the product would cancel too many digits."""
        return bool(float(self.origin.norm()) > 8 * self.lengths.mean())

    def search(self, query: str, count: int = NEIGHBOURS) -> Found:
        """In a sum, each term is first scaled to length 1, so that none outweighs the others."""
        terms, x = self.terms(query), self.vectors.x
        parts = [self.direction(term) for term in terms]
        vector = (
            parts[0]
            if len(parts) == 1
            else torch.stack([t.sign * normalize(p, dim=0) for t, p in zip(terms, parts, strict=True)]).sum(0)
        )
        if not (length := float(vector.norm())) > 1e-6 * (len(parts) > 1):
            raise InputError(f"{query!r} {_NO_COSINE}")
        unit = vector / length
        if self._is_far:
            cosines = to_host(torch.cat([(block - self.origin) @ unit for block in x.split(rows_at_once(x))]))
        else:
            cosines = to_host(product(x, unit))
            if self.is_centred:
                cosines -= float(self.origin @ unit)
        cosines *= self._inverse_lengths
        cosines[self.zero_rows] = -np.inf
        own = {
            row for term in terms if len(term.rows) == 1 or self.vectors.tokenize for row in (*term.rows, *term.twins)
        }
        rows = [row for row in highest(cosines, count + len(own)).tolist() if row not in own and cosines[row] > -2]
        return Found(terms, vector, cosines, np.array(rows[:count], np.intp))

    def direction(self, term: Term) -> Tensor:
        if not (term.rows or term.vector.any()):
            raise InputError(f"no word of {term.word!r} is among the text's own")
        if not ((moved := term.vector - self.origin).any() and (term.vector.any() or self.vectors.noun == "row")):
            raise InputError(f"{term.word!r} {_NO_COSINE}")
        return moved

    def terms(self, query: str) -> list[Term]:
        if self.vectors.embed or self._row_of(query) is not None:
            return [self.term(query)]
        words = re.split(r"(?<!\s)\s+([-+−–])\s+", query)
        if len(words) == 1 and ("+" in query.strip("+") or not self.vectors.tokenize):
            words = re.split(r"(?<=\w)\s*([-+−–])\s*(?=\w)", query)
        signs = [1, *(1 if sign == "+" else -1 for sign in words[1::2])]
        return [self.term(word, sign) for word, sign in zip(words[::2], signs, strict=True)]

    def term(self, word: str, sign: int = 1) -> Term:
        vectors, labels = self.vectors, self.vectors.labels
        # In running text a word comes after a space, so that token is the one that is meant.
        spaced = labels.find(f" {word}") if vectors.tokenize else None
        if (row := self._row_of(word) if spaced is None else spaced) is not None:
            if (
                vectors.noun == "row"
                and labels[row] == word
                and len(same := np.flatnonzero(pc.equal(labels.array, word))) > 1
            ):
                return Term(word, vectors.x[same].mean(0), same.tolist(), (), sign)  # a class, such as a species
            twin = None if spaced is None else labels.find(word)
            return Term(word, vectors.x[row], [row], () if twin is None else (twin,), sign)
        if vectors.embed:
            return Term(word, vectors.embed(word).to(vectors.x), [], (), sign)
        if vectors.tokenize and (rows := vectors.tokenize(f" {word}")):
            rows = rows[1:] if len(rows) > 1 and labels[rows[0]] == " " else rows
            return Term(word, vectors.x[rows].mean(0), rows, (), sign)
        same = np.flatnonzero(pc.equal(pc.utf8_lower(labels.array), word.lower()))
        if len(same):
            return Term(word, vectors.x[same[0]], [int(same[0])], (), sign)
        near = [labels[int(row)] for row in np.flatnonzero(labels.containing(word))[:5]]
        raise InputError(f"no row has the label {word!r}" + f"; some that hold it: {', '.join(near)}" * bool(near))

    def _row_of(self, word: str) -> int | None:
        """By its label, by its label in quotes, or by its number."""
        labels = self.vectors.labels
        if (row := labels.find(word)) is not None:
            return row
        if len(word) > 2 and word[0] == word[-1] == '"':
            return labels.find(word[1:-1])
        if self.vectors.tokenize and "␣" in word:
            return labels.find(word.replace("␣", " "))
        return int(word[1:]) if re.fullmatch(r"#[0-9]{1,12}", word) and int(word[1:]) < len(labels) else None

    def query_for(self, row: int) -> str:
        """The shortest way to ask for a row."""
        label = self.vectors.labels[row]
        for query in (label.strip(), f'"{label}"'):
            is_known = query.isprintable() and (self._row_of(query) is not None or label == f" {query}")
            if query and is_known and (self.vectors.tokenize or query == label) and self.term(query).rows == [row]:
                return query
        return f"#{row}"
