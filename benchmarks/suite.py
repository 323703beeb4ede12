"""Accuracy and time on the suite with default settings, beside k-means in the same run."""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from benchmarks import data
from benchmarks.tables import SEEDS, show
from dccmvc import DCCMVC
from dccmvc.metrics import accuracy


def k_means(views: list, k: int, seed: int) -> np.ndarray:
    """The baseline. A missing cell gets its column's mean."""
    x = StandardScaler().fit_transform(data.joined(views))
    if np.isnan(x.sum()):
        x = np.nan_to_num(x, copy=False)
    return KMeans(k, n_init=10, random_state=seed).fit_predict(x)


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def run(name: str, seed: int) -> dict:
    case, thinned = data.load(name, seed), data.load(name, seed, incomplete=True)
    model, seconds = timed(DCCMVC(case.k, random_state=seed).fit, case.views)
    labels, baseline = timed(k_means, case.views, case.k, seed)
    partial = DCCMVC(case.k, random_state=seed).fit(thinned.views)
    return {
        "set": name,
        "ACC": accuracy(case.truth, model.labels_),
        "seed's ACC": accuracy(case.truth, model.seed_labels_),
        "incomplete": accuracy(case.truth, partial.labels_),
        "its seed": accuracy(case.truth, partial.seed_labels_),
        "seconds": seconds,
        "k-means ACC": accuracy(case.truth, labels),
        "k-means seconds": baseline,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run("SNARE", 0)  # the first call of each library is slow
    by_set = pd.DataFrame(run(n, seed) for n in data.names() for seed in SEEDS).groupby(
        "set", sort=False
    )
    table = by_set.mean()
    table.insert(1, "worst seed", by_set["ACC"].min())
    show("The suite", table, with_mean=True)
    ours, theirs = table["seconds"].sum(), table["k-means seconds"].sum()
    print(f"{ours:.1f} s against k-means' {theirs:.1f} s: {ours / theirs:.2f} times its time")
