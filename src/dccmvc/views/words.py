"""A column of words, as the levels of a category or as counts of the words of a text."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.views.cells import are_missing, number, to_texts

MAX_LEVELS = 1000
MAX_WORDS = 2000
MIN_ROWS = 2  # that a word must be in


@dataclass(frozen=True)
class Coded:
    """A category or a text, with each different cell encoded once.

    Attributes:
        terms: The levels, or the vocabulary.
        values: The flags or counts of each different cell, ``(cells, terms)``.
        codes: Each row's place among the different cells.
        gaps: Which of the different cells mark a missing value.
        typed: The different cells as they were typed, None where missing.
    """

    is_text: bool
    terms: list[str]
    values: sparse.csr_array
    codes: np.ndarray
    gaps: np.ndarray
    typed: np.ndarray


class Words:
    """A column's different cells, and how many rows have each.

    Args:
        missing: More spellings of a missing value.
        verbatim: Remember the cells themselves, rather than their text less surrounding spaces.
    """

    def __init__(self, cells: np.ndarray, missing: Sequence[str] = (), verbatim: bool = True):
        codes, distinct = pd.factorize(cells)
        distinct = np.append(distinct.astype(object), np.array([None]))
        self.codes = codes % len(distinct)
        self.texts = to_texts(distinct)
        self.typed = distinct if verbatim else self.texts
        self.gaps = are_missing(self.texts, missing)
        self.rows = np.bincount(self.codes, minlength=len(distinct)) * ~self.gaps

    def as_category(self, levels: list[str] | None = None) -> Coded:
        """Flags for these levels, or for the commonest. Any other level sets none."""
        keys = [fold(text) for text in self.texts]
        if levels is None:
            rows: Counter[str] = Counter()
            for key, count in zip(keys, self.rows.tolist(), strict=True):
                rows[key] += count
            levels = _commonest(+rows, MAX_LEVELS)
            at = pd.Index(levels, dtype=object).get_indexer(keys)
            at[self.gaps] = -1
        else:
            at = _find_levels(keys, levels)
            at[-1] = -1
        found = np.flatnonzero(at >= 0)
        flags = sparse.csr_array((np.ones(len(found)), (found, at[found])), (len(at), len(levels)))
        return self._coded(False, levels, flags, self.gaps & (at < 0))

    def as_text(self, vocabulary: list[str] | None = None) -> Coded:
        """Counts of these words, or of those that are in the most rows."""
        texts = np.where(self.gaps, "", self.texts)
        counter = _counter(vocabulary)
        if vocabulary is not None:
            return self._coded(True, vocabulary, counter.transform(texts), self.gaps)
        if not any(map(counter.build_analyzer(), texts)):
            return self._coded(True, [], sparse.csr_array((len(texts), 0)), self.gaps)
        counts, where = sparse.csr_array(counter.fit_transform(texts)), counter.vocabulary_
        rows = self.rows @ (counts > 0)
        words = _commonest({w: rows[j] for w, j in where.items() if rows[j] >= MIN_ROWS}, MAX_WORDS)
        return self._coded(True, words, counts[:, [where[word] for word in words]], self.gaps)

    def _coded(self, is_text: bool, terms: list[str], values: Any, gaps: np.ndarray) -> Coded:
        typed = self.typed.copy()
        typed[gaps] = None
        return Coded(is_text, terms, sparse.csr_array(values, dtype=float), self.codes, gaps, typed)


def fold(name: str) -> str:
    """Text as it is compared: in one Unicode form and letter case, less surrounding spaces."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _commonest(rows: dict[str, int], limit: int) -> list[str]:
    """In alphabetical order, which also settles ties."""
    return sorted(sorted(rows, key=lambda term: (-rows[term], term))[:limit])


def _find_levels(keys: list[str], levels: list[str]) -> np.ndarray:
    """Each key's level, or -1. ``01`` and ``1.0`` are the level ``1``, as readers respell them."""
    at = pd.Index(levels, dtype=object).get_indexer(keys)
    numbers = ((number(level, "."), j) for j, level in enumerate(levels))
    if by_value := {value: j for value, j in numbers if value is not None and value == value}:
        for i in np.flatnonzero(at < 0):
            value = number(keys[i], ".")
            at[i] = -1 if value is None else by_value.get(value, -1)
    return at


def _counter(vocabulary: list[str] | None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    # Saved vocabularies depend on these settings.
    return CountVectorizer(preprocessor=fold, token_pattern=r"\b\w\w+\b", vocabulary=vocabulary)
