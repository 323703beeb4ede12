"""The ``batch`` argument: one or more groupings that the clusters should not follow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like

from dccmvc.errors import InputError, examples, option
from dccmvc.views.backends import to_pandas
from dccmvc.views.matching import Rows, by_sample

MAX_BATCHES = 5000  # in one column
Batch: TypeAlias = ArrayLike | Mapping[Any, Any] | None  # as users give it
BatchValues: TypeAlias = np.ndarray | dict[str, np.ndarray]


@dataclass(frozen=True)
class Batches:
    """Attributes:
    columns: The name of each grouping, such as donor and plate.
    names: Each grouping's batches.
    codes: Each sample's position among them, ``(samples, columns)``.
    """

    columns: list[str]
    names: list[list[str]]
    codes: np.ndarray

    @classmethod
    def of(cls, batch: Any, samples: Rows) -> Batches:
        """Match the argument to the samples. None gives no columns."""
        if batch is None:
            return cls([], [], np.zeros((samples.count, 0), np.int16))
        values = batch_values(batch, samples)
        table = values if isinstance(values, dict) else {"batch": values}
        coded = [_coded(column, own, samples) for column, own in table.items()]
        codes = np.column_stack([own for own, _ in coded]).astype(np.int16)
        return cls(list(table), [names for _, names in coded], codes)

    def check_sizes(self) -> None:
        for column, names in zip(self.columns, self.names, strict=True):
            if len(names) > max(2, len(self.codes) / 2):
                raise InputError(
                    f"{column} has {len(names):,} different values for {len(self.codes):,} "
                    f"samples, such as {examples(names)}: too few samples share one. Give a "
                    "grouping, such as the lab or plate, and not an ID or a measurement."
                )

    def __getitem__(self, rows: np.ndarray) -> Batches:
        return Batches(self.columns, self.names, self.codes[rows])

    def in_order(self, columns: list[str]) -> Batches:
        at = [self.columns.index(column) for column in columns]
        return Batches(columns, [self.names[c] for c in at], self.codes[:, at])

    def coarsest_first(self) -> Batches:
        """Labs before their donors, so that a small batch starts from what its kin share."""
        sizes = dict(zip(self.columns, map(len, self.names), strict=True))
        return self.in_order(sorted(self.columns, key=lambda column: (sizes[column], column)))

    def as_fitted(self, columns: list[str]) -> Batches:
        """With the ``columns`` of a fit, if it had any. One batch serves for all of them."""
        if not columns or sorted(columns) == sorted(self.columns):
            return self.in_order(columns) if columns else self.coarsest_first()
        if len(self.columns) == 1 and 1 in (len(columns), len(self.names[0])):
            return Batches(columns, self.names * len(columns), self.codes[:, [0] * len(columns)])
        given = f"has {examples(self.columns)}" if self.columns else "is missing"
        raise InputError(
            f"The model was fitted with batches, in {examples(columns, 8)}, so new rows need the "
            f"same, but {option('batch')} {given}. A new batch may have any name."
        )

    def values(self) -> dict[str, np.ndarray] | None:
        """As ``batch`` takes them."""
        named = zip(self.columns, self.names, self.codes.T, strict=True)
        return {column: np.array(names)[codes] for column, names, codes in named} or None


def batch_values(batch: Any, samples: Rows) -> BatchValues:
    """A value for each sample, or a dict of such columns where ``batch`` has several columns.

    Several columns come as a DataFrame, a 2-D array or a dict of columns. One value serves all
    samples.
    """
    batch = to_pandas(batch)
    if isinstance(batch, list | tuple) and len(batch) and is_list_like(batch[0]):
        is_by_column = len(batch) != samples.count
        batch = dict(enumerate(batch)) if is_by_column else np.array(batch, object)
    if isinstance(batch, np.ndarray) and batch.ndim == 2:
        batch = dict(enumerate(batch.T))
    is_table = isinstance(batch, pd.DataFrame) or (
        isinstance(batch, Mapping) and any(map(is_list_like, batch.values()))
    )
    if not is_table:
        return _column("batch", batch, samples)
    pairs = list(batch.items())
    table = {str(name): _column(f"batch {name!r}", own, samples) for name, own in pairs}
    if not 0 < len(pairs) == len(table):
        raise InputError("batch needs at least one column, and another name for each.")
    return table


def take_batches(values: BatchValues | None, rows: np.ndarray) -> BatchValues | None:
    """What ``batch_values`` gave, for the samples at these positions."""
    if isinstance(values, dict):
        return {name: own[rows] for name, own in values.items()}
    return None if values is None else values[rows]


def _column(name: str, values: Any, samples: Rows) -> np.ndarray:
    if is_list_like(values):
        return by_sample(name, values, samples)
    return np.full(samples.count, values, dtype=object)


def _coded(column: str, values: np.ndarray, samples: Rows) -> tuple[np.ndarray, list[str]]:
    codes, levels = pd.factorize(values)
    if (codes < 0).any():
        row, ids = int(np.argmin(codes)), samples.ids
        raise InputError(
            f"{column} is missing for {(codes < 0).sum()} samples, such as "
            f"{row if ids is None else str(ids[row])!r}. Give every sample a batch."
        )
    if len(levels) > MAX_BATCHES:
        raise InputError(
            f"{column} has {len(levels):,} different values, and the limit is {MAX_BATCHES:,} "
            "batches. Give a grouping, such as the lab or plate, and not an ID or a measurement."
        )
    spelled = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v) for v in levels]
    names, merged = np.unique(spelled, return_inverse=True)
    return merged[codes], names.tolist()
