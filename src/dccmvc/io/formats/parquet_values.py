"""The cells of a Parquet table across its pieces: loaded, or read as rows are asked for."""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dccmvc.io.formats.parquet_parts import Piece, open_parquet
from dccmvc.io.guards import reading, require
from dccmvc.views.roles import EMPTY, NESTED

BATCH_CELLS = 2**20
SCANNED_ROWS = 1024


class Fields:
    """The columns of some pieces. One that a piece lacks is missing there."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces, self._is = pieces, require("pyarrow", pieces[0].path).types
        self.types: dict[str, set[Any]] = {}
        for piece in pieces:
            for name, own in piece.types.items():
                self.types.setdefault(name, set()).update(() if self._is.is_null(own) else [own])

    def is_nested(self, name: str) -> bool:
        return any(self._is.is_nested(_stored(own)) for own in self.types[name])

    def is_numeric(self, name: str) -> bool:
        return bool(self.types[name]) and all(map(self._is_number, self.types[name]))

    def is_floating(self, name: str) -> bool:
        return all(map(self._is.is_floating, self._cells(name)))

    def dtype(self, names: list[str]) -> np.dtype:
        cells = {own for name in names for own in self._cells(name)}
        single = all(self._is.is_float32(own) or self._is.is_float16(own) for own in cells)
        return np.dtype(np.float32 if single else np.float64)

    def width(self, name: str) -> int | str:
        """The one length of a nested column's lists of numbers, or why it has none."""
        lists = (self._is.is_list, self._is.is_large_list, self._is.is_fixed_size_list)
        if not all(any(test(_stored(own)) for test in lists) for own in self.types[name]):
            return NESTED
        if not all(map(self._is_number, self._cells(name))):
            return NESTED
        found: set[int] = set()
        for piece in (piece for piece in self.pieces if name in piece.types):
            with reading(piece.path, "Parquet"), open_parquet(piece.path) as file:
                for batch in file.iter_batches(SCANNED_ROWS, columns=[name], use_threads=False):
                    found.update(np.unique(_lengths(batch[name])).tolist())
                    if len(own := found - {0}) > 1:
                        return f"lists of different lengths, such as {min(own)} and {max(own)}"
        return max(found) or EMPTY

    def load(self, names: list[str]) -> dict[str, np.ndarray]:
        runs: dict[str, list[np.ndarray | int]] = {name: [] for name in names}
        for piece in self.pieces:
            with reading(piece.path, "Parquet"), open_parquet(piece.path) as file:
                cells = file.read([name for name in names if name in piece.types])
            for name in names:
                is_there = name in piece.types and cells[name].null_count < piece.n_rows
                runs[name].append(self._values(cells[name]) if is_there else piece.n_rows)
        return {name: _joined(runs.pop(name)) for name in names}

    def _cells(self, name: str) -> set[Any]:
        """The types of a column's values, or of those in its lists."""
        found = (getattr(_stored(own), "value_type", own) for own in self.types[name])
        return {own for own in found if not self._is.is_null(own)}

    def _is_number(self, own: Any) -> bool:
        return self._is.is_floating(own) or self._is.is_integer(own) or self._is.is_boolean(own)

    def _values(self, column: Any) -> np.ndarray:
        if self._is.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if self._is.is_temporal(column.type):
            return column.to_pandas().astype(object).to_numpy()
        return column.to_numpy()


class ParquetRows:
    """Some numeric columns of a Parquet table, or with ``picked`` those places of one list column.

    A row group may be larger than memory and cannot be entered midway, so the store keeps its
    place: reading forwards decodes each row once.
    """

    def __init__(
        self,
        pieces: list[Piece],
        columns: list[str],
        dtype: np.dtype,
        picked: list[int] | None = None,
    ) -> None:
        self.pieces = [replace(p, path=p.path.resolve(), types={}, index=[]) for p in pieces]
        self.columns, self.dtype, self.picked = columns, dtype, picked
        self.shape = sum(piece.n_rows for piece in pieces), len(picked or columns)
        self._lock = threading.Lock()
        self._batches: Iterator[np.ndarray] = iter(())
        self._batch, self._first, self._group_end = np.empty((0, 0)), 0, 0

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return ParquetRows, (self.pieces, self.columns, self.dtype, self.picked)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self.shape[0])
        values = np.empty((stop - start, self.shape[1]), self.dtype)
        path = self.pieces[0].path
        with self._lock, reading(path.parent if self.pieces[1:] else path, "Parquet"):
            at = start
            while at < stop:
                if not self._first <= at < self._group_end:
                    self._enter_group(at)
                while at >= self._first + len(self._batch):
                    self._first += len(self._batch)
                    self._batch = next(self._batches)
                part = self._batch[at - self._first : stop - self._first]
                values[at - start : at - start + len(part)] = part
                at += len(part)
        return values

    def _enter_group(self, row: int) -> None:
        at, first = _run_of(row, [piece.n_rows for piece in self.pieces])
        file = open_parquet(self.pieces[at].path)
        sizes = [file.metadata.row_group(g).num_rows for g in range(file.num_row_groups)]
        group, offset = _run_of(row - first, sizes)
        size, held = math.ceil(BATCH_CELLS / self.shape[1]), set(file.schema_arrow.names)
        if names := [name for name in self.columns if name in held]:
            batches = file.iter_batches(size, [group], names, use_threads=False)
            self._batches = map(self._decode, batches)
        else:
            gaps = np.broadcast_to(self.dtype.type(np.nan), (sizes[group], self.shape[1]))
            self._batches = iter([gaps])
        self._batch, self._first = np.empty((0, 0)), first + offset
        self._group_end = self._first + sizes[group]

    def _decode(self, batch: Any) -> np.ndarray:
        cells = dict(zip(batch.schema.names, batch.columns, strict=True))
        shape = batch.num_rows, self.shape[1]
        values = np.full(shape, np.nan, self.dtype, order="C" if self.picked else "F")
        if self.picked is None:
            for j, name in enumerate(self.columns):
                if name in cells:
                    values[:, j] = cells[name].to_numpy(zero_copy_only=False)
        elif (filled := _lengths(lists := cells[self.columns[0]]) > 0).any():
            flat = _plain(lists).flatten().to_numpy(zero_copy_only=False)
            values[filled] = flat.reshape(filled.sum(), -1)[:, self.picked]
        return values


def _stored(own: Any) -> Any:
    return getattr(own, "storage_type", own)  # of an extension type, such as a tensor


def _plain(lists: Any) -> Any:
    return getattr(lists, "storage", lists)


def _lengths(lists: Any) -> np.ndarray:
    if lists.null_count == len(lists):
        return np.zeros(len(lists), int)
    lists = _plain(lists)
    if size := getattr(lists.type, "list_size", 0):
        return size * lists.is_valid().to_numpy(zero_copy_only=False)
    return lists.value_lengths().fill_null(0).to_numpy()


def _run_of(row: int, sizes: list[int]) -> tuple[int, int]:
    """Which of these runs of rows holds one, and where that run begins."""
    ends = np.cumsum(sizes)
    at = int(np.searchsorted(ends, row, side="right"))
    return at, int(ends[at]) - sizes[at]


def _joined(runs: list[np.ndarray | int]) -> np.ndarray:
    """One column from its runs. A number stands for so many missing cells."""
    is_text = any(run.dtype == object for run in runs if isinstance(run, np.ndarray))
    gap = np.array(None if is_text else np.float32(np.nan))
    arrays = [run if isinstance(run, np.ndarray) else np.full(run, gap) for run in runs]
    return np.concatenate(arrays) if arrays[1:] else arrays[0]
