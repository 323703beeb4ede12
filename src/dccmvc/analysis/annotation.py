"""Name clusters and rows from a few known labels. The model itself does not change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.analysis.retrieval import shared_points
from dccmvc.matrices import reciprocal, spaced, unit_rows
from dccmvc.model.fitted import Model, Samples
from dccmvc.views import by_sample

SHARPNESS = 8.0  # how quickly a known row's say falls with distance in the embedding
DOUBT = 0.5  # known rows' worth of belief that a cluster is something else
VOTERS = 2000


@dataclass(frozen=True)
class Annotation:
    """Attributes:
    clusters: Each cluster's ``label`` (None if no known row is in it), ``size``, ``n_known``
        and ``agreement``, the share of its known rows that have that label.
    rows: Each sample's ``cluster``, ``label``, ``confidence`` and ``is_known``, by ID.
    to_label: The IDs most worth labelling next, best first.
    """

    clusters: pd.DataFrame
    rows: pd.DataFrame
    to_label: pd.Index


def annotate(model: Model, samples: Samples, known: Any, n_suggestions: int) -> Annotation:
    """A row takes the vote of the known rows in its cluster, the nearer ones counting more."""
    codes, names = pd.factorize(by_sample("labels", known, samples.views.rows, few=True))
    (labels, sure), (points, seen) = samples.collect(model.assign), shared_points(model, samples)
    k, is_known = model.n_clusters, codes >= 0
    named, confidence = np.full(len(codes), -1), np.zeros(len(codes))
    counts = np.zeros((k, len(names) + 1), int)  # column 0 is for no label
    members = [np.flatnonzero(labels == cluster) for cluster in range(k)]
    for cluster, rows in enumerate(members):
        voters = rows[is_known[rows]]
        counts[cluster] = np.bincount(codes[voters] + 1, minlength=len(names) + 1)
        if len(voters):
            voters = voters[spaced(len(voters), VOTERS)]
            ballots = (codes[voters, None] == np.arange(len(names))).astype(np.float32)
            for part in np.array_split(rows, len(rows) // 4096 + 1):
                votes = np.exp(SHARPNESS * (points[part] @ points[voters].T - 1)) @ ballots
                named[part] = votes.argmax(axis=1)
                share = votes.max(axis=1) / votes.sum(axis=1)
                confidence[part] = sure[part] * share * len(voters) / (len(voters) + DOUBT)
    named[is_known], confidence[is_known] = codes[is_known], 1
    spelled = np.array([*names, None], dtype=object)
    clusters = {
        "label": spelled[counts.argmax(axis=1) - 1],
        "size": [len(rows) for rows in members],
        "n_known": counts.sum(axis=1),
        "agreement": np.where(
            counts.any(axis=1), counts.max(axis=1) * reciprocal(counts.sum(axis=1)), np.nan
        ),
    }
    rows_table = {
        "cluster": labels,
        "label": spelled[named],
        "confidence": confidence,
        "is_known": is_known,
    }
    next_rows = _suggest(points, members, is_known & seen, confidence, n_suggestions)
    return Annotation(
        pd.DataFrame(clusters).rename_axis("cluster"),
        pd.DataFrame(rows_table, samples.ids).rename_axis("id"),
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
    known = [list(rows[is_known[rows]][:VOTERS]) for rows in members]
    doubt = np.array([(1 - confidence[rows]).sum() + 1e-3 * len(rows) for rows in pools])
    pools = [rows[spaced(len(rows), 1000)] for rows in pools]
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
            worth = points[pool] @ unit_rows(points[pool].mean(axis=0, keepdims=True))[0]
        chosen.append(int(pool[worth.argmax()]))
        known[cluster].append(chosen[-1])
        pools[cluster] = pool[pool != chosen[-1]]
    return chosen
