"""The tree of groups: a partition's lineages above it, its subtypes below, and their evidence."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from dccmvc.drafting import graphs
from dccmvc.drafting.count import MAX_CLUSTERS, level_terms
from dccmvc.drafting.linkage import ByFlow, merges
from dccmvc.drafting.recipe import Drafting
from dccmvc.drafting.splits import Split, Splitter

ERROR_RATE = 0.05  # of any split in the whole tree being called supported in one cloud
STEADY_ROWS = 50  # in smaller groups, the cost of a split is mostly chance
SPARE_LEAVES = 16  # below the partition, with or without support, for `cut`
MOST_TRIED = 60  # groups, largest first, that are searched for subtypes


@dataclass(frozen=True)
class Tree:
    """A list of splits, so that the first ``k - 1`` give ``k`` groups.

    Attributes:
        sources: For each ``j`` from 1, the group that split ``j`` takes group ``j`` out of. The
            groups after the last split are the *leaves*.
        p_values: Each split's, adjusted for all of the tree's. Entry 0 of both is unused.
    """

    sources: np.ndarray
    p_values: np.ndarray

    @property
    def n_leaves(self) -> int:
        return len(self.sources)

    @property
    def has_groups(self) -> bool:
        return bool((self.p_values[1:] <= ERROR_RATE).any())

    def owners(self, k: int) -> np.ndarray:
        """Each leaf's group among ``k``."""
        owner = np.arange(self.n_leaves)
        for leaf in range(k, self.n_leaves):
            owner[leaf] = owner[self.sources[leaf]]
        return owner

    def nodes(self, sizes: np.ndarray) -> pd.DataFrame:
        """A row for each node, given the leaves' sizes. Split j makes nodes 2j - 1 and 2j."""
        count = 2 * self.n_leaves - 1
        parent, k, node = np.full(count, -1), np.zeros(count, int), np.zeros(self.n_leaves, int)
        for j, source in enumerate(self.sources[1:], 1):
            parent[2 * j - 1 : 2 * j + 1], k[node[source]] = node[source], j + 1
            node[[source, j]] = 2 * j - 1, 2 * j
        size = np.bincount(node, sizes, count).astype(int)
        for child in range(count - 1, 0, -1):
            size[parent[child]] += size[child]
        p_value = np.where(k > 0, self.p_values[k - 1], np.nan)
        table = {"parent": parent, "size": size, "splits_at": k, "p_value": p_value}
        return pd.DataFrame(table | {"is_supported": p_value <= ERROR_RATE}).rename_axis("node")

    def node_of(self, k: int) -> np.ndarray:
        """The node that each of ``k`` groups is."""
        node = np.zeros(k, int)
        for j in range(1, k):
            node[[self.sources[j], j]] = 2 * j - 1, 2 * j
        return node


@dataclass(frozen=True)
class Growth:
    """A tree with the rows that it was grown on.

    Attributes:
        leaves: Each row's leaf.
        shares: The share of the rows that each split divides.
    """

    tree: Tree
    leaves: np.ndarray
    shares: np.ndarray
    splitter: Splitter
    recipe: Drafting

    @classmethod
    def of(cls, labels: np.ndarray, splitter: Splitter, recipe: Drafting) -> Growth:
        """Grow a tree in which ``labels`` is one cut."""
        splits = [*_above(labels, splitter), *_below(labels, splitter)]
        leaves, sources = np.zeros(len(labels), int), [0]
        for split in splits:
            sources.append(leaves[split.second[0]])
            leaves[split.second] = len(sources) - 1
        shares = np.array([0, *(split.size / len(labels) for split in splits)])
        # Bonferroni's correction. The larger a split, the more of the error rate it gets.
        parts = shares[1:] ** 2 / (shares @ shares)
        p_values = np.array([split.p_value for split in splits]) / parts
        tree = Tree(np.array(sources), np.minimum([1.0, *p_values], 1))
        return cls(tree, leaves, shares, splitter, recipe)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """For each K from 2, the ``score`` with its terms, and the last split's ``p_value``."""
        near, tree, rows = self.splitter.near, self.tree, {}
        tables = [graphs.flows(g, self.leaves) for g in (near.both, near.joined)]
        is_deep = tree.p_values <= self.recipe.deep_valley
        valleys = self.recipe.level_valleys * np.cumsum(self.shares * is_deep)
        for k in range(tree.n_leaves, 1, -1):
            rows[k] = level_terms(tables, self.recipe) | {"valleys": valleys[k - 1]}
            for table in tables:
                table[tree.sources[k - 1]] += table[-1]
                table[:, tree.sources[k - 1]] += table[:, -1]
            tables = [table[:-1, :-1] for table in tables]
        terms = pd.DataFrame.from_dict(rows, "index", float).sort_index().rename_axis("k")
        if terms.empty:
            return terms.assign(score=0.0, p_value=1.0)
        # Balance rewards reaching even groups. It must not hold back a later split.
        terms["balance"] = terms["balance"].cummax()
        # At the right K, the next split costs far more than the last. Costs fall as 1 / K.
        costs = -(terms["modularity"] + terms["leak"]).diff()
        bend = costs.shift(-1).fillna(0) - costs.fillna(0).clip(lower=0)
        trust = np.minimum(1, len(self.leaves) / terms.index / STEADY_ROWS) ** 2
        terms["knee"] = self.recipe.level_knee * trust * terms.index * bend.clip(lower=0)
        return terms.assign(score=terms.sum(axis=1), p_value=tree.p_values[1:])

    def levels(self, k: int) -> list[int]:
        """``k``, with the best K of two bands below it and two above, none of them next to it.

        A finer level needs a supported split, or a score near that of ``k``.
        """
        score, p_values = self.evidence["score"], self.evidence["p_value"]
        is_fair = (score.index <= k) | (p_values <= ERROR_RATE) | (score > score.get(k, 0) - 0.2)
        ratios = (0, 0.4), (0.4, 0.8), (1.2, 1.8), (1.8, np.inf)
        bands = [score[is_fair & (score.index > a * k) & (score.index <= b * k)] for a, b in ratios]
        return sorted({k, *(int(band.idxmax()) for band in bands if len(band))})


def _above(labels: np.ndarray, splitter: Splitter) -> list[Split]:
    """The splits that lead to ``labels``, first the one that average linkage would undo last.

    A side may hold many groups, so the two that touch most are tested as well as the whole sides.
    """
    table, splits = graphs.flows(splitter.near.mixed, labels), []
    touch = ByFlow(table, "average").gains(np.arange(len(table)))
    for before, after in pairwise(merges(ByFlow(table, "average"))):
        _, firsts = np.unique(before, return_index=True)
        joined = np.bincount(after[firsts]).argmax()
        sides = [np.flatnonzero(before == side) for side in np.unique(before[after == joined])]
        i, j = divmod(int(touch[np.ix_(*sides)].argmax()), len(sides[1]))
        first, second = (np.flatnonzero(np.isin(labels, side)) for side in sides)
        p_value = splitter.evidence(first, second)
        if len(sides[0]) + len(sides[1]) > 2:
            pair = (np.flatnonzero(labels == group) for group in (sides[0][i], sides[1][j]))
            p_value = 2 * min(p_value, splitter.evidence(*pair))
        splits.append(Split(first, second, p_value))
    return splits[::-1]


def _below(labels: np.ndarray, splitter: Splitter) -> list[Split]:
    """Splits within the groups: those with a valley first, and the larger before the smaller."""
    k, splits = int(labels.max()) + 1, list[Split]()
    largest = np.argsort(-np.bincount(labels), kind="stable")[:MOST_TRIED]
    waiting = [splitter(np.flatnonzero(labels == group)) for group in largest]

    def has_valley(split: Split) -> bool:
        return split.p_value * (len(labels) / split.size) ** 2 < ERROR_RATE / 2

    while (ready := [split for split in waiting if split]) and k + len(splits) < MAX_CLUSTERS:
        best = max(ready, key=lambda split: (has_valley(split), len(split.second)))
        if not has_valley(best) and len(splits) >= SPARE_LEAVES:
            break
        splits.append(best)
        waiting = [split for split in ready if split is not best]
        waiting += [splitter(best.first), splitter(best.second)]
    return splits
