"""Match the caller's data to the fit, and choose the rows to look at."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from dccmvc.errors import InputError
from dccmvc.io import Dataset, Reading
from dccmvc.views import Batch, Rows, Views, batch_values, by_sample, take_batches

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC

MIN_ROWS, MAX_ROWS = 4_000, 20_000
MAX_CELLS = 2**25
CLUSTER_ROWS = 50


def as_dataset(
    model: DCCMVC, data: Any, truth: ArrayLike | None, batch: Batch
) -> tuple[Dataset, Rows]:
    """The data as a ``Dataset``, checked to hold the fitted samples, and how it names its rows."""
    check_is_fitted(model)
    if not hasattr(model, "sample_ids_"):
        raise InputError(
            "A report describes a fit, and this model was saved without its samples. Report "
            "before saving, or save with samples=True."
        )
    if not isinstance(data, Dataset):
        views = model.match_views(data)
        readings = {name: Reading(name, "memory", False, False, (), ()) for name in views}
        data = Dataset(views, None, None, readings, (), None, None)
    ids, fitted = data.views.ids, model.sample_ids_
    if (
        data.views.n_rows != len(fitted)
        or set(data.views) != set(model.view_names_)
        or not (ids is None or ids.equals(fitted) or ids.astype(str).equals(fitted.astype(str)))
    ):
        raise InputError(
            f"A report describes a fit. Pass the {len(fitted):,} samples and "
            f"{len(model.view_names_)} view(s) that the model was fitted on, in the same order."
        )
    rows = data.views.rows
    if ids is None and (named := Rows.of(rows.name, fitted)).ids is not None:
        rows = named
    if truth is not None:
        data = replace(data, truth=by_sample("truth", truth, rows), truth_source="memory")
    if batch is not None:
        data = replace(data, batch=batch_values(batch, rows), batch_source="memory")
    return replace(data, views=data.views.in_known_order()), rows


def sample_rows(labels: np.ndarray, cells_per_row: int) -> np.ndarray:
    """The positions of all labelled rows, or of a random sample with small clusters topped up."""
    size = np.clip(MAX_CELLS // cells_per_row, MIN_ROWS, MAX_ROWS)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    rank = pd.Series(labels[rows]).groupby(labels[rows]).cumcount().to_numpy()
    return np.union1d(rows[:size], rows[rank < CLUSTER_ROWS])


def take(data: Dataset, rows: np.ndarray) -> tuple[Views, Any]:
    """The views and batches of the samples at these positions, which are in order."""
    views = data.views if len(rows) == data.views.n_rows else data.views.subset(rows)
    return views, take_batches(data.batch, rows)
