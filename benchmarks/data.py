"""The labelled sets of the five families, shuffled and thinned for scoring."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import read_dataset

FOLDER = Path(os.environ.get("DCCMVC_DATA", Path(__file__).parents[2] / "shared/data"))
FAMILIES = ("cells", "cohorts", "media", "mixed", "suite")
LABEL_FILES = {"BreastTCGA": "subtype.csv", "SNARE": "cell_line.csv"}


@dataclass(frozen=True)
class Case:
    """Raw tables by name, whose rows match by position; an absent row is all NaN."""

    name: str
    views: dict
    truth: np.ndarray
    batch: np.ndarray | None = None

    @property
    def k(self) -> int:
        return len(np.unique(self.truth))

    def rows(self, rows: np.ndarray) -> "Case":
        views = {
            name: x.iloc[rows].reset_index(drop=True) if isinstance(x, pd.DataFrame) else x[rows]
            for name, x in self.views.items()
        }
        batch = None if self.batch is None else self.batch[rows]
        return Case(self.name, views, self.truth[rows], batch)


@cache
def _paths(family: str) -> dict[str, Path]:
    if not (FOLDER / family).is_dir():
        raise SystemExit(f"{FOLDER / family} is absent. Set DCCMVC_DATA; see docs/benchmarks.md.")
    return {p.stem: p for p in sorted((FOLDER / family).iterdir(), key=lambda p: p.stem.lower())}


def names(family: str) -> list[str]:
    return list(_paths(family))


def held_out(family: str) -> list[str]:
    """Every third set by name. The recipe is not tuned on these."""
    return names(family)[1::3]


@cache
def read(name: str) -> Case:
    path = next(paths[name] for paths in map(_paths, FAMILIES) if name in paths)
    if path.suffix == ".npz":
        file = np.load(path)
        views = {key[5:]: file[key] for key in file if key.startswith("view_")}
        for view in [view for view in views if f"columns_{view}" in file]:
            views[view] = pd.DataFrame(views[view], columns=file[f"columns_{view}"])
        return Case(name, views, pd.factorize(file["labels"])[0], file.get("batch"))
    if path.suffix == ".csv":
        table = pd.read_csv(path)
        return Case(name, {"table": table.drop(columns="label")}, pd.factorize(table["label"])[0])
    data = read_dataset(path, truth=path / LABEL_FILES[name] if path.is_dir() else None)
    blocks = data.views.take(np.arange(data.views.n_rows)).values()
    views = {f"view{v + 1}": _spread(b.values, b.present) for v, b in enumerate(blocks)}
    return Case(name, views, pd.factorize(data.truth)[0])


def _spread(values, present: np.ndarray):
    if present.all():
        return values
    full = np.full((len(present), values.shape[1]), np.nan, np.result_type(values.dtype, "f4"))
    full[present] = values.toarray() if sparse.issparse(values) else values
    return full


def order(name: str, seed) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(read(name).truth))


def load(name: str, seed: int, incomplete: bool = False) -> Case:
    """The set in the seed's row order.

    With ``incomplete``, half the rows lose between one view and all but one of those they have.
    """
    rng = np.random.default_rng(seed)
    case = read(name).rows(order(name, rng))
    n = len(case.truth)
    if not incomplete:
        return case
    has = np.array([~np.isnan(view.sum(axis=1)) for view in case.views.values()])
    for row in rng.permutation(n)[: n // 2]:
        own = np.flatnonzero(has[:, row])
        has[rng.permutation(own)[: rng.integers(1, len(own))], row] = False
    pairs = zip(case.views.items(), has, strict=True)
    return replace(case, views={name: _spread(x[rows], rows) for (name, x), rows in pairs})


def dense(view) -> np.ndarray:
    """One table as numbers, with a 0/1 column for each level of a category."""
    if isinstance(view, pd.DataFrame):
        return pd.get_dummies(view, dtype=np.float32).to_numpy()
    return view.toarray() if sparse.issparse(view) else view


def joined(views: dict) -> np.ndarray:
    """The views side by side and dense, as single-view methods take them."""
    return np.hstack([dense(view) for view in views.values()])
