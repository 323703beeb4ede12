"""Groups as Gaussian clouds: the better guide where a graph's links are mostly chance."""

import numpy as np
from scipy.special import logsumexp, softmax

from dccmvc.drafting.linkage import ByLikelihood, joined
from dccmvc.drafting.partitions import k_means, one_hot, renumber
from dccmvc.matrices import group_sums, reciprocal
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
    sizes, means, noise = _moments(points, one_hot(labels))
    ratio = (float(np.square(points).mean()) + 1e-12) / noise
    mixed = logsumexp(_scores(points, sizes, means, noise), axis=1).mean()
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
    sizes, means, noise = _moments(points, one_hot(renumber(pieces)))
    for _ in range(STEPS):
        sizes, means, noise = _moments(points, softmax(_scores(points, sizes, means, noise), 1))
    owner = joined(ByLikelihood(sizes, means, noise), k)
    return renumber(owner[_scores(points, sizes, means, noise).argmax(axis=1)])


def _cut(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means within the rows' own leading components."""
    if count < 2:
        return np.zeros(len(points), int)
    return k_means(points @ principal_axes(points, count), count, rng, starts=1)


def _moments(points: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The sizes and means of soft groups, and the variance left in each direction."""
    sizes = shares.sum(axis=0) + np.float32(1e-6)
    means, total = shares.T @ points / sizes[:, None], float(np.vdot(points, points))
    left = max(total - sizes @ np.square(means).sum(axis=1), 1e-3 * total, 1e-12)
    return sizes, means, float(left / points.size)


def _scores(points: np.ndarray, sizes: np.ndarray, means: np.ndarray, noise: float) -> np.ndarray:
    """Each row's log density in each group, less what is the same for all groups."""
    shifts = np.log(sizes / sizes.sum()) - np.square(means).sum(axis=1) / (2 * noise)
    return points @ (means.T / noise) + shifts
