"""The first half of a view's transform: put its columns on a common footing, by kind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from dccmvc import matrices as m
from dccmvc.kinds import Kind
from dccmvc.matrices import Matrix
from dccmvc.preprocessing.pca import principal_axes
from dccmvc.views import Schema

VARIABLE_GENES = 2000
MAX_SPAN = 6  # no scaled column spans more, so a rarely filled column is not blown up
OFFSET_COLUMNS = 2  # with this many columns, half of a row's mean is taken for its depth
RARE_LEVEL = 0.15  # a level rarer than this gains no more weight
SKEWED = 1.0
PROBE_ROWS = 128


@dataclass(frozen=True)
class Scaler:
    """``(curve(x) - offset - centre) × weight`` for each column, in float32.

    Attributes:
        curve: As in ``Kind``.
        fill: What stands in for a NaN cell: the column's mean, or 0 in a bag.
        weight: 0 for a column that is left out.
        is_sparse: Whether rows are handled as sparse. Their centre is then zero.
        is_bag: Whether rows are then scaled to unit length.
        level: The usual total or offset of a row, and ``length`` a bag's usual length. The way back
            restores them.
        offset: Each column's part in the offset that is taken from a whole row, or None.
        bent: Marks the columns that go through the curve; None for all.
        texts: The columns of each text. A row's words are scaled to that text's ``text_length``.
    """

    curve: str
    fill: np.ndarray
    centre: np.ndarray
    weight: np.ndarray
    is_sparse: bool
    is_bag: bool = False
    level: float = 1.0
    length: float = 1.0
    offset: np.ndarray | None = None
    bent: np.ndarray | None = None
    texts: list[np.ndarray] = field(default_factory=list)
    text_length: list[float] = field(default_factory=list)

    @classmethod
    def fit(cls, x: Matrix, kind: Kind, schema: Schema | None = None) -> Scaler:
        """Fit on rows of the given kind. A mixed table's ``schema`` tells its columns apart."""
        n, width = x.shape
        is_sparse = m.is_thin(x) and not kind.offset
        x = m.to_sparse(x) if is_sparse else m.dense(x)
        fill = np.zeros(width) if kind.columns == "idf" else m.column_means(x)
        curve, level = curve_for(kind, x), 1.0
        if curve == "total":
            totals = m.summed(lambda part, own: m.fill_gaps(part, own).sum(axis=1), x, fill)
            level = float(np.median(totals)) or 1.0
        self = cls(curve, fill, np.zeros(width), np.ones(width), is_sparse, kind.is_bag, level)
        if kind.columns == "each":
            return self._fit_mixed(m.fill_gaps(x, fill), schema or Schema("", width), m.gaps(x))
        if kind.is_bag:
            weight = m.by_columns(_idf, x) if kind.columns == "idf" else self.weight
            if kind.variable and np.count_nonzero(weight) > VARIABLE_GENES:
                weight = weight * _variable_genes(self._bend_known(x), weight > 0)
            lengths = m.by_rows(
                lambda rows: m.row_norms(m.scale_columns(self._bend(rows), weight)),
                x[m.spaced(n, PROBE_ROWS)],
            )
            return replace(self, weight=weight, length=float(np.median(lengths)))
        x = self._bend_known(x)
        means, spread = m.by_columns(_spread, x)
        if kind.offset:
            used = np.count_nonzero(spread)
            offset = (spread > 0) * used / (used**2 + OFFSET_COLUMNS**2)
            self = replace(self, offset=offset, level=float(means @ offset))
            levels = m.weighted_sums(x, means, offset)
            means, levelled = m.by_columns(lambda part: _spread(part - levels[:, None]), x)
            spread = levelled * (spread > 0)
        power = {"standardise": 1, "soften": 0.5, "keep": 0}[kind.columns]
        weight = m.reciprocal(spread**power * spread.max() ** (1 - power)) * (spread > 0)
        return replace(self, centre=self.centre if is_sparse else means, weight=weight)

    def __call__(self, x: Matrix) -> Matrix:
        return m.by_rows(self._scale, self.stored(x))

    def holed(self, x: Matrix) -> Matrix:
        """The scaled rows, with NaN in the gaps of the columns that are used."""
        used = self.weight > 0
        return m.by_rows(
            lambda rows: m.with_gaps(self._scale(rows), m.gaps(rows), used), self.stored(x)
        )

    def stored(self, x: Matrix) -> Matrix:
        """The rows as sparse or as dense as the fitted ones."""
        return m.to_sparse(x) if self.is_sparse else m.dense(x)

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        """Back to the input's units, for rows of the usual size. Unused columns get their mean."""
        x = scaled * self.length * m.reciprocal(self.weight) + self.centre
        x = x if self.offset is None else x + self.level
        straight = _INVERSES.get(self.curve, np.asarray)(x)
        x = straight if self.bent is None else np.where(self.bent, straight, x)
        return np.where(self.weight > 0, x, self.fill)

    def _scale(self, x: Matrix) -> Matrix:
        x = self._bend(x)
        if self.offset is not None:
            x = x - (x @ self.offset.astype(x.dtype))[:, None]
        if self.is_sparse or self.is_bag:
            x = m.scale_columns(x, self.weight)
        else:  # centre before the cast to float32, which a huge offset would not survive
            x = x - self.centre.astype(x.dtype)
            x *= self.weight.astype(x.dtype)
        x = m.unit_rows(x) if self.is_bag else x
        for columns, length in zip(self.texts, self.text_length, strict=True):
            x = m.scale_block(x, columns, length * m.reciprocal(m.row_norms(x[:, columns])))
        return m.map_cells(x, lambda v: v.clip(-1e9, 1e9, out=v).astype(np.float32, copy=False))

    def _bend_known(self, x: Matrix) -> Matrix:
        """The rows through the curve, with their gaps left open."""
        if self.curve == "none":
            return x
        return m.by_rows(lambda rows: m.with_gaps(self._bend(rows), m.gaps(rows)), x)

    def _bend(self, x: Matrix) -> Matrix:
        x = m.fill_gaps(x, self.fill)
        if self.curve == "total":
            x = m.scale_rows(x, self.level * m.reciprocal(x.sum(axis=1)))
        curved = m.map_cells(x, _CURVES[self.curve])
        if self.bent is None:
            return curved
        return m.scale_columns(curved, self.bent) + m.scale_columns(x, ~self.bent)

    def _fit_mixed(self, x: Matrix, schema: Schema, gaps: Matrix | None) -> Scaler:
        """Each number and each two-level category gets a variance of 1, as in the factor analysis
        of mixed data. A text is spread over many words, so its leading component is matched to
        that of the other columns instead.
        """
        numbers, categories, texts = schema.blocks()
        values = m.dense(x[:, numbers]).astype(float)
        centred = values - values.mean(axis=0)
        is_skewed = (centred**3).mean(axis=0) > SKEWED * centred.std(axis=0) ** 3
        bent = np.zeros(x.shape[1], bool)
        bent[numbers] = is_skewed & (values.min(axis=0) >= 0)
        for columns in texts:
            bent[columns] = True
        self = replace(self, bent=bent)
        means, spread = _spread(m.with_gaps(x_bent := self._bend(x), gaps))
        weight = m.reciprocal(spread)
        for columns in categories:
            weight[columns] = (spread[columns] > 0) / np.sqrt(means[columns].clip(RARE_LEVEL))
        for columns in texts:
            means[columns], weight[columns] = 0, 0
        self = replace(self, centre=self.centre if self.is_sparse else means, weight=weight)
        if not texts:
            return self
        lead, weight, lengths = max(_lead(self(x)), 1.5), weight.copy(), []
        for columns in texts:
            weight[columns] = _idf(words := x_bent[:, columns])
            own = _lead(m.unit_rows(m.scale_columns(words, weight[columns])))
            lengths.append(lead / max(own, 0.1))
        return replace(self, weight=weight, texts=texts, text_length=lengths)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(values, 0))


def _exp(values: np.ndarray) -> np.ndarray:
    return np.expm1(values.clip(0, 80))


_CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda values: values,
    "sqrt": lambda values: np.sqrt(np.maximum(values, 0)),
    "sign": np.sign,
    "log": _log,
    "total": _log,
}
_INVERSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sqrt": lambda values: np.square(values.clip(min=0)),
    "log": _exp,
    "total": _exp,
}


def curve_for(kind: Kind, x: Matrix) -> str:
    """The kind's curve for these rows: what has been normalised is not normalised again."""
    return kind.if_normalised if kind.if_normalised and not is_raw(x) else kind.curve


def is_raw(x: Matrix) -> bool:
    """Whether these are counts, or values with the long tail that counts have before a log."""
    has = partial(m.has, x, rows=PROBE_ROWS)
    if has(lambda values: values < 0) or not has(lambda values: values > 1):
        return False
    return has(lambda values: values >= 30) or m.is_whole(x, PROBE_ROWS)


def _spread(x: Matrix) -> np.ndarray:
    """Each column's mean and deviation over its known cells; 0 for a constant column."""
    means, ranges = m.column_means(x), np.ptp(m.column_bounds(x), axis=0)
    spread = np.maximum(m.column_deviations(x, means), ranges / MAX_SPAN)
    return np.array([means, spread * (ranges > 1e-13 * np.abs(means))])


def _idf(x: Matrix) -> np.ndarray:
    rows = (x != 0).sum(axis=0) - (missing := m.gap_counts(x))
    return (1 + np.log((1 + x.shape[0] - missing) / (1 + rows))) * (rows > 1)


def _lead(x: Matrix) -> float:
    """The rows' deviation along their first principal axis."""
    x = x[m.spaced(x.shape[0], 1000)].astype(np.float32)
    return float((x @ principal_axes(x, 1)).std())


def _variable_genes(x: Matrix, expressed: np.ndarray) -> np.ndarray:
    """The genes whose variance stands out most among genes of a like mean."""
    means = m.column_means(x)
    dispersion = np.log(m.column_deviations(x, means) ** 2 / np.abs(means).clip(1e-12) + 1e-12)
    genes, score = np.flatnonzero(expressed), np.full(len(means), -np.inf)
    for like in np.array_split(genes[np.lexsort((dispersion[genes], means[genes]))], 20):
        score[like] = dispersion[like] - np.median(dispersion[like])
    return score >= np.partition(score, -VARIABLE_GENES)[-VARIABLE_GENES]
