"""Wilcoxon's rank-sum test for many features and clusters at once, within batches.

SciPy's ranks dense columns for one pair of groups. This sorts only the cells that are not zero, and
only once for all clusters.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special

from dccmvc import matrices as m
from dccmvc.views import Matrix

WORK = 8  # numbers made on the way, for each cell


def rank_tests(
    x: Matrix, factors: np.ndarray, labels: np.ndarray, strata: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each cluster's AUC against the other rows, and its p-value: ``(2, clusters, features)``.

    Batches are weighed as for the means, and a cluster that has its batches to itself is set
    against all other rows. The p-value is two-sided, from the normal law with ties allowed for.

    Args:
        factors: What each row is multiplied by.
        weights: For each cluster, how many rows each of these stands for.
    """
    k, strata = len(weights), np.unique(strata, return_inverse=True)[1]
    found = np.empty((2, k, x.shape[1]))
    for part, cells in _cells(x, factors, k * (int(strata.max()) + 1)):
        width = found[..., part].shape[2]
        own = _tests(*cells, width, labels, strata, weights)
        if strata.any() and (is_alone := np.isnan(own[0]) & np.isin(range(k), labels)).any():
            own = np.where(is_alone, _tests(*cells, width, labels, 0 * strata, weights), own)
        found[..., part] = own.swapaxes(1, 2)
    return found


def _cells(
    x: Matrix, factors: np.ndarray, groups: int
) -> Iterator[tuple[slice, tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """Runs of columns, with the rows, columns and float32 values of the cells that are not 0."""
    height, width = x.shape
    stored = x.tocsc() if isinstance(x, sparse.csr_array) else None
    filled = height if stored is None else stored.nnz // width
    for part in m.spans(width, WORK * (filled + groups)):
        if stored is None:
            own = m.to_sparse(np.ascontiguousarray(x[:, part]).T)
        else:
            own = stored[:, part].T
        rows, columns = own.indices, np.repeat(np.arange(own.shape[0]), np.diff(own.indptr))
        values = own.data * factors[rows]
        if own.dtype.itemsize > 4:  # float32 cannot tell apart what differs little beside an offset
            values = _places(values)
        yield part, (rows, columns, values.astype(np.float32))


def _places(values: np.ndarray) -> np.ndarray:
    """Whole numbers in the same order, with 0 and NaN as they were."""
    distinct, places = np.unique(np.append(values, 0), return_inverse=True)
    return np.where(np.isnan(values), np.nan, places[:-1] - np.searchsorted(distinct, 0))


def _tests(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    labels: np.ndarray,
    strata: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """AUC and p-value, ``(2, features, clusters)``."""
    shape = width, int(strata.max()) + 1, (k := len(weights))
    groups, size = strata * k + labels, np.prod(shape)
    slots, is_gap = columns * (shape[1] * k) + groups[rows], np.isnan(values)
    n1 = np.tile(np.bincount(groups, minlength=shape[1] * k), width)
    zeros = n1 - np.bincount(slots, minlength=size)
    if is_gap.any() or not values.all():
        n1 = n1 - np.bincount(slots[is_gap], minlength=size)
        zeros += np.bincount(slots[values == 0], minlength=size)
        slots, values = slots[kept := ~is_gap & (values != 0)], values[kept]
    sums, ties = _rank_sums(slots, values, zeros, weights)
    n1 = n1.reshape(shape)
    n, mass = n1.sum(axis=2, keepdims=True), n1 * weights
    total = mass.sum(axis=2, keepdims=True)
    below = sums.reshape(shape) - mass * (np.cumsum(total).reshape(total.shape) - total + mass / 2)
    weight = n1 * (n - n1) * m.reciprocal(n)
    auc = below * m.reciprocal(mass * (total - mass))
    spread = (1 - ties.reshape(n.shape) * m.reciprocal(total**3)).clip(min=0) / 12
    variance = (weight * spread * n * m.reciprocal(n - 1)).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        auc = ((weight * auc).sum(axis=1) / weight.sum(axis=1)).clip(0, 1)
    z = abs(auc - 0.5) * weight.sum(axis=1) * m.reciprocal(np.sqrt(variance))
    return np.array([auc, 2 * special.ndtr(-z)])


def _rank_sums(
    slots: np.ndarray, values: np.ndarray, zeros: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of each slot's middle ranks, which run on from one list to the next, and the sum of
    the cubed ties in each list.

    A list is one feature in one batch, and has a slot for each cluster. Its number, a value and a
    cluster are packed into one integer, since a plain sort is far quicker than an indirect one.
    A slot's ``zeros`` go in as one heavy cell.
    """
    k, filled = len(weights), np.flatnonzero(zeros)
    shift, bits = k.bit_length(), values.view(np.int32).astype(np.int64)
    lists, clusters = np.divmod(np.arange(len(zeros)), k)
    origins = (lists << 32 | 2**31) << shift | clusters
    ordered = bits ^ (bits >> 31 & 2**31 - 1)
    keys = np.concatenate([origins[slots] + (ordered << shift), origins[filled]])
    keys.sort()
    clusters, keys = keys & 2**shift - 1, keys >> shift
    slots, mass = (keys >> 32) * k + clusters, weights[clusters]
    mass[keys & 2**32 - 1 == 2**31] *= zeros[filled]
    edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
    passed = np.append(0, np.cumsum(mass))[edges]
    tied = np.diff(passed)
    ranks = np.repeat(passed[1:] - tied / 2, np.diff(edges))
    return (
        np.bincount(slots, ranks * mass, len(zeros)),
        np.bincount(keys[edges[:-1]] >> 32, tied * tied * tied, len(zeros) // k),
    )
