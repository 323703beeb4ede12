"""Which clusters each cluster is compared with."""

from numbers import Integral
from typing import TypeAlias

import numpy as np

from dccmvc.errors import InputError, option
from dccmvc.model.fitted import Model

Against: TypeAlias = int | str | None


def rival_clusters(model: Model, against: Against) -> np.ndarray:
    """For each cluster, a row that marks those that it is set against."""
    k = model.n_clusters
    others = ~np.eye(k, dtype=bool)
    if against is None:
        return others
    if isinstance(against, str) and against == "sibling":
        return _siblings(model)
    if isinstance(against, Integral) and not isinstance(against, bool) and against in range(k):
        return others & (np.arange(k) == against)
    raise InputError(
        f"{option('against', against)}: give a cluster's number, from 0 to {k - 1}, or 'sibling'."
    )


def _siblings(model: Model) -> np.ndarray:
    """All the clusters on the other side of the split that made each."""
    if model.levels is None:
        raise InputError(
            f"This model was saved without a tree, which {option('against', 'sibling')} needs. "
            "Fit it again."
        )
    k, sources = model.n_clusters, model.levels.tree.sources
    numbers = model.levels.groups(k)[:k]
    under, rivals = np.eye(k, dtype=bool), np.zeros((k, k), bool)
    for j in range(len(numbers) - 1, 0, -1):
        first, second = numbers[[sources[j], j]]
        for own, other in ((first, second), (second, first)):
            if not rivals[own].any():
                rivals[own] = under[other]
        under[first] |= under[second]
    return rivals
