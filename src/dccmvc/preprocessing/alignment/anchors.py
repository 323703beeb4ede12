"""Sum up aligned rows by small overlapping groups, on which any batch can be laid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dccmvc import matrices as m
from dccmvc.preprocessing.prepared import Prepared

MOST = 48
USUAL_ROWS = 20  # of an anchor, once there are more than a few
FEW = 8
LEAST_ROWS = 4  # so that no anchor gives a row away
FIT_ROWS = 2000
SOFTNESS = 0.15, 3.0  # the temperature is the first, plus the second over the noise's dimensions
MODE_WIDTH = 0.12  # of the noise: anchors whose means are nearer are parts of one group
LEAST_REACH = 1.7


@dataclass(frozen=True)
class Moments:
    """Weighted sums over the rows about each anchor, as ``(views, anchors, 4 + columns)``."""

    sums: np.ndarray

    @classmethod
    def of(cls, data: Prepared, weights: np.ndarray) -> Moments:
        squares = np.einsum("vij,vij->vi", data.x, data.x)
        scalars = np.stack([data.present, data.rest, squares], axis=-1, dtype=float)
        doubled = (data.present @ np.square(weights))[..., None]
        return cls(np.concatenate([doubled, weights.T @ scalars, weights.T @ data.x], axis=-1))

    @classmethod
    def whole(cls, data: Prepared) -> Moments:
        """Of all the rows, as about a single anchor."""
        return cls.of(data, np.ones((len(data), 1), np.float32))

    @property
    def counts(self) -> np.ndarray:
        return self.sums[..., 1].clip(0)

    @cached_property
    def _means(self) -> np.ndarray:
        return self.sums / self.counts.clip(1e-6)[..., None]

    @property
    def chance(self) -> np.ndarray:
        """The variance of a mean, over that of one row."""
        return (self._means[..., 0] / self.counts.clip(1e-6)).clip(0, 1)

    @property
    def rests(self) -> np.ndarray:
        return self._means[..., 2]

    @property
    def means(self) -> np.ndarray:
        return self._means[..., 4:]

    @cached_property
    def spreads(self) -> np.ndarray:
        """The mean squared distance from ``means``."""
        return (self._means[..., 3] - np.square(self.means).sum(axis=-1)).clip(0)


@dataclass(frozen=True)
class Anchors:
    """Attributes:
    centres: ``(views, anchors, columns)``.
    noise: In each view, the usual squared distance from a row to its anchor.
    dimensions: How many equal columns that noise is spread over.
    temperature: The misfit over which a row's weight for an anchor falls by a factor e.
    reach: A row whose misfit is this many times the lower quartile is foreign, and has no say.
    sums: The aligned rows' ``Moments``.
    """

    centres: np.ndarray
    noise: np.ndarray
    dimensions: np.ndarray
    temperature: float
    reach: float
    sums: np.ndarray

    @classmethod
    def fit(cls, data: Prepared) -> Anchors:
        """By k-means over the views that each row has, dropping the groups left too small."""
        some = data[data.spaced(FIT_ROWS)]
        some = some[np.flatnonzero(some.present.any(axis=0))]
        x, has = some.x, some.present.astype(np.float32)
        middle = (x.sum(axis=1) / has.sum(axis=1).clip(1)[:, None])[:, None]
        count = int(np.clip(len(some) // USUAL_ROWS, np.clip(len(some) // 5, 1, FEW), MOST))
        centres = _first_centres(some, middle, count)
        for _ in range(5):
            table = distances(x, some.present, centres)
            sizes = np.bincount(table.argmin(axis=1))
            kept = np.flatnonzero(sizes >= min(LEAST_ROWS, sizes.max()))
            groups = table[:, kept].argmin(axis=1)
            members = np.eye(len(kept), dtype=np.float32)[groups]
            counts = (has @ members)[..., None]
            centres = np.where(counts < LEAST_ROWS, middle, members.T @ x / counts.clip(1))
        left = (x - centres[:, groups]) * has[..., None]
        freedom = (has.sum(axis=1) - len(kept)).clip(1)
        noise = np.square(left).sum(axis=(1, 2)) / freedom + 1e-4
        dimensions = np.array([m.dimensions(own[m.spaced(len(own), 400)]) for own in left])
        temperature = SOFTNESS[0] + SOFTNESS[1] / dimensions.sum()
        self = cls(centres, noise, dimensions, float(temperature), 0, np.zeros(0))
        misfits = self.misfits(data)
        low, high = np.quantile(misfits.min(axis=1) + 1e-3, [0.25, 0.98])
        self = replace(self, reach=max(LEAST_REACH, float(high / low)))
        return replace(self, sums=Moments.of(data, self.weights(misfits)).sums)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.sums)

    @cached_property
    def kernel(self) -> np.ndarray:
        """How alike a batch's effects on two anchors are taken to be, from 0 to 1."""
        gaps = distances(self.centres, np.ones(self.centres.shape[:2], bool), self.centres)
        return np.exp(-gaps / max(0.5 * gaps.mean(), self.noise.sum()), dtype=float)

    @cached_property
    def modes(self) -> np.ndarray:
        """The centre of the group that each anchor is a part of, by blurring mean shift."""
        points, every = self.moments.means.astype("f"), np.ones(self.centres.shape[:2], bool)
        for _ in range(6):
            near = np.exp(-distances(points, every, points) / (MODE_WIDTH * self.noise.sum()))
            points = (near / near.sum(axis=1, keepdims=True) @ points).astype("f")
        return points

    def misfits(self, data: Prepared, moved: np.ndarray | float = 0) -> np.ndarray:
        """Squared distances to the anchors, ``(rows, anchors)``; about 1 for a row's own."""
        usual = (self.noise @ data.present).clip(1e-9).astype(np.float32)
        return distances(data.x, data.present, self.centres + moved) / usual[:, None]

    def shares(self, misfits: np.ndarray) -> np.ndarray:
        """Each row's soft membership of the anchors."""
        shares = np.exp((misfits.min(axis=1, keepdims=True) - misfits) / self.temperature)
        return shares / shares.sum(axis=1, keepdims=True)

    def weights(self, misfits: np.ndarray) -> np.ndarray:
        """The shares, less those of rows that fit far worse than the best quarter."""
        return self.shares(misfits) * self.says(misfits.min(axis=1))[:, None]

    def says(self, least: np.ndarray) -> np.ndarray:
        usual = np.sort(least)[..., least.shape[-1] // 4, None].clip(0.5)
        return 1 / (1 + (least / (self.reach * usual)).clip(0, 100) ** 12)


def distances(x: np.ndarray, present: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Squared, over the views that each row has. ``x`` is zero in the others."""
    table = present.T.astype(np.float32) @ np.einsum("vij,vij->vi", centres, centres)
    for rows, own in zip(x, centres, strict=True):
        table += rows @ (-2 * own.T)
    table += np.einsum("vij,vij->i", x, x)[:, None]
    return table.clip(0, out=table)


def _first_centres(data: Prepared, middle: np.ndarray, count: int) -> np.ndarray:
    """Of some rows, each next one leaves the others least far from a centre."""
    some = data[m.spaced(len(data), 8 * count)]
    x = np.where(some.present[..., None], some.x, middle)
    table, chosen = distances(x, np.ones_like(some.present), x), [0]
    nearest = table[0]
    for _ in range(count - 1):
        chosen.append(int(np.minimum(table, nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, table[chosen[-1]])
    return x[:, chosen]
