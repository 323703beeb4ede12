"""Read a table that describes the samples and is not clustered."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Table
from dccmvc.io.formats.registry import read_path
from dccmvc.io.options import Options
from dccmvc.io.tables.identifiers import check_ids, take_ids
from dccmvc.views import Rows, locate
from dccmvc.views.cells import to_labels, to_numbers
from dccmvc.views.words import fold


def read_table(
    path: str | os.PathLike[str],
    *,
    id_column: str | Sequence[str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Every column of a table with samples in rows, by ID: numbers as numbers, the rest as text.

    A workbook's sheets are joined, and an AnnData or MuData gives its ``obs``. The options are
    those of ``read_dataset``. A list as ``id_column`` may also name the ID columns of other files.
    """
    options = Options(
        id_column=_listed(id_column),
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        missing=_listed(missing),
        stream=False,
    )
    contents = read_path(Path(path), options)
    names = [label for table in contents.tables for label in table.labels]
    if isinstance(id_column, str) and fold(id_column) not in map(fold, [*names, "none"]):
        raise InputError(
            f"{option('id_column', id_column)}: {path} has no such column. Its columns are "
            f"{examples(names, 12)}."
        )
    frames = [_frame(table, contents.tables, options) for table in contents.tables]
    frames += [
        pd.DataFrame({own.name: _typed(own.values, decimal, options, path)}, own.ids)
        for own in contents.annotations
    ]
    if not (frames := [frame for frame in frames if frame.shape[1]]):
        raise InputError(f"{path} has no columns that describe samples. Give a table, such as CSV.")
    return frames[0] if len(frames) == 1 else _joined(frames, path)


def _listed(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given or ()))


def _frame(table: Table, others: list[Table], options: Options) -> pd.DataFrame:
    take_ids(table, others, options)
    check_ids(table)
    columns = {
        j: _typed(table.load(j), table.decimal, options, table.origin)
        for j in range(len(table.columns))
    }
    ids = pd.RangeIndex(table.n_rows) if table.ids is None else table.ids.rename("id")
    return pd.DataFrame(columns, ids).set_axis(table.labels, axis=1)


def _typed(cells: np.ndarray, decimal: str | None, options: Options, where: object) -> np.ndarray:
    cells = cells if cells.dtype.kind in "biuf" else cells.astype(object)
    if not all(map(pd.api.types.is_hashable, cells if cells.dtype == object else ())):
        return cells
    numbers, words = to_numbers(cells, decimal, options.missing, where)
    return to_labels(cells, options.missing) if len(words) else numbers


def _joined(frames: list[pd.DataFrame], path: object) -> pd.DataFrame:
    """Side by side, for all their samples. Of columns with one name, the first is kept."""
    rows = [Rows.of(f"column {frame.columns[0]!r} of {path}", frame.index) for frame in frames]
    named = [own.ids for own in rows if own.ids is not None]
    index = named[0].append(named[1:]).unique().rename("id") if named else frames[0].index
    samples = Rows.of(str(path), index)
    parts = [
        frame.reset_index(drop=True).reindex(locate(own, samples)).set_axis(index)
        for frame, own in zip(frames, rows, strict=True)
    ]
    joined = pd.concat(parts, axis=1)
    return joined.loc[:, ~joined.columns.duplicated()]
