"""What one batch does to its rows, and how to estimate that from the groups it shares."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dccmvc.preprocessing.alignment.anchors import Anchors, Moments
from dccmvc.preprocessing.prepared import Prepared

SURE = 4.0  # standard errors by which a shift must exceed chance
FOREIGN = 25.0  # times the usual squared local shift: from there, two groups are not the same
AMPLITUDES = np.r_[0, np.geomspace(1e-3, 1, 13)]  # of local shifts, as shares of that limit


@dataclass(frozen=True)
class Effect:
    """A row ``x`` of the batch is aligned as ``x / gain - Σ_k share_k(x) shift_k``.

    Attributes:
        shifts: At each anchor, ``(views, anchors, columns)``.
        gains: For each view; likewise ``rests``, a factor on ``Prepared.rest``.
        seen: The views that the batch had rows of.
    """

    shifts: np.ndarray
    gains: np.ndarray
    rests: np.ndarray
    seen: np.ndarray

    @classmethod
    def none(cls, anchors: Anchors, seen: np.ndarray) -> Effect:
        ones = np.ones(len(seen), np.float32)
        return cls(np.zeros_like(anchors.centres), ones, ones, seen)

    @property
    def is_none(self) -> bool:
        return not self.shifts.any() and bool((self.gains == 1).all())

    def undone(self, data: Prepared, anchors: Anchors) -> Prepared:
        """The batch's rows as they would be without it."""
        rest = data.rest * self.rests[:, None]
        if self.is_none:
            return replace(data, rest=rest)
        moves = anchors.shares(self.misfits(data, anchors)) @ self.shifts
        return replace(data, x=self._scaled(data).x - moves * data.present[..., None], rest=rest)

    def done(self, data: Prepared, anchors: Anchors) -> np.ndarray:
        """Aligned rows as the batch would have them."""
        moves = anchors.shares(anchors.misfits(data)) @ self.shifts
        return (data.x + moves) * self.gains[:, None, None]

    def misfits(self, data: Prepared, anchors: Anchors) -> np.ndarray:
        return anchors.misfits(self._scaled(data), self.shifts)

    def moments(self, data: Prepared, anchors: Anchors) -> Moments:
        """Of the batch's rows as they are, about the anchors that they are aligned with."""
        return Moments.of(data, anchors.weights(self.misfits(data, anchors)))

    def improved(self, own: Moments, others: Moments, anchors: Anchors) -> Effect:
        """The effect that lays the batch's rows about each anchor on the other batches' there."""
        shifts, gains, rests = self.shifts.copy(), self.gains.copy(), self.rests.copy()
        for v, evidence in enumerate(_shared_rows(own, others)):
            if evidence.sum() < 0.3:
                continue
            spread = np.average(others.spreads[v], weights=evidence) + 1e-6
            ratio = _pooled(own, v, evidence) / _pooled(others, v, evidence)
            gains[v] = _beyond_chance(np.sqrt(ratio), evidence @ (1 - own.chance[v]), anchors.reach)
            gaps = own.means[v] / gains[v] - others.means[v]
            noise = spread * (own.chance[v] + others.chance[v])
            evidence, limit = _without_foreign(gaps, evidence, noise)
            shifts[v] = _smoothed(
                gaps, evidence, spread, limit, anchors.dimensions[v], anchors.kernel
            )
            rests[v] = (evidence @ others.rests[v] + 1e-6) / (evidence @ own.rests[v] + 1e-6)
        return replace(self, shifts=shifts, gains=gains, rests=rests)

    def _scaled(self, data: Prepared) -> Prepared:
        return replace(data, x=data.x / self.gains[:, None, None])


def _shared_rows(own: Moments, others: Moments) -> np.ndarray:
    """How many rows' worth of evidence a difference of two means has, ``(views, anchors)``."""
    return own.counts * others.counts / (own.counts + others.counts + 1e-9)


def _pooled(moments: Moments, v: int, weights: np.ndarray) -> float:
    """The rows' variance about their anchors' means, without the bias of few rows."""
    return float((weights @ moments.spreads[v] + 1e-3) / (weights @ (1 - moments.chance[v]) + 1e-3))


def _beyond_chance(gain: float, rows: float, reach: float) -> float:
    """The more rows differ in their noise, as ``reach`` tells, the more chance could give."""
    log = np.log(gain)
    return float(np.exp(log * max(0, 1 - np.log(reach) ** 2 / (rows * log**2 + 1e-12))))


def _without_foreign(
    gaps: np.ndarray, evidence: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, float]:
    """The evidence less that of anchors whose gap is far unlike most, and the limit for that.

    There, the batch holds a group of its own beside one of the others'. Most anchors' gaps say how
    much this batch's effect differs between groups, if at all.
    """
    kept = evidence
    for _ in range(4):
        departures = np.square(gaps - kept @ gaps / kept.sum()).sum(axis=1)
        excess = departures - 1.2 * noise
        usual = max(0, np.quantile(excess, 0.4, weights=evidence, method="inverted_cdf"))
        kept = evidence / (1 + (departures / (3 * noise + 3 * usual + 1e-9)) ** 4) + 1e-12
    limit = FOREIGN * usual
    return evidence / (1 + (departures / (3 * noise + limit + 1e-9)) ** 4) + 1e-12, float(limit)


def _smoothed(
    gaps: np.ndarray,
    evidence: np.ndarray,
    spread: float,
    limit: float,
    dimensions: float,
    kernel: np.ndarray,
) -> np.ndarray:
    """One shift for the batch plus a Gaussian process over the anchors, each if chance is too
    small to explain it. The process's amplitude has the highest marginal likelihood.
    """
    shift = evidence @ gaps / evidence.sum()
    size = shift @ shift * evidence.sum() / spread
    root, local = np.sqrt(evidence)[:, None], np.zeros_like(gaps)
    if limit:
        values, vectors = np.linalg.eigh(root * kernel * root.T)
        turned = vectors.T @ (root * (gaps - shift))
        variances = spread + np.outer(limit * AMPLITUDES, values.clip(0))
        costs = (np.log(variances) + np.square(turned).sum(axis=1) / variances).sum(axis=1)
        if dimensions * (costs[0] - costs[best := costs.argmin()]) > SURE**2:
            pulls = vectors @ (turned / variances[best, :, None])
            local = limit * AMPLITUDES[best] * kernel @ (root * pulls)
    is_real = local.any() or size > (1 + SURE / np.sqrt(2 * dimensions)) ** 2
    return local + is_real * shift * max(0, 1 - 1 / max(size, 1e-9))
