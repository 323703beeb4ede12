"""Every peer beside dccmvc, on the suite. Needs ``pip install -r benchmarks/requirements.txt``.

Peers get dccmvc's prepared views, and their times leave the preparation out; dccmvc's includes it.
"""

import argparse
import contextlib
import io
import signal
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.cluster import KMeans, SpectralClustering

from benchmarks import data
from benchmarks.suite import timed
from benchmarks.tables import SEEDS, show
from dccmvc import DCCMVC
from dccmvc.metrics import scores
from dccmvc.views import as_views

SINGLE_CELL = ("PBMC10k", "SNARE")
SLOW = ("SCM", "MFLVC", "WNN")


def k_means(views, k, seed):
    return KMeans(k, n_init=10, random_state=seed).fit_predict(np.hstack(views))


def spectral(views, k, seed):
    model = SpectralClustering(k, affinity="nearest_neighbors", n_neighbors=15, random_state=seed)
    return model.fit_predict(np.hstack(views))


def polyclustx(name):
    def run(views, k, seed):
        from polyclustx import get_model

        extra = {"embedding_dim": k + 1} if name == "lmgec" else {}
        return get_model(name)(n_clusters=k, random_state=seed, **extra).fit_predict(views)

    return run


def mofa(views, k, seed):
    from mofapy2.run.entry_point import entry_point

    model = entry_point()
    model.set_data_options(scale_views=True)
    model.set_data_matrix([[view.astype(float)] for view in views], ["gaussian"] * len(views))
    model.set_model_options(factors=min(max(10, k), 30))
    model.set_train_options(iter=100, convergence_mode="fast", seed=seed + 1, quiet=True)
    model.build()
    model.run()
    return k_means([model.model.nodes["Z"].getExpectation()], k, seed)


def wnn(views, k, seed):
    """muon's weighted nearest neighbours, with Leiden's resolution bisected to give K groups."""
    import muon
    import scanpy

    cells = muon.MuData({f"v{v}": scanpy.AnnData(view) for v, view in enumerate(views)})
    for modality in cells.mod.values():
        scanpy.pp.neighbors(modality, use_rep="X", random_state=seed)
    muon.pp.neighbors(cells, random_state=seed)
    low, high = 0.001, 4.0
    for _ in range(10):
        resolution = np.sqrt(low * high)
        scanpy.tl.leiden(cells, resolution, random_state=seed, flavor="igraph", n_iterations=2)
        labels = cells.obs["leiden"].cat.codes.to_numpy()
        if labels.max() + 1 == k:
            break
        low, high = (resolution, high) if labels.max() + 1 < k else (low, resolution)
    return labels


PEERS = {
    "k-means": k_means,
    "spectral": spectral,
    "LMGEC": polyclustx("lmgec"),
    "SCM": polyclustx("scm"),
    "MFLVC": polyclustx("mflvc"),
    "MOFA": mofa,
    "WNN": wnn,
}


class OutOfTime(BaseException):
    """Not an ``Exception``, so that no peer catches it."""


def capped(seconds, peer, *arguments):
    def stop(*_):
        raise OutOfTime

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(seconds)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return peer(*arguments)
    except OutOfTime:
        return None
    finally:
        signal.alarm(0)


def size(name):
    case = data.load(name, 0)
    return len(case.truth) * len(case.views)


def runs(name, seed, cap, slow_seeds, given_up):
    """Sets come smallest first, and a peer that ran out of time is not tried on larger ones."""
    case = data.load(name, seed)
    model, seconds = timed(DCCMVC(case.k, random_state=seed).fit, case.views)
    yield {"method": "dccmvc", "seconds": seconds} | scores(case.truth, model.labels_)
    samples = model.model_.samples(as_views(case.views), None)
    views = [view.copy() for view in samples.prepared(np.arange(len(case.truth))).views]
    for method, peer in PEERS.items():
        if (method == "WNN" and name not in SINGLE_CELL) or (method in SLOW and seed >= slow_seeds):
            continue
        if method in given_up:
            yield {"method": method}
            continue
        limit = 6 * cap if method == "WNN" else cap  # it compiles on every call
        labels, seconds = timed(capped, limit, peer, views, case.k, seed)
        if labels is None:
            given_up.add(method)
        yield {"method": method, "seconds": seconds} | (
            {} if labels is None else scores(case.truth, labels)
        )


def cell(values, digits):
    if values.isna().any():
        return "capped"
    spread = f" ±{values.std():.{digits}f}" if len(values) > 1 else ""
    return (
        f"{values.mean():.{digits}f}{spread}".replace("0.", ".")
        if digits == 3
        else f"{values.mean():.{digits}f}"
    )


def report(results: pd.DataFrame, figure_path: Path) -> None:
    methods = list(results["method"].unique())
    grouped = results.groupby(["set", "method"], sort=False)
    means = grouped.mean().unstack(sort=False)
    acc, seconds = means["ACC"], means["seconds"]
    summary = pd.DataFrame(
        {
            "sets finished": acc.count(),
            "ACC": acc.mean(),
            "dccmvc's ACC on those": {m: acc["dccmvc"][acc[m].notna()].mean() for m in methods},
            "seconds": seconds.sum(),
            "dccmvc's seconds": {m: seconds["dccmvc"][seconds[m].notna()].sum() for m in methods},
        }
    )
    show("Means", summary.loc[methods].rename_axis("method"))
    best = acc.drop(columns="dccmvc")
    losses = pd.DataFrame(
        {"dccmvc": acc["dccmvc"], "best peer": best.idxmax(axis=1), "its ACC": best.max(axis=1)}
    )
    show("Where a peer is ahead", losses[losses["its ACC"] > losses["dccmvc"] + 5e-4])
    for measure, digits in (("ACC", 3), ("NMI", 3), ("purity", 3), ("seconds", 2)):
        show(measure, grouped[measure].apply(cell, digits).unstack(sort=False)[methods].fillna(""))
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axis = figure.subplots()
    common = acc.loc[:, acc.count() > len(acc) / 2].dropna()
    for method in common:
        point = seconds.loc[common.index, method].sum(), common[method].mean()
        axis.plot(*point, "o", color="#0072B2" if method == "dccmvc" else "#777777")
        axis.annotate(method, point, xytext=(6, 3), textcoords="offset points")
    axis.set(
        xscale="log",
        xlabel="seconds in all",
        ylabel="mean ACC",
        title=f"The {len(common)} sets that these methods all finished",
    )
    axis.margins(0.15)
    figure.savefig(figure_path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=int, default=60, help="seconds for one run of a peer")
    parser.add_argument("--slow-seeds", type=int, default=3, help="seeds for SCM, MFLVC and WNN")
    parser.add_argument("--out", type=Path, default=Path("out-peers"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    options.out.mkdir(exist_ok=True)
    rows, given_up = [], set()
    for name in sorted(data.names(), key=size):
        for seed in SEEDS:
            rows += [
                {"set": name} | row
                for row in runs(name, seed, options.cap, options.slow_seeds, given_up)
            ]
        pd.DataFrame(rows).to_csv(options.out / "runs.csv", index=False)
    report(pd.DataFrame(rows), options.out / "peers.png")
