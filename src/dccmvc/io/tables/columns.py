"""Turn a table's columns into views, by the user's options and the rule in ``views.roles``."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import as_strided

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import ON_DISK, Origin, Part, Table
from dccmvc.io.options import Options
from dccmvc.io.tables.identifiers import SAMPLE, check_ids
from dccmvc.views import Schema, View
from dccmvc.views.cells import to_labels, to_numbers, to_texts
from dccmvc.views.groups import matching
from dccmvc.views.mixed import join
from dccmvc.views.names import names_annotations
from dccmvc.views.roles import EMPTY, Asked, Column, Source, assign_roles, is_text, may_be_left_out
from dccmvc.views.schema import features
from dccmvc.views.words import fold

_YES_NO = {"yes", "no", "y", "n", "t", "f", "none"}


def why_annotations(table: Table, options: Options) -> str | None:
    """Why a table that was found among others describes the samples, if it does."""
    if names_annotations(table.name):
        return "named like labels or metadata"
    wordy = [c[:SAMPLE] for c in table.columns if is_text(*_parse(table, c[:SAMPLE], options))]
    words = {str(label).lower() for column in wordy for label in to_labels(column)}
    if 2 * len(wordy) >= len(table.columns) and not (len(wordy) > 1 and words <= _YES_NO):
        return "text columns, taken for labels or metadata"
    if len(table.columns) == 1 and table.columns[0] is not ON_DISK:
        values = _parse(table, table.columns[0], options)[0].astype(float)
        levels = np.unique(values[np.isfinite(values)])
        if len(levels) <= len(values) / 2 and (levels % 1 == 0).all():
            return "one column of codes, taken for labels"
    return None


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


def _view(
    name: str,
    table: Table,
    chosen: list[int],
    kept: set[int],
    schemas: list[Schema],
    origin: Origin,
    options: Options,
) -> View:
    labels, encoded = table.labels, {name for own in schemas for name in own.encoded}
    columns = {
        j: Column(labels[j], table.columns[j], Asked.ALLOW_WORDS if j in kept else Asked.NOTHING)
        for j in chosen
        if labels[j] in encoded or options.missing or not _is_measured(labels[j], table.columns[j])
    }
    stray_word = partial(_stray_word, table)
    source = Source(
        origin, stray_word, bool(table.header), table.decimal, options.missing, verbatim=False
    )
    roles = assign_roles(columns, source, schemas, len(chosen) - len(columns))
    for j, reason in roles.left_out.items():
        fix = f"; {option('keep', labels[j])} makes it a feature" * (reason != EMPTY)
        origin.leave_out(labels[j] or "(unnamed)", reason + fix)
    order = [j for j in chosen if j not in roles.left_out]
    if not order:
        raise InputError(
            f"{origin} has no column to use as features for view {name!r}"
            + (f" (left out: {examples(o.name for o in origin.left_out)})" * bool(origin.left_out))
            + f". Check {option('separator')} and {option('id_column')}, or name columns with "
            f"{option('keep', 'COLUMN')}."
        )
    names, plain = [labels[j] for j in order], [j for j in order if j not in roles.coded]
    numbers = None
    if plain and table.store is not None and any(table.columns[j] is ON_DISK for j in plain):
        numbers = table.store([labels[j] for j in plain])
    elif plain:
        numbers = _side_by_side([roles.numbers.get(j, table.columns[j]) for j in plain])
    if not roles.coded:
        return View(name, numbers, table.ids, names if table.header else None)
    coded = {labels[j]: roles.coded[j] for j in order if j in roles.coded}
    return View(name, ids=table.ids, **join(origin, names, numbers, coded))


def _is_measured(label: str, column: np.ndarray) -> bool:
    """Whether its first cell and its name leave no doubt that a column is a feature."""
    if column.dtype.kind not in "fiu" or not len(column) or (first := column.item(0)) != first:
        return False
    return bool(first % 1) or not may_be_left_out(label)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    """As one array, without a copy where they lie evenly spaced in one that they mostly fill."""
    first, base = columns[0], columns[0].base
    if base is not None and all(own.base is base for own in columns):
        steps = np.diff(np.fromiter((own.ctypes.data for own in columns), np.int64, len(columns)))
        fills = len(columns) * first.nbytes > 0.8 * getattr(base, "nbytes", np.inf)
        if fills and len(steps) and steps[0] > 0 and (steps == steps[0]).all():
            return as_strided(first, (len(first), len(columns)), (first.strides[0], steps[0]))
    return np.stack(columns).T


def _stray_word(table: Table, j: int, i: int) -> InputError:
    label, word = table.labels[j], to_texts(table.columns[j][i : i + 1])[0]
    row = i + 1 if table.ids is None else table.ids[i]
    return InputError(
        f"{table.origin}: column {label!r} holds numbers, but row {row!r} has {word!r}. Correct "
        f"it, pass {option('missing', word)} if it marks a missing value, or "
        f"{option('drop', label)}."
    )
