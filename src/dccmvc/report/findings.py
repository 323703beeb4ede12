"""The numbers behind the page and the figures, computed once."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc.report.marking import choose_markers
from dccmvc.report.outcomes import Outcomes
from dccmvc.report.positions import lay_out
from dccmvc.report.rows import as_dataset, sample_rows, take
from dccmvc.summary import summarise
from dccmvc.views import Batch

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC

SURE_FROM = 0.8
MAX_CLASSES = 150


@dataclass(frozen=True, repr=False)
class Findings:
    """What the report shows of a fit.

    Attributes:
        summary: What ``summarise`` gives.
        clusters: Each cluster's ``size``, mean ``confidence`` and number of ``unsure`` samples.
        assignments: Every sample's ``cluster``, ``confidence``, ``is_novel`` and levels.
        rows: The positions there of the ``samples``.
        samples: ``diagnose``'s table with the map's ``x`` and ``y``. For large data it holds a
            sample of the rows, on which the next five tables rest too.
        annotations: Their batches, truth and clinical columns, under those three headings.
        markers: The rows of ``explain`` for each cluster's markers in each view, high ones first.
        effects: The markers' effect sizes, by view and feature, with a column for each cluster.
        shares: Likewise, the shares of their values that are not zero.
        views: What ``explain_views`` gives.
        confusion: Counts by true class, with a column for each cluster. None without a truth.
        associations: What ``associate`` gives, or None.
        survival: What the model's ``survival`` gives, or None.
        tree: The model's ``tree_``; likewise ``batch_mixing``, ``k_evidence`` and ``history``.
    """

    summary: dict[str, Any]
    clusters: pd.DataFrame
    assignments: pd.DataFrame
    rows: np.ndarray
    samples: pd.DataFrame
    annotations: dict[str, pd.DataFrame]
    markers: pd.DataFrame
    effects: pd.DataFrame
    shares: pd.DataFrame
    views: pd.DataFrame
    confusion: pd.DataFrame | None
    associations: pd.DataFrame | None
    survival: Any
    tree: pd.DataFrame | None
    batch_mixing: pd.DataFrame | None
    k_evidence: pd.DataFrame | None
    history: pd.DataFrame

    @property
    def headline(self) -> str:
        n, k = self.summary["n_samples"], len(self.clusters)
        if self.summary["has_clear_groups"] is False:
            return f"No clear groups in {n:,} samples" + f", cut into {k:,} clusters" * (k > 1)
        return f"{n:,} samples in {k:,} cluster{'s' * (k > 1)}"

    def __repr__(self) -> str:
        return f"<Findings: {self.headline}>"

    def _repr_html_(self) -> str:
        table, high = self.clusters.round(3), self.markers[self.markers["effect"] > 0]
        for view, own in high.groupby("view", sort=False):
            best = own.groupby("cluster")["feature"].agg(lambda names: ", ".join(names.head(3)))
            table[f"high in {view}"] = best.reindex(table.index, fill_value="")
        with pd.option_context("display.max_colwidth", 120):
            cells = table.to_html(max_rows=30, max_cols=9, notebook=True)
        heading = f"<p><b>{escape(self.headline)}</b></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{cells}</div>'


def gather(
    model: DCCMVC,
    data: Any,
    *,
    truth: ArrayLike | None = None,
    batch: Batch = None,
    clinical: pd.DataFrame | None = None,
    survival: tuple[Any, Any] | None = None,
) -> Findings:
    """Describe a model and the data that it was fitted on.

    Args:
        data: A ``Dataset``, or the ``X`` that was given to ``fit``.
        truth: True labels, in place of the dataset's: a Series by ID, or one for each sample.
        batch: The batches that were given to ``fit``, in place of the dataset's.
        clinical: A table by ID that was not clustered, to test the clusters against.
        survival: ``(time, event)``, as the model's ``survival`` takes them or as the names of
            columns of ``clinical``.

    Raises:
        InputError: The data has other samples or views than the fit had.
    """
    dataset, named = as_dataset(model, data, truth, batch)
    outcomes, k = Outcomes(clinical, survival, named), model.n_clusters_
    curves, associations = outcomes.survival(model, dataset), outcomes.associations(model, dataset)
    rows = sample_rows(model.labels_, dataset.views.cells_per_row)
    views, own = take(dataset, rows)

    samples = model.diagnose(views, batch=own).set_axis(model.sample_ids_[rows])
    samples["cluster"] = model.labels_[rows]
    samples[["x", "y"]] = lay_out(np.asarray(model.transform(views, batch=own), float))
    markers, effects, shares = choose_markers(model.explain(views, top=None, batch=own), k)
    results = {"cluster": model.labels_, "confidence": model.confidence_}
    results |= {"is_novel": model.is_novel_, **{n: c.to_numpy() for n, c in model.levels_.items()}}
    annotations = {
        "batch": own if own is None or isinstance(own, dict) else {"batch": own},
        "truth": None if dataset.truth is None else {"truth": dataset.truth[rows]},
        "clinical": None if clinical is None else outcomes.columns(rows),
    }
    return Findings(
        summary=summarise(model, dataset),
        clusters=_clusters(model.labels_, model.confidence_, k),
        assignments=pd.DataFrame(results, model.sample_ids_),
        rows=rows,
        samples=samples,
        annotations={
            heading: pd.DataFrame(table).set_axis(samples.index)
            for heading, table in annotations.items()
            if table is not None
        },
        markers=markers,
        effects=effects,
        shares=shares,
        views=model.explain_views(views, batch=own),
        confusion=None if dataset.truth is None else _confusion(dataset.truth, model.labels_, k),
        associations=associations,
        survival=curves,
        tree=model.tree_,
        batch_mixing=model.batch_mixing_,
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
