"""Sum up each cluster of one view by the means of a few groups of its rows."""

import numpy as np

from dccmvc import matrices as m

PROTOTYPES = 64  # shared among the clusters by size, beyond the one that each has
USUAL_ROWS = 40  # of a prototype, at least
LEAST_ROWS = 8  # unless its whole cluster has fewer, so that no prototype gives a row away


def owners(sizes: np.ndarray) -> np.ndarray:
    """The cluster of each prototype, in rising order, for clusters of these sizes."""
    counts = np.minimum(sizes // USUAL_ROWS, 1 + PROTOTYPES * sizes // sizes.sum())
    return np.repeat(np.arange(len(sizes)), counts.clip(1))


def squared_distances(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distances = x @ (-2 * centres.T)
    distances += np.square(centres).sum(axis=1)
    distances += np.square(m.row_norms(x))[:, None]
    return distances.clip(0, out=distances)


def split(x: np.ndarray, count: int) -> np.ndarray:
    """Each row's group among at most ``count``, by k-means that drops the groups left too small."""
    groups, centres = np.zeros(len(x), np.intp), x[m.spaced(len(x), count)]
    for _ in range(6 if count > 1 and len(x) >= 2 * LEAST_ROWS else 0):
        distances = squared_distances(x, centres)
        sizes = np.bincount(distances.argmin(axis=1))
        kept = np.flatnonzero(sizes >= min(LEAST_ROWS, sizes.max()))
        groups = distances[:, kept].argmin(axis=1)
        centres = m.group_sums(x, groups) / np.bincount(groups)[:, None].astype(x.dtype)
    return groups
