"""The first half of a view's transform: put its columns on a common footing, by kind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.preprocessing.kinds import BAGS
from dccmvc.views import Matrix

VARIABLE_GENES = 2000
MAX_SPAN = 6  # no scaled column spans more, so a rarely filled column is not blown up


@dataclass(frozen=True)
class Scaler:
    """``(curve(x) - centre) × weight`` for each column, in float32.

    Attributes:
        curve: ``"none"``, ``"sqrt"``, ``"log"``, ``"sign"``, ``"clr"`` (log less the row's mean
            log) or ``"total"`` (log of the row scaled to ``level``).
        fill: What stands in for a NaN cell: the column's mean, or 0 in a bag.
        weight: 0 for a column that is left out.
        is_sparse: Whether rows are handled as sparse. Their centre is then zero.
        is_bag: Whether rows are then scaled to unit length.
        level: The usual size of a row, which the way back restores where the way in removes it.
    """

    curve: str
    fill: np.ndarray
    centre: np.ndarray
    weight: np.ndarray
    is_sparse: bool
    is_bag: bool = False
    level: float = 1.0

    @classmethod
    def fit(cls, x: Matrix, kind: str) -> Scaler:
        """Fit on rows of the given kind. ``"direction"`` only scales each row to unit length."""
        n, width = x.shape
        probe = x[m.spaced(n, 128)]
        is_sparse = m.is_thin(x) and kind != "antibody"
        x = m.to_sparse(x) if is_sparse else m.dense(x)
        fill = np.zeros(width) if kind in BAGS else m.column_means(x)
        curve = _curve(kind, m.cells(probe))
        level = 1.0
        if curve == "total":
            level = float(np.median(m.fill_gaps(x, fill).sum(axis=1))) or 1.0
        elif curve == "clr":
            level = float(np.nanmean(_log(m.dense(probe).astype(float))))
        self = cls(curve, fill, np.zeros(width), np.ones(width), is_sparse, level=level)
        if kind in BAGS:
            rows = (m.fill_gaps(x, fill) != 0).sum(axis=0)
            self = replace(self, weight=(1 + np.log((1 + n) / (1 + rows))) * (rows > 1))
        if kind in (*BAGS, "direction"):
            level = float(np.median(m.row_norms(m.scale_columns(self._bend(probe), self.weight))))
            return replace(self, is_bag=True, level=level)
        x = self._bend(x)
        means, ranges = m.column_means(x), np.ptp(m.column_bounds(x), axis=0)
        varies = ranges > 1e-13 * np.abs(means)
        if kind in ("embedding", "binary"):
            scale = np.full(width, ranges.max())
        else:
            deviations = m.column_deviations(x, means)
            scale = np.maximum(deviations, ranges / MAX_SPAN)
            if kind == "rna":
                varies &= _variable_genes(means, deviations)
        centre = self.centre if is_sparse else means
        return replace(self, centre=centre, weight=m.reciprocal(scale) * varies)

    def __call__(self, x: Matrix) -> Matrix:
        x = self._bend(m.to_sparse(x) if self.is_sparse else m.dense(x))
        if self.is_sparse or self.is_bag:
            x = m.scale_columns(x, self.weight)
        else:  # centre before the cast to float32, which a huge offset would not survive
            x = x - self.centre.astype(x.dtype)
            x *= self.weight.astype(x.dtype)
        x = m.unit_rows(x) if self.is_bag else x
        return m.map_cells(x, lambda v: v.clip(-1e9, 1e9, out=v).astype(np.float32, copy=False))

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        """Back to the input's units, for rows of the usual size. Unused columns get their mean."""
        x = scaled * (self.level if self.is_bag else 1) * m.reciprocal(self.weight) + self.centre
        if self.curve == "sqrt":
            x = np.square(x.clip(min=0))
        elif self.curve in ("log", "total", "clr"):
            x = np.expm1((x + (self.level if self.curve == "clr" else 0)).clip(0, 80))
        return np.where(self.weight > 0, x, self.fill)

    def _bend(self, x: Matrix) -> Matrix:
        x = m.to_float(m.fill_gaps(x, self.fill))
        if self.curve == "total":
            x = m.scale_rows(x, self.level * m.reciprocal(x.sum(axis=1)))
        x = m.map_cells(x, _CURVES[self.curve])
        return x - x.mean(axis=1, keepdims=True) if self.curve == "clr" else x


def _log(values: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(values, 0))


_CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda values: values,
    "sqrt": lambda values: np.sqrt(np.maximum(values, 0)),
    "sign": np.sign,
    "log": _log,
    "total": _log,
    "clr": _log,
}


def _curve(kind: str, values: np.ndarray) -> str:
    """Values that are small and not whole have been normalised, and are not normalised again."""
    if kind not in (*BAGS, "rna", "antibody"):
        return "sqrt" if kind == "amounts" else "none"
    if kind == "peaks":
        return "sign"
    values = values[values != 0]
    values = values[~np.isnan(values)]
    is_raw = len(values) and values.min() > 0 and values.max() > 1
    if not is_raw or (values.max() < 30 and (values % 1).any()):
        return "none"
    return {"rna": "total", "antibody": "clr"}.get(kind, "log")


def _variable_genes(means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The genes whose variance stands out most among genes of a like mean."""
    expressed = np.flatnonzero(deviations > 0)
    if len(expressed) <= VARIABLE_GENES:
        return deviations > 0
    score = np.full(len(means), -np.inf)
    for like in np.array_split(expressed[np.argsort(means[expressed])], 20):
        dispersion = np.log(deviations[like] ** 2 / np.maximum(np.abs(means[like]), 1e-12))
        score[like] = dispersion - np.median(dispersion)
    return score >= np.partition(score, -VARIABLE_GENES)[-VARIABLE_GENES]
