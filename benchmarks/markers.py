"""Markers beside scanpy's, on the RNA of the cell sets: python -m benchmarks.markers [SET ...]

Both sides get the same sparse table and the same clusters, with batches ignored. The seconds of
``explain`` include giving each row its cluster; scanpy's include normalising raw counts.
"""

import sys
import warnings
from time import perf_counter

import numpy as np
import pandas as pd
import scanpy
from scipy import sparse

from benchmarks import data
from dccmvc import DCCMVC
from dccmvc.preprocessing.scaler import is_raw

TOP, REPEATS = 10, 3
METHODS = {"wilcoxon": "wilcoxon", "default": None}


def timed(function, *arguments):
    """The result, and the least of a few timings, so that compiling does not count."""
    seconds = []
    for _ in range(REPEATS):
        start = perf_counter()
        result = function(*arguments)
        seconds.append(perf_counter() - start)
    return result, min(seconds)


def ours(model, x) -> dict[int, set]:
    return model.explain(x, TOP).groupby("cluster")["feature"].agg(set).to_dict()


def theirs(x, labels, method) -> dict[int, set]:
    cells = scanpy.AnnData(sparse.csr_matrix(x, copy=True))
    cells.obs["cluster"] = pd.Categorical(labels.astype(str))
    if is_raw(x):
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
    groups = list(map(str, np.flatnonzero(np.bincount(labels) > 1)))  # it refuses a single cell
    scanpy.tl.rank_genes_groups(cells, "cluster", groups=groups, method=method, n_genes=TOP)
    names = cells.uns["rank_genes_groups"]["names"]
    return {int(cluster): set(map(int, names[cluster])) for cluster in names.dtype.names}


def compare(case: data.Case) -> dict:
    x = data.dense(case.views["rna"]).astype(np.float32)
    x = sparse.csr_array(x[~np.isnan(x).any(axis=1)])
    model = DCCMVC(case.k, kinds={"view1": "rna"}, random_state=0).fit(x)
    found, seconds = timed(ours, model, x)
    row = {"cells": x.shape[0], "genes": x.shape[1], "K": case.k, "explain s": seconds}
    for name, method in METHODS.items():
        peer, row[f"{name} s"] = timed(theirs, x, model.labels_, method)
        shares = [len(found[cluster] & own) / TOP for cluster, own in peer.items()]
        row |= {f"{name} in common": np.mean(shares), f"{name} least": min(shares)}
    return row


def main() -> None:
    warnings.simplefilter("ignore")
    cases = map(data.read, sys.argv[1:] or data.names("cells"))
    rows = {case.name: compare(case) for case in cases if "rna" in case.views}
    print(pd.DataFrame.from_dict(rows, "index").round(2).to_string())


if __name__ == "__main__":
    main()
