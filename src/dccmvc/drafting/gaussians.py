"""Groups as Gaussian clouds: the better guide where a graph's links are mostly chance."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from dccmvc import parallel
from dccmvc.drafting.linkage import ByLikelihood, joined
from dccmvc.drafting.partitions import k_means, one_hot, renumber
from dccmvc.matrices import group_sums, reciprocal, spans
from dccmvc.preprocessing.pca import principal_axes

PIECES = 4
STEPS = 8  # of EM


def explained(points: np.ndarray, labels: np.ndarray) -> float:
    """The share of the points' variance that lies between the groups."""
    sums, sizes, n = group_sums(points, labels), np.bincount(labels), len(labels)
    middle = np.square(sums.sum(axis=0)).sum() / n
    between = np.square(sums).sum(axis=1) @ reciprocal(sizes) - middle
    return float(max(between, 0) / max(np.vdot(points, points) - middle, 1e-9))


def mixture(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A few steps of EM for Gaussians with one covariance, which may differ in size."""
    shares, total = one_hot(labels), points.T @ points / len(points)
    for _ in range(STEPS):
        sizes = shares.sum(axis=0) + 1e-6
        means = shares.T @ points / sizes[:, None]
        within = total - (means.T * sizes) @ means / len(points)
        ridge = (0.1 * within.trace() + 1e-4 * total.trace() + 1e-9) / len(within)
        pulls = np.linalg.solve(within + ridge * np.eye(len(within)), means.T).astype(np.float32)
        shares = softmax(points @ pulls - 0.5 * (means * pulls.T).sum(axis=1) + np.log(sizes), 1)
    moved = shares.argmax(axis=1)
    return moved if np.bincount(moved, minlength=len(sizes)).all() else labels


def likelihood_gain(points: np.ndarray, labels: np.ndarray) -> float:
    """The mean log likelihood of centred points under the groups as round Gaussians of one spread,
    less that under a single Gaussian.
    """
    clouds = _Clouds.of(points, labels)
    ratio = (float(np.square(points).mean()) + 1e-12) / clouds.noise
    mixed = np.hstack(clouds.each(lambda _, own: logsumexp(own, axis=1), points)).mean()
    return float(mixed + points.shape[1] / 2 * (1 - ratio + np.log(ratio)))


def regrouped(
    points: np.ndarray, labels: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    """Cut each group into a few pieces, let them settle, and join them to ``k`` groups again.

    A small group gets as many pieces as a large one, and the rows that fit worst get their own.
    As round Gaussians, the pieces of one cloud fall back together, while real groups stay apart.
    """
    groups = [np.flatnonzero(labels == group) for group in range(labels.max() + 1)]
    centres = group_sums(points, labels) * reciprocal(np.bincount(labels))[:, None].astype("f")
    values, axes = np.linalg.eigh((left := points - centres[labels]).T @ left)
    rounding = (axes / np.sqrt(values.clip(0) + 0.1 * values.mean() + 1e-12)).astype(np.float32)
    points, left = points @ rounding, left @ rounding
    worst = np.argsort(np.square(left).sum(axis=1))[-(len(points) // 40 + 1) :]
    pieces = np.zeros(len(points), int)
    parts = [
        own for own in (*((rows, PIECES) for rows in groups), (worst, 3 * PIECES)) if len(own[0])
    ]
    for i, (rows, most) in enumerate(parts):
        count = min(most, len(rows) // 12 + 1)
        pieces[rows] = i * PIECES + _cut(points[rows], count, rng)
    clouds = _Clouds.of(points, renumber(pieces))
    for _ in range(STEPS):
        clouds = clouds.improved(points)
    owner = joined(ByLikelihood(clouds.sizes, clouds.means, clouds.noise), k)
    return renumber(owner[np.hstack(clouds.each(lambda _, own: own.argmax(axis=1), points))])


def _cut(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means within the rows' own leading components."""
    if count < 2:
        return np.zeros(len(points), int)
    return k_means(points @ principal_axes(points, count), count, rng, starts=1)


class _Clouds:
    """Round Gaussians of one spread, from their sizes and the sums of their points."""

    def __init__(self, points: np.ndarray, sizes: np.ndarray, sums: np.ndarray) -> None:
        self.sizes = sizes.astype(np.float32) + np.float32(1e-6)
        self.means, total = sums / self.sizes[:, None], float(np.vdot(points, points))
        left = max(total - self.sizes @ np.square(self.means).sum(axis=1), 1e-3 * total, 1e-12)
        self.noise = float(left / points.size)

    @classmethod
    def of(cls, points: np.ndarray, labels: np.ndarray) -> "_Clouds":
        return cls(points, np.bincount(labels), group_sums(points, labels))

    def improved(self, points: np.ndarray) -> "_Clouds":
        """After one step of EM."""

        def moments(rows: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            shares = softmax(scores, axis=1)
            return shares.sum(axis=0), shares.T @ rows

        return _Clouds(
            points, *(np.sum(own, axis=0) for own in zip(*self.each(moments, points), strict=True))
        )

    def each(self, function: Callable[..., Any], points: np.ndarray) -> list[Any]:
        """Apply a function to blocks of rows and their log densities, up to a constant."""
        pulls, lengths = self.means.T / self.noise, np.square(self.means).sum(axis=1)
        shifts = np.log(self.sizes / self.sizes.sum()) - lengths / (2 * self.noise)
        blocks = [points[own] for own in spans(len(points), 4 * len(shifts))]
        return parallel.each(lambda rows: function(rows, rows @ pulls + shifts), blocks)
