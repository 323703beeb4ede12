"""Match a table that was not clustered to the samples, and test the clusters against it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples
from dccmvc.io import Dataset
from dccmvc.report.rows import sample_rows, take
from dccmvc.views import Rows, as_columns, by_sample, locate
from dccmvc.views.backends import to_pandas

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC


class Outcomes:
    """``clinical`` and ``survival`` as ``gather`` takes them, in the order of the ``samples``."""

    def __init__(self, clinical: Any, survival: Any, samples: Rows) -> None:
        self.samples, self.table, self.times = samples, to_pandas(clinical), None
        if clinical is not None:
            if isinstance(self.table, pd.Series):
                self.table = self.table.to_frame()
            if not isinstance(self.table, pd.DataFrame):
                kind = type(clinical).__name__
                raise InputError(f"clinical must be a DataFrame by sample ID, not a {kind}.")
            self.at = locate(Rows.of("clinical", self.table.index), samples)
        if survival is not None:
            if not isinstance(survival, tuple | list) or len(survival) != 2:
                raise InputError("survival must be a pair: (time, event).")
            self.times = np.column_stack(self._columns("time", survival[0]))
            self.events, *more = self._columns("event", survival[1])
            if more:
                raise InputError(f"event has {1 + len(more)} columns. Pass one of them.")

    def columns(self, rows: np.ndarray) -> pd.DataFrame:
        """The table's rows for the samples at these positions; empty for one that it lacks."""
        return self.table.reset_index(drop=True).reindex(self.at[rows]).reset_index(drop=True)

    def associations(self, model: DCCMVC, data: Dataset) -> pd.DataFrame | None:
        if self.table is None:
            return None
        rows = _among(model, data, self.at >= 0)
        views, batch = take(data, rows)
        table = self.columns(rows)
        table = table if views.ids is None else table.set_axis(views.ids)
        return model.associate(views, table, batch=batch)

    def survival(self, model: DCCMVC, data: Dataset) -> Any:
        if self.times is None:
            return None
        rows = _among(model, data, pd.notna(self.times).any(axis=1) & pd.notna(self.events))
        views, batch = take(data, rows)
        return model.survival(views, self.times[rows], self.events[rows], batch=batch)

    def _columns(self, name: str, given: Any) -> list[np.ndarray]:
        parts = list(given) if isinstance(given, list | tuple) and given else [given]
        if len(parts) != self.samples.count and all(isinstance(part, str) for part in parts):
            if self.table is None:
                raise InputError(f"{name} names a column, {examples(parts)}, so pass clinical=.")
            if absent := [part for part in parts if part not in self.table]:
                there = examples(self.table, 8)
                raise InputError(f"There is no column {examples(absent)} among {there}.")
            parts = [self.table[part] for part in parts]
        else:
            parts = as_columns(given)
        return [by_sample(name, part, self.samples) for part in parts]


def _among(model: DCCMVC, data: Dataset, is_known: np.ndarray) -> np.ndarray:
    """The rows to test. Without a known one, the model says what is wrong."""
    is_known = is_known & (model.labels_ >= 0)
    labels = np.where(is_known, model.labels_, -1) if is_known.any() else model.labels_
    return sample_rows(labels, data.views.cells_per_row)
