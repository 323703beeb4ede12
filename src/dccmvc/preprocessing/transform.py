"""A view's fitted transform: scale its columns, then project them on their principal axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc import matrices as m
from dccmvc.preprocessing.kinds import STEPS
from dccmvc.preprocessing.pca import principal_axes
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.views import Matrix


@dataclass(frozen=True)
class ViewTransform:
    """Maps raw rows to scores, and scores back.

    Attributes:
        steps: What is done, in words.
        axes: The principal axes as columns, or None where the scaled columns are the scores.
        mean: The mean scaled row.
        length: For a bag, the usual length of a row's scores before they are scaled to 1.
        retained: The share of the scaled columns' variance that the scores keep.
    """

    kind: str
    steps: str
    scaler: Scaler
    axes: np.ndarray | None = None
    mean: np.ndarray | None = None
    length: float = 1.0
    retained: float = 1.0

    @classmethod
    def fit(
        cls, x: Matrix, kind: str, components: int | None, groups: np.ndarray
    ) -> tuple[ViewTransform, np.ndarray]:
        """Fit on some rows, and return their scores too. No axis is spent on ``groups``' means."""
        scaler = Scaler.fit(x, kind)
        scaled = scaler(x)
        if components is None:
            return cls(kind, STEPS[kind], scaler), m.dense(scaled)
        axes = principal_axes(scaled, components, groups)
        mean = m.column_means(scaled).astype(np.float32)
        scores = scaled @ axes - mean @ axes
        if kind == "peaks":
            kept = ~_follows_depth(scores, scaled)
            axes, scores = axes[:, kept], scores[:, kept]
        lengths = m.row_norms(scores)
        variance = np.square(m.row_norms(scaled)).mean() - mean @ mean
        retained = min(1.0, float(np.square(lengths).mean() / max(variance, 1e-12)))
        steps = f"{STEPS[kind]}, {axes.shape[1]} principal components"
        self = cls(kind, steps, scaler, axes, mean, float(np.median(lengths)), retained)
        return self, self._finish(scores)

    @property
    def width(self) -> int:
        return len(self.scaler.weight) if self.axes is None else self.axes.shape[1]

    def __call__(self, x: Matrix) -> np.ndarray:
        scaled = self.scaler(x)
        if self.axes is None:
            return m.dense(scaled)
        return self._finish(scaled @ self.axes - self.mean @ self.axes)

    def invert(self, scores: np.ndarray) -> np.ndarray:
        """Rows in the input's units that have these scores."""
        if self.axes is not None:
            scores = scores * (self.length if self.scaler.is_bag else 1) @ self.axes.T + self.mean
        return self.scaler.invert(scores)

    def _finish(self, scores: np.ndarray) -> np.ndarray:
        return m.unit_rows(scores) if self.scaler.is_bag else scores


def _follows_depth(scores: np.ndarray, scaled: Matrix) -> np.ndarray:
    """Marks the one component, if any, that only tells how many peaks a cell has open."""
    depth = np.log1p((scaled != 0).sum(axis=1))
    depth = depth - depth.mean()
    match = np.abs(depth @ scores) * m.reciprocal(np.linalg.norm(depth) * m.row_norms(scores.T))
    return (match > 0.75) & (match == match.max()) & (len(match) > 1)
