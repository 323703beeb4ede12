"""The tree as a part of the model, which gives any row its group at any level."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import softmax

from dccmvc.drafting import Growth, Tree, by_size
from dccmvc.matrices import group_sums, members, reciprocal
from dccmvc.preprocessing import Prepared
from dccmvc.training import TrainedNetwork

NEAR_TIE = 0.501
RIVALS = 8  # leaves whose probabilities are kept for each fitted sample


@dataclass(frozen=True)
class Levels:
    """The shared code gives a row's cluster. A second head on the encoders then shares that
    cluster's probability among its leaves, and a coarser group has the sum of its leaves'.

    Attributes:
        clusters: The cluster of the shared code that each leaf belongs to.
        sizes: How many of the fitted samples each leaf has.
        counts: The numbers of groups at the levels that are reported, coarsest first.
        weight: The head, ``(views, hidden, leaves)``, with its ``bias``, ``(views, leaves)``.
    """

    tree: Tree
    clusters: np.ndarray
    sizes: np.ndarray
    counts: list[int]
    weight: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(
        cls, growth: Growth, labels: np.ndarray, data: Prepared, network: TrainedNetwork
    ) -> Levels:
        """Fit the head as Gaussians with one covariance, to the leaves of the rows in ``data``."""
        leaves, count, heads = growth.leaves, growth.tree.n_leaves, []
        for hidden, has in zip(network.hidden(data), data.present, strict=True):
            hidden, sizes = hidden * has[:, None], np.bincount(leaves, has, count)
            means = group_sums(hidden, leaves) * reciprocal(sizes)[:, None]
            within = (hidden.T @ hidden - (means.T * sizes) @ means) / max(has.sum(), 1)
            ridge = (0.03 + len(within) / max(has.sum(), 1)) * abs(within.trace()) / len(within)
            pulls = linalg.solve(within + (ridge + 1e-6) * np.eye(len(within)), means.T)
            heads.append((pulls, -0.5 * (means.T * pulls).sum(axis=0)))
        weight, bias = (np.array(parts, np.float32) for parts in zip(*heads, strict=True))
        clusters, sizes = np.zeros(count, int), np.bincount(leaves)
        clusters[leaves] = labels
        bias += (np.log(sizes) / len(bias)).astype(np.float32)
        counts = growth.levels(network.n_clusters)
        return cls(growth.tree, clusters, sizes, counts, weight, bias)

    def groups(self, k: int) -> np.ndarray:
        """Each leaf's group among ``k``: the shared code's clusters, or else numbered by size."""
        if k == self.clusters.max() + 1:
            return self.clusters
        return by_size(self.tree.owners(k), self.sizes)

    def leaves(
        self, data: Prepared, network: TrainedNetwork
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probabilities of the shared code's clusters; each row's leaf, or -1 if it has no
        view; and the probabilities of all leaves.
        """
        posterior, logits = network.with_head(data, self.weight, self.bias)
        logits, shares = logits.T.copy(), posterior.T.astype(np.float32)[self.clusters]
        leaves, labels = np.full(len(data), -1), posterior.argmax(axis=1)
        for cluster, own in self._divided:
            within = softmax(logits[own], axis=0)
            shares[own] *= within
            rows = np.flatnonzero(labels == cluster)
            leaves[rows] = own[within[:, rows].argmax(axis=0)]
        leaves = np.where(leaves < 0, self._firsts[labels], leaves)
        return posterior, np.where(data.present.any(axis=0), leaves, -1), shares.T

    def posterior(self, data: Prepared, network: TrainedNetwork, k: int) -> np.ndarray:
        """The probabilities of ``k`` groups.

        Levels nest, so a row's group is that of its leaf. Where another would be likelier, the two
        are taken as a near tie.
        """
        _, leaves, shares = self.leaves(data, network)
        groups, rows = self.groups(k), np.arange(len(data))
        posterior = group_sums(shares.T, groups).T
        own, best = groups[leaves], posterior.argmax(axis=1)
        while len(rows := rows[best[rows] != own[rows]]):
            both = posterior[rows, own[rows]] + posterior[rows, best[rows]]
            posterior[rows, own[rows]], posterior[rows, best[rows]] = (
                NEAR_TIE * both,
                (1 - NEAR_TIE) * both,
            )
            best = posterior.argmax(axis=1)
        return posterior

    def table(self, leaves: np.ndarray) -> dict[str, np.ndarray]:
        """These leaves' groups at each level, by the level's name."""
        groups = (np.append(self.groups(k), -1)[leaves] for k in self.counts)
        return {f"level_{i}": own for i, own in enumerate(groups, 1)}

    def nodes(self) -> pd.DataFrame:
        """The tree's nodes, each with its number in the levels that have it as a group."""
        nodes = self.tree.nodes(self.sizes)
        for i, k in enumerate(self.counts, 1):
            nodes[f"level_{i}"] = pd.Series(self.groups(k)[:k], self.tree.node_of(k), "Int64")
        return nodes

    @cached_property
    def _divided(self) -> list[tuple[int, np.ndarray]]:
        """The clusters that have several leaves, with those."""
        return [(cluster, own) for cluster, own in members(self.clusters) if len(own) > 1]

    @cached_property
    def _firsts(self) -> np.ndarray:
        return np.unique(self.clusters, return_index=True)[1]


def likeliest(shares: np.ndarray) -> list[np.ndarray]:
    """Each row's few likeliest leaves, and their probabilities."""
    order = np.argsort(-np.ascontiguousarray(shares), axis=1)[:, :RIVALS]
    return [order.astype(np.int16), np.take_along_axis(shares, order, 1).astype(np.float16)]
