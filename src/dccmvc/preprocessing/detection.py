"""Tell a view's kind from its names and values, and by trial where they leave doubt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples
from dccmvc.kinds import KINDS
from dccmvc.matrices import Matrix
from dccmvc.preprocessing.contest import best_kinds
from dccmvc.preprocessing.scaler import curve_for, is_raw
from dccmvc.views import Block, Schema, Views
from dccmvc.views.single_cell import role_of

PROBE_ROWS = 400
THIN_WIDTH = 50  # columns from which a thinly filled table is taken as a bag
LEVEL_WIDTH = 30  # and from which a row's mean may be a nuisance rather than a measurement
_PEAK = re.compile(r"(chr)?\w+[:_-]\d{3,}[_-]\d{3,}")
_GENE = re.compile(r"ENS[A-Z]*G\d{6,}.*")
_COMPONENT = re.compile(r"(.*[_ .])?(pc|pca|lsi|svd|dim|factor)[_ .]?\d+", re.IGNORECASE)
_VARIANTS = re.compile(r"(?<![a-z])(mut(ations?|ated)?|snvs?|snps?|variants?)(?![a-z])")


@dataclass(frozen=True)
class Plan:
    """A view's kind, and the steps that prepare that kind, in words."""

    kind: str
    steps: str


def plan_preparation(views: Views, kinds: Mapping[str, str] | None = None) -> dict[str, Plan]:
    """How the default preset would prepare each view, without fitting a model."""
    probes = {name: view.block(m.spaced(view.shape[0], PROBE_ROWS)) for name, view in views.items()}
    return {
        name: Plan(kind, KINDS[kind].steps(curve_for(KINDS[kind], probes[name].values)))
        for name, kind in choose_kinds(views, kinds).items()
    }


def choose_kinds(views: Views, kinds: Mapping[str, str] | None) -> dict[str, str]:
    """Each view's kind: the user's word, else the source's, else the best that its values allow."""
    kinds = kinds or {}
    if unknown := [name for name in kinds if name not in views]:
        raise InputError(
            f"kinds names {examples(unknown)}, but the views are {examples(views, 12)}."
        )
    if unknown := [kind for kind in kinds.values() if kind not in KINDS]:
        raise InputError(f"Unknown kind {examples(unknown)}. Use one of {', '.join(KINDS)}.")
    blocks = {
        name: tame(own) for name, own in views.take(m.spaced(views.n_rows, PROBE_ROWS)).items()
    }
    options = {}
    for name, view in views.items():
        x = blocks[name].values
        if x.shape[0] < min(PROBE_ROWS / 4, view.shape[0]):  # few samples have this view
            x = tame(view.block(m.spaced(view.shape[0], 20 * PROBE_ROWS))).values[:PROBE_ROWS]
        said = kinds.get(name) or view.kind
        options[name] = [said] if said else shortlist(x, view.schema, view.shape[0])
    return best_kinds(blocks, options, {name: view.schema for name, view in views.items()})


def tame(block: Block) -> Block:
    """The block less rows that lie far beyond all others, which no fitted statistic should see."""
    if block.values.dtype.itemsize == 1 or not block.values.shape[0]:
        return block
    size = np.sqrt(m.summed(_square_distances, block.values))
    limit = 100 * np.quantile(size, 0.9, method="lower")
    if not (is_wild := (size > limit) & (limit > 0)).any():
        return block
    present = block.present.copy()
    present[block.present] = ~is_wild
    return Block(block.values[~is_wild], present)


def _square_distances(x: Matrix) -> np.ndarray:
    """Of each row's known cells from the middle row, or from zero if the rows are sparse."""
    x = m.to_float(x)
    if isinstance(x, np.ndarray):
        some = np.sort(np.nan_to_num(x[m.spaced(len(x), 31)]), axis=0)
        x = x - (some[len(some) // 2] / 2 + some[(len(some) - 1) // 2] / 2)
    return np.square(m.row_norms(m.fill_gaps(x, np.zeros(x.shape[1]))))


def shortlist(x: Matrix, schema: Schema, n_rows: int) -> list[str]:
    """The kinds that these rows could be, the likeliest first. Column order plays no part."""
    if schema.is_mixed:
        return ["mixed"]
    if not (count := m.count(x, _is_filled)):
        return ["continuous"]
    width, names = schema.width, sorted(schema.columns or [""])
    filled, is_whole = count / (x.shape[0] * width), m.is_whole(x)
    deviations = m.column_deviations(x, means := m.column_means(x))
    has_level = _has_level(x, means, deviations)
    is_thin, role = width >= THIN_WIDTH and filled < 0.15, role_of(schema.name)
    signed = ["continuous", "embedding", *["intensities"] * has_level]
    if _are_named(names, _COMPONENT):
        return ["embedding", "continuous"]
    if m.count(x, lambda values: values < 0) / count > 0.1 * is_thin:
        return ["mixed"] if _has_flags(x) else signed
    if width >= THIN_WIDTH and (role == "peaks" or _are_named(names, _PEAK)) and filled < 0.5:
        return ["peaks"]
    if width == n_rows >= THIN_WIDTH and is_whole and _filled(x).mean() < 1.1:
        return ["graph"]
    if not m.has(x, lambda values: _is_filled(values) & (values != 1)):
        is_bag = is_thin and not _VARIANTS.search(schema.name.lower())
        return ["binary", *["words"] * is_bag]
    if role == "antibody" and is_raw(x) and is_whole:
        return ["antibody"]
    is_named_rna = (role == "rna" or _are_named(names, _GENE)) and (is_raw(x) or filled < 0.8)
    if width >= THIN_WIDTH and (is_named_rna or _are_logged_counts(x)):
        return ["rna"]
    if is_thin:
        return ["rna" if is_whole and np.quantile(_filled(x), 0.999) > 100 else "words"]
    if _has_flags(x):
        return ["mixed"]
    if np.median(deviations[means > 0] / means[means > 0]) < 0.3:
        return signed
    amounts = ["amounts", "histogram", *["abundances"] * has_level]
    if is_whole and width >= 8 and _is_unbounded(x, count):
        return ["antibody" if width <= 300 and filled > 0.5 else "rna", *amounts[:2]]
    return [*amounts, *["rna"] * (width >= THIN_WIDTH and filled < 0.8)]


def _is_filled(values: np.ndarray) -> np.ndarray:
    return (values != 0) & (values == values)


def _filled(x: Matrix) -> np.ndarray:
    return np.hstack([values[_is_filled(values)] for values in m.cell_blocks(x)], dtype=float)


def _is_unbounded(x: Matrix, count: int) -> bool:
    """Whether the greatest of these ``count`` filled cells is large, and is no ceiling."""
    most = np.nanmax(m.cells(x))
    return bool(most > 10 and m.count(x, lambda values: values == most) / count < 0.002)


def _are_named(names: list[str], pattern: re.Pattern[str]) -> bool:
    return bool(
        np.mean([bool(pattern.fullmatch(names[j])) for j in m.spaced(len(names), 50)]) > 0.8
    )


def _has_level(x: Matrix, means: np.ndarray, deviations: np.ndarray) -> bool:
    """Whether the cells of a row rise and fall together, far more than chance would have them."""
    if x.shape[1] < LEVEL_WIDTH:
        return False
    weights = m.reciprocal(deviations)
    return bool(m.weighted_sums(x, means, weights).var() > 3 * np.count_nonzero(weights))


def _has_flags(x: Matrix) -> bool:
    """Whether a narrow table has columns of two common values, such as a sex coded as 1 and 2."""
    if x.shape[1] >= THIN_WIDTH or x.shape[0] < 20:
        return False
    x = m.dense(x).astype(float)
    low, high = (x == np.fmin.reduce(x)).mean(axis=0), (x == np.fmax.reduce(x)).mean(axis=0)
    is_flag = (low + high + np.isnan(x).mean(axis=0) > 0.999) & (np.minimum(low, high) > 0.1)
    return bool((is_flag & (low + high < 1.5)).any())


def _are_logged_counts(x: Matrix) -> bool:
    """Whether rows are ``log(1 + counts × factor)``: undone, they are multiples of their least."""
    if m.has(x, lambda values: values >= 30, 30):
        return False
    tried = near = 0
    for rows in m.row_blocks(m.dense(x[m.spaced(x.shape[0], 30)])):
        counts = np.where(rows > 0, np.expm1(rows, dtype=float), np.nan)
        counts /= np.fmin.reduce(counts, axis=1)[:, None]
        counts = counts[(counts > 1.2) & (counts < 20)]
        tried, near = tried + len(counts), near + (np.abs(counts - np.rint(counts)) < 0.03).sum()
    return tried > 30 and near / tried > 0.8
