"""Parquet tables."""

from pathlib import Path
from typing import Any

import numpy as np

from dccmvc.errors import InputError
from dccmvc.io.contents import ON_DISK, Contents, Origin, Table, stem
from dccmvc.io.formats.parquet_parts import is_parquet_folder
from dccmvc.io.formats.stores import ParquetRows
from dccmvc.io.guards import check_fits, require
from dccmvc.io.options import Options
from dccmvc.views.roles import NESTED, may_be_left_out
from dccmvc.views.words import fold

__all__ = ["is_parquet_folder", "read_parquet"]


def read_parquet(path: Path, options: Options) -> Contents:
    types = require("pyarrow", path).types
    with require("pyarrow.parquet", path).ParquetFile(path, pre_buffer=False) as file:
        schema, n_rows = file.schema_arrow, file.metadata.num_rows
        if not n_rows:
            raise InputError(f"{path} has a header but no rows of values.")
        written = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in written if isinstance(name, str)]
        origin = Origin(path)
        for field in schema:
            if types.is_nested(field.type):
                origin.leave_out(field.name, NESTED)
        names = index + [f.name for f in schema if not (f.name in index or types.is_nested(f.type))]
        header = ["" if name.startswith("__index_level_") else name for name in names]
        on_disk = set()
        if options.streams(8 * n_rows * len(names)) and not options.missing:
            numeric = (types.is_floating, types.is_integer, types.is_boolean)
            on_disk = {
                name
                for j, name in enumerate(names)
                if any(test(schema.field(name).type) for test in numeric)
                if name not in index and not _may_be_annotation(name, options)
                if j or types.is_floating(schema.field(name).type)
            }
        loaded = [name for name in names if name not in on_disk]
        check_fits(path, (16 * len(loaded) + 64 * len(index)) * n_rows)
        cells = file.read(loaded)
    columns = [ON_DISK if name in on_disk else _values(cells[name], types) for name in names]
    table = Table(stem(path), origin, header, columns, n_rows, options.decimal)
    table.index = len(index) == 1
    if on_disk:

        def store(chosen: list[str]) -> ParquetRows:
            single = all(types.is_float32(schema.field(name).type) for name in chosen)
            dtype = np.dtype(np.float32 if single else np.float64)
            return ParquetRows(path.resolve(), chosen, n_rows, dtype)

        table.store = store
    return Contents([table])


def _may_be_annotation(name: str, options: Options) -> bool:
    asked = map(fold, (*options.id_column, *options.annotations))
    encoded = any(name in schema.categories or name in schema.texts for schema in options.fitted)
    return may_be_left_out(name) or encoded or fold(name) in asked


def _values(column: Any, types: Any) -> np.ndarray:
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if types.is_temporal(column.type):
        return column.to_pandas().astype(object).to_numpy()
    return column.to_numpy()
