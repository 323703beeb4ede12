"""Set each view's private variation aside, so that distances follow what the views share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import linalg, sparse

from dccmvc import matrices as m
from dccmvc.drafting import graphs
from dccmvc.drafting.neighbourhoods import lifted
from dccmvc.drafting.recipe import Drafting
from dccmvc.drafting.weights import view_weights
from dccmvc.preprocessing import Prepared


@dataclass(frozen=True)
class Lenses:
    """How to look at each view.

    Attributes:
        maps: A linear map of each prepared view, ``(views, columns, columns)``; None for none.
        weights: Each view's say; the largest is 1.
    """

    maps: np.ndarray | None
    weights: np.ndarray

    def __call__(self, data: Prepared) -> Prepared:
        return data if self.maps is None else replace(data, x=data.x @ self.maps)

    def softened(self, share: float) -> Lenses:
        """Lenses whose distances are these for a share, and for the rest the plain ones.

        The encoders look through them, as they must see the private variation too.
        """
        if self.maps is None:
            return self
        metric = share * self.maps @ self.maps.mT + (1 - share) * np.eye(self.maps.shape[1])
        return replace(self, maps=np.array([_root(own) for own in metric], np.float32))

    @classmethod
    def fit(
        cls,
        data: Prepared,
        given: np.ndarray,
        signal: np.ndarray,
        is_discrete: Sequence[bool],
        recipe: Drafting,
        rng: np.random.Generator,
        device: torch.device,
    ) -> Lenses:
        """Learn from a first graph of some rows.

        Args:
            given: The weights that the user set; NaN for the others.
            is_discrete: Marks views that get no lens. Neighbours agree exactly on a column of few
                values, which a lens would take for the strongest evidence of groups.
        """
        data = data[data.spaced(recipe.lens_rows)]
        weights = view_weights(data, recipe.likeness_power, rng)
        weights *= np.minimum(1, signal / min(recipe.enough_signal, signal.max())) ** 2
        weights = np.where(np.isnan(given), weights / weights.max(), given)
        weights /= weights.max()
        k = int(np.clip(np.sqrt(len(data)) / 2, 4, recipe.neighbours))
        each = [
            graphs.neighbour_graph(x, has, k, rng, device)
            for x, has in zip(lifted(data, recipe.lift).views, data.present, strict=True)
        ]
        mean = graphs.fused(each, weights)
        maps = np.tile(np.eye(data.x.shape[2], dtype=np.float32), (len(each), 1, 1))
        for v, x in enumerate(data.views):
            if not is_discrete[v]:
                maps[v, : x.shape[1], : x.shape[1]] = lens(x, data.present[v], mean, recipe)
        return cls(maps, weights)


def lens(x: np.ndarray, has: np.ndarray, graph: sparse.csr_array, recipe: Drafting) -> np.ndarray:
    """The map that evens out what differs between neighbours, and favours what they share.

    With ``W`` half the covariance of the differences along the graph's links and ``T`` that of all
    rows, the axes solve ``T a = λ W a``, and each is weighted by ``(1 - 1/λ) ^ sharpness``. The
    rows keep their mean square length.
    """
    x, mask = x.astype(float), has.astype(np.float32)
    graph = m.scale_columns(m.scale_rows(graph, mask), mask)
    degrees, total = graph.sum(axis=1), x.T @ x / max(has.sum(), 1)
    within = x.T @ (x * degrees[:, None] - graph @ x) / max(degrees.sum(), 1e-9)
    if total.trace() < 1e-9:
        return np.eye(len(total))
    floor = (recipe.ridge * within.trace() + 1e-4 * total.trace()) / len(total)
    ratios, axes = linalg.eigh(total, within + floor * np.eye(len(total)))
    axes *= (1 - 1 / ratios.clip(1e-9)).clip(recipe.least_shared) ** recipe.sharpness
    metric = axes @ axes.T
    metric *= total.trace() / np.vdot(metric, total)
    trust = np.interp(within.trace() / total.trace(), recipe.lens_trust, (1, 0))
    return _root(trust * metric + (1 - trust) * np.eye(len(total)))


def _root(metric: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(metric)
    return vectors * np.sqrt(values.clip(0)) @ vectors.T
