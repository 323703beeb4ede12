"""The draft: several candidate partitions, and a label-free choice among them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from scipy import sparse
from scipy.special import entr

from dccmvc.drafting import graphs, partitions
from dccmvc.matrices import reciprocal, unit_rows
from dccmvc.preprocessing import Prepared


@dataclass(frozen=True)
class Neighbourhoods:
    """Who lies near whom.

    Attributes:
        each: One graph for each view.
        mean: Their weighted mean, which is best where the views agree.
        joined: The graph of the views side by side, which is best where each holds another split.
        points: The weighted views side by side; a missing view is its neighbours' mean.
    """

    each: list[sparse.csr_array]
    mean: sparse.csr_array
    joined: sparse.csr_array
    points: np.ndarray

    @classmethod
    def build(
        cls,
        data: Prepared,
        weights: np.ndarray,
        k: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> Neighbourhoods:
        views = list(zip(data.views, data.present, weights.astype(np.float32), strict=True))
        each = [graphs.neighbour_graph(x, present, k, rng, device) for x, present, _ in views]
        total = sum(graph * weight for graph, (_, _, weight) in zip(each, views, strict=True))
        mean = graphs.symmetric(graphs.walk(total))
        filled = []
        for x, present, weight in views:
            if not present.all():
                nearby = (mean @ x) * reciprocal(mean @ present.astype(np.float32))[:, None]
                x = np.where(present[:, None], x, nearby)
            filled.append(x * np.sqrt(weight / np.float32(weights.sum())))
        points = np.hstack(filled)
        joined = graphs.neighbour_graph(points, np.ones(len(data), bool), k, rng, device)
        return cls(each, mean, graphs.symmetric(joined), points)

    @cached_property
    def mixed(self) -> sparse.csr_array:
        return 2 * self.mean + self.joined

    @cached_property
    def walk(self) -> sparse.csr_array:
        return graphs.walk(self.mixed)

    def merit(self, labels: np.ndarray) -> float:
        """``log(effective number of groups / leak)``.

        The leak alone would favour chipping off a few outliers, and the entropy of the sizes alone
        would favour cutting large groups in two. The joined graph's leak counts for a tenth: enough
        to decide where it is nearly zero, as for the right partition of complementary views.
        """
        mean, joined = graphs.flows(self.mean, labels), graphs.flows(self.joined, labels)
        leak = 0.9 * np.log(graphs.leak(mean) + 0.002) + 0.1 * np.log(graphs.leak(joined) + 0.01)
        return float(entr(mean.sum(axis=1)).sum() - leak)


@dataclass(frozen=True)
class Draft:
    """A first partition, with clusters numbered from the largest.

    Attributes:
        merits: Each candidate's merit, by its name.
    """

    labels: np.ndarray
    near: Neighbourhoods
    merits: dict[str, float]

    @cached_property
    def sizes(self) -> np.ndarray:
        return (np.bincount(self.labels) / len(self.labels)).astype(np.float32)


def neighbour_count(n_rows: int, n_clusters: int) -> int:
    """Half an average cluster, within 5 to 20."""
    return int(np.clip(n_rows / (2 * n_clusters), 5, 20))


def make_draft(near: Neighbourhoods, k: int, rng: np.random.Generator) -> Draft:
    """The candidate with ``k`` groups that has the most merit."""
    candidates: dict[str, np.ndarray] = {}
    merits: dict[str, float] = {}
    graph = 5 * near.mean + near.joined

    def offer(name: str, labels: np.ndarray) -> None:
        """Enter a partition as it is or polished; one with too many groups, joined both ways."""
        if (found := labels.max() + 1) <= k:
            forms = [(near.merit(own), own) for own in (labels, partitions.polish(graph, labels))]
            merits[name], candidates[name] = max(forms, key=lambda form: form[0])
            return
        table = graphs.flows(near.mean, labels)
        for linkage in ("average", "cut"):
            owner = next(islice(partitions.merges(table, linkage), found - k, None))
            offer(f"{name} ({found} groups), {linkage}", owner[labels])

    def ranking() -> list[np.ndarray]:
        names = sorted(merits, key=lambda name: (candidates[name].max(), merits[name]))
        return [candidates[name] for name in reversed(names)]

    ladder = partitions.leiden_ladder(near.mean, k, rng)
    for labels in ladder:
        if labels.max() + 1 >= k:
            offer("Leiden", labels)
    vectors = partitions.spectrum(near.mixed, ladder[-1])[1][:, :k]
    offer("spectral", partitions.k_means(unit_rows(vectors), k, rng, starts=2))
    smooth = unit_rows(near.walk @ (near.walk @ near.points))
    offer("smoothed k-means", partitions.k_means(smooth, k, rng, starts=max(2, min(8, 60 // k))))
    # Leiden hides a rare group inside a neighbour, while k-means++ gives far rows their own cell.
    cells = min(max(3 * k, 30), len(smooth) // 4 + k)
    offer("k-means", partitions.k_means(near.points, cells, rng, starts=1))
    offer("overlay", partitions.overlay(ranking()[:3]))
    labels = ranking()[0]
    by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return Draft(by_size[labels], near, merits)
