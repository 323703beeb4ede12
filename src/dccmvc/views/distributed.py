"""Run a function of ``Views`` on a Dask cluster, a range of samples at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.views.aligned import Survey, Views
from dccmvc.views.view import View

TASK_CELLS = 2**24


def tasks(
    views: Views, function: Callable[..., Any], *per_row: np.ndarray
) -> Iterator[tuple[Any, int]]:
    """For each range, the delayed ``function(views, *per_row)`` of its samples, and their number.

    Dask arrays and stores on disk are read by the workers; only views in memory are sent to them.
    """
    from dask import delayed

    lead = next((view.data for view in views.values() if view.is_dask), None)
    if lead is not None and lead.shape[0] == views.n_rows:
        bounds = np.unique(np.r_[0, np.cumsum(lead.chunks[0])])
    else:
        bounds = np.r_[0 : views.n_rows : max(1, TASK_CELLS // views.cells_per_row), views.n_rows]
    bare = {name: replace(view, ids=None, words=None, order=None) for name, view in views.items()}
    stores = {
        n: delayed(v, traverse=False) for n, v in bare.items() if not (v.in_memory or v.is_dask)
    }
    shared = delayed(function, traverse=False)
    for start, stop in pairwise(bounds):
        rows, pieces = np.arange(start, stop), []
        for name, view in bare.items():
            at = views.positions(name, rows)
            listed, at = rows[at >= 0], at[at >= 0]
            if not len(at):
                continue
            if name in stores:
                values = delayed(View.read)(stores[name], at)
            else:
                values = view.data[slice(at[0], at[-1] + 1) if (np.diff(at) == 1).all() else at]
                if view.is_dask:
                    values = values.rechunk(-1).to_delayed().item()
            pieces.append((name, values, listed, delayed(view.columns, traverse=False)))
        arguments = [array[start:stop] for array in per_row]
        yield delayed(_run)(shared, pieces, int(start), int(stop), *arguments), len(rows)


def _run(
    function: Callable[..., Any], pieces: list[Any], start: int, stop: int, *per_row: np.ndarray
) -> Any:
    parts = [View(name, values, pd.Index(rows), columns) for name, values, rows, columns in pieces]
    return function(Views(parts, require_overlap=False, order=pd.RangeIndex(start, stop)), *per_row)


def survey(views: Views) -> Survey:
    """``Views.survey``, on the cluster if the views are."""
    if not views.on_cluster:
        return views.survey()
    from dask import compute

    names = list(views)
    present, cells, start = np.zeros((len(names), views.n_rows), bool), np.zeros(len(names), int), 0
    zeros = np.zeros_like(cells)
    for part in compute(*(task for task, _ in tasks(views, Views.survey))):
        own, stop = [names.index(name) for name in part.names], start + part.present.shape[1]
        present[own, start:stop], start = part.present, stop
        cells[own] += part.missing_cells
        zeros[own] += part.zero_rows
    return Survey(names, present, cells, zeros)
