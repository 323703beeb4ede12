"""The one rule for what a table's columns are, whether it is a frame or a file.

Numbers, categories and free text are features. Identifiers, dates and annotations are not.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from enum import IntEnum

import numpy as np
import pandas as pd

from dccmvc.views.cells import is_date, to_numbers, to_texts
from dccmvc.views.names import named_role, names_dates, names_groups
from dccmvc.views.schema import Schema, features
from dccmvc.views.words import Coded, Words

FEW = 10  # with fewer rows, a different value in each says nothing
DISTINCT = 0.9  # the share of rows with a value of their own that makes an identifier
PROSE_WORDS = 3  # in the average cell of free text
PHRASES = 100  # more different ones are free text, however often they repeat
ASSAY = 100  # so many columns of numbers are an assay, ...
NUMBERS_PER_NOTE = 20  # ... and text columns as rare as this describe its samples
EMPTY = "empty"
NESTED = "lists or records, not single values"
DATES = "dates or times"

_WORD = re.compile(r"(?<!\S)\W*[^\W\d_]{2,}\W*(?!\S)")


class Asked(IntEnum):
    """What the user has said of a column. Each includes those before it."""

    NOTHING = 0
    USE = 1
    ALLOW_WORDS = 2  # words among its numbers make it a category
    CATEGORY = 3


@dataclass(frozen=True)
class Column:
    name: str
    cells: np.ndarray
    asked: Asked = Asked.NOTHING


@dataclass(frozen=True)
class Source:
    """How a table spells its cells.

    Attributes:
        where: What messages call the table.
        stray_word: Gives the error for a word among numbers, from its column's key and its row.
        has_names: Whether the columns have names, rather than numbers.
        verbatim: Whether spaces around a cell are the user's own.
    """

    where: object
    stray_word: Callable[[int, int], Exception]
    has_names: bool = True
    decimal: str | None = None
    missing: Sequence[str] = ()
    verbatim: bool = True


@dataclass
class Roles:
    """Each column's numbers, or its encoded words, or why it is left out."""

    numbers: dict[int, np.ndarray] = field(default_factory=dict)
    coded: dict[int, Coded] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)


def assign_roles(
    columns: dict[int, Column], source: Source, fitted: Sequence[Schema] = (), measured: int = 0
) -> Roles:
    """Sort the columns of one view.

    Args:
        fitted: A model's views. Their columns get the fitted role, whatever they look like.
        measured: How many other columns the view has, all known to be measurements.
    """
    known = {name for schema in fitted for name in features(schema)}
    levels = {name: own for schema in fitted for name, own in schema.categories.items()}
    vocabularies = {name: own for schema in fitted for name, own in schema.texts.items()}
    roles, wordy = Roles(), {}
    for j, column in columns.items():
        name = column.name
        if name in levels:
            roles.coded[j] = _words(column, source).as_category(levels[name])
        elif name in vocabularies:
            roles.coded[j] = _words(column, source).as_text(vocabularies[name])
        elif name in known:
            roles.numbers[j], words = _parse(column, source)
            if len(words):
                raise source.stray_word(j, int(words[0]))
        elif isinstance(found := _role(j, column, source), str):
            roles.left_out[j] = found
        elif isinstance(found, Words):
            wordy[j] = found
        else:
            roles.numbers[j] = found
    beside = _why_notes(len(wordy), measured + len(roles.numbers), source)
    for j, own in wordy.items():
        asked = columns[j].asked
        coded = beside if beside and not asked else _encode(own, asked)
        if isinstance(coded, str):
            roles.left_out[j] = coded
        else:
            roles.coded[j] = coded
    roles.left_out = dict(sorted(roles.left_out.items()))
    return roles


def may_be_left_out(name: str) -> bool:
    """Whether a column of whole numbers needs a look at its values."""
    return named_role(name) is not None or names_dates(name)


def is_text(numbers: np.ndarray, words: np.ndarray) -> bool:
    """Whether a column, as ``to_numbers`` gives it, has no more numbers than words."""
    return len(words) > 0 and len(words) >= int(np.count_nonzero(numbers == numbers))


def is_prose(words: Words) -> bool:
    """Whether the cells are phrases that seldom repeat."""
    rows = int(words.rows.sum())
    if np.count_nonzero(words.rows) <= min(PHRASES, rows / 2):
        return False
    cut = (text.split(None, 4 * PROSE_WORDS)[: 4 * PROSE_WORDS] for text in words.texts)
    lengths = np.fromiter((len(_WORD.findall(" ".join(own))) for own in cut), int)
    return bool(words.rows @ lengths >= PROSE_WORDS * rows)


def holds_dates(words: Words) -> bool:
    """Whether most cells are dates or times."""
    dated = np.fromiter(map(is_date, words.texts), bool)
    return bool(2 * (words.rows @ dated) > words.rows.sum())


def numbers_rows(cells: np.ndarray) -> bool:
    """Whether the cells are different whole numbers, consecutive or with leading zeros."""
    if len(cells) < FEW or len(pd.unique(cells)) < len(cells):
        return False
    if cells.dtype == object:
        texts = to_texts(cells)
        if not all(text.isdecimal() for text in texts):
            return False
        if any(len(text) > 1 and text[0] == "0" for text in texts):
            return True
        cells = texts.astype(float)
    return bool(_whole(cells) and cells.min() >= 0 and np.ptp(cells) == len(cells) - 1)


def _role(j: int, column: Column, source: Source) -> np.ndarray | Words | str:
    """A column's numbers, or its words, or why it is left out."""
    name, asked = column.name, column.asked
    by_name = source.has_names and not asked
    if column.cells.dtype == object:
        first = next((cell for cell in column.cells if pd.isna(cell) is not True), None)
        if not asked and isinstance(first, date | time | timedelta | pd.Period):
            return DATES
        if not all(map(pd.api.types.is_hashable, column.cells)):
            return NESTED
    if asked == Asked.CATEGORY and (own := _words(column, source)).rows.any():
        return own
    numbers, words = _parse(column, source)
    if is_text(numbers, words) or (len(words) and asked >= Asked.ALLOW_WORDS):
        role = named_role(name) or ("labels" if names_groups(name) else None)
        return f"named like {role}" if by_name and role else _words(column, source)
    if by_name and len(numbers):  # none are loaded of a column that stays on disk
        if not len(words) and numbers[0] != numbers[0] and np.isnan(numbers).all():
            return EMPTY
        if _whole(numbers[:1]) and may_be_left_out(name) and _whole(numbers):
            if role := named_role(name):
                return f"named like {role}"
            if np.nanmin(numbers) > 1e7:  # 20240131, or seconds since 1970
                return DATES
    if len(words):
        raise source.stray_word(j, int(words[0]))
    return numbers


def _why_notes(n_wordy: int, n_numbers: int, source: Source) -> str | None:
    """Why a table's few text columns describe its samples, if they do."""
    if n_numbers >= max(ASSAY, NUMBERS_PER_NOTE * n_wordy):
        return f"text beside {n_numbers:,} columns of numbers, taken for an annotation"
    if not source.has_names and n_wordy == 1 and n_numbers:
        return "the only text in a table without column names, taken for labels"
    return None


def _encode(words: Words, asked: Asked) -> Coded | str:
    """A text or a category, or why the words are neither."""
    if asked == Asked.CATEGORY:
        return words.as_category()
    if not words.rows.any():
        return EMPTY
    if not asked and holds_dates(words):
        return DATES
    if is_prose(words) and (text := words.as_text()).terms:
        return text
    rows = words.rows.sum()
    if not asked and rows >= FEW and np.count_nonzero(words.rows) > DISTINCT * rows:
        return "a different value in nearly each row, taken for an identifier"
    return words.as_category()


def _parse(column: Column, source: Source) -> tuple[np.ndarray, np.ndarray]:
    return to_numbers(column.cells, source.decimal, source.missing, source.where)


def _words(column: Column, source: Source) -> Words:
    return Words(column.cells, source.missing, source.verbatim)


def _whole(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind != "f" or not (np.abs(np.modf(numbers)[0]) > 0).any()
