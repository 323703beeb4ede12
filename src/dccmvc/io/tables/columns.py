"""Turn a table's columns into views, leaving annotations out."""

from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import ON_DISK, Origin, Part, Table
from dccmvc.io.options import Options, features, fold
from dccmvc.io.tables.identifiers import FEW, SAMPLE, check_ids
from dccmvc.views import Schema, View
from dccmvc.views.cells import to_labels, to_numbers, to_texts
from dccmvc.views.frames import frame_view
from dccmvc.views.names import names_annotations, names_ids, names_labels

_YES_NO = {"yes", "no", "y", "n", "t", "f", "none"}


def why_annotations(table: Table, options: Options) -> str | None:
    """Why a table that was found among others describes the samples, if it does."""
    if names_annotations(table.name):
        return "named like labels or metadata"
    wordy = [c[:SAMPLE] for c in table.columns if _is_text(*_parse(table, c[:SAMPLE], options))]
    words = {str(label).lower() for column in wordy for label in to_labels(column)}
    if 2 * len(wordy) >= len(table.columns) and not (len(wordy) > 1 and words <= _YES_NO):
        return "text columns, taken for labels or metadata"
    if len(table.columns) == 1 and table.columns[0] is not ON_DISK:
        values = _parse(table, table.columns[0], options)[0].astype(float)
        levels = np.unique(values[np.isfinite(values)])
        if len(levels) <= len(values) / 2 and (levels % 1 == 0).all():
            return "one column of codes, taken for labels"
    return None


def matching(labels: list[str], pattern: str) -> list[int]:
    """The columns that a name, a ``FIRST:LAST`` range or a wildcard pattern stands for."""
    if pattern in labels:
        return [j for j, label in enumerate(labels) if label == pattern]
    folded = [fold(label) for label in labels]
    first, _, last = map(fold, pattern.partition(":"))
    if last and first in folded and last in folded:
        return list(range(folded.index(first), folded.index(last) + 1))
    pattern = fold(pattern)
    return [j for j, label in enumerate(folded) if label == pattern or fnmatchcase(label, pattern)]


def table_parts(table: Table, schemas: list[Schema], options: Options) -> list[Part]:
    """The table as one view, as the groups that the user named, or as these fitted views."""
    check_ids(table)
    labels = table.labels
    dropped = {j for pattern in options.drop for j in matching(labels, pattern)}
    kept = {j for pattern in options.keep for j in matching(labels, pattern)}
    groups = {
        name: list(dict.fromkeys(j for pattern in patterns for j in matching(labels, pattern)))
        for name, patterns in options.groups.items()
    }
    groups = {name: group for name, group in groups.items() if group}
    reason = "in no group"
    for name in groups:
        kept |= {j for j in groups[name] if fold(labels[j]) in map(fold, options.groups[name])}
    if schemas and not groups:
        reason = "not among the model's columns"
        for schema in schemas:
            wanted = set(features(schema))
            group = [j for j, label in enumerate(labels) if label in wanted]
            groups[schema.name if len(schemas) > 1 else table.name] = group
            kept.update(group)
    groups = groups or {table.name: list(range(len(labels)))}
    grouped = {j for group in groups.values() for j in group}
    for j, label in enumerate(labels):
        if j in dropped or j not in grouped:
            table.origin.leave_out(label, f"named by {option('drop')}" if j in dropped else reason)
    parts: list[Part] = []
    for name, group in groups.items():
        origin = replace(table.origin, left_out=[] if parts else table.origin.left_out)
        chosen = [j for j in group if j not in dropped]
        parts.append(Part(_view(name, table, chosen, kept, schemas, origin, options), origin))
    return parts


def _parse(table: Table, column: np.ndarray, options: Options) -> tuple[np.ndarray, np.ndarray]:
    return to_numbers(column, table.decimal, options.missing, table.origin)


def _is_text(numbers: np.ndarray, words: np.ndarray) -> bool:
    return len(words) > 0 and len(words) >= int(np.count_nonzero(numbers == numbers))


def _is_empty(numbers: np.ndarray) -> bool:
    return bool(numbers[0] != numbers[0] and np.isnan(numbers).all())


def _view(
    name: str,
    table: Table,
    chosen: list[int],
    kept: set[int],
    schemas: list[Schema],
    origin: Origin,
    options: Options,
) -> View:
    labels = table.labels
    categories = {column for schema in schemas for column in schema.categories}
    numbers, texts = {}, {}
    for j in chosen:
        column = table.columns[j]
        if table.header and j not in kept and (reason := _why_not(labels[j], column)):
            origin.leave_out(labels[j] or "(unnamed)", reason)
            continue
        values, words = _parse(table, column, options)
        is_text = _is_text(values, words) or (len(words) > 0 and j in kept)
        if labels[j] in categories if schemas else is_text:
            texts[j] = to_labels(column, options.missing)
        elif len(words):
            raise _stray_word(table, j, int(words[0]))
        elif table.header and j not in kept and len(values) and _is_empty(values):
            origin.leave_out(labels[j], "empty")
        else:
            numbers[j] = values
    mostly_numbers = len(numbers) >= len(texts)
    for j in [j for j in texts if j not in kept]:
        if mostly_numbers or len(set(texts[j])) > max(FEW, table.n_rows / 2):
            reason = "text in a table of numbers" if mostly_numbers else "free text"
            origin.leave_out(labels[j], f"{reason}; {option('keep', labels[j])} makes it a feature")
            del texts[j]
    order = [j for j in chosen if j in numbers or j in texts]
    if not order:
        raise InputError(
            f"{origin} has no column to use as features for view {name!r}"
            + (f" (left out: {examples(o.name for o in origin.left_out)})" * bool(origin.left_out))
            + f". Check {option('separator')} and {option('id_column')}, or name columns with "
            f"{option('keep', 'COLUMN')}."
        )
    names = [labels[j] for j in order]
    columns = names if table.header else None
    if table.store is not None:
        if texts:
            raise InputError(f"{origin} is read from disk in pieces, which allows numbers only.")
        return View(name, table.store(names), table.ids, columns)
    if not texts:
        return View(name, np.stack([numbers[j] for j in order]).T, table.ids, columns)
    if repeated := [label for label, count in Counter(names).items() if count > 1]:
        raise InputError(f"{origin} has two columns named {examples(repeated)}. Rename one.")
    frame = {labels[j]: pd.Categorical(texts[j]) if j in texts else numbers[j] for j in order}
    return frame_view(name, pd.DataFrame(frame, index=table.ids))


def _why_not(label: str, column: np.ndarray) -> str | None:
    """Why a column of whole numbers is no measurement, going by its name."""
    if not len(column) or (isinstance(column[0], float) and column[0] % 1 > 0):
        return None
    is_id = names_ids(label)
    if is_id or names_labels(label) or fold(label) == "batch":
        texts = to_texts(column[:SAMPLE])
        if len(texts) and all(text.lstrip("-").isdigit() or not text for text in texts):
            role = "an identifier" if is_id else "labels"
            return f"named like {role}; {option('keep', label)} makes it a feature"
    return None


def _stray_word(table: Table, j: int, i: int) -> InputError:
    label, word = table.labels[j], to_texts(table.columns[j][i : i + 1])[0]
    row = i + 1 if table.ids is None else table.ids[i]
    return InputError(
        f"{table.origin}: column {label!r} holds numbers, but row {row!r} has {word!r}. Correct "
        f"it, pass {option('missing', word)} if it marks a missing value, or "
        f"{option('drop', label)}."
    )
