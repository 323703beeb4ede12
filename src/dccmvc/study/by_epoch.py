"""The experiment that watches fits as they train."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.manifold import TSNE

from dccmvc.errors import DataWarning, examples
from dccmvc.study import plots
from dccmvc.study.result import Study
from dccmvc.study.trials import SCORES, SEEDS, Trials, summary, whole_numbers
from dccmvc.views import Batch

if TYPE_CHECKING:
    from dccmvc import DCCMVC, Progress
    from dccmvc.training import Callback

MAX_POINTS = 2000  # of each t-SNE; the rows are shuffled, so the first are a random sample


def convergence(
    model: DCCMVC,
    X: Any,
    truth: ArrayLike | None = None,
    *,
    epochs: Iterable[int] | None = None,
    seeds: Iterable[int] = SEEDS,
    batch: Batch = None,
    callbacks: Sequence[Callback] = (),
) -> Study:
    """Losses and scores by epoch (Figure 9), and t-SNE of the first seed's fit (Figure 10).

    ``epochs`` are those of the t-SNE, counted from 1 through all stages; by default, the first and
    each stage's last. Without ``truth`` there are no scores, and points are coloured by cluster.
    The other arguments are those of ``scores``.
    """
    trials = Trials(model, X, truth, seeds, batch, callbacks)
    chosen = None if epochs is None else whole_numbers("epochs", epochs, 1)
    records, maps = [], []

    def watch(seed: int, order: np.ndarray, state: Progress) -> None:
        if state.labels is None or state.embedding is None:
            return
        rows, labels = order[state.rows], state.labels()
        place = {"seed": seed, "epoch": state.epoch, "stage": state.stage}
        records.append(place | trials.score(rows, labels) | state.losses)
        is_landmark = state.epoch == 1 or state.done == state.total
        if seed == trials.seeds[0] and (is_landmark if chosen is None else state.epoch in chosen):
            maps.append(_map(trials, state.epoch, rows, labels, state.embedding()))

    for seed in trials.seeds:
        trials.fit(seed, partial(watch, seed, trials.order(seed)))
    runs = pd.DataFrame(records)
    last = runs["epoch"].max()
    if late := [epoch for epoch in chosen or () if epoch > last]:
        message = f"Training ended at epoch {last}, so there is no t-SNE of {examples(late)}."
        warnings.warn(message, DataWarning, stacklevel=2)
    points = pd.concat(maps, ignore_index=True) if maps else None
    scored = [name for name in SCORES if name in runs]
    losses = [name for name in runs if name not in ("seed", "epoch", "stage", *scored)]
    table = summary(runs.groupby(["seed", "stage"]).tail(1), ["stage", "epoch"], ["total", *scored])
    return Study("convergence", runs, table, plots.course(runs, losses, scored, points), points)


def _map(
    trials: Trials, epoch: int | None, rows: np.ndarray, labels: np.ndarray, embedding: np.ndarray
) -> pd.DataFrame:
    shown = slice(MAX_POINTS)
    rows, ids = rows[shown], trials.views.ids
    tsne = TSNE(perplexity=min(30, len(rows) / 3), random_state=0)
    x, y = tsne.fit_transform(embedding[shown]).T
    columns = {"id": rows if ids is None else ids[rows], "x": x, "y": y, "cluster": labels[shown]}
    classes = {} if trials.truth is None else {"class": trials.truth[rows]}
    return pd.DataFrame({"epoch": epoch} | columns | classes)
