"""Several views of the same samples, matched once."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.views.links import loosest
from dccmvc.views.matching import Rows, match_rows
from dccmvc.views.schema import Schema
from dccmvc.views.view import CHUNK_CELLS, Block, View

CHUNK_ROWS = 16_384
MANY_ZERO_ROWS = 0.05  # of the rows that a view has


@dataclass(frozen=True)
class Survey:
    """Which samples each view has, ``(views, samples)``, how many of their cells are NaN, and how
    many of its rows hold nothing but zeros.
    """

    names: list[str]
    present: np.ndarray
    missing_cells: np.ndarray
    zero_rows: np.ndarray

    def warn_of_zero_rows(self) -> None:
        """Other tools fill an absent view with zeros, which here form a group of their own."""
        for name, zeros, n in zip(self.names, self.zero_rows, self.present.sum(1), strict=True):
            if zeros >= max(5, MANY_ZERO_ROWS * n):
                warnings.warn(
                    f"{zeros:,} of the {n:,} rows of view {name!r} are all zero, and count as "
                    "data. If these samples were not measured, mark them absent: leave their IDs "
                    "out of the view, or make their rows NaN (empty cells in a file).",
                    DataWarning,
                    stacklevel=4,
                )

    def table(self) -> pd.DataFrame:
        counts = {"missing_rows": (~self.present).sum(axis=1), "missing_cells": self.missing_cells}
        return pd.DataFrame(counts, index=self.names)


class Views(Mapping[str, View]):
    """Views by name, with their rows matched.

    Rows are matched by the rule in ``matching``. Those with IDs form a union, in order of first
    appearance; the modalities of one MuData keep the order of its ``obs_names``.

    Args:
        views: The tables.
        require_overlap: Refuse IDs that barely overlap. Fitting needs samples that link the
            views; new rows for a fitted model do not.
        order: The samples' IDs, in place of the union of the views'.
        order_is_known: Whether the caller knows the samples' order, and so can give values by
            position even where the views list the samples in conflicting orders.

    Attributes:
        ids: The samples' IDs, or None when no view has any.
        n_rows: The number of samples.
        on_cluster: Whether Dask does the work on all samples. It is set when a view is a Dask
            array; set it yourself to have workers read views from disk.
    """

    def __init__(
        self,
        views: Iterable[View],
        *,
        require_overlap: bool = True,
        order: pd.Index | None = None,
        order_is_known: bool = True,
    ) -> None:
        listed = list(views)
        if not listed:
            raise InputError("No view was given. Pass at least one table.")
        if not (names := pd.Index([view.name for view in listed])).is_unique:
            raise InputError(
                f"Two views are named {examples(names[names.duplicated()])}. Rename one."
            )
        if order is None:
            listed = _identified(listed)
        self._views = {view.name: view for view in listed}
        self._order_is_known = order_is_known
        self.ids = _union(listed) if order is None else order
        self.n_rows = listed[0].shape[0] if self.ids is None else len(self.ids)
        self.on_cluster = any(view.is_dask for view in listed)
        self._rows = {
            view.name: view.ids.get_indexer(self.ids)
            for view in listed
            if view.ids is not None and self.ids is not None and not view.ids.equals(self.ids)
        }
        if require_overlap and self._rows:
            self._check_overlap()

    def __getitem__(self, name: str) -> View:
        return self._views[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}: {v.shape[0]} × {v.shape[1]}" for name, v in self.items())
        return f"Views({self.n_rows} samples; {shapes})"

    @property
    def rows(self) -> Rows:
        """The samples, to match a batch, a truth or other values to."""
        numbered = self.ids is None and any(view.numbered for view in self.values())
        one_order = self._order_is_known or self.orders_agree
        return Rows("the samples", self.n_rows, self.ids, numbered, one_order)

    @property
    def orders_agree(self) -> bool:
        """Whether each view lists its samples in the order of ``ids``."""
        return all((np.diff(at[at >= 0]) > 0).all() for at in self._rows.values())

    def in_known_order(self) -> Views:
        """These views, to go with values that have been put in the samples' order."""
        views = copy(self)
        views._order_is_known = True
        return views

    def conform(self, schemas: Mapping[str, Schema]) -> Views:
        """The same samples, with each view's columns as a fit had them."""
        views = copy(self)
        views._views = {name: view.conform(schemas[name]) for name, view in self.items()}
        return views

    def positions(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Where the named view holds each of these samples; -1 where it does not list one."""
        return self._rows[name][rows] if name in self._rows else rows

    def take(self, rows: np.ndarray) -> dict[str, Block]:
        """Each view's block of the samples at these positions."""
        return {name: view.block(self.positions(name, rows)) for name, view in self.items()}

    def subset(self, rows: np.ndarray) -> Views:
        """The samples at these positions, in memory and in this order, numbered from 0."""
        parts = [
            replace(
                self[name],
                data=block.values,
                ids=pd.Index(np.flatnonzero(block.present)),
                words=self._typed(name, rows[block.present]),
            )
            for name, block in self.take(rows).items()
            if block.present.any()
        ]
        return Views(parts, require_overlap=False, order=pd.RangeIndex(len(rows)))

    def _typed(self, name: str, rows: np.ndarray) -> pd.DataFrame | None:
        words = self[name].words
        return None if words is None else words.iloc[self.positions(name, rows)]

    def only(self, rows: np.ndarray) -> Views:
        """Like ``subset``, but the samples keep their IDs, or their positions as IDs."""
        ids = pd.Index(rows) if self.ids is None else self.ids[rows]
        views = [replace(view, ids=ids[view.ids]) for view in self.subset(rows).values()]
        return Views(views, require_overlap=False, order=ids)

    @property
    def cells_per_row(self) -> int:
        return sum(view.cells_per_row for view in self.values())

    def chunks(self, rows: np.ndarray | None = None, extra_cells: int = 0) -> Iterator[np.ndarray]:
        """These positions, or those of all samples, in runs that are small enough to ``take``.

        ``extra_cells`` are those that the caller adds for each row.
        """
        size = min(CHUNK_ROWS, max(1, CHUNK_CELLS // (self.cells_per_row + extra_cells)))
        n = self.n_rows if rows is None else len(rows)
        for start in range(0, n, size):
            yield (
                np.arange(start, min(start + size, n))
                if rows is None
                else rows[start : start + size]
            )

    def survey(self) -> Survey:
        """Find what is missing. It reads every value, and so refuses an infinite one."""
        present = np.zeros((len(self), self.n_rows), bool)
        cells, zeros = np.zeros((2, len(self)), np.int64)
        for rows in self.chunks():
            blocks = self.take(rows).values()
            present[:, rows[0] : rows[-1] + 1] = [block.present for block in blocks]
            cells += [block.missing_cells for block in blocks]
            zeros += [block.zero_rows for block in blocks]
        return Survey(list(self), present, cells, zeros)

    def _check_overlap(self) -> None:
        listed = {name: self.positions(name, np.arange(self.n_rows)) >= 0 for name in self}
        if loose := loosest(listed, 0):
            name, shared, (first, *_) = loose
            theirs, ours = (np.asarray(self[n].ids) for n in (name, first))
            raise InputError(
                f"View {name!r} has only {shared} of its {len(theirs)} IDs in common "
                f"with the other views. Its IDs look like {examples(theirs)}; those of "
                f"{first!r} like {examples(ours)}. Spell the IDs alike, as the same type, "
                "and check that samples are in rows."
            )


def _identified(views: list[View]) -> list[View]:
    """The views, each with the IDs that it is matched by."""
    inputs = [
        Rows(f"view {v.name!r}", v.shape[0], v.ids, v.numbered and v.ids is None) for v in views
    ]
    pairs = zip(views, match_rows(inputs), strict=True)
    return [view if ids is view.ids else replace(view, ids=ids) for view, ids in pairs]


def _union(views: list[View]) -> pd.Index | None:
    named = [view.ids for view in views if view.ids is not None]
    order = views[0].order
    if order is not None and all(order.equals(view.order) for view in views):
        named.insert(0, order)
    if all(ids.equals(named[0]) for ids in named[1:]):
        return named[0] if named else None
    return named[0].append(named[1:]).unique()
