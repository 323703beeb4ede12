"""Move to another level of the tree, or down into one cluster."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.fitting import SampleResults
from dccmvc.model.levels import NEAR_TIE
from dccmvc.views import Views

MAX_LEVELS = 5


def level_columns(
    model: Model, labels: np.ndarray, leaves: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Rows' groups at each level. A model without a tree has one level."""
    if model.levels is None or leaves is None:
        return {"level_1": labels}
    return model.levels.table(leaves)


def cut(model: Model, samples: SampleResults | None, k: int) -> tuple[Model, SampleResults | None]:
    """The model with ``k`` clusters as one of its levels, and its samples' results there."""
    if not isinstance(k, Integral) or isinstance(k, bool):
        raise InputError(f"The number of clusters must be a whole number, not {k!r}.")
    if k == model.n_clusters:
        return model, samples
    if (levels := model.levels) is None:
        raise InputError("This model is of format 1, which has no tree to cut. Fit it again.")
    if not 1 <= k <= levels.tree.n_leaves:
        raise InputError(
            f"The tree can be cut into 1 to {levels.tree.n_leaves} clusters, not {k}. For more, "
            "fit with that number, or subcluster one cluster."
        )
    others = sorted(set(levels.counts) - {k}, key=lambda own: -abs(np.log(own / k)))
    levels = replace(levels, counts=sorted([int(k), *others[: MAX_LEVELS - 1]]))
    model = replace(model, levels=levels, n_clusters=int(k))
    if samples is None or samples.leaves is None or samples.rival_shares is None:
        return model, samples
    groups, shares = (
        np.append(levels.groups(k), -1),
        samples.rival_shares.T.astype(np.float32, order="C"),
    )
    labels = groups[samples.leaves]
    rivals, shares = groups.astype(np.int16)[samples.rivals.T], shares / shares.sum(axis=0)
    own, *others = ((shares * (rivals == g)).sum(axis=0) for g in (labels, *rivals))
    best = np.max(others, axis=0)
    own = np.where(best > own, NEAR_TIE * (own + best), own)
    return model, replace(
        samples, labels=labels, confidence=np.where(labels < 0, np.nan, own.astype(float))
    )


def within(model: Model, samples: Samples, cluster: int) -> tuple[Views, Any]:
    """One cluster's samples under their own IDs, and their batches' names."""
    if not isinstance(cluster, Integral) or not 0 <= cluster < model.n_clusters:
        raise InputError(f"The clusters are 0 to {model.n_clusters - 1}; there is no {cluster!r}.")
    rows = np.flatnonzero(samples.collect(model.assign)[0] == cluster)
    if len(rows) < 2:
        raise InputError(f"Cluster {cluster} has {len(rows)} usable sample(s): too few to divide.")
    views = samples.views.only(rows)
    if absent := [name for name in samples.views if name not in views]:
        message = f"No sample of cluster {cluster} has view {examples(absent)}, so it is left out."
        warnings.warn(message, DataWarning, stacklevel=3)
    return views, samples.batches[rows].values()
