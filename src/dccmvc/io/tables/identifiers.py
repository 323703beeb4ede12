"""Find each table's ID column."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import ON_DISK, Table
from dccmvc.io.options import Options
from dccmvc.views import View
from dccmvc.views.cells import sort_of, to_texts
from dccmvc.views.links import MIN_OVERLAP
from dccmvc.views.names import names_features, names_ids, names_labels, names_rows, names_samples
from dccmvc.views.roles import DISTINCT, FEW, holds_dates, is_prose
from dccmvc.views.schema import features
from dccmvc.views.words import Words, fold

SAMPLE = 1000  # the cells of a column that decide what it holds

Axis = Collection[str]


def take_ids(table: Table, others: list[Table], options: Options) -> None:
    """Move a table's ID column, if it has one, out of its columns."""
    at = _id_position(table, others, options)
    if at is None:
        table.origin.notes.append("no ID column")
        return
    table.id_name = table.labels[at]
    table.ids = pd.Index(to_texts(table.columns[at]), dtype=object)
    table.origin.notes.append(f"IDs from column {table.id_name or at + 1!r}")
    table.remove({at})


def check_ids(table: Table) -> None:
    """Refuse IDs that are empty or repeated."""
    if table.ids is None:
        return
    fix = (
        f"Give each row its own ID, name another column with {option('id_column', 'NAME')}, or "
        f"pass {option('id_column', 'none')}."
    )
    if "" in table.ids:
        row = int(np.argmax(table.ids == "")) + 1
        raise InputError(f"{table.origin}: sample {row} has no ID. {fix}")
    if not table.ids.is_unique:
        twice = examples(table.ids[table.ids.duplicated()].unique())
        if table.ids.nunique() <= len(table.ids) / 2:
            long = option("long", [table.id_name, "FEATURE", "VALUE"])
            fix = f"If it has a line for each sample and feature, pass {long}. Otherwise: {fix}"
        raise InputError(f"{table.origin} lists an ID more than once: {twice}. {fix}")


def check_spelling(views: list[View]) -> None:
    """Refuse IDs that match only if letter case or leading zeros are ignored."""
    named = [(view.name, view.ids) for view in views if view.ids is not None]
    for i, (name, ids) in enumerate(named):
        for other, theirs in named[:i]:
            if ids.equals(theirs):
                continue
            alone = {fold(own).lstrip("0"): own for own in theirs.difference(ids, sort=False)}
            for own in ids.difference(theirs, sort=False):
                if (twin := alone.get(fold(own).lstrip("0"))) is not None:
                    raise InputError(
                        f"View {name!r} has the ID {own!r} where {other!r} has {twin!r}. IDs are "
                        "matched exactly; spell them alike."
                    )


def overlap(names: Axis, axes: list[Axis]) -> float:
    """The most names in common with one of the axes, as a share of the shorter of the two."""
    own = set(names)
    shares = (len(own.intersection(a)) / min(len(own), len(a)) for a in axes if len(a) and own)
    return max(shares, default=0)


def share(column: np.ndarray, sort: str) -> float:
    if column.dtype != object:
        return float(sort == "number")
    return float(np.mean([sort_of(text) == sort for text in to_texts(column[:SAMPLE])]))


def _distinct(column: np.ndarray) -> float:
    return len(pd.unique(column[:SAMPLE])) / max(1, len(column[:SAMPLE]))


def _whole(column: np.ndarray) -> bool:
    return column is not ON_DISK and all(text.isdigit() for text in to_texts(column[:SAMPLE]))


def _counts_rows(column: np.ndarray) -> bool:
    """Whether the cells are consecutive numbers, in any order."""
    if not _whole(column):
        return False
    values = pd.to_numeric(pd.Series(column), errors="coerce")
    return bool(values.is_unique and values.max() - values.min() == len(values) - 1)


def _id_position(table: Table, others: list[Table], options: Options) -> int | None:
    """The column that the user or the file names, else the one whose name or cells say IDs."""
    labels, columns = table.labels, table.columns
    asked = [fold(name) for name in options.id_column]
    for j, label in enumerate(labels):
        if fold(label) in asked:
            return j
    if "none" in asked or len(columns) == 1:
        return None
    if table.index and (labels[0] or not _whole(columns[0])):
        return 0
    known = {name for schema in options.fitted for name in features(schema)}
    taken = {fold(name) for name in (*known, *options.keep, *options.drop, *options.annotations)}
    free = [j for j, label in enumerate(labels) if fold(label) not in taken]
    widths = {schema.width for schema in options.fitted}
    if table.header is None and len(columns) in widths:
        free = [j for j in free if share(columns[j], "word") > 0.5]
    free = [j for j in free if not _is_description(table, j, others, options)]
    if len(rivals := [j for j in free if names_samples(labels[j])]) > 1:  # a patient's samples
        axes: list[Axis] = [o.labels for o in others if o is not table]
        axes += [o.ids for o in others if o.ids is not None]
        shared = {j: overlap(to_texts(columns[j]), axes) for j in rivals}
        free = [j for j in free if shared.get(j, 1) >= max(shared.values()) / 2]
    if (at := _named_or_wordy(table, free)) is not None:
        return at
    if 0 in free and _whole(columns[0]) and _distinct(columns[0]) == 1:
        has_the_rest = len(columns) - 1 in widths or known.intersection(labels)
        if has_the_rest or _numeric_ids(table, others):
            return 0
    return None


def _is_description(table: Table, j: int, others: list[Table], options: Options) -> bool:
    """Whether a column holds free text or dates that name no rows, though they seldom repeat."""
    column, label = table.columns[j], table.labels[j]
    if column.dtype != object or (table.header and names_rows(label)) or _distinct(column) <= 0.5:
        return False
    words = Words(column[:SAMPLE])
    is_dated = holds_dates(words)
    if not (is_dated or is_prose(words)):
        return False
    texts = to_texts(column)
    if "" in texts or len(set(texts)) < len(texts):
        return True
    others = [other for other in others if other is not table and other.columns]
    axes: list[Axis] = [to_texts(other.columns[0]) for other in others]
    axes += [other.ids for other in others if other.ids is not None]
    axes += [other.header for other in others if other.header]
    if j == 0:  # it may name the features of a table with samples in columns
        known: list[Axis] = [features(schema) for schema in options.fitted]
        is_turned = overlap(table.labels[1:], axes) >= 0.5 or overlap(texts, known) >= 0.5
        if is_dated or is_turned or options.names(options.transpose, table.name):
            return False
    axes += [to_texts(o.columns[o.labels.index(label)]) for o in others if label in o.labels]
    return overlap(texts, axes) < MIN_OVERLAP


def _named_or_wordy(table: Table, free: list[int]) -> int | None:
    """Among these columns, the one that is named like IDs or has a different word in each row."""
    labels, columns = table.labels, table.columns
    named = [j for j in free if table.header and _named_like_ids(labels[j], columns[j], j == 0)]
    wordy = [
        j
        for j in free
        if columns[j].dtype == object and share(columns[j], "word") > 0.5
        if _distinct(columns[j]) > (DISTINCT if j or table.n_rows < FEW else 0.5)
        if j == 0 or (table.n_rows >= FEW and not names_labels(labels[j]))
    ]
    if not named:
        return next(iter(wordy), None)
    first, rest = named[0], named[1:]
    if (
        rest and _distinct(columns[first]) <= 0.9 and not names_features(labels[first])
    ):  # such as the patient of several samples
        return rest[0]
    if names_samples(labels[first]) or fold(labels[first]) == "id":
        return first
    if fold(labels[first]) in ("", "index", "unnamed: 0") and _counts_rows(columns[first]):
        # row numbers that pandas or R put before the real IDs
        return next(iter(rest + [j for j in wordy if j == first + 1]), first)
    return 0 if 0 in wordy else first


def _named_like_ids(label: str, column: np.ndarray, is_first: bool) -> bool:
    if not names_ids(label):  # "protein" heads the names of proteins, or amounts of protein
        is_code = names_features(label) and fold(label).endswith("id")
        return is_first and names_rows(label) and (is_code or share(column, "word") > 0.5)
    if fold(label) == "id" or names_samples(label):
        return is_first or (_distinct(column) > 0.9 and not _measures(column))
    return not _measures(column) and (is_first or _distinct(column) > 0.9)


def _measures(column: np.ndarray) -> bool:
    """Whether a column is numbers with fractions."""
    if column.dtype != object:
        return column is ON_DISK or bool((np.nan_to_num(column[:SAMPLE]) % 1).any())
    texts = to_texts(column[:SAMPLE])
    return share(column, "word") == 0 and sum("." in t or "," in t for t in texts) > len(texts) / 2


def _numeric_ids(table: Table, others: list[Table]) -> bool:
    """Whether a first column of different whole numbers holds IDs, though its name does not say."""
    first, label = table.columns[0], table.labels[0]
    texts = to_texts(first)
    if any(len(text) > 1 and text[0] == "0" for text in texts[:SAMPLE]):
        return True
    if table.n_rows < FEW or len(set(texts)) < len(texts):
        return False
    peers = [
        other.ids if other.ids is not None else to_texts(other.columns[0])
        for other in others
        if other is not table and other.columns
    ]
    if _counts_rows(first) or overlap(texts, [p for p in peers if len(set(p)) == len(p)]) > 0.5:
        return True
    if _whole(table.columns[1]) and _distinct(table.columns[1]) > 0.8:
        return False  # one of several columns of large counts
    raise InputError(
        f"{table.origin}: column {label!r} holds a different whole number in each row "
        f"({examples(texts)}), so it may be IDs or a measurement. Pass "
        f"{option('id_column', label)} or {option('id_column', 'none')}."
    )
