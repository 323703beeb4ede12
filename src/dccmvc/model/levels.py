"""The tree as a part of the model, which gives any row its group at any level."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy import linalg

from dccmvc.drafting import Growth, Tree, by_size
from dccmvc.matrices import group_sums, reciprocal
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
        self, data: Prepared, network: TrainedNetwork, posterior: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's leaf, or -1 if it has no view, and the probabilities of all leaves, given
        those of the shared code's clusters.
        """
        logits = network.head(data, self.weight, self.bias)
        order, starts = self._by_cluster
        logits -= np.maximum.reduceat(logits[:, order], starts, axis=1)[:, self.clusters]
        shares = np.exp(logits)
        shares /= np.add.reduceat(shares[:, order], starts, axis=1)[:, self.clusters]
        leaves = (shares * (self.clusters == posterior.argmax(axis=1)[:, None])).argmax(axis=1)
        return np.where(data.present.any(axis=0), leaves, -1), shares * posterior[:, self.clusters]

    def posterior(self, data: Prepared, network: TrainedNetwork, k: int) -> np.ndarray:
        """The probabilities of ``k`` groups.

        Levels nest, so a row's group is that of its leaf. Where another would be likelier, the two
        are taken as a near tie.
        """
        leaves, shares = self.leaves(data, network, network.posterior(data))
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

    def likeliest(
        self, data: Prepared, network: TrainedNetwork, posterior: np.ndarray
    ) -> list[np.ndarray]:
        """Each row's leaf, and its few likeliest leaves with their probabilities."""
        leaves, shares = self.leaves(data, network, posterior)
        top = torch.from_numpy(shares).topk(min(RIVALS, shares.shape[1]))
        return [leaves.astype(np.int16), top.indices.short().numpy(), top.values.half().numpy()]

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
    def _by_cluster(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.clusters, kind="stable")
        return order, np.unique(self.clusters[order], return_index=True)[1]
