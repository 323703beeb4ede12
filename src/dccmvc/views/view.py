"""One table of numbers with its names, and a checked block of its rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError, examples
from dccmvc.kinds import KINDS
from dccmvc.matrices import Matrix, dense
from dccmvc.views.mixed import MixedRows, join
from dccmvc.views.schema import Schema, features
from dccmvc.views.words import Words

CHUNK_CELLS = 2**22  # cells read at once: 32 MB in float64
WIDE_ENOUGH = 5  # columns, for a row of zeros to be remarkable


@dataclass(frozen=True)
class Block:
    """One view's part of some samples. ``values`` has a row for each True in ``present``."""

    values: Matrix
    present: np.ndarray
    missing_cells: int = 0

    @property
    def zero_rows(self) -> int:
        """How many rows are all zero; 0 in a view so narrow that chance makes such rows."""
        n, width = self.values.shape
        if width < WIDE_ENOUGH:
            return 0
        if isinstance(self.values, sparse.csr_array):
            return n - int(np.count_nonzero(abs(self.values).sum(axis=1)))
        return n - int(self.values.any(axis=1).sum())


@dataclass(frozen=True, eq=False)
class View:
    """One table, with samples in rows.

    Attributes:
        data: A 2-D array, a CSR array, or a store outside memory: any object with ``shape``
            whose ``[start:stop]`` gives rows. NaN marks a missing cell.
        ids: A sample ID for each row, or None to match rows by position.
        columns: A name for each column, or None.
        kind: One of ``KINDS`` when the source or the user says so; None to detect it.
        categories: The levels of each category column, which ``data`` holds as 0/1 columns
            named ``column=level``.
        words: The category and text columns as they were typed, None where missing.
        numbered: Whether the table had pandas' default index, which can come to count as IDs.
        order: The ``obs_names`` of the MuData that the table is a modality of.
        texts: The vocabulary of each free-text column, which ``data`` holds as counts named
            ``column: word``.
    """

    name: str
    data: Any
    ids: pd.Index | None = None
    columns: list[str] | None = None
    kind: str | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    words: pd.DataFrame | None = None
    numbered: bool = False
    order: pd.Index | None = None
    texts: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shape = self.data.shape
        if len(shape) != 2 or 0 in shape:
            raise InputError(
                f"View {self.name!r} has shape {tuple(shape)}; it needs rows (samples) and "
                "columns (features), at least one of each."
            )
        if self.kind is not None and self.kind not in KINDS:
            raise InputError(
                f"View {self.name!r}: unknown kind {self.kind!r}. Use one of {', '.join(KINDS)}."
            )
        if self.ids is not None and not self.ids.is_unique:
            raise InputError(
                f"View {self.name!r} lists an ID more than once: "
                f"{examples(self.ids[self.ids.duplicated()].unique())}. Give each row its own ID."
            )

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.data.shape[0]), int(self.data.shape[1])

    @property
    def in_memory(self) -> bool:
        return isinstance(self.data, np.ndarray) or sparse.issparse(self.data)

    @property
    def is_dask(self) -> bool:
        return hasattr(self.data, "dask")

    @property
    def schema(self) -> Schema:
        return Schema(self.name, self.shape[1], self.columns, self.categories, self.texts)

    @property
    def cells_per_row(self) -> int:
        """The stored cells of an average row, which set the size of a chunk."""
        stored = getattr(self.data, "nnz", None)
        return self.shape[1] if stored is None else stored // self.shape[0] + 1

    def block(self, rows: np.ndarray) -> Block:
        """Read the given rows; -1 stands for a sample that the view does not list."""
        present = rows >= 0
        rows = rows[present]
        values = self.read(rows)
        cells = values.data if isinstance(values, sparse.csr_array) else values
        if cells.dtype.kind != "f" or np.isfinite(cells).all():
            return Block(values, present)
        self._refuse_infinite(values, rows)
        gaps = _mark(values, np.isnan).sum(axis=1)
        kept = gaps < self.shape[1]
        present[present] = kept
        return Block(values if kept.all() else values[kept], present, int(gaps[kept].sum()))

    def subset(self, columns: np.ndarray) -> View:
        """This view with only the columns at these positions."""
        lazy = _Columns(self, columns)
        names = self.columns and [self.columns[j] for j in columns]
        return replace(self, data=self.data[:, columns] if self.in_memory else lazy, columns=names)

    def lacking(self, schema: Schema) -> np.ndarray:
        """Marks the columns of a fitted view that this one has nothing for."""
        if self.columns is None or schema.columns is None or self.columns == schema.columns:
            return np.zeros(schema.width, bool)
        own = {*self.columns, *(() if self.words is None else self.words)}
        own |= {column for name in own & schema.encoded.keys() for column in schema.encoded[name]}
        return np.array([column not in own for column in schema.columns])

    def conform(self, schema: Schema) -> View:
        """This view with the columns of a fitted one, in its order.

        A column that it lacks is all NaN. A level that the fit did not see sets none of its
        column's flags, and a new word counts for nothing.
        """
        if self.columns is None or schema.columns is None or self.columns == schema.columns:
            if self.shape[1] != schema.width:
                raise InputError(
                    f"View {schema.name!r} has {self.shape[1]} columns, but the model was "
                    f"fitted on {schema.width}."
                )
            return replace(self, name=schema.name)
        where = {name: j for j, name in enumerate(_numbered(self.columns))}
        wanted = _numbered(schema.columns)
        if schema.is_mixed and not where.keys() >= set(wanted):
            return self._encoded_as(schema)
        return replace(
            self,
            name=schema.name,
            data=_Columns(self, np.array([where.get(key, -1) for key in wanted])),
            columns=schema.columns,
            categories=schema.categories,
            texts=schema.texts,
        )

    def _encoded_as(self, schema: Schema) -> View:
        """The typed cells encoded anew, with the fitted levels and vocabularies."""
        where = {name: j for j, name in enumerate(self.columns or ())}
        typed = {} if self.words is None else dict(self.words.items())
        order, encoded = features(schema), schema.encoded

        def pick(names: list[str]) -> Any:
            lazy = _Columns(self, np.array([where.get(name, -1) for name in names]))
            return dense(lazy[0 : self.shape[0]]) if self.in_memory else lazy

        coded = {}
        for name in encoded:
            cells = typed[name] if name in typed else dense(pick([name])[0 : self.shape[0]])[:, 0]
            words = Words(np.asarray(cells))
            if name in schema.texts:
                coded[name] = words.as_text(schema.texts[name])
            else:
                coded[name] = words.as_category(schema.categories[name])
        plain = [name for name in order if name not in coded]
        fields = join(f"View {schema.name!r}", order, pick(plain) if plain else None, coded)
        return replace(self, name=schema.name, **fields)

    def read(self, rows: np.ndarray) -> Matrix:
        """These rows as they are stored, unchecked."""
        if not len(rows):
            return _as_matrix(self.data[0:1])[:0]
        if rows[-1] - rows[0] == len(rows) - 1 and (np.diff(rows) == 1).all():
            whole = self.in_memory and len(rows) == self.shape[0]
            return _as_matrix(self.data if whole else self.data[int(rows[0]) : int(rows[-1]) + 1])
        encodes = isinstance(self.data, MixedRows) and self.data.in_memory
        if self.in_memory or self.is_dask or encodes:
            return _as_matrix(self.data[rows])
        if isinstance(self.data, _Columns):
            return self.data.pick(self.data.view.read(rows))
        order = np.argsort(rows, kind="stable")
        chunk = rows[order] // max(1, CHUNK_CELLS // self.cells_per_row)
        groups = np.split(rows[order], np.flatnonzero(np.diff(chunk)) + 1)
        parts = [_as_matrix(self.data[int(g[0]) : int(g[-1]) + 1])[g - g[0]] for g in groups]
        stacked = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
        return stacked[np.argsort(order)]

    def _refuse_infinite(self, values: Matrix, rows: np.ndarray) -> None:
        at, columns = _mark(values, np.isinf).nonzero()
        if len(at):
            i, j = int(rows[at[0]]), int(columns[0])
            row = i if self.ids is None else str(self.ids[i])
            column = j if self.columns is None else self.columns[j]
            raise InputError(
                f"View {self.name!r} has an infinite value (inf) at row {row!r}, column "
                f"{column!r}. Correct it, or leave the cell empty (NaN) to mark it as missing."
            )


@dataclass(frozen=True)
class _Columns:
    """A view's columns in another order, picked as rows are read; -1 gives a column of NaN."""

    view: View
    order: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.view.shape[0], len(self.order)

    @property
    def dtype(self) -> np.dtype:
        dtype = self.view.data.dtype
        return np.result_type(dtype, np.float32) if self.order.min() < 0 else dtype

    @property
    def nnz(self) -> int:
        return self.view.shape[0] * (self.view.cells_per_row + int((self.order < 0).sum()))

    def pick(self, values: Matrix) -> Matrix:
        if self.order.min() < 0:
            gaps = np.full((values.shape[0], 1), np.nan, self.dtype)
            is_dense = isinstance(values, np.ndarray)
            values = np.hstack([values, gaps]) if is_dense else sparse.hstack([values, gaps], "csr")
        return values[:, self.order]

    def __getitem__(self, rows: slice) -> Matrix:
        return self.pick(_as_matrix(self.view.data[rows]))


def _as_matrix(rows: Any) -> Matrix:
    if hasattr(rows, "dask"):
        rows = rows.compute()
    return sparse.csr_array(rows) if sparse.issparse(rows) else np.asarray(rows)


def _mark(values: Matrix, test: np.ufunc) -> Matrix:
    """Apply a test that is false at zero to every cell."""
    if isinstance(values, sparse.csr_array):
        return sparse.csr_array((test(values.data), values.indices, values.indptr), values.shape)
    return test(values)


def _numbered(columns: list[str]) -> list[tuple[str, int]]:
    """Tell repeated names apart by their order of appearance."""
    names = pd.Series(columns)
    return list(zip(columns, names.groupby(names).cumcount().tolist(), strict=True))
