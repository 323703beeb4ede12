"""Fill a row's missing cells from the cells that it has, by probabilistic PCA.

A scaled row is taken as ``mean + axes t + noise``, with independent Gaussian factors ``t``. A gap
gets its expected value, so that a row is placed by what it has and not by what it lacks.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dccmvc import matrices as m
from dccmvc.matrices import Matrix

TOLERANCE = 0.01
MOST_STEPS = 40
PATTERNS = 64  # rows that are enough for a blend
ALIKE, LEAST_ALIKE = 0.6, 4  # so many of them with this share of their gaps in common are a panel
UNKNOWN = 0.33  # the unknown share of a direction at which its weight has fallen by a factor e


@dataclass(frozen=True)
class Factors:
    """Attributes:
    axes: Orthonormal columns.
    variances: Of the rows along each axis, and ``noise`` along any other.
    level: The direction in which a row moves when its level is taken from too few cells, if the
        kind takes one out. It is a further factor, which may have any size.
    is_bag: Whether that level is a factor on the row, and not an offset.
    """

    axes: np.ndarray
    mean: np.ndarray
    variances: np.ndarray
    noise: float
    level: np.ndarray | None
    is_bag: bool

    def fill(self, x: Matrix) -> Matrix:
        """The rows with their NaN cells filled, each on its own."""
        x = x if isinstance(x, np.ndarray) else x.sorted_indices()
        gaps, (loadings, precision, origin) = m.map_cells(x, np.isnan), self._system
        columns = np.flatnonzero(gaps.sum(axis=0, dtype=bool))
        lost, parts, levels = loadings[columns], [], []
        for part in m.spans(x.shape[0], len(columns), m.LEAST_ROWS):
            rows, holes = x[part], m.dense(gaps[part][:, columns])
            pulls = m.fill_gaps(rows, self.mean) @ loadings - origin
            factors = _solve(precision, lost, holes, pulls * holes.any(1, keepdims=True))
            guesses = factors @ lost.T + self.mean[columns]
            parts.append(m.cells(rows).copy())  # whose NaN cells are in the order of the holes
            parts[-1][np.isnan(parts[-1])] = guesses[holes]
            levels.append(factors[:, -1])
        x, level = m.map_cells(x, lambda _: np.concatenate(parts)), np.hstack(levels)
        if self.level is None:
            return x
        if self.is_bag:  # a whole row has a length of 1, and its expectation no more
            return m.scale_rows(x, m.reciprocal(np.maximum(1 + level, m.row_norms(x))))
        return x - np.outer(level, self.level)

    def blend(self, x: Matrix) -> np.ndarray:
        """A map of the scores that shrinks each direction as far as these rows leave it unknown.

        Rows that lack the same columns all get the mean in such a direction, and would otherwise
        be each other's neighbours for that alone. Scattered gaps do no such harm.
        """
        (loadings, precision, _), count = self._system, len(self.variances)
        patterns = np.isnan(m.dense(x))
        unknown = np.zeros_like(precision)
        both = m.summed(lambda part: (own := part.astype(np.float32)) @ own.T, patterns)
        is_alike = both > ALIKE * (both.diagonal()[:, None] + both.diagonal() - both)
        for gaps in patterns[is_alike.sum(axis=1) >= LEAST_ALIKE]:
            lost = loadings[gaps].T @ loadings[gaps]
            unknown += self.noise * (lost + lost @ np.linalg.solve(precision - lost, lost))
        spreads = np.sqrt(np.maximum(self.variances, self.noise))
        relative = unknown[:count, :count] / np.outer(spreads, spreads) / len(patterns)
        shares, turn = np.linalg.eigh(relative)
        shrunk = turn * np.exp(-((shares.clip(0, 0.6) / UNKNOWN) ** 2)) @ turn.T
        return (shrunk * spreads / spreads[:, None]).astype(np.float32)

    @cached_property
    def _system(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The loadings, the factors' precision times the noise in a whole row, the mean's pull."""
        loadings, ridge = self.axes, 1 / (self.variances / self.noise - 1).clip(1e-3)
        if self.level is not None:
            loadings = np.column_stack([loadings, self.level])
            ridge = np.r_[ridge, 1e-3 * self.level @ self.level + 1e-9]
        precision = loadings.T @ loadings + np.diag(ridge)
        loadings = loadings.astype(np.float32, copy=False)
        return loadings, precision, self.mean @ loadings


def _solve(
    precision: np.ndarray, loadings: np.ndarray, holes: np.ndarray, pulls: np.ndarray
) -> np.ndarray:
    """For each row, ``t`` in ``(precision - Σ_holes l lᵀ) t = pull``, by conjugate gradients."""
    root = np.linalg.inv(np.linalg.cholesky(precision)).astype(np.float32)
    left = pulls @ root.T
    found, heading, error = np.zeros_like(left), left.copy(), np.square(left).sum(axis=1)
    enough, rows = TOLERANCE**2 * error, np.arange(len(left))
    for _ in range(MOST_STEPS):
        if not (is_open := error > enough[rows]).all():
            rows, left, heading, error = (own[is_open] for own in (rows, left, heading, error))
            holes = holes[is_open]
        if not len(rows):
            break
        moved = heading - (heading @ root @ loadings.T * holes) @ loadings @ root.T
        step = (error * m.reciprocal((heading * moved).sum(axis=1)))[:, None]
        found[rows] += step * heading
        left -= step * moved
        error, before = np.square(left).sum(axis=1), error
        heading = left + (error / before)[:, None] * heading
    return found @ root
