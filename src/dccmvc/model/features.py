"""Describe each view by the numbers that imputation predicts from, and predicts."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.views import Matrix


@dataclass(frozen=True)
class Features:
    """A narrow view's standardised columns; then, for any view, the *derived* features.

    Those are what the model makes of a row, in several parts, and the row's size. A wide view is
    read back out of them by a linear map.

    Attributes:
        mean: Of each column in the input's units; likewise ``deviation``, ``low`` and ``high``.
        centre: Of each derived feature, which ``weight`` then scales.
        readout: From derived features to standardised columns; None for a narrow view.
    """

    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    weight: np.ndarray
    readout: np.ndarray | None = None

    @classmethod
    def fit(
        cls, x: Matrix, parts: list[np.ndarray], is_narrow: bool
    ) -> tuple[Features, np.ndarray]:
        """Fit on some rows, and return their features too."""
        x = m.compact(x)
        deviation = m.column_deviations(x, mean := m.column_means(x))
        parts = [*parts, _size(x, mean)]
        length = np.sqrt(min(x.shape[1], 300)) / 3  # of each part, beside the columns' √width
        weight = np.hstack(
            [np.full(p.shape[1], length / np.sqrt(p.var(axis=0).sum() + 1e-6)) for p in parts]
        )
        weight[-1] /= 4  # the size is a single number
        derived = np.hstack(parts)
        low, high = m.column_bounds(x)
        self = cls(mean, deviation, low, high, derived.mean(axis=0), weight)
        derived = self._scale(derived)
        if is_narrow:
            return self, np.hstack([self.standardise(x), derived])
        gram = derived.T @ derived / len(derived) + 0.1 * np.eye(len(weight))
        inverse, total = np.linalg.inv(gram), derived.sum(axis=0)

        def readout(part: Matrix, fill: np.ndarray, spread: np.ndarray) -> np.ndarray:
            cross = derived.T @ m.fill_gaps(part, fill) - np.outer(total, fill)
            cross *= m.reciprocal(spread * (len(derived) - m.gap_counts(part)))
            return (inverse @ cross).astype(np.float32)

        return replace(self, readout=m.by_columns(readout, x, mean, deviation)), derived

    @property
    def n_columns(self) -> int:
        """How many of the features, from the first on, are the view's own columns."""
        return len(self.mean) if self.readout is None else 0

    @property
    def width(self) -> int:
        return self.n_columns + len(self.weight)

    def __call__(self, x: Matrix, parts: list[np.ndarray]) -> np.ndarray:
        derived = self._scale(np.hstack([*parts, _size(x, self.mean)]))
        return np.hstack([self.standardise(x), derived]) if self.n_columns else derived

    def standardise(self, x: Matrix) -> np.ndarray:
        x = m.dense(m.fill_gaps(x, self.mean))
        return ((x - self.mean) * m.reciprocal(self.deviation)).astype(np.float32)

    def restore(self, features: np.ndarray) -> np.ndarray:
        """Rows in the input's units, kept within the range that each column was seen in."""
        columns = features[:, : self.n_columns] if self.readout is None else features @ self.readout
        return (columns * self.deviation + self.mean).clip(self.low, self.high)

    def _scale(self, derived: np.ndarray) -> np.ndarray:
        return ((derived - self.centre) * self.weight).astype(np.float32)


def _size(x: Matrix, fill: np.ndarray) -> np.ndarray:
    """The log of a row's total, which the preparation of counts takes out."""
    totals = m.summed(lambda part, own: abs(m.fill_gaps(part, own)).sum(axis=1), x, fill)
    return np.log1p(totals)[:, None]
