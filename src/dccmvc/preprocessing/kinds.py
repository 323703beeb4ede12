"""Tell from its values what kind of table a view is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples
from dccmvc.views import KINDS, Matrix, View, Views

STEPS = {
    "continuous": "standardise columns",
    "amounts": "square root, standardise columns",
    "embedding": "centre, keep the columns' scales",
    "binary": "centre, keep the columns' scales",
    "words": "log of counts, idf, unit rows",
    "peaks": "open or closed, idf, unit rows, drop depth",
    "graph": "log of counts, idf, unit rows",
    "rna": "equal row totals, log, variable genes, standardise",
    "antibody": "centred log ratio, standardise columns",
    "direction": "unit rows, centre",  # the paper preset's; never detected
}
BAGS = ("words", "peaks", "graph")  # a row is a bag of items, and only its direction matters
WIDE = 50  # columns from which a thinly filled table is taken as a bag
PEAK_NAME = re.compile(r"(chr)?\w+[:_-]\d{3,}[_-]\d{3,}")
PROBE_ROWS = 512


@dataclass(frozen=True)
class Plan:
    """A view's kind, and the steps that prepare that kind, in words."""

    kind: str
    steps: str


def plan_preparation(views: Views, kinds: Mapping[str, str] | None = None) -> dict[str, Plan]:
    """How the default preset would prepare each view, without fitting anything."""
    return {name: Plan(kind, STEPS[kind]) for name, kind in choose_kinds(views, kinds).items()}


def choose_kinds(views: Views, kinds: Mapping[str, str] | None) -> dict[str, str]:
    """Each view's kind: the user's word, else the source's, else the one its values suggest."""
    kinds = kinds or {}
    if unknown := [name for name in kinds if name not in views]:
        raise InputError(
            f"kinds names {examples(unknown)}, but the views are {examples(views, 12)}."
        )
    if unknown := [kind for kind in kinds.values() if kind not in KINDS]:
        raise InputError(f"Unknown kind {examples(unknown)}. Use one of {', '.join(KINDS)}.")
    return {name: kinds.get(name) or view.kind or detect(view) for name, view in views.items()}


def is_wild(x: Matrix) -> np.ndarray:
    """Marks rows that lie far beyond all others. They are left out of every fitted statistic."""
    if x.dtype.itemsize == 1:
        return np.zeros(x.shape[0], bool)
    x = m.to_float(x)
    if isinstance(x, np.ndarray):
        middle = np.median(np.nan_to_num(x[m.spaced(len(x), 31)]), axis=0)
        x = x - middle if middle.any() else x
    size = m.row_norms(x)
    if np.isnan(size).any():
        size = m.row_norms(m.map_cells(x, np.nan_to_num))
    limit = 100 * np.quantile(size, 0.9, method="lower")
    return (size > limit) & (limit > 0)


def detect(view: View) -> str:
    n, width = view.shape
    x = view.block(m.spaced(n, PROBE_ROWS)).values
    if not x.shape[0]:
        return "continuous"
    x = x[~is_wild(x)]
    values = m.cells(x)
    values = values[values != 0]
    values = values[~np.isnan(values)].astype(float)
    if not len(values):
        return "continuous"
    filled = len(values) / (x.shape[0] * width)
    whole = bool((values == np.rint(values)).all())
    if values.min() < 0:
        return "embedding" if _is_decorrelated(x) else "continuous"
    if whole and width >= WIDE and all(PEAK_NAME.fullmatch(c) for c in (view.columns or [""])[:9]):
        return "peaks"
    if width == n >= WIDE and whole and values.mean() < 1.1:
        return "graph"
    is_thin = width >= WIDE and filled < 0.15 and not view.categories
    if is_thin:
        return "rna" if whole and np.quantile(values, 0.999) > 100 else "words"
    if (values == 1).all():
        return "binary"
    means = m.column_means(x)
    used = means > 0
    if np.median(m.column_deviations(x, means)[used] / means[used]) < 0.3 or view.categories:
        return "continuous"
    is_unbounded = values.max() > 10 and (values == values.max()).mean() < 0.002
    if whole and is_unbounded and width >= 8 and _has_profiles(x, means):
        return "antibody" if width <= 300 and filled > 0.5 else "rna"
    return "amounts"


def _is_decorrelated(x: Matrix) -> bool:
    """Principal components and their like: widest column first, or less correlated than chance.

    Their scales are all that tells signal from noise, so they must not be standardised.
    """
    if x.shape[1] < 6:
        return False
    x = x[:, m.spaced(x.shape[1], 200)]
    means = m.column_means(x)
    x = m.dense(m.fill_gaps(x, means)) - means
    spread = m.row_norms(x.T)
    if not spread.all():
        return False
    ranks = np.argsort(np.argsort(-spread))
    correlations = ((x / spread).T @ (x / spread))[np.triu_indices(len(ranks), 1)]
    is_ordered = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] > 0.9
    chance = 1 + 6 / np.sqrt(len(correlations))
    return bool(is_ordered or np.square(correlations).mean() * len(x) < 0.5 / chance)


def _has_profiles(x: Matrix, means: np.ndarray) -> bool:
    """Whether rows of counts differ in more than their totals, which normalising would erase.

    The leading singular value of the residuals from ``row total × column share`` is compared with
    that of the same residuals shuffled within each row, which keeps every row's noise level.
    """
    top = np.argsort(-means)[: min(100, np.count_nonzero(means))]
    counts = m.dense(m.fill_gaps(x[:, top], means[top])).astype(float)
    residuals = np.sqrt(counts) - np.sqrt(
        np.outer(counts.sum(axis=1), means[top] / means[top].sum())
    )
    residuals -= residuals.mean(axis=0)
    residuals *= m.reciprocal(residuals.std(axis=0))
    shuffled = np.random.default_rng(0).permuted(residuals, axis=1)
    found, chance = (np.linalg.eigvalsh(r.T @ r)[-1] for r in (residuals, shuffled))
    return bool(found > 1.3 * chance)
