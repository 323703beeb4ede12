"""How many groups there are."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dccmvc import parallel
from dccmvc.drafting import graphs, partitions
from dccmvc.drafting.merit import evenness
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.drafting.recipe import Drafting

MAX_CLUSTERS = 1000
RESOLUTIONS = ((0.15, 0.3), (0.55, 1.0), (2.0, 5.0), (12.0, 30.0), (80.0, 200.0))
PATIENCE = 0.08  # a partition that scores within this of the best is as good a start


def auto_neighbour_count(n_rows: int, most: int) -> int:
    return min(most, max(5, int(np.sqrt(n_rows) / 3)))


def level_terms(tables: Sequence[np.ndarray], recipe: Drafting) -> dict[str, float]:
    """The weighted terms that compare partitions with different numbers of groups.

    They are the merit's, with modularity at a low resolution, since the leak does the parting.

    Args:
        tables: The partition's flows in both graphs together, and in the joined graph.
    """
    both, joined = tables
    sizes = both.sum(axis=1)
    return {
        "modularity": both.trace() - recipe.level_resolution * sizes @ sizes,
        "leak": -recipe.level_leak * np.log(graphs.leak(joined) + 0.02),
        "balance": recipe.level_balance * evenness(sizes, 0.05) * (1 - 1 / len(sizes)),
        "detail": -recipe.level_detail / len(sizes),
    }


def first_count(near: Neighbourhoods, recipe: Drafting, rng: np.random.Generator) -> int:
    """The number of groups in the finest of Leiden's good partitions.

    Too many is the safer error, since the tree joins groups more surely than it splits them.
    """
    graph, scores = near.both, {1: -np.inf}
    for pair in RESOLUTIONS:
        latest = []
        for labels in parallel.each(partial(partitions.leiden, graph), pair, rng.spawn(2)):
            if 2 <= (k := int(labels.max()) + 1) <= min(MAX_CLUSTERS, len(labels) / 2):
                tables = [graphs.flows(own, labels) for own in (graph, near.joined)]
                latest.append(sum(level_terms(tables, recipe).values()))
                scores[k] = max(latest[-1], scores.get(k, -np.inf))
        if pair[1] > 1 and max(latest, default=-np.inf) < max(scores.values()) - PATIENCE:
            break
    return max(k for k, score in scores.items() if score >= max(scores.values()) - PATIENCE)
