"""A view's fitted transform: scale its columns, then project them on their principal axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc import matrices as m
from dccmvc.kinds import KINDS
from dccmvc.preprocessing.pca import principal_axes, signal_shares
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.views import Matrix, Schema

Scores = tuple[np.ndarray, np.ndarray]  # of some rows, and the squared length of each one's rest


@dataclass(frozen=True)
class ViewTransform:
    """Maps raw rows to scores, and scores back.

    Attributes:
        steps: What is done, in words.
        axes: The principal axes as columns, each as long as its share of signal; or None where the
            scaled columns are the scores.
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
        cls,
        x: Matrix,
        kind: str,
        components: int | None,
        groups: np.ndarray,
        schema: Schema | None = None,
    ) -> tuple[ViewTransform, Scores]:
        """Fit on some rows, and return their scores too. No axis is spent on ``groups``' means."""
        scaler = Scaler.fit(x, KINDS[kind], schema)
        scaled, steps = scaler(x), KINDS[kind].steps(scaler.curve)
        if components is None:
            return cls(kind, steps, scaler), (m.dense(scaled), np.zeros(x.shape[0], np.float32))
        axes = principal_axes(scaled, components, groups)
        mean = m.column_means(scaled).astype(np.float32)
        scores = scaled @ axes - mean @ axes
        variances = scores.var(axis=0, dtype=float)
        total = np.square(m.row_norms(scaled)).mean(dtype=float) - mean @ mean
        shares = signal_shares(variances, total, x.shape[0], int((scaler.weight > 0).sum()))
        shares = shares.astype(np.float32)
        kept = ~_follows_depth(scores, scaled, KINDS[kind].depth_match)
        steps += ", drop depth" * (not kept.all())
        axes, scores = (axes * shares)[:, kept], (scores * shares)[:, kept]
        length = float(np.median(m.row_norms(scores)))
        retained = min(1.0, float(variances[kept].sum() / max(total, 1e-12)))
        steps += f", {axes.shape[1]} principal components"
        self = cls(kind, steps, scaler, axes, mean, length, retained)
        return self, (self._finish(scores), self._rest(scaled, scores))

    @property
    def width(self) -> int:
        return len(self.scaler.weight) if self.axes is None else self.axes.shape[1]

    def signal(self, scores: np.ndarray) -> float:
        """The share of these scores' variance, before it was shrunk, that is not noise."""
        variances = scores.var(axis=0) + 1e-12
        factors = 1 if self.axes is None else np.square(self.axes).sum(axis=0).clip(1e-6)
        return float(variances.sum() / (variances / factors).sum())

    def __call__(self, x: Matrix) -> np.ndarray:
        return self.with_rest(x)[0]

    def with_rest(self, x: Matrix) -> Scores:
        """The rows' scores, and the squared length of what the scores leave out of each.

        For a bag, that is in units of the scores' usual length, as the scores are.
        """
        scaled = self.scaler(x)
        if self.axes is None or self.mean is None:
            return m.dense(scaled), np.zeros(x.shape[0], np.float32)
        scores = scaled @ self.axes - self.mean @ self.axes
        return self._finish(scores), self._rest(scaled, scores)

    def invert(self, scores: np.ndarray) -> np.ndarray:
        """Rows in the input's units that have these scores."""
        if self.axes is not None:
            inverse = self.axes * m.reciprocal(np.square(self.axes).sum(axis=0))
            scores = scores * (self.length if self.scaler.is_bag else 1) @ inverse.T + self.mean
        return self.scaler.invert(scores)

    def _rest(self, scaled: Matrix, scores: np.ndarray) -> np.ndarray:
        mean = np.asarray(self.mean)
        whole = np.square(m.row_norms(scaled)) - 2 * (scaled @ mean) + mean @ mean
        unit = max(self.length, 1e-6) if self.scaler.is_bag else 1
        return np.nan_to_num(whole - np.square(m.row_norms(scores))).clip(0) / unit**2

    def _finish(self, scores: np.ndarray) -> np.ndarray:
        return m.unit_rows(scores) if self.scaler.is_bag else scores


def _follows_depth(scores: np.ndarray, scaled: Matrix, least: float | None) -> np.ndarray:
    """Marks the one component, if any, that only tells how many features a row has."""
    if least is None:
        return np.zeros(scores.shape[1], bool)
    depth = np.log1p((scaled != 0).sum(axis=1))
    depth = depth - depth.mean()
    match = np.abs(depth @ scores) * m.reciprocal(np.linalg.norm(depth) * m.row_norms(scores.T))
    return (match > least) & (match == match.max()) & (len(match) > 1)
