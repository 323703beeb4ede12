"""Cell sets with batches, real and made, and the measure of how well an embedding mixes them."""

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from benchmarks import data
from benchmarks.data import Case

REAL = ("adt_studies", "bmmc_cite", "ifnb", "mixology", "pbmc_chemistries")
LOST = {"two labs": slice(0), "half the panel": slice(0, None, 2), "no antibodies": slice(None)}


def load(name: str, seed: int) -> Case:
    return two_labs(name, seed)[0] if name in LOST else data.load(name, seed)


def two_labs(name: str, seed: int) -> tuple[Case, np.ndarray]:
    """PBMC10k as from two labs with other shares of the types, and all its antibody counts.

    The second lab has a gain for each feature and a background for each antibody, and lacks the
    antibodies in ``LOST``.
    """
    case, rng = data.load("PBMC10k", seed), np.random.default_rng(seed)
    rna, protein = (data.dense(x).astype(np.float32) for x in case.views.values())
    second = rng.random(len(rna)) < np.linspace(0.25, 0.8, case.k)[case.truth]
    for x, background in ((rna, 0), (protein, rng.uniform(0, 60, protein.shape[1]))):
        x[second] = rng.poisson(x[second] * rng.lognormal(0, 0.6, x.shape[1]) + background)
    measured = protein.copy()
    measured[second, LOST[name]] = np.nan
    return Case(name, {"rna": rna, "protein": measured}, case.truth, second.astype(int)), protein


def common_columns(case: Case) -> Case:
    """The case with only the columns that every row has, as the peers need it."""
    views = {name: x for name, x in case.views.items() if not np.isnan(data.dense(x)).any()}
    for name in case.views.keys() - views.keys():
        x = data.dense(case.views[name])
        if (whole := ~np.isnan(x).any(axis=0)).any():
            views[name] = x[:, whole]
    return Case(case.name, views, case.truth, case.batch)


def mixing(points: np.ndarray, case: Case) -> float:
    """The share of 20 neighbours from another batch, over that share within each cell's type."""
    batch = pd.factorize(case.batch)[0]
    near = NearestNeighbors(n_neighbors=20).fit(points).kneighbors()[1]
    shares = pd.crosstab(case.truth, batch, normalize="index").to_numpy()
    return float((batch[near] != batch[:, None]).mean() / (1 - shares[case.truth, batch]).mean())
