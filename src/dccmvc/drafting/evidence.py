"""Whether two groups are parted by a valley, or are two ends of one cloud.

The null is any cloud with one mode along the line between the groups. That covers skewed and
heavy-tailed columns, any correlations, and gradients. Under it the density between two places is at
least the lesser of theirs, which an exact binomial test on counts checks at several widths.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from dccmvc.matrices import spaced
from dccmvc.preprocessing import Prepared
from dccmvc.preprocessing.pca import principal_axes

MAX_ROWS = 2000  # of each group
COMPONENTS = 80
FOLDS = 3
SHALLOW = 0.8  # a valley counts from this share of the lower peak, since a gradient may be curved
# With the groups' medians at 0 and 1: the width of the window on each, and the window between.
WINDOWS = np.array(
    [(0.33, 0.33, 0.67), (0.33, 0.17, 0.5), (0.33, 0.5, 0.83), (0.25, 0.2, 0.8), (0.1, 0.1, 0.9)]
)


@dataclass(frozen=True)
class Evidence:
    """The rows as the test sees them: with no lens or lift, which could bend a cloud into two.

    Attributes:
        counts: Marks the rows that count. Copies count once, and only rows with the same views.
    """

    points: np.ndarray
    counts: np.ndarray

    @classmethod
    def build(cls, data: Prepared, weights: np.ndarray, rng: np.random.Generator) -> Evidence:
        used, counts = list[np.ndarray](), np.ones(len(data), bool)
        for v in np.argsort(-data.present.mean(axis=1) * (weights > 0), kind="stable"):
            if not used or (weights[v] > 0 and (counts & data.present[v]).mean() >= 0.3):
                used.append(data.views[v] * np.float32(np.sqrt(weights[v])))
                counts &= data.present[v]
        points = np.hstack(used)
        marks = (points @ rng.standard_normal(points.shape[1])).astype(np.float32).round(6)
        counts &= np.isin(np.arange(len(data)), np.unique(marks, return_index=True)[1])
        if points.shape[1] > COMPONENTS:
            points = points @ principal_axes(points[spaced(len(points), 4000)], COMPONENTS)
        return cls(points, counts)

    def __call__(self, first: np.ndarray, second: np.ndarray) -> float:
        """The p-value of a valley between the rows at these positions."""
        first, second = first[self.counts[first]], second[self.counts[second]]
        if min(len(first), len(second)) < FOLDS:
            return 1.0
        rows = np.r_[first, second]
        kept = spaced(len(rows), 2 * MAX_ROWS)
        is_second = kept >= len(first)
        if min(is_second.sum(), (~is_second).sum()) < FOLDS:
            return 1.0
        places = _places(own := self.points[rows[kept]], is_second)
        if (p_value := valley(places, is_second)) > 0.05:
            return p_value
        others = np.setdiff1d(np.flatnonzero(self.counts), rows, assume_unique=True)
        others = others[spaced(len(others), round(len(others) * len(kept) / len(rows)))]
        return valley(places, is_second, _in_the_way(self.points[others], own, is_second))


def valley(places: np.ndarray, is_second: np.ndarray, others: ArrayLike = ()) -> float:
    """The p-value of a dip between two groups' medians on a line, which ``others`` may fill."""
    low, high = np.median(places[~is_second]), np.median(places[is_second])
    if not high - low > 1e-9:
        return 1.0
    places, (width, start, stop) = np.sort((np.r_[places, others] - low) / (high - low)), WINDOWS.T

    def count(since: np.ndarray, until: np.ndarray) -> np.ndarray:
        return np.searchsorted(places, until) - np.searchsorted(places, since)

    peak = np.minimum(count(-width / 2, width / 2), count(1 - width / 2, 1 + width / 2))
    between, room = count(start, stop), SHALLOW * (stop - start)
    return min(
        1.0, len(WINDOWS) * float(bdtr(between, between + peak, room / (room + width)).min())
    )


def _in_the_way(others: np.ndarray, own: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """The places of other groups' rows between these two, as close to the line as theirs."""
    start = own[~is_second].mean(axis=0)
    step = own[is_second].mean(axis=0) - start

    def along_and_aside(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        along = (x := x - start) @ step / (step @ step + 1e-30)
        return along, np.einsum("ij,ij->i", x, x) - along**2 * (step @ step)

    along, aside = along_and_aside(others)
    is_near = aside <= np.quantile(along_and_aside(own)[1], 0.75)
    return along[is_near & (along > 0.15) & (along < 0.85)]


def _places(points: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """Each row's place on Fisher's line between the groups, as drawn from the other rows.

    With many columns, a line drawn from the rows themselves would part any two halves.
    """
    points, fold = points - points.mean(axis=0), np.arange(len(points)) % FOLDS
    places, width = np.zeros(len(points)), points.shape[1]
    scatters = [points[fold == f].T @ points[fold == f] for f in range(FOLDS)]
    for f in range(FOLDS):
        sides = np.array([~is_second, is_second], np.float32) * (fold != f)
        sizes = sides.sum(axis=1)
        means = (sides @ points / sizes[:, None]).astype(float)
        within = sum(scatters) - scatters[f] - (means.T * sizes) @ means
        ridge = (0.1 + 4 * width / sizes.sum()) * abs(within.trace()) / width + 1e-9
        line = np.linalg.solve(within + ridge * np.eye(width), step := means[1] - means[0])
        places[fold == f] = (points[fold == f] - means[0]) @ line / max(step @ line, 1e-30)
    return places
