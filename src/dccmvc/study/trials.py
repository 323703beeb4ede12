"""Fit one model again and again, on shuffled rows, and score each fit."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from dccmvc import metrics
from dccmvc.errors import InputError, option
from dccmvc.views import Batch, Views, as_views, batch_values, by_sample, take_batches

if TYPE_CHECKING:
    from dccmvc import DCCMVC, Progress
    from dccmvc.training import Callback

SEEDS = (0, 1, 2)
SCORES = ["ACC", "NMI", "purity"]


class Trials:
    """A model, its data and the seeds. The true labels stay here: no fit is given them."""

    def __init__(
        self,
        model: DCCMVC,
        X: Any,
        truth: ArrayLike | None,
        seeds: Iterable[int],
        batch: Batch,
        callbacks: Sequence[Callback],
    ) -> None:
        self.model, self.callbacks = model, callbacks
        self.seeds = whole_numbers("seeds", seeds, 0)
        self.views = as_views(X, groups=model.views)
        self.truth = None if truth is None else by_sample("truth", truth, self.views.rows)
        self.batch = None if batch is None else batch_values(batch, self.views.rows)
        if self.truth is not None and pd.isna(self.truth).all():
            raise InputError("No row has a true label, so there is nothing to score.")

    def order(self, seed: int) -> np.ndarray:
        """The samples' positions, in the order in which this seed's fits see them."""
        return np.random.default_rng(seed).permutation(self.views.n_rows)

    def score(self, rows: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        """The scores of the samples at these positions; none where they have no true labels."""
        if self.truth is None or pd.isna(self.truth[rows]).all():
            return {}
        found = metrics.scores(self.truth[rows], labels)
        return {name: found[name] for name in SCORES}

    def fit(self, seed: int, watch: Callback, n_views: int | None = None, **changes: Any) -> DCCMVC:
        """One fit, to all views or the first ``n_views``, with some parameters changed."""
        order = self.order(seed)
        shuffled = self.views.subset(order)
        views = Views(list(shuffled.values())[:n_views], require_overlap=False, order=shuffled.ids)
        if len(views) < len(shuffled):
            for key in ("kinds", "view_weights"):
                changes[key] = _of_first(getattr(self.model, key), list(views))
        model = clone(self.model).set_params(views=None, random_state=seed, **changes)
        batch = take_batches(self.batch, order)
        return model.fit(views, batch=batch, callbacks=[watch, *self.callbacks])

    def run(self, **changes: Any) -> pd.DataFrame:
        """A row of scores for each seed. The arguments are those of ``fit``."""
        if self.truth is None:
            raise InputError(f"This study needs true labels to score with. Give {option('truth')}.")
        return pd.DataFrame([self._run(seed, changes) for seed in self.seeds])

    def _run(self, seed: int, changes: dict[str, Any]) -> dict[str, float]:
        order, stages = self.order(seed), {}

        def watch(state: Progress) -> None:
            if state.labels is not None and state.done == state.total:
                found = self.score(order[state.rows], state.labels())
                stages[f"ACC after {state.stage}"] = found.get("ACC", np.nan)

        start = time.perf_counter()
        model = self.fit(seed, watch, **changes)
        facts = {"clusters": model.n_clusters_, "seconds": time.perf_counter() - start}
        earlier = dict(list(stages.items())[:-1])
        return {"seed": seed} | self.score(order, model.labels_) | earlier | facts


def whole_numbers(name: str, given: Iterable[int], least: int) -> list[int]:
    """The distinct numbers of a list that must not be empty."""
    numbers = list(given) if isinstance(given, Iterable) else []
    if not numbers or not all(isinstance(n, Integral) and n >= least for n in numbers):
        raise InputError(f"{name} must be a list of whole numbers from {least}, not {given!r}.")
    return list(dict.fromkeys(map(int, numbers)))


def summary(runs: pd.DataFrame, by: list[str], columns: list[str] = SCORES) -> pd.DataFrame:
    """Mean ± standard deviation of some columns, for each group of runs."""

    def text(values: pd.Series) -> str:
        spread = f" ± {values.std():.3f}" if values.count() > 1 else ""
        return f"{values.mean():.3f}{spread}" if values.count() else ""

    return runs.groupby(by, sort=False)[columns].agg(text).reset_index()


def _of_first(by_view: Any, names: list[str]) -> Any:
    if isinstance(by_view, Mapping):
        return {name: value for name, value in by_view.items() if str(name) in names}
    return None if by_view is None else by_view[: len(names)]
