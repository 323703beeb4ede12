"""How much say each view gets, judged without labels."""

import numpy as np

from dccmvc.drafting.gaussians import explained
from dccmvc.drafting.partitions import k_means
from dccmvc.matrices import spaced
from dccmvc.preprocessing import Prepared

FLOOR = 0.02


def view_weights(data: Prepared, likeness_power: float, rng: np.random.Generator) -> np.ndarray:
    """A weight for each view; the largest is 1.

    Near copies split one weight between them. A view that depends on no other keeps its weight
    only as far as it has groups of its own, which tells a complementary view from noise. Width
    plays no part, since every view is prepared to the same length.
    """
    likeness, is_lone = _compare(data)
    weights = 1 / (likeness**likeness_power).sum(axis=1)
    kept = np.ones(len(weights))
    for v in np.flatnonzero(is_lone):
        own = data.views[v][data.present[v]]
        kept[v] = np.clip(clumpiness(own, rng) / 0.3 - 0.5, FLOOR, 1)
    weights *= kept + (1 - kept.max()) ** 2  # where no view has clear groups, none is ruled out
    return weights / weights.max()


def _compare(data: Prepared) -> tuple[np.ndarray, np.ndarray]:
    """How alike each pair of views is, and which views have others but depend on none."""
    views, n = data.views, len(data.views)
    likeness, is_lone = np.eye(n), np.full(n, n > 1)
    for u, v in zip(*np.triu_indices(n, 1), strict=True):
        both = data.present[u] & data.present[v]
        if both.sum() > 2:
            alike, surprise = _dependence(views[u][both], views[v][both])
            likeness[u, v] = likeness[v, u] = alike
            is_lone[[u, v]] &= surprise <= 5
    return likeness, is_lone


def _dependence(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """Linear CKA (Kornblith et al., 2019), and by how many deviations it exceeds chance."""
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    aa, bb, ab = a.T @ a, b.T @ b, float(np.square(a.T @ b).sum())
    size = float(np.linalg.norm(aa) * np.linalg.norm(bb))
    if size < 1e-12:
        return 0.0, 0.0
    by_chance = float(aa.trace() * bb.trace()) / (len(a) - 1)
    return ab / size, (ab - by_chance) / (np.sqrt(2) * size / len(a))


def clumpiness(points: np.ndarray, rng: np.random.Generator) -> float:
    """How much tighter k-means packs the leading components than it packs a Gaussian like them.

    It is about 0 for noise, and nears 1 for well-parted groups.
    """
    points = points[spaced(len(points), 1000)]
    if len(points) < 10 or not np.ptp(points, axis=0).any():
        return 0.0
    gaussian = rng.standard_normal((1000, points.shape[1]), np.float32) * points.std(axis=0)
    best = 0.0
    for k, width in ((2, 1), (4, 2), (8, 4), (24, 12)):
        if len(points) >= 5 * k:
            like = gaussian[: len(points), :width]
            best = max(best, 1 - _loose(points[:, :width], k, rng) / _loose(like, k, rng))
    return best


def _loose(points: np.ndarray, k: int, rng: np.random.Generator) -> float:
    """The share of the variance that k-means leaves within its groups."""
    return max(1 - explained(points, k_means(points, k, rng, starts=1)), 1e-9)
