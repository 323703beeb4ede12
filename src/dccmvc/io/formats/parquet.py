"""A Parquet file, or a folder of parts, as a table, and one more for each column of vectors."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.contents import ON_DISK, Annotation, Contents, Origin, Table, stem
from dccmvc.io.formats.parquet_index import (
    Index,
    index_of,
    is_unnamed,
    level_names,
    partition_keys,
    partitions,
)
from dccmvc.io.formats.parquet_parts import is_parquet_folder, pieces_of
from dccmvc.io.formats.parquet_values import Fields, ParquetRows
from dccmvc.io.guards import check_fits
from dccmvc.io.options import Options
from dccmvc.io.tables.identifiers import take_ids
from dccmvc.io.tables.long import widen
from dccmvc.io.tables.numbering import INDEX, SavedFrame
from dccmvc.views.cells import to_texts
from dccmvc.views.groups import matching
from dccmvc.views.names import named_role
from dccmvc.views.roles import DISTINCT, Column, Source, assign_roles, may_be_left_out
from dccmvc.views.words import fold

__all__ = ["is_parquet_folder", "read_parquet"]


def read_parquet(path: Path, options: Options) -> Contents:
    pieces = pieces_of(path)
    fields, keys = Fields(pieces), partition_keys(pieces)
    levels = [name for name in level_names(pieces) if name in fields.types or name in keys]
    names = [name for name in fields.types if name not in levels and name not in keys]
    table, stored = _table(path, fields, names, [n for n in levels if n not in keys], options)
    widths = _widths(table, fields, [name for name in names if fields.is_nested(name)], options)
    about = stored | keys
    index = index_of(pieces, {name: about[name] for name in levels})
    about = {name: cells for name, cells in about.items() if not is_unnamed(name)}
    if (keys or levels[1:]) and not widths and _is_long(whole := _beside(about, table), options):
        return Contents([whole])
    asked = {*map(fold, options.id_column)}
    if chosen := [name for name in about if fold(name) in asked]:
        index = Index(chosen[0], about[chosen[0]])
    table = _identified(table, index, list(widths), bool(about or widths), options)
    ids = pd.Index(to_texts(table.columns[0]), dtype=object) if table.index else None
    if table.index:
        about.pop(table.labels[0], None)
    for name in list(about):
        if _is_named(name, options.drop):
            table.header, table.columns = [*table.labels, name], [*table.columns, about[name]]
        else:
            table.origin.leave_out(name, "a partition key" if name in keys else "part of the index")
    annotations = [Annotation(path, name, cells, ids) for name, cells in about.items()]
    size = 4 * table.n_rows * sum(widths.values())
    streams = options.streams(size) and not options.missing
    vectors = [_vectors(table, fields, name, width, streams) for name, width in widths.items()]
    if vectors and not _has_features(table, options):
        return Contents([_with_rest(vectors[0], table), *vectors[1:]], annotations)
    if not table.columns:
        reasons = "".join(f" Left out: {item}." for item in table.origin.left_out[:5])
        raise InputError(f"{path} has no column to use as features.{reasons}")
    if table.name in widths:
        table.name += "_columns"
    table.origin.found = bool(vectors and options.fitted)
    return Contents([table, *vectors], annotations)


def _table(
    path: Path, fields: Fields, names: list[str], levels: list[str], options: Options
) -> tuple[SavedFrame, dict[str, np.ndarray]]:
    """The columns of single values, and the cells of the index's levels."""
    pieces, names = fields.pieces, [name for name in names if not fields.is_nested(name)]
    n_rows, on_disk = sum(piece.n_rows for piece in pieces), set()
    if options.streams(8 * n_rows * len(names + levels)) and not options.missing:
        on_disk = {
            name
            for j, name in enumerate(names)
            if fields.is_numeric(name) and not _may_be_annotation(name, options)
            if j or levels or fields.is_floating(name)
        }
    loaded = levels + [name for name in names if name not in on_disk]
    check_fits(path, (16 * len(loaded) + 64 * len(levels)) * n_rows)
    cells = fields.load(loaded)
    header = ["" if is_unnamed(name) else name for name in names]
    columns = [cells.pop(name, ON_DISK) for name in names]
    table = SavedFrame(stem(path), Origin(path), header, columns, n_rows, options.decimal)
    table.partitions = partitions(pieces)
    if pieces[1:]:
        table.origin.notes.append(f"{len(pieces):,} parts")
    if on_disk:
        table.store = lambda chosen: ParquetRows(pieces, chosen, fields.dtype(chosen))
    return table, cells


def _may_be_annotation(name: str, options: Options) -> bool:
    asked = map(fold, (*options.id_column, *options.annotations))
    encoded = any(name in schema.categories or name in schema.texts for schema in options.fitted)
    return may_be_left_out(name) or encoded or fold(name) in asked


def _is_named(name: str, patterns: Iterable[str]) -> bool:
    return any(matching([name], pattern) for pattern in patterns)


def _beside(columns: dict[str, np.ndarray], table: SavedFrame) -> SavedFrame:
    return replace(
        table, header=[*columns, *table.labels], columns=[*columns.values(), *table.columns]
    )


def _is_long(table: Table, options: Options) -> bool:
    if options.long:
        return set(map(fold, options.long)) <= set(map(fold, table.labels))
    trial = Contents([replace(table, origin=Origin(table.origin.path))])
    widen(trial, options)
    return not trial.tables


def _identified(
    table: SavedFrame, index: Index | None, lists: list[str], is_shared: bool, options: Options
) -> SavedFrame:
    """The table with its IDs first, if it has an index or ``is_shared`` with what needs them.

    An index that only numbers the rows gives way to a column of IDs.
    """
    asked = {*map(fold, options.id_column)}
    if asked & {"none", *map(fold, table.labels)}:
        index = None
    if index and (not index.numbers_rows or INDEX in asked):
        return _first(table, INDEX if index.numbers_rows else index.name, index.cells)
    numbers = index if index and not index.is_default else None
    table.numbered = index is not None and index.is_default
    if not (numbers or is_shared):
        return table
    trial = replace(table, origin=Origin(table.origin.path), header=table.labels + lists)
    trial.columns = table.columns + [ON_DISK] * len(lists)
    try:
        take_ids(trial, [trial], options)
    except InputError:
        if not numbers:
            raise
    if numbers and (trial.ids is None or trial.ids.nunique() <= DISTINCT * table.n_rows):
        return _first(table, INDEX, numbers.cells)
    if trial.ids is None or trial.id_name in lists:
        return table
    cells = table.columns[at := table.labels.index(trial.id_name)]
    table.remove({at})
    return _first(table, trial.id_name, cells)


def _first(table: SavedFrame, name: str, ids: np.ndarray) -> SavedFrame:
    return replace(_beside({name: ids}, table), index=True, numbered=False)


def _widths(table: Table, fields: Fields, nested: list[str], options: Options) -> dict[str, int]:
    """The length of each column of vectors. Other nested columns are left out."""
    widths, known = {}, {schema.name for schema in options.fitted}
    for name in nested:
        role = None if name in known or options.names(options.select, name) else named_role(name)
        if _is_named(name, options.drop):  # it stays as a column, for the option to find
            table.header = [*table.labels, name]
            table.columns.append(np.zeros(table.n_rows, bool))
        elif isinstance(width := fields.width(name), str):
            table.origin.leave_out(name, width)
        elif role and not fields.is_floating(name):
            fix = f"{option('select', name)} makes it a view"
            table.origin.leave_out(name, f"named like {role}; {fix}")
        else:
            widths[name] = width
    return widths


def _vectors(table: SavedFrame, fields: Fields, name: str, width: int, streams: bool) -> SavedFrame:
    """A column of vectors as a table with the same IDs."""
    places = {f"{name}_{j}": j for j in range(width)}
    origin, dtype = Origin(table.origin.path, name), fields.dtype([name])

    def store(chosen: list[str]) -> ParquetRows:
        return ParquetRows(fields.pieces, [name], dtype, [places[label] for label in chosen])

    columns = [ON_DISK] * width
    if not streams:
        check_fits(origin, 2 * dtype.itemsize * width * table.n_rows)
        columns = list(store(list(places))[:].T)
    return replace(
        table,
        name=name,
        origin=origin,
        header=[*table.labels[: table.index], *places],
        columns=table.columns[: table.index] + columns,
        store=store if streams else None,
        sideways=False,
    )


def _has_features(table: Table, options: Options) -> bool:
    labels = table.labels
    grouped = (pattern for own in options.groups.values() for pattern in own)
    if any(matching(labels, pattern) for pattern in (*options.keep, *grouped)):
        return True
    dropped = {j for pattern in options.drop for j in matching(labels, pattern)}
    taken = {*map(fold, options.annotations)}
    columns = {
        j: Column(labels[j], table.columns[j])
        for j in range(table.index, len(labels))
        if j not in dropped and fold(labels[j]) not in taken
    }
    source = Source(table.origin, lambda *_: InputError(), True, table.decimal, options.missing)
    try:
        return len(assign_roles(columns, source, options.fitted).left_out) < len(columns)
    except InputError:  # about a column of numbers, and raised again when the view is made
        return True


def _with_rest(vectors: SavedFrame, table: Table) -> SavedFrame:
    """Columns that are no features join the vectors, to be reported and to serve as labels."""
    origin = replace(table.origin, part=vectors.origin.part)
    header = vectors.labels + table.labels[table.index :]
    columns = vectors.columns + table.columns[table.index :]
    return replace(vectors, origin=origin, header=header, columns=columns)
