"""The labelled suite, shuffled and thinned for scoring."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import read_dataset

SUITE = Path(os.environ.get("DCCMVC_DATA", Path(__file__).parents[2] / "shared/data")) / "suite"
LABEL_FILES = {"BreastTCGA": "subtype.csv", "SNARE": "cell_line.csv"}


@dataclass(frozen=True)
class Case:
    """Raw arrays whose rows match by position; an absent row is all NaN."""

    name: str
    views: list
    truth: np.ndarray

    @property
    def k(self) -> int:
        return int(self.truth.max()) + 1


def names() -> list[str]:
    if not SUITE.is_dir():
        raise SystemExit(f"{SUITE} does not exist. Set DCCMVC_DATA; see docs/benchmarks.md.")
    return sorted((path.stem for path in SUITE.iterdir()), key=str.lower)


@cache
def _read(name: str) -> Case:
    if name in LABEL_FILES:
        data = read_dataset(SUITE / name, truth=SUITE / name / LABEL_FILES[name])
    else:
        data = read_dataset(SUITE / f"{name}.mat")
    blocks = data.views.take(np.arange(data.views.n_rows)).values()
    return Case(name, [_spread(b.values, b.present) for b in blocks], pd.factorize(data.truth)[0])


def _spread(values, present: np.ndarray):
    if present.all():
        return values
    full = np.full((len(present), values.shape[1]), np.nan, np.result_type(values.dtype, "f4"))
    full[present] = values.toarray() if sparse.issparse(values) else values
    return full


def load(name: str, seed: int, incomplete: bool = False) -> Case:
    """The set in the seed's row order.

    With ``incomplete``, half the rows lose between one view and all but one of those they have.
    """
    case, rng = _read(name), np.random.default_rng(seed)
    order = rng.permutation(len(case.truth))
    views = [view[order] for view in case.views]
    if incomplete:
        has = np.array([~np.isnan(view.sum(axis=1)) for view in views])
        for row in rng.permutation(len(order))[: len(order) // 2]:
            own = np.flatnonzero(has[:, row])
            has[rng.permutation(own)[: rng.integers(1, len(own))], row] = False
        views = [_spread(view[rows], rows) for view, rows in zip(views, has, strict=True)]
    return Case(name, views, case.truth[order])


def joined(views: list) -> np.ndarray:
    """The views side by side and dense, as single-view methods take them."""
    return np.hstack([view.toarray() if sparse.issparse(view) else view for view in views])
