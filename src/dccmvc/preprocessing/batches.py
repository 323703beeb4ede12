"""Estimate how far each batch (lab, plate, day) is shifted, without erasing its mix of clusters.

Taking away a batch's mean is right only when every batch holds the clusters in the same shares.
So a batch is instead slid onto *anchors*: centres of the data that is already aligned.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like
from sklearn.cluster import KMeans

from dccmvc import matrices as m
from dccmvc.errors import InputError
from dccmvc.views import Rows, by_sample

MIN_ROWS = 10  # of a batch in a view, to estimate its shift from
ANCHORS = 24
PROBE_ROWS = 400


def batch_codes(batch: ArrayLike, samples: Rows) -> tuple[np.ndarray, list[str]]:
    """Each sample's batch as a number, and the batches' names. One value serves all samples."""
    if not is_list_like(batch):
        values = np.full(samples.count, batch, dtype=object)
    else:
        values = by_sample("batch", batch, samples)
    codes, levels = pd.factorize(values)
    if (codes < 0).any():
        row, ids = int(np.argmin(codes)), samples.ids
        raise InputError(
            f"batch is missing for {(codes < 0).sum()} samples, such as "
            f"{row if ids is None else str(ids[row])!r}. Give every sample a batch."
        )
    spelled = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v) for v in levels]
    names, merged = np.unique(spelled, return_inverse=True)
    return merged[codes], names.tolist()


def check_sizes(codes: np.ndarray, names: list[str]) -> None:
    sizes = np.bincount(codes, minlength=len(names))
    if sizes.min() < MIN_ROWS:
        raise InputError(
            f"Batch {names[sizes.argmin()]!r} has {sizes.min()} row(s): too few to estimate its "
            f"shift from. A batch needs {MIN_ROWS}; join small ones, or leave their rows out."
        )


def align(
    x: np.ndarray, known: np.ndarray, batches: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each batch's shift, and the anchors of the aligned rows.

    Args:
        x: The views side by side, ``(rows, columns)``.
        known: 1 for the cells of views that a row has, else 0.
        batches: Each row's batch, numbered from 0.
    """
    members = [np.flatnonzero(batches == b) for b in range(batches.max() + 1)]
    shifts = np.array([_mean(x[rows], known[rows]) for rows in members])
    aligned = max(members, key=len)
    for _ in range(2):
        rows = aligned[m.spaced(len(aligned), 2000)]
        anchors = _centres((x[rows] - shifts[batches[rows]]) * known[rows], ANCHORS, seed)
        shifts = np.array([slide(x[rows], known[rows], anchors) for rows in members])
        aligned = np.arange(len(x))
    return shifts, anchors


def slide(x: np.ndarray, known: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """The shift that lays one batch's rows on the anchors.

    It starts from the difference of the means. The other starts lay the batch's densest part on
    each anchor in turn, and one wins only if it fits clearly better.
    """
    mean = _mean(x, known)
    rows = m.spaced(len(x), PROBE_ROWS)
    x, known = x[rows] - mean, known[rows]
    distances = _distances(x, known, x[:50] * known[:50])
    core = np.argsort(distances, axis=0)[: max(3, len(x) // 10)]
    core = core[:, np.take_along_axis(distances, core, 0).sum(axis=0).argmin()]
    starts = [-anchors.mean(axis=0), *(_mean(x[core], known[core]) - anchors)]
    shifts, misfits = zip(*(_settle(x, known, anchors, start) for start in starts), strict=True)
    best = int(np.argmin(misfits))
    return mean + shifts[best if misfits[best] < 0.9 * misfits[0] else 0]


def _settle(
    x: np.ndarray, known: np.ndarray, anchors: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, float]:
    """Move the rows towards their nearest anchors; those far from any, not at all."""
    for _ in range(5):
        distances = _distances(x - shift, known, anchors)
        gaps = distances.min(axis=1)
        pull = known * (gaps <= 2 * np.median(gaps))[:, None]
        shift = shift + _mean(x - shift - anchors[distances.argmin(axis=1)], pull)
    return shift, float(gaps.mean())


def _distances(x: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mean squared differences over each row's known cells."""
    x = x * known
    total = np.square(x).sum(axis=1)[:, None] - 2 * x @ points.T + known @ np.square(points).T
    return np.maximum(total, 0) / np.maximum(known.sum(axis=1), 1)[:, None]


def _mean(x: np.ndarray, known: np.ndarray) -> np.ndarray:
    return (x * known).sum(axis=0) * m.reciprocal(known.sum(axis=0))


def _centres(x: np.ndarray, count: int, seed: int) -> np.ndarray:
    count = max(1, min(count, len(np.unique(x, axis=0)) // 10))
    return KMeans(count, n_init=1, random_state=seed).fit(x).cluster_centers_
