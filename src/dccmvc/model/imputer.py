"""Predict what is missing from what is there.

Within a cluster, the views' features are taken as Gaussian with one covariance for all clusters.
What is missing is then the cluster's mean plus a ridge regression on what is known, for any
pattern of gaps. Only means and the covariance are kept, never the rows.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from dccmvc import matrices as m
from dccmvc import parallel
from dccmvc.model.features import Features
from dccmvc.preprocessing import Prepared
from dccmvc.preprocessing.detection import tame
from dccmvc.training import TrainedNetwork
from dccmvc.training.calibration import Softness
from dccmvc.views import Batches, Block

NARROW = 600  # a view up to this wide has its own columns among its features
COLUMN_BUDGET = 1000  # of such columns over all views, narrowest view first
FLAG_SIZE = 3.0
MAX_FLAGS = 256  # later batches are treated as new ones


@dataclass(frozen=True)
class Imputer:
    """The features' means in each cluster, and their covariance within clusters over ``n_rows``.

    After the views' features comes a flag for each batch of the fit's finest grouping.

    Attributes:
        penalties: The ridge penalties to choose among.
        bands: Where the target's principal components are cut into bands with a penalty each.
        shrinkage: A factor on the penalty for single cells.
        flag_size: The value of a batch's flag.
    """

    features: dict[str, Features]
    means: np.ndarray
    covariance: np.ndarray
    n_rows: int
    penalties: np.ndarray = field(default_factory=lambda: np.logspace(-4, 3, 29))
    bands: list[int] = field(default_factory=lambda: [6, 62])
    shrinkage: float = 0.15
    flag_size: float = FLAG_SIZE

    @classmethod
    def fit(
        cls, blocks: Mapping[str, Block], data: Prepared, batches: Batches, network: TrainedNetwork
    ) -> Imputer:
        widths = np.array([block.values.shape[1] for block in blocks.values()])
        order = np.argsort(widths, kind="stable")
        narrow = order[(widths[order] <= NARROW) & (widths[order].cumsum() <= COLUMN_BUDGET)]

        def describe(
            v: int, block: Block, parts: list[np.ndarray]
        ) -> tuple[Features, np.ndarray, np.ndarray]:
            rows, x = (usual := tame(block)).present, usual.values
            features, own = Features.fit(x, [part[rows] for part in parts], v in narrow)
            values = np.zeros((len(data), own.shape[1]), np.float32)
            values[rows], known = own, np.repeat(rows[:, None], own.shape[1], axis=1)
            if v in narrow and (marks := m.gaps(x)) is not None:
                known[rows, : x.shape[1]] = ~m.dense(marks)
            return features, values, known

        each = parallel.each(describe, range(len(blocks)), blocks.values(), _parts(data, network))
        described, values, known = zip(*each, strict=True)
        features = dict(zip(blocks, described, strict=True))
        flags = FLAG_SIZE * _flags(batches.codes, min(len([[], *batches.names][-1]), MAX_FLAGS))
        x, has = np.hstack([*values, flags]), np.hstack([*known, np.ones(flags.shape, bool)])
        labels = network.posterior(data).argmax(axis=1)
        sums = m.group_sums(x, labels) / (m.group_sums(has.astype(np.float32), labels) + 1)
        means = np.pad(sums, ((0, network.n_clusters - len(sums)), (0, 0)))
        x -= means[labels]
        x *= has
        # Where too few rows are whole, a gap counts as its cluster's mean.
        complete = has.all(axis=1)
        x = x[complete] if len(x) > complete.sum() >= max(10, 0.3 * len(x)) else x
        return cls(features, means, x.T @ x / len(x), len(x))

    @cached_property
    def owner(self) -> np.ndarray:
        """Each feature's view; -1 for the batches' flags."""
        owner = np.repeat(np.arange(len(self.features)), [f.width for f in self.features.values()])
        return np.pad(owner, (0, len(self.covariance) - len(owner)), constant_values=-1)

    @cached_property
    def is_column(self) -> np.ndarray:
        own = np.hstack([np.arange(f.width) < f.n_columns for f in self.features.values()])
        return np.pad(own, (0, len(self.covariance) - len(own)))


@dataclass
class Filling:
    """Fills the gaps of chunk after chunk, solving once for each pattern of views."""

    imputer: Imputer
    network: TrainedNetwork
    _solved: dict[tuple[int, bytes], np.ndarray] = field(default_factory=dict)

    def __call__(
        self, blocks: Mapping[str, Block], data: Prepared, batch: np.ndarray, names: list[str]
    ) -> list[np.ndarray]:
        """The named views of these rows, whole, in the input's units."""
        imputer, owner = self.imputer, self.imputer.owner
        x = np.zeros((len(data), len(owner)), np.float32)
        x[:, owner < 0] = imputer.flag_size * _flags(batch, int((owner < 0).sum()))
        for v, ((name, features), parts) in enumerate(
            zip(imputer.features.items(), _parts(data, self.network), strict=True)
        ):
            if (rows := data.present[v]).any():
                x[np.ix_(rows, owner == v)] = features(
                    blocks[name].values, [p[rows] for p in parts]
                )
        # The calibrated posterior also doubts the clusters' borders, which are given here.
        posterior = replace(self.network, softness=Softness()).posterior(data)
        expected = posterior.astype(np.float32) @ imputer.means
        is_new_batch = (batch[:, -1:] >= (owner < 0).sum()).any(axis=1)
        patterns, which = np.unique(
            np.vstack([data.present, is_new_batch]), axis=1, return_inverse=True
        )
        tables = []
        for name in names:
            v, features = list(imputer.features).index(name), imputer.features[name]
            table = np.full((len(data), len(features.mean)), np.nan)
            if name in blocks:
                table[data.present[v]] = m.dense(blocks[name].values)
            gaps = np.isnan(table)
            target = (owner == v) & (imputer.is_column == bool(features.n_columns))
            for p in np.unique(which[gaps.any(axis=1)]):
                rows = np.flatnonzero((which == p) & gaps.any(axis=1))
                *has, is_new = patterns[:, p]
                source = np.array([*has, True])[owner] & (owner != v)
                if is_new:  # only the derived features are free of an unseen batch's shift
                    source &= ~imputer.is_column & (owner >= 0)
                if not has[v]:
                    residual = (x[rows] - expected[rows])[:, source]
                    found = expected[np.ix_(rows, target)] + residual @ self._regression(
                        v, source, target
                    )
                elif features.n_columns:
                    found = self._cells(v, source, target, x[rows], posterior[rows], gaps[rows])
                else:
                    found = x[np.ix_(rows, target)]
                guess = features.restore(found)
                table[rows] = np.where(gaps[rows], guess, table[rows])
            tables.append(table)
        return tables

    def _regression(self, v: int, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        if (key := (v, source.tobytes())) not in self._solved:
            self._solved[key] = ridge(self.imputer, source, target)
        return self._solved[key]

    def _cells(
        self,
        v: int,
        source: np.ndarray,
        target: np.ndarray,
        x: np.ndarray,
        posterior: np.ndarray,
        gaps: np.ndarray,
    ) -> np.ndarray:
        """Single cells, given the rest of their row.

        With precision Λ and a row's distance ``d`` from a cluster's mean, the best gaps lie
        ``Λ_gg⁻¹ (Λd)_g`` from where they are. The model saw the gaps filled with column means, so
        its posterior is updated with each cluster's likelihood of the known cells.
        """
        used = np.r_[np.flatnonzero(target), np.flatnonzero(source)]
        if (key := (~v, source.tobytes())) not in self._solved:
            covariance = self.imputer.covariance[np.ix_(used, used)].astype(float)
            spread = covariance.diagonal().mean() * len(used) / self.imputer.n_rows
            penalty = 1e-3 + self.imputer.shrinkage * spread
            self._solved[key] = np.linalg.inv(covariance + penalty * np.eye(len(used)))
        precision, x, means = self._solved[key], x[:, used], self.imputer.means[:, used]
        mean_pulls = means @ precision
        beliefs = np.log(posterior + 1e-9) + x @ mean_pulls.T - 0.5 * (means * mean_pulls).sum(1)
        own = x[:, : target.sum()]
        for row, pull, belief, gap in zip(
            own, x @ precision[:, : own.shape[1]], beliefs, gaps, strict=True
        ):
            at = np.flatnonzero(gap)
            pulls = pull[at, None] - mean_pulls[:, at].T
            moves = np.linalg.solve(precision[np.ix_(at, at)], pulls)
            row[at] -= moves @ softmax(belief + 0.5 * (pulls * moves).sum(axis=0))
        return own


def ridge(imputer: Imputer, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The coefficients of ``target`` on ``source``.

    Generalised cross-validation picks the penalty, apart for each band of the target's principal
    components: the leading ones can be predicted well, and the last hardly at all.
    """
    covariance, n, penalties = imputer.covariance, imputer.n_rows, imputer.penalties[:, None]
    spread, axes = np.linalg.eigh(covariance[np.ix_(source, source)].astype(float))
    variance, turn = np.linalg.eigh(-covariance[np.ix_(target, target)].astype(float))
    spread, cross = spread.clip(min=0), axes.T @ covariance[np.ix_(source, target)] @ turn
    left = -variance - ((spread + 2 * penalties) / (spread + penalties) ** 2) @ cross**2
    freedom = 1 - (1.05 * (spread / (spread + penalties)).sum(axis=1, keepdims=True) + 1) / n
    error = np.where(freedom > 0.2, left / freedom.clip(min=0.2) ** 2, 1e9 / penalties)
    band = np.digitize(np.arange(len(variance)), imputer.bands)
    best = (error @ np.eye(len(imputer.bands) + 1)[band]).argmin(axis=0)[band]
    return (axes @ (cross / (spread[:, None] + penalties[best, 0])) @ turn.T).astype(np.float32)


def _parts(data: Prepared, network: TrainedNetwork) -> list[list[np.ndarray]]:
    """For each view, its principal components (where it has them) and its encoder's point."""
    points = network.view_points(data)
    return [
        [x, own] if x.shape[1] <= 128 else [own] for x, own in zip(data.views, points, strict=True)
    ]


def _flags(batch: np.ndarray, count: int) -> np.ndarray:
    return (batch[:, -1:].sum(axis=1, keepdims=True) == np.arange(count)).astype(np.float32)
