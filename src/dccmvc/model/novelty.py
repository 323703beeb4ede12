"""How far a row lies from every cluster, and whether its views lie by the same one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from dccmvc import matrices as m
from dccmvc.model import prototypes
from dccmvc.preprocessing import Prepared

MARGIN = 1.5  # on the squared distance that 99 % of the training rows stay within
REST_MARGIN = 1.1  # the same for the rest, which varies less
LEAST_REST = 0.02  # of a view's variance; a smaller rest means nothing
# Axes that were fitted on few rows leave out more of a new row than of those.
OVERFIT_ROWS = 6  # with this many for each axis, its rest may be twice as large
MOST_OVERFIT = 20
WHITENED_COLUMNS = 256  # the noise of a wider view is taken to be round
SWAPPED = 0.03  # the share of training rows whose view may be another sample's
LEAST_BLUR = 1.2  # Gaussian noise has 2, less what the ridge takes


@dataclass(frozen=True)
class Extents:
    """Where each cluster lies in each prepared view, by prototypes: means of several rows.

    Attributes:
        centres: ``(views, prototypes, columns)``.
        owners: Each prototype's cluster, in rising order. Every cluster has one.
        reaches: The squared distance up to which a row is like the prototype,
            ``(views, prototypes)``; 0 where a view does not use it.
        rests: Likewise, how large ``Prepared.rest`` may be. A group that the fit never saw differs
            mostly in directions that the axes leave out.
        pulls: The centres times the inverse of the rows' covariance about them.
        blurs: For each view, the squared distance in that metric over which a cluster's odds fall
            by a factor e.
        shares: Each cluster's share of the rows.
    """

    centres: np.ndarray
    owners: np.ndarray
    reaches: np.ndarray
    rests: np.ndarray
    pulls: np.ndarray
    blurs: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(cls, data: Prepared, labels: np.ndarray, k: int) -> Extents:
        sizes = np.bincount(labels, minlength=k)
        owners, shares = prototypes.owners(sizes), (sizes + 1) / (sizes + 1).sum()
        centres = np.zeros((len(data.x), len(owners), data.x.shape[2]), np.float32)
        reaches, rests = np.zeros((2, *centres.shape[:2]), np.float32)
        pulls, blurs = np.zeros_like(centres), np.ones(len(data.x), np.float32)
        for v, rows in enumerate(data.present):
            x, own = data.x[v, rows], labels[rows]
            groups = np.zeros(len(x), np.intp)
            for cluster in np.unique(own):
                slots, inside = np.flatnonzero(owners == cluster), own == cluster
                groups[inside] = slots[prototypes.split(x[inside], len(slots))]
            counts = np.bincount(groups, minlength=len(owners))
            sums = m.group_sums(x, groups)
            centres[v, : len(sums)] = sums / counts[: len(sums), None].clip(1)
            # A new row has no part in its prototype, so each row is left out of its own.
            apart = np.square(counts / (counts - 1).clip(1))[groups]
            noise = x - centres[v, groups]
            distances = np.square(noise).sum(axis=1) * apart
            reaches[v] = MARGIN * _limits(distances + 1e-4, groups, counts)
            overfit = min((OVERFIT_ROWS * data.widths[v] / len(x)) ** 4, MOST_OVERFIT)
            rests[v] = REST_MARGIN * _limits(data.rest[v, rows] + LEAST_REST, groups, counts)
            rests[v] += overfit * (rests[v] + 1)
            some = m.spaced(len(x), 1000)
            whiten = _whitener(noise[some, : data.widths[v]])
            pulls[v, :, : data.widths[v]] = whiten(centres[v, :, : data.widths[v]])
            table = _misfits(x[some], centres[v], pulls[v])
            own_noise = noise[some, : data.widths[v]]
            left_out = (own_noise * whiten(own_noise)).sum(axis=1) * (apart[some] - 1)
            table[np.arange(len(some)), groups[some]] += left_out
            blurs[v] = _blur(_gaps(table, counts > 0, owners), own[some], shares)
        return cls(centres, owners, reaches, rests, pulls, blurs, shares)

    def distances(self, data: Prepared, v: int) -> np.ndarray:
        """Squared, from each row of one view to each prototype that the view uses."""
        return prototypes.squared_distances(data.x[v], self.centres[v, self.reaches[v] > 0])

    def view_novelty(self, data: Prepared, v: int) -> np.ndarray:
        """Above 1, the row lies beyond the reach of every prototype of this view, or has too
        large a rest for the nearest one. It is 0 where the row lacks the view.
        """
        used, distances = np.flatnonzero(self.reaches[v]), self.distances(data, v)
        nearest = used[distances.argmin(axis=1)]
        distances /= self.reaches[v, used]
        novelty = np.maximum(distances.min(axis=1), data.rest[v] / self.rests[v, nearest])
        return novelty * data.present[v]

    def novelty(self, data: Prepared) -> np.ndarray:
        """That of each row's most novel view."""
        return np.max([self.view_novelty(data, v) for v in range(len(data.x))], axis=0)

    def concord(self, data: Prepared) -> np.ndarray:
        """How much likelier a row's views are to be of one sample than to have one swapped.

        It is the harmonic mean over its views of ``Σ_s q_v(s) q_rest(s) / p(s)``; 1 for one view.
        Each ``q`` comes from the distances to the prototypes, since the network has learnt to give
        the views of a training row one cluster, swapped or not.
        """
        tables = zip(map(_misfits, data.x, self.centres, self.pulls), self.reaches, strict=True)
        gaps = np.array([_gaps(table, reaches > 0, self.owners) for table, reaches in tables])
        evidence = gaps * (data.present / -self.blurs[:, None])[..., None]
        prior, total, concords = np.log(self.shares), evidence.sum(axis=0), []
        for own, has in zip(evidence, data.present, strict=True):
            others = (data.present.sum(axis=0) - has).clip(1)[:, None]
            rest = softmax(prior + (total - own) / others, axis=1)
            concords.append((softmax(prior + own, axis=1) * rest) @ (1 / self.shares))
        against = (data.present / np.maximum(concords, 1e-30)).sum(axis=0)
        return np.divide(data.present.sum(axis=0), against, np.ones(len(data)), where=against > 0)


def _limits(values: np.ndarray, groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each group, a bound on 99 % of its values. A small one takes after all rows."""
    logs = np.log(values)
    usual = np.exp((np.bincount(groups, logs, len(counts)) + 10 * logs.mean()) / (counts + 10))
    return usual * np.quantile(values / usual[groups], 0.99) * (counts > 0)


def _whitener(noise: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Multiplies rows by the inverse of this noise's covariance: a rounder one for few rows."""
    n, width = noise.shape
    if width > WHITENED_COLUMNS:
        return lambda rows: rows / (np.square(noise).mean() + 1e-4)
    covariance = noise.T.astype(float) @ noise / n
    ridge = (0.05 + 4 * width / n) * np.trace(covariance) / width + 1e-4
    inverse = np.linalg.inv(covariance + ridge * np.eye(width))
    return lambda rows: rows @ inverse


def _misfits(x: np.ndarray, centres: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Squared whitened distances to the prototypes, up to a constant for each row."""
    return (centres * pulls).sum(axis=1) - 2 * x @ pulls.T


def _gaps(distances: np.ndarray, used: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """How much farther each cluster is than the nearest; 0 for one that the view has not seen."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    nearest = np.minimum.reduceat(np.where(used, distances, np.inf), starts, axis=1)
    return np.nan_to_num(nearest - nearest.min(axis=1, keepdims=True), posinf=0)


def _blur(gaps: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> float:
    """The divisor of the gaps at which a view is as sure as it is right, swapped rows apart."""
    for blur in np.geomspace(gaps.max() + LEAST_BLUR, LEAST_BLUR, 40):
        beliefs = softmax(np.log(shares) - gaps / blur, axis=1)
        if beliefs.max(axis=1).mean() >= (beliefs.argmax(axis=1) == labels).mean() + SWAPPED:
            break
    return float(blur)
