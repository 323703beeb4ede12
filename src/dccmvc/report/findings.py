"""The numbers behind the page and the figures, computed once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc.io import Dataset
from dccmvc.report.positions import lay_out
from dccmvc.report.rows import as_dataset, sample_rows
from dccmvc.summary import summarise
from dccmvc.views import Batch, take_batches

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC

SURE_FROM = 0.8
HEAT_MAP_ROWS = 30  # shared among the clusters; each gets at least one
MAX_CLASSES = 150
TOP_MARKERS = 3


@dataclass(frozen=True)
class Findings:
    """What the report shows of a fit.

    Attributes:
        summary: What ``summarise`` gives.
        clusters: Each cluster's ``size``, mean ``confidence`` and number of ``unsure`` samples.
        samples: ``diagnose``'s table with the map's ``x`` and ``y``. For large data it holds a
            sample of the rows, on which the next three tables rest too.
        markers: The rows of ``explain`` for each cluster's strongest features.
        effects: The heat map: effect sizes, by view and feature, with a column for each cluster.
        views: What ``explain_views`` gives.
        confusion: Counts by true class, with a column for each cluster. None without a truth.
        k_evidence: The model's ``k_evidence_``.
        history: The model's ``history_``.
    """

    summary: dict[str, Any]
    clusters: pd.DataFrame
    samples: pd.DataFrame
    markers: pd.DataFrame
    effects: pd.DataFrame
    views: pd.DataFrame
    confusion: pd.DataFrame | None
    k_evidence: pd.DataFrame | None
    history: pd.DataFrame


def gather(
    model: DCCMVC, data: Any, *, truth: ArrayLike | None = None, batch: Batch = None
) -> Findings:
    """Describe a model and the data that it was fitted on.

    Args:
        data: A ``Dataset``, or the ``X`` that was given to ``fit``.
        truth: True labels, in place of the dataset's: a Series by ID, or one for each sample.
        batch: The batches that were given to ``fit``, in place of the dataset's.

    Raises:
        InputError: The data has other samples or views than the fit had.
    """
    dataset: Dataset = as_dataset(model, data, truth, batch)
    k = model.n_clusters_
    rows = sample_rows(model.labels_, dataset.views.cells_per_row)
    views = dataset.views if len(rows) == dataset.views.n_rows else dataset.views.subset(rows)
    own = take_batches(dataset.batch, rows)

    samples = model.diagnose(views, batch=own).set_axis(model.sample_ids_[rows])
    samples[["x", "y"]] = lay_out(
        np.asarray(model.transform(views, batch=own), float),
        samples["cluster"].to_numpy(),
        model.predict_proba(views, batch=own),
    )
    markers, effects = _markers(model.explain(views, top=None, batch=own), k)
    return Findings(
        summary=summarise(model, dataset),
        clusters=_clusters(model.labels_, model.confidence_, k),
        samples=samples,
        markers=markers,
        effects=effects,
        views=model.explain_views(views, batch=own),
        confusion=None if dataset.truth is None else _confusion(dataset.truth, model.labels_, k),
        k_evidence=model.k_evidence_,
        history=model.history_,
    )


def _clusters(labels: np.ndarray, confidence: np.ndarray, k: int) -> pd.DataFrame:
    labels, confidence = labels[labels >= 0], confidence[labels >= 0]
    size = pd.Series(np.bincount(labels, minlength=k))
    table = {
        "size": size,
        "confidence": np.bincount(labels, confidence, k) / size,
        "unsure": np.bincount(labels[confidence < SURE_FROM], minlength=k),
    }
    return pd.DataFrame(table).rename_axis("cluster")


def _markers(table: pd.DataFrame, k: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each cluster's strongest features of any view, and their effects in every cluster."""
    drawn = int(np.clip(HEAT_MAP_ROWS // k, 1, 8))
    kept = max(drawn, TOP_MARKERS)
    best = table.groupby(["cluster", "view"]).head(kept)  # explain lists the strongest first
    best = best.iloc[np.lexsort((-best["effect"].abs(), best["cluster"]))]
    keys = ["view", "feature"]
    chosen = best.groupby("cluster").head(drawn)[keys].drop_duplicates()
    cells = chosen.reset_index(drop=True).reset_index().merge(table, on=keys)
    effects = np.full((len(chosen), k), np.nan)
    effects[cells["index"], cells["cluster"]] = cells["effect"]
    names = pd.MultiIndex.from_frame(_named(chosen))
    return _named(best.groupby("cluster").head(TOP_MARKERS)), pd.DataFrame(effects, names)


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """Features of a view without column names come as positions."""
    names = [own if isinstance(own, str) else f"column {own}" for own in table["feature"]]
    return table.assign(feature=names).reset_index(drop=True)


def _confusion(truth: np.ndarray, labels: np.ndarray, k: int) -> pd.DataFrame:
    """Classes are ordered by their main cluster, so that a good match is a diagonal."""
    codes, classes = pd.factorize(truth)
    known = (codes >= 0) & (labels >= 0)
    codes, labels = codes[known], labels[known]
    largest = np.argsort(-np.bincount(codes, minlength=len(classes)), kind="stable")[:MAX_CLASSES]
    places = np.full(len(classes), len(largest))
    places[largest] = np.arange(len(largest))
    counts = np.bincount(places[codes] * k + labels, minlength=(len(largest) + 1) * k)
    names = [*map(str, classes[largest]), f"{len(classes) - len(largest):,} other classes"]
    table = pd.DataFrame(counts.reshape(-1, k), names)
    order = np.argsort(table.to_numpy()[:-1].argmax(axis=1), kind="stable")
    return table.iloc[[*order, -1] if len(classes) > len(largest) else order]
