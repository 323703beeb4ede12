"""Name clusters and rows from a few known labels. The model itself does not change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dccmvc import matrices as m
from dccmvc.analysis.labelling import with_labels
from dccmvc.analysis.retrieval import shared_points
from dccmvc.model.fitted import Model, Samples
from dccmvc.views import by_sample

KNOWN_ROWS = 2000  # of a cluster, that suggestions keep away from


@dataclass(frozen=True)
class Annotation:
    """Attributes:
    clusters: Each cluster's ``label`` (None if it has none), ``size``, ``n_known``
        and ``agreement``, the share of its known rows that have that label.
    rows: Each sample's ``cluster``, ``label``, ``confidence`` and ``is_known``, by ID.
    to_label: The IDs most worth labelling next, best first.
    """

    clusters: pd.DataFrame
    rows: pd.DataFrame
    to_label: pd.Index


def annotate(model: Model, samples: Samples, known: Any, n_suggestions: int) -> Annotation:
    """With None for ``known``, the names are those that the model has."""
    values = by_sample("labels", {} if known is None else known, samples.views.rows, few=True)
    if (is_known := pd.notna(values)).any():
        model = with_labels(model, samples, values)
    elif known is not None:
        model = replace(model, naming=None)
    labels, _, *named = samples.collect(lambda data: [*model.assign(data), *model.labelled(data)])
    points, seen = shared_points(model, samples)
    names, confidence = np.full(len(labels), None, object), np.zeros(len(labels))
    if model.naming:
        names, confidence = model.naming.spelt(named[0]), np.nan_to_num(named[1])
    names[is_known], confidence[is_known] = values[is_known], 1
    inside = dict(m.members(labels))
    members = [inside.get(cluster, labels[:0]) for cluster in range(model.n_clusters)]
    voters = [rows[is_known[rows]] if is_known.any() else rows for rows in members]
    counts = [pd.Series(names[rows]).value_counts() for rows in voters]
    clusters = {
        "label": np.array([own.index[0] if len(own) else None for own in counts], object),
        "size": [len(rows) for rows in members],
        "n_known": [is_known[rows].sum() for rows in members],
        "agreement": [own.max() / own.sum() if len(own) else np.nan for own in counts],
    }
    rows_table = {
        "cluster": labels,
        "label": names,
        "confidence": confidence,
        "is_known": is_known,
    }
    next_rows = _suggest(points, members, is_known & seen, confidence, n_suggestions)
    return Annotation(
        pd.DataFrame(clusters).rename_axis("cluster"),
        pd.DataFrame(rows_table, samples.index),
        samples.ids[next_rows],
    )


def _suggest(
    points: np.ndarray,
    members: list[np.ndarray],
    is_known: np.ndarray,
    confidence: np.ndarray,
    count: int,
) -> list[int]:
    """Visit the cluster with the most doubt for each known row, again and again.

    A cluster's first row is its most typical. Later ones are in doubt and far from those known.
    """
    pools = [rows[~is_known[rows]] for rows in members]
    known = [list(rows[is_known[rows]][:KNOWN_ROWS]) for rows in members]
    doubt = np.array([(1 - confidence[rows]).sum() + 1e-3 * len(rows) for rows in pools])
    pools = [rows[m.spaced(len(rows), 1000)] for rows in pools]
    chosen: list[int] = []
    while len(chosen) < count and any(map(len, pools)):
        need = [
            len(pool) and own / (len(has) + 1e-3)
            for pool, own, has in zip(pools, doubt, known, strict=True)
        ]
        cluster = int(np.argmax(need))
        pool = pools[cluster]
        if known[cluster]:
            gap = 1.001 - (points[pool] @ points[known[cluster]].T).max(axis=1)
            worth = gap * (1.1 - confidence[pool])
        else:
            worth = points[pool] @ m.unit_rows(points[pool].mean(axis=0, keepdims=True))[0]
        chosen.append(int(pool[worth.argmax()]))
        known[cluster].append(chosen[-1])
        pools[cluster] = pool[pool != chosen[-1]]
    return chosen
