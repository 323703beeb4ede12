"""A view's fitted transform: scale its columns, then project them on their principal axes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dccmvc import matrices as m
from dccmvc.kinds import KINDS
from dccmvc.preprocessing.gaps import PATTERNS, Factors
from dccmvc.preprocessing.pca import principal_axes, signal_shares
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.views import Matrix, Schema

FILL_ROUNDS = 5  # at most, of filling the gaps and fitting the axes again
FEW_GAPS = 0.02  # the share of a column's cells that such a round is not worth


class Scores(NamedTuple):
    """Of some rows, with what ``Prepared`` holds as ``rest`` and ``known``."""

    x: np.ndarray
    rest: np.ndarray | float = 0
    known: np.ndarray | float = 1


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
        variances: As in ``Factors``, like ``noise``. With None, a gap gets its column's mean.
        blend: What ``Factors.blend`` gave, if the fitted rows had gaps.
    """

    kind: str
    steps: str
    scaler: Scaler
    axes: np.ndarray | None = None
    mean: np.ndarray | None = None
    length: float = 1.0
    retained: float = 1.0
    variances: np.ndarray | None = None
    noise: float = 1.0
    blend: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        x: Matrix,
        kind: str,
        components: int | None,
        groups: np.ndarray | None = None,
        schema: Schema | None = None,
    ) -> tuple[ViewTransform, Scores]:
        """Fit on some rows, and return their scores too. No axis is spent on ``groups``' means."""
        scaler = Scaler.fit(x, KINDS[kind], schema)
        self, x = cls(kind, KINDS[kind].steps(scaler.curve), scaler), scaler.stored(x)
        if components is None:
            return self, self.scores(x)
        if not (missing := m.gap_counts(x)).any():
            self, scores = self._with_axes(scaled := scaler(x), components, groups)
            return self, self._finish(scaled, scores, 1)
        most = np.quantile(missing / x.shape[0], 0.9).clip(FEW_GAPS, 0.9)
        rounds = min(FILL_ROUNDS, int(np.log(FEW_GAPS) / np.log(most)) - 1)
        self = self._with_axes(self._filled(x, rounds, components, groups), components, groups)[0]
        blend = self._factors.blend(scaler.holed(x[m.spaced(x.shape[0], PATTERNS)]))
        lengths = m.row_norms(np.asarray(self.axes).T)
        self = replace(self, blend=blend * lengths / lengths[:, None])
        return self, self.scores(x)

    @property
    def width(self) -> int:
        return len(self.scaler.weight) if self.axes is None else self.axes.shape[1]

    @cached_property
    def importance(self) -> np.ndarray:
        """Each column's share in the variance of the scores."""

        def of(axes: np.ndarray) -> np.ndarray:
            squares = np.square(axes if self.blend is None else axes @ self.blend)
            return squares.sum(axis=1) if self.variances is None else squares @ self.variances

        parts = (self.scaler.weight > 0) * 1.0 if self.axes is None else m.by_rows(of, self.axes)
        return (parts + 1e-30) / (parts + 1e-30).sum()

    def signal(self, scores: np.ndarray) -> float:
        """The share of these scores' variance, before it was shrunk, that is not noise."""
        variances = scores.var(axis=0) + 1e-12
        factors = 1 if self.axes is None else np.square(self.axes).sum(axis=0).clip(1e-6)
        return float(variances.sum() / (variances / factors).sum())

    def __call__(self, x: Matrix) -> np.ndarray:
        return self.scores(x).x

    def scores(self, x: Matrix) -> Scores:
        """For a bag, ``rest`` is in units of the scores' usual length, as the scores are."""
        if self.axes is None:
            return Scores(m.dense(self.scaler(x)))
        parts = list(map(self._scores, m.row_blocks(self.scaler.stored(x))))
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def invert(self, scores: np.ndarray) -> np.ndarray:
        """Rows in the input's units that have these scores."""
        if self.axes is not None:
            inverse = self.axes * m.reciprocal(np.square(self.axes).sum(axis=0))
            scores = scores * (self.length if self.scaler.is_bag else 1) @ inverse.T + self.mean
        return self.scaler.invert(scores)

    def _scores(self, x: Matrix) -> Scores:
        if self.variances is None or (gaps := m.gaps(x)) is None:
            scaled, known = self.scaler(x), np.ones(x.shape[0], np.float32)
        else:
            scaled, known = self._expected(x), (1 - gaps @ self.importance).clip(1e-3)
        return self._finish(scaled, scaled @ self.axes - self._origin, known)

    def _expected(self, x: Matrix) -> Matrix:
        return self._factors.fill(self.scaler.holed(x))

    def _filled(self, x: Matrix, rounds: int, components: int, groups: np.ndarray | None) -> Matrix:
        """The scaled rows, whose gaps start at the columns' means and then follow the axes."""
        scaled = self.scaler.holed(x)
        means = m.column_means(scaled)
        scaled = m.by_rows(lambda rows: m.fill_gaps(rows, means), scaled, out=scaled)
        for _ in range(rounds):
            scaled = m.by_rows(self._with_axes(scaled, components, groups)[0]._expected, x, scaled)
        return scaled

    def _with_axes(
        self, scaled: Matrix, components: int, groups: np.ndarray | None
    ) -> tuple[ViewTransform, np.ndarray]:
        axes = principal_axes(scaled, components, groups)
        mean = m.column_means(scaled).astype(np.float32)
        scores = scaled @ axes - mean @ axes
        variances = scores.var(axis=0, dtype=float)
        total = np.square(m.row_norms(scaled)).mean(dtype=float) - mean @ mean
        n, width = scaled.shape[0], int((self.scaler.weight > 0).sum())
        shares = signal_shares(variances, total, n, width).astype(np.float32)
        kept = ~_follows_depth(scores, scaled, KINDS[self.kind].depth_match)
        axes *= shares
        axes, scores = axes if kept.all() else axes[:, kept], (scores * shares)[:, kept]
        left = (total - variances.sum()) / max(width - len(variances), 1)
        least = min(0.5, 0.05 + width / n) * total / max(width, 1)
        return replace(
            self,
            steps=f"{self.steps}{', drop depth' * (not kept.all())}, {kept.sum()} principal "
            "components",
            axes=axes,
            mean=mean,
            length=float(np.median(m.row_norms(scores))),
            retained=min(1.0, float(variances[kept].sum() / max(total, 1e-12))),
            variances=(variances * shares)[kept],
            noise=float(max(left, least, 1e-12)),
        ), scores

    @cached_property
    def _origin(self) -> np.ndarray:
        return np.asarray(self.mean) @ np.asarray(self.axes)

    @cached_property
    def _factors(self) -> Factors:
        scaler, axes, mean = self.scaler, np.asarray(self.axes), np.asarray(self.mean)
        level = mean if scaler.is_bag else None if scaler.offset is None else scaler.weight
        level = None if level is None else level.astype(np.float32)
        variances = np.asarray(self.variances)
        return Factors(m.unit_rows(axes.T).T, mean, variances, self.noise, level, scaler.is_bag)

    def _finish(self, scaled: Matrix, scores: np.ndarray, known: np.ndarray | float) -> Scores:
        mean = np.asarray(self.mean)
        whole = np.square(m.row_norms(scaled)) - 2 * (scaled @ mean) + mean @ mean
        unit = max(self.length, 1e-6) if self.scaler.is_bag else 1
        rest = np.nan_to_num(whole - np.square(m.row_norms(scores))).clip(0) * known / unit**2
        scores = scores if self.blend is None else scores @ self.blend
        return Scores(m.unit_rows(scores) if self.scaler.is_bag else scores, rest, known)


def _follows_depth(scores: np.ndarray, scaled: Matrix, least: float | None) -> np.ndarray:
    """Marks the one component, if any, that only tells how many features a row has."""
    if least is None:
        return np.zeros(scores.shape[1], bool)
    depth = np.log1p(m.summed(lambda part: (part != 0).sum(axis=1), scaled))
    depth = depth - depth.mean()
    match = np.abs(depth @ scores) * m.reciprocal(np.linalg.norm(depth) * m.row_norms(scores.T))
    return (match > least) & (match == match.max()) & (len(match) > 1)
