"""Choose the rows to train on, so that a rare group keeps enough of them to be found."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from dccmvc.drafting.graphs import nearest
from dccmvc.drafting.partitions import k_means, renumber
from dccmvc.matrices import group_sums, reciprocal, spaced
from dccmvc.preprocessing import Prepared

CELLS = 48
EXTRA_CELLS = 40  # tried among the rows that fit worst, in each round
KNOT = 6  # rows that start such a cell
ROUNDS = 2
STRAYS = 30_000  # the rows of all that fit worst, among which missed groups are sought
CLEAR_GAIN = 0.87  # a row moves to a new cell if its misfit falls below this share
REAL_GAIN = 0.79  # a missed group's misfit falls below this share; a cloud's fringe gains less
LEAST_SHARE = 0.01  # of the sample, which even a small cell gets


@dataclass(frozen=True)
class Cells:
    """Centres, ``(views, cells, columns)``. A row is compared on the views that it has."""

    centres: np.ndarray

    @classmethod
    def fit(cls, data: Prepared, rng: np.random.Generator) -> Cells:
        """A coarse k-means, with more cells for the groups that it misses."""
        some = data[spaced(len(data), 4000)]
        first = cls._means(some, k_means(np.hstack(some.views), CELLS, rng, starts=1))
        return first.extended(data, first(data)[1])

    def __call__(self, data: Prepared) -> list[np.ndarray]:
        """Each row's cell, and its *misfit*: the square distance from it, as a mean over views."""
        has, halves = data.present.T.astype(np.float32), np.square(self.centres).sum(axis=2) / 2
        nearness = -has @ halves
        for x, centres in zip(data.x, self.centres, strict=True):
            nearness += x @ centres.T
        cells, lengths = nearness.argmax(axis=1), np.einsum("vij,vij->i", data.x, data.x)
        squares = (lengths - 2 * nearness[np.arange(len(data)), cells]).clip(0)
        return [cells.astype(np.int16), squares / has.sum(axis=1).clip(1)]

    def extended(self, data: Prepared, misfit: np.ndarray) -> Cells:
        """With a cell for each group of these rows that lies together, far from every centre."""
        centres = [self.centres]
        for _ in range(ROUNDS):
            worst = np.argsort(misfit)[-int(np.clip(len(data) // 10, 2, 2500)) :]
            extra = self._knots(data[worst], misfit[worst])
            for _ in range(4):
                cells, own = extra(data)
                moved = np.flatnonzero(own < CLEAR_GAIN * misfit)
                if not len(moved):
                    return Cells(np.hstack(centres))
                cells = renumber(cells[moved])
                extra, sizes = self._means(data[moved], cells), np.bincount(cells)
            # A small cell fits its own rows well by chance alone.
            left = np.bincount(cells, own[moved]) * (sizes + 1) / (sizes - 1).clip(1e-9)
            is_real = left < REAL_GAIN * np.bincount(cells, misfit[moved])
            if not is_real.any():
                break
            centres.append(extra.centres[:, is_real])
            misfit = np.minimum(misfit, Cells(centres[-1])(data)[1])
        return Cells(np.hstack(centres))

    @classmethod
    def _knots(cls, data: Prepared, misfit: np.ndarray) -> Cells:
        """A cell at each of the places where these rows lie closest together, for their misfit."""
        points = np.hstack(data.views)
        knots = np.c_[: len(points), nearest(points, min(KNOT, len(data)) - 1, torch.device("cpu"))]
        tightness = points[knots].var(axis=1).sum(axis=1) / (misfit[knots].sum(axis=1) + 1e-9)
        is_taken, chosen = np.zeros(len(points), bool), list[np.ndarray]()
        for knot in knots[np.argsort(tightness / data.present.sum(axis=0))]:
            if len(chosen) < EXTRA_CELLS and not is_taken[knot].any():
                chosen.append(knot)
                is_taken[knots[knots[knot]]] = True
        return cls._means(data[np.hstack(chosen)], np.repeat(np.arange(len(chosen)), len(knot)))

    @classmethod
    def _means(cls, data: Prepared, cells: np.ndarray) -> Cells:
        pairs = zip(data.x, data.present, strict=True)
        means = [
            group_sums(x, cells) * reciprocal(np.bincount(cells, has))[:, None] for x, has in pairs
        ]
        return cls(np.array(means, np.float32))


def worst_fitting(cells: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """The positions of the rows that lie farthest from their cell, for that cell's usual reach."""
    usual, count = misfit.mean() + 1e-9, min(STRAYS, len(cells) // 5 + 1)
    reach = (np.bincount(cells, misfit) + 1000 * usual) / (np.bincount(cells) + 1000)
    return np.sort(np.argpartition(misfit / reach[cells], -count)[-count:])


def chances(cells: np.ndarray, size: int) -> np.ndarray:
    """Each row's chance to be among about ``size`` rows, of which no cell gets too few."""
    sizes = np.bincount(cells)
    least = np.minimum(sizes, size * min(LEAST_SHARE, 0.6 / len(sizes)))
    extra = (least - sizes * size / len(cells)).clip(0).sum()
    return np.maximum(least / sizes.clip(1), (size - extra) / len(cells))[cells]
