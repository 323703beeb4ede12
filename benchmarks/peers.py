"""Each family's usual methods, each with its usual preparation of the raw tables.

They are given K and never the labels. Needs ``pip install -r benchmarks/requirements.txt``.
"""

import contextlib
import io
import warnings
from collections.abc import Callable
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans, SpectralClustering, spectral_clustering
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import check_array

from benchmarks import data
from benchmarks.data import Case
from dccmvc.metrics import scores

SLOW = {("cells", "WNN"), ("media", "SNF")}  # these run for seed 0 only
SNF_MAX_ROWS = 2000  # its time grows with the cube of the rows
NEIGHBOURS = 15

# What the owner of a table knows about it, by the view's name.
ANTIBODIES = {"adt", "protein"}
ABUNDANCES = {"genes", "metabolites", "species", "taxa"}
MIXED_UNITS = {"chemistry", "ephys", "morph"}


def _is_counts(x: np.ndarray) -> bool:
    return bool(x.min() >= 0 and (x == x.round()).all())


def _is_components(view) -> bool:
    return isinstance(view, pd.DataFrame) and view.columns.str.fullmatch(r"(PC|LSI)\d+").all()


def _standardised(x: np.ndarray) -> np.ndarray:
    return StandardScaler().fit_transform(x)


def _unit_variance(x: np.ndarray) -> np.ndarray:
    return x / (np.sqrt(x.var(axis=0).sum()) or 1)


def _each_view(case: Case, prepare: Callable) -> list[np.ndarray]:
    """``prepare(name, x)`` on the rows that each view has; absent rows stay NaN."""
    views = []
    for name, view in case.views.items():
        x = data.dense(view).astype(np.float32)
        present = ~np.isnan(x).all(axis=1)
        values = prepare(name, x[present])
        views.append(np.full((len(x), values.shape[1]), np.nan, np.float32))
        views[-1][present] = values
    return views


def _imputed(views: list[np.ndarray]) -> list[np.ndarray]:
    """A row that a view lacks gets the mean of its nearest rows in the other views."""
    if not any(np.isnan(x).any() for x in views):
        return views
    ends = np.cumsum([x.shape[1] for x in views])
    return np.hsplit(KNNImputer().fit_transform(np.hstack(views)), ends[:-1])


def _k_means(x: np.ndarray, k: int, seed: int) -> np.ndarray:
    return KMeans(k, n_init=10, random_state=seed).fit_predict(x)


def _spectral(x: np.ndarray, k: int, seed: int) -> np.ndarray:
    model = SpectralClustering(
        k, affinity="nearest_neighbors", n_neighbors=NEIGHBOURS, random_state=seed
    )
    return model.fit_predict(x)


def _snf(views: list[np.ndarray], k: int, seed: int) -> np.ndarray:
    """snfpy's defaults, with no more neighbours than a group of mean size has rows."""
    from snf import compute

    def checked(array, force_all_finite=True, **options):
        """snfpy passes this argument under a name that scikit-learn has dropped."""
        return check_array(array, ensure_all_finite=force_all_finite, **options)

    neighbours = min(20, len(views[0]) // k)
    with mock.patch.object(compute, "check_array", checked):
        affinities = compute.make_affinity(views, K=neighbours, normalize=False)
        fused = compute.snf(affinities, K=neighbours)
    return spectral_clustering(fused, n_clusters=k, random_state=seed)


# Cells


def _cell_components(case: Case, seed: int) -> list[np.ndarray]:
    """Each modality's components, as scanpy's and muon's tutorials make them."""
    import harmonypy
    import muon
    import scanpy

    def prepare(name, x):
        counts = _is_counts(x)
        if _is_components(case.views[name]) or (name in ANTIBODIES and not counts):
            return x
        x = x[:, x.any(axis=0)]
        cells = scanpy.AnnData(sparse.csr_matrix(x) if name == "atac" else x)
        if name == "atac":
            muon.atac.pp.tfidf(cells)
            muon.atac.tl.lsi(cells)
            return cells.obsm["X_lsi"][:, 1:]  # the first component is depth
        if name in ANTIBODIES:
            muon.prot.pp.clr(cells, axis=1)
        if name == "rna" and counts:
            scanpy.pp.normalize_total(cells, target_sum=1e4)
            scanpy.pp.log1p(cells)
        if name == "rna" and cells.n_vars > 2000:
            scanpy.pp.highly_variable_genes(cells, n_top_genes=2000, subset=True)
        scanpy.pp.scale(cells, max_value=10)
        width = 50 if name == "rna" else 30
        return scanpy.pp.pca(cells.X, width, random_state=seed) if cells.n_vars > width else cells.X

    views = _imputed(_each_view(case, prepare))
    if case.batch is None:
        return views
    batches = pd.DataFrame({"batch": case.batch})
    options = {"random_state": seed, "ncores": 1, "verbose": False}
    return [harmonypy.run_harmony(x, batches, "batch", **options).Z_corr for x in views]


def _leiden(graph, k: int | None, seed: int) -> np.ndarray:
    """Bisect the resolution until there are K groups, or else take the nearest number."""
    import scanpy

    cells = scanpy.AnnData(shape=(graph.shape[0], 0))
    options = {"flavor": "igraph", "n_iterations": 2, "random_state": seed}
    low, high, tried = 0.001, 100.0, []
    for _ in range(12):
        resolution = np.sqrt(low * high) if k else 1.0
        scanpy.tl.leiden(cells, resolution, adjacency=sparse.csr_matrix(graph), **options)
        tried.append(cells.obs["leiden"].cat.codes.to_numpy(int))
        found = tried[-1].max() + 1
        if k in (found, None):
            return tried[-1]
        low, high = (resolution, high) if found < k else (low, resolution)
    return min(reversed(tried), key=lambda labels: abs(labels.max() + 1 - k))


def _linked(x: np.ndarray, neighbours: int, seed: int):
    """An AnnData of ``x`` with scanpy's graph of its exact nearest neighbours."""
    import scanpy

    cells = scanpy.AnnData(np.array(x, np.float32, order="C"))
    scanpy.pp.neighbors(cells, neighbours, use_rep="X", transformer="sklearn", random_state=seed)
    return cells


def scanpy_leiden(case: Case, seed: int) -> np.ndarray:
    cells = _linked(np.hstack(_cell_components(case, seed)), NEIGHBOURS, seed)
    return _leiden(cells.obsp["connectivities"], case.k, seed)


def harmony_leiden(case: Case, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corrected components, and Leiden's groups at its default resolution and at K."""
    points = np.hstack(_cell_components(case, seed))
    graph = _linked(points, NEIGHBOURS, seed).obsp["connectivities"]
    return points, _leiden(graph, None, seed), _leiden(graph, case.k, seed)


def scaled_regression(case: Case, is_new: np.ndarray) -> np.ndarray:
    """The new rows' types, by logistic regression on logged features scaled within batches."""

    def prepare(name, x):
        if not _is_counts(x):
            return x
        return np.log1p(normalize(x, "l1") * 1e4 if name == "rna" else x)

    x = np.hstack(_each_view(case, prepare))
    for batch in np.unique(case.batch):
        x[case.batch == batch] = _standardised(x[case.batch == batch])
    return LogisticRegression(max_iter=1000).fit(x[~is_new], case.truth[~is_new]).predict(x[is_new])


def wnn_leiden(case: Case, seed: int, search: bool = True) -> np.ndarray | None:
    """Weighted nearest neighbours, with Seurat's unit rows and 20 neighbours.

    Without the ``search`` for K, Leiden runs once.
    """
    if len(case.views) < 2:
        return None
    import muon

    views = zip(case.views, _cell_components(case, seed), strict=True)
    cells = muon.MuData({name: _linked(normalize(x), 20, seed) for name, x in views})
    muon.pp.neighbors(cells, random_state=seed)
    return _leiden(cells.obsp["connectivities"], case.k if search else None, seed)


# Cohorts


def _assay(name: str, x: np.ndarray) -> np.ndarray:
    """Abundances become log shares, and mixed units z-scores. Other assays come normalised."""
    if name in ABUNDANCES:
        shares = normalize(x, "l1")
        return np.log(shares + shares[shares > 0].min() / 2)
    return _standardised(x) if name in MIXED_UNITS else x


def cohort_snf(case: Case, seed: int) -> np.ndarray:
    def prepare(name, x):
        return x if _is_components(case.views[name]) else _standardised(_assay(name, x))

    return _snf(_imputed(_each_view(case, prepare)), case.k, seed)


def mofa_k_means(case: Case, seed: int) -> np.ndarray:
    """mofapy2's defaults, on views of equal variance. It handles absent rows itself."""
    from mofapy2.run.entry_point import entry_point

    views = [x[:, np.nanstd(x, axis=0) > 0].astype(float) for x in _each_view(case, _assay)]
    binary = [np.isin(x[~np.isnan(x)], (0, 1)).all() for x in views]
    with contextlib.redirect_stdout(io.StringIO()):
        model = entry_point()
        model.set_data_options(scale_views=True)
        model.set_data_matrix(
            [[x] for x in views], ["bernoulli" if flag else "gaussian" for flag in binary]
        )
        model.set_model_options()
        model.set_train_options(seed=seed, quiet=True)
        model.build()
        model.run()
    return _k_means(model.model.nodes["Z"].getExpectation(), case.k, seed)


# Media, mixed tables and the suite


def _scaled(x: np.ndarray) -> np.ndarray:
    """Tf-idf for thin counts, unit rows for thin weights, and z-scores for the rest."""
    filled = np.count_nonzero(x) / x.size
    if filled < 0.25 and _is_counts(x):
        return TfidfTransformer(sublinear_tf=True).fit_transform(x).toarray()
    return normalize(x) if filled < 0.1 else _standardised(x)


def _directions(x: np.ndarray) -> np.ndarray:
    """Centred rows of unit length, so that distances are cosine, at a total variance of 1."""
    return _unit_variance(normalize(x - x.mean(axis=0)))


def _joined_columns(case: Case) -> np.ndarray:
    return np.hstack(_imputed(_each_view(case, lambda _, x: _directions(_scaled(x)))))


def media_snf(case: Case, seed: int) -> np.ndarray | None:
    if len(case.truth) > SNF_MAX_ROWS:
        return None
    return _snf(_imputed(_each_view(case, lambda _, x: _unit_variance(_scaled(x)))), case.k, seed)


def media_k_means(case: Case, seed: int) -> np.ndarray:
    return _k_means(_joined_columns(case), case.k, seed)


def media_spectral(case: Case, seed: int) -> np.ndarray:
    return _spectral(_joined_columns(case), case.k, seed)


def mixed_k_means(case: Case, seed: int) -> np.ndarray:
    """Z-scores, with the median for a missing number, beside a 0/1 column for each level."""
    (table,) = case.views.values()
    numbers = table.select_dtypes("number")
    table = table.fillna(numbers.median())
    if not numbers.empty:
        table[numbers.columns] = _standardised(table[numbers.columns])
    return _k_means(data.dense(table), case.k, seed)


def _joined_components(case: Case, seed: int) -> np.ndarray:
    def prepare(_, x):
        return _directions(PCA(min(40, *x.shape), random_state=seed).fit_transform(_scaled(x)))

    return np.hstack(_imputed(_each_view(case, prepare)))


def suite_k_means(case: Case, seed: int) -> np.ndarray:
    return _k_means(_joined_components(case, seed), case.k, seed)


def suite_spectral(case: Case, seed: int) -> np.ndarray:
    return _spectral(_joined_components(case, seed), case.k, seed)


PEERS: dict[str, dict[str, Callable[[Case, int], np.ndarray | None]]] = {
    "cells": {"scanpy": scanpy_leiden, "WNN": wnn_leiden},
    "cohorts": {"SNF": cohort_snf, "MOFA": mofa_k_means},
    "media": {"SNF": media_snf, "k-means": media_k_means, "spectral": media_spectral},
    "mixed": {"k-means": mixed_k_means},
    "suite": {"k-means": suite_k_means, "spectral": suite_spectral},
}


def run(family: str, name: str, seed: int) -> list[dict]:
    """A row of scores for each of the family's peers that applies to this set and seed."""
    case, rows = data.load(name, seed), []
    for method, peer in PEERS[family].items():
        if seed > 0 and (family, method) in SLOW:
            continue
        with warnings.catch_warnings(action="ignore"):
            labels = peer(case, seed)
        if labels is not None:
            measured = scores(case.truth, labels)
            row = {"family": family, "set": name, "method": method, "seed": seed}
            rows.append(row | {measure: measured[measure] for measure in ("ACC", "NMI", "ARI")})
    return rows
