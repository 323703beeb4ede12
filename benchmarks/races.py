"""Speed beside other tools, on the same float32 input: ``python -m benchmarks.races [PART...]``.

Each race runs in a process of its own, with both sides warm. ``scanpy`` and ``wnn`` need
``pip install -r benchmarks/requirements.txt``.
"""

import subprocess
import sys
import tempfile
import timeit
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import data, peers
from benchmarks.loads import apart, command, dense_view, drawn_up, peak_gb
from benchmarks.tables import show, timed
from dccmvc import DCCMVC
from dccmvc.metrics import ari


def race(cases: list[tuple], ours, theirs) -> dict:
    """Total seconds and mean ARI. A case is the truth, our arguments and theirs."""
    warnings.simplefilter("ignore")
    DCCMVC(2).fit(np.random.default_rng(0).random((99, 5)))
    row = {}
    for side, (run, prefix) in enumerate([(ours, ""), (theirs, "their ")], 1):
        runs = [timed(run, *case[side]) for case in cases]
        row[f"{prefix}seconds"] = sum(seconds for _, seconds in runs)
        row[f"{prefix}ARI"] = np.mean([ari(c[0], r[0]) for c, r in zip(cases, runs, strict=True)])
        row.setdefault("peak GB", peak_gb())
    return row


def fit(views, k="auto", batch=None):
    return DCCMVC(k, random_state=0).fit(views, batch=batch).labels_


def k_means(x, k, *steps):
    return make_pipeline(*steps, KMeans(k, n_init=10, random_state=0)).fit_predict(x)


def single(case: data.Case) -> data.Case:
    return replace(case, views={name: x.astype(np.float32) for name, x in case.views.items()})


def suite() -> dict:
    cases = [single(data.load(name, 0)) for name in data.names("suite")]
    joined = [np.nan_to_num(data.joined(case.views)) for case in cases]
    both = zip(cases, joined, strict=True)
    return race(
        [(c.truth, (c.views, c.k), (x, c.k, StandardScaler())) for c, x in both], fit, k_means
    )


def scanpy() -> dict:
    import scanpy as sc

    def usual(counts):
        cells = sc.AnnData(sparse.csr_matrix(counts, copy=True))
        sc.pp.normalize_total(cells, target_sum=1e4)
        sc.pp.log1p(cells)
        sc.pp.pca(cells)
        sc.pp.neighbors(cells)
        sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
        return cells.obs["leiden"].cat.codes

    warnings.simplefilter("ignore")
    views, truth = drawn_up("snare_cortex", 100_000, np.random.default_rng(0))
    usual(views["rna"][:10_000])  # it compiles its search
    return race([(truth, ({"rna": views["rna"]},), (views["rna"],))], fit, usual)


def wnn() -> dict:
    warnings.simplefilter("ignore")
    cases = [single(data.load(name, 0)) for name in data.names("cells")]
    cases = [case for case in cases if len(case.views) > 1]
    peers.wnn_leiden(cases[0], 0, search=False)  # likewise
    both = [(c.truth, (c.views, "auto", c.batch), (c, 0, False)) for c in cases]
    return race(both, fit, peers.wnn_leiden)


def planted(n: int, k: int, widths: tuple[int, int], *steps) -> dict:
    rng = np.random.default_rng(0)
    truth = rng.integers(k, size=n)
    x = np.hstack([dense_view(truth, width, rng) for width in widths])
    views = [own.copy() for own in np.hsplit(x, [widths[0]])]
    return race([(truth, (views, k), (x, k, *steps))], fit, k_means)


def million() -> dict:
    """One of the 20 groups holds 0.1 % of the rows."""
    rng, found = np.random.default_rng(0), []
    truth = rng.choice(20, 10**6, p=np.r_[np.full(19, 0.999 / 19), 0.001])
    views = [dense_view(truth, width, rng) for width in (200, 50)]
    case = truth, (views, 20), (np.hstack(views), 20, StandardScaler(), PCA(50))
    row = race([case], lambda *own: found.append(fit(*own)) or found[0], k_means)
    rare = found[0] == np.bincount(found[0][truth == 19]).argmax()
    return row | {
        "rare group's overlap": (rare & (truth == 19)).sum() / (rare | (truth == 19)).sum()
    }


def medians(ours, theirs, repeats: int) -> dict:
    times = np.median(
        [[timeit.timeit(f, number=1) for f in (ours, theirs)] for _ in range(repeats)], 0
    )
    return dict(zip(["seconds", "their seconds"], times, strict=True))


def predict() -> dict:
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=500)
    with tempfile.TemporaryDirectory() as name:
        files, model = [Path(name, f"{view}.csv") for view in "ab"], Path(name, "model.dccmvc")
        for file, width in zip(files, (200, 50), strict=True):
            pd.DataFrame(dense_view(truth, width, rng)).add_prefix(file.stem).to_csv(file)
        command("cluster", *files, "--no-report", "-o", name)
        return medians(
            lambda: command("predict", model, *files, "--force", "-o", Path(name, "new")),
            lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True),
            5,
        )


def one_row() -> dict:
    rng = np.random.default_rng(0)
    x = dense_view(rng.integers(20, size=3000), 250, rng)
    ours = DCCMVC(20).fit(np.hsplit(x, [200]))
    theirs = make_pipeline(StandardScaler(), PCA(50), KMeans(20)).fit(x)
    return medians(
        lambda: ours.predict(np.hsplit(x[:1], [200])), lambda: theirs.predict(x[:1]), 200
    )


PARTS = {
    "suite": (suite,),
    "scanpy": (scanpy,),
    "wnn": (wnn,),
    "400": (planted, 12_000, 400, (50, 20)),
    "1000": (planted, 30_000, 1000, (50, 20)),
    "million": (million,),
    "predict": (predict,),
    "row": (one_row,),
}

if __name__ == "__main__":
    table = pd.DataFrame({name: apart(*PARTS[name]) for name in sys.argv[1:] or PARTS}).T
    table.insert(0, "time over theirs", table["seconds"] / table["their seconds"])
    show("Races", table.rename_axis("race"))
