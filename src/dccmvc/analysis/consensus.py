"""Stability across K, by consensus clustering (Monti et al., 2003)."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from dccmvc.analysis.certainty import resamples
from dccmvc.model.fitted import Model, Samples
from dccmvc.views import Views

MATRIX_ROWS = 1000
REACHED = 0.8  # of the fits must reach a K, since a few would always seem to agree
AMBIGUOUS = (0.1, 0.9)


@dataclass(frozen=True)
class Consensus:
    """How often samples share a cluster, for each K.

    Attributes:
        table: By K, the share of ``ambiguous`` pairs (PAC; lower is steadier), the ``area`` under
            the distribution function of the matrix, and its relative gain, ``delta_area``.
        matrices: By K, the share of fits that held two samples in which they shared a cluster. It
            has at most 1,000 samples, ordered by average linkage; NaN for a pair that no fit held.
    """

    table: pd.DataFrame
    matrices: dict[int, pd.DataFrame]


def consensus(
    model: Model,
    samples: Samples,
    refit: Callable[[Views, np.ndarray | None, int], dict[int, np.ndarray]],
    n_resamples: int,
) -> Consensus:
    """``refit`` takes views, batches and a seed, and gives labels for each K that it can."""
    rng, runs = np.random.default_rng(0), defaultdict(list)
    usable = np.flatnonzero(samples.collect(model.assign)[0] >= 0)
    usable, draws = resamples(samples, usable, n_resamples, rng)
    shown = np.sort(rng.permutation(usable)[:MATRIX_ROWS])
    for rows, *arguments in draws:
        for k, labels in refit(*arguments).items():
            runs[k].append(pd.Series(labels, rows).reindex(shown, fill_value=-1).to_numpy())
    matrices, rows_by_k = {}, {}
    for k in sorted(k for k in runs if len(runs[k]) >= REACHED * n_resamples):
        held = (np.array(runs[k]) >= 0).astype(np.float32)
        together = sum((labels[:, None] == labels) & (labels >= 0) for labels in runs[k])
        matrix = together / np.where((both := held.T @ held) > 0, both, np.nan)
        pairs = squareform(matrix, checks=False)
        order = hierarchy.leaves_list(hierarchy.linkage(1 - np.nan_to_num(pairs), "average"))
        ids, pairs = samples.index[shown[order]], pairs[~np.isnan(pairs)]
        matrices[k] = pd.DataFrame(matrix[np.ix_(order, order)], ids, ids)
        rows_by_k[k] = ((pairs > AMBIGUOUS[0]) & (pairs < AMBIGUOUS[1])).mean(), 1 - pairs.mean()
    table = pd.DataFrame.from_dict(rows_by_k, "index", float, ["ambiguous", "area"])
    table["delta_area"] = (table["area"] / table["area"].shift() - 1).fillna(table["area"])
    return Consensus(table.rename_axis("k"), matrices)
