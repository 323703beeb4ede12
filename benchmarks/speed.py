"""Time and peak memory: ``python -m benchmarks.speed [targets|operations|readers|disk]``.

Each case runs in a process of its own, so that its peak memory is its own. Linux only.
"""

import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dccmvc
from benchmarks.tables import show, timed
from dccmvc import DCCMVC, read_views
from dccmvc.metrics import accuracy

COMMAND = [sys.executable, "-m", "dccmvc"]


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gb() -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9


def command(*arguments, **options) -> float:
    start = time.perf_counter()
    subprocess.run(
        [*COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, **options
    )
    return time.perf_counter() - start


def dense_view(truth, width, rng, out=None):
    centres = rng.standard_normal((truth.max() + 1, width), np.float32)
    out = np.empty((len(truth), width), np.float32) if out is None else out
    for start in range(0, len(truth), 20_000):
        own = truth[start : start + 20_000]
        out[start : start + 20_000] = centres[own] + rng.standard_normal(
            (len(own), width), np.float32
        )
    return out


def sparse_view(truth, width, rng):
    """Counts, 2 % filled: one cell in each run of 50 columns, often the cluster's own."""
    runs = width // 50
    own = rng.integers(50, size=(truth.max() + 1, runs), dtype=np.int32)
    columns = np.empty((len(truth), runs), np.int32)
    for start in range(0, len(truth), 5000):
        usual = own[truth[start : start + 5000]]
        other = rng.integers(150, size=usual.shape, dtype=np.int32)
        columns[start : start + 5000] = np.where(other < 100, other % 50, usual) + 50 * np.arange(
            runs
        )
    counts = rng.integers(1, 5, columns.size, dtype=np.uint8).astype(np.float32)
    starts = np.arange(len(truth) + 1, dtype=np.int32) * runs
    return sparse.csr_array((counts, columns.ravel(), starts), (len(truth), width))


def pipeline(k):
    return make_pipeline(StandardScaler(), PCA(50), KMeans(k, n_init=10, random_state=0))


def million(rare: bool) -> dict:
    rng = np.random.default_rng(0)
    shares = np.r_[np.full(19, 0.999 / 19), 0.001] if rare else None
    truth = rng.choice(20, 10**6, p=shares)
    views = [dense_view(truth, width, rng) for width in (200, 50)]
    model, seconds = timed(DCCMVC(20, random_state=0).fit, views)
    found, small = model.labels_ == np.bincount(model.labels_[truth == 19]).argmax(), truth == 19
    row = {
        "seconds": seconds,
        "ACC": accuracy(truth, model.labels_),
        "GB over input": peak_gb() - 1,
    }
    row["overlap with cluster 20"] = (found & small).sum() / (found | small).sum()
    labels, row["k-means seconds"] = timed(pipeline(20).fit_predict, np.hstack(views))
    return row | {"k-means ACC": accuracy(truth, labels)}


def wide_counts() -> dict:
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=200_000)
    counts, other = sparse_view(truth, 30_000, rng), dense_view(truth, 100, rng)
    size = (counts.data.nbytes + counts.indices.nbytes + other.nbytes) / 1e9
    model, seconds = timed(DCCMVC(20, random_state=0).fit, [counts, other])
    return {
        "seconds": seconds,
        "ACC": accuracy(truth, model.labels_),
        "input GB": size,
        "peak GB": peak_gb(),
    }


def latencies() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=3000)
    views = [dense_view(truth, width, rng) for width in (200, 50)]
    ours, theirs = DCCMVC(20).fit(views), pipeline(20).fit(np.hstack(views))
    row, joined = [view[:1] for view in views], np.hstack(views)[:1]
    pairs = {
        "predict one row, against the k-means pipeline": (
            lambda: ours.predict(row),
            lambda: theirs.predict(joined),
            200,
        ),
        "dccmvc --help, against import torch": (
            lambda: command("--help"),
            lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True),
            3,
        ),
    }
    rows = {
        name: [1000 * np.median(timeit.repeat(f, number=1, repeat=repeats)) for f in (a, b)]
        for name, (a, b, repeats) in pairs.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["ms", "baseline ms"])
    return table.assign(ratio=table["ms"] / table["baseline ms"]).rename_axis("")


def targets() -> None:
    cases = {"equal clusters": apart(million, False), "one of 0.1 %": apart(million, True)}
    show("1,000,000 rows of 200 and 50 columns, K = 20", pd.DataFrame(cases).T.rename_axis(""))
    show(
        "200,000 × 30,000 counts with 100 dense columns",
        pd.DataFrame([apart(wide_counts)], ["fit"]).rename_axis(""),
    )
    show("Latency", latencies())


def operations_on(n: int, n_views: int, k: int, is_sparse: bool) -> dict:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(1)
    truth = rng.integers(k, size=n)
    views = [dense_view(truth, 30 if v else 100, rng) for v in range(n_views)]
    if is_sparse:
        views[0] = sparse_view(truth, 5000, rng)
    DCCMVC(2).fit([view[:50] for view in views])  # the first call of each library is slow
    model, seconds = timed(DCCMVC(k, random_state=0).fit, views)
    row = {"ACC": accuracy(truth, model.labels_), "fit": seconds}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        steps = {
            "fit, automatic K": lambda: DCCMVC(random_state=0).fit(views),
            "predict": lambda: model.predict(views),
            "transform": lambda: model.transform(views),
            "impute": lambda: model.impute([*views[:-1], None], model.view_names_[-1:]),
            "retrieve 100": lambda: model.retrieve({"view1": views[0][:100]}, {"view2": views[1]}),
            "explain": lambda: model.explain(views),
            "save": lambda: model.save(folder / "m"),
            "load": lambda: DCCMVC.load(folder / "m"),
            "report": lambda: dccmvc.write_report(model, views, folder / "report.html"),
        }
        row |= {step: timed(run)[1] for step, run in steps.items()} | {"peak GB": peak_gb()}
        files = [
            folder / f"view{v + 1}.np{'z' if sparse.issparse(x) else 'y'}"
            for v, x in enumerate(views)
        ]
        for file, x in zip(files, views, strict=True):
            sparse.save_npz(file, x, compressed=False) if sparse.issparse(x) else np.save(file, x)
        row["`cluster`"] = command("cluster", *files, "-k", k, "-o", folder / "out")
        row["`predict`"] = command("predict", folder / "m", *files, "-o", folder / "new")
        row["`explain`"] = command("explain", folder / "m", *files, "-o", folder / "why")
    return row


def operations() -> None:
    shapes = [(n, 2, 5, False) for n in (500, 10_000, 100_000, 1_000_000)]
    shapes += [(10_000, 10, 5, False), (100_000, 2, 100, False), (100_000, 2, 5, True)]
    rows = {
        f"{n:,} rows, {v} views, K = {k}{', sparse' * thin}": apart(operations_on, n, v, k, thin)
        for n, v, k, thin in shapes
    }
    show("Seconds for each operation", pd.DataFrame(rows).rename_axis(""))


def readers() -> None:
    import anndata

    rng = np.random.default_rng(0)
    x = rng.normal(size=(60_000, 200)).round(5)
    frame = pd.DataFrame(x, [f"s{i}" for i in range(len(x))], [f"f{j}" for j in range(200)])
    thin = sparse_view(rng.integers(5, size=20_000), 5000, rng)
    formats = {
        "t.csv": (frame.to_csv, lambda path: pd.read_csv(path, index_col=0)),
        "t.xlsx": (frame[:1000].to_excel, lambda path: pd.read_excel(path, engine="calamine")),
        "t.parquet": (frame.to_parquet, pd.read_parquet),
        "t.npy": (lambda path: np.save(path, x), np.load),
        "t.mat": (lambda path: io.savemat(path, {"X1": x}), io.loadmat),
        "t.mtx": (lambda path: io.mmwrite(path, thin), io.mmread),
        "t.h5ad": (anndata.AnnData(frame).write_h5ad, anndata.read_h5ad),
    }
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, plain) in formats.items():
            write(path := Path(folder, name))
            times = [[timed(read, path)[1] for read in (read_views, plain)] for _ in range(3)]
            rows[path.suffix] = path.stat().st_size / 1e6, *np.min(times, axis=0)
    table = pd.DataFrame.from_dict(
        rows, "index", columns=["MB", "seconds", "the format's own library"]
    )
    show("Readers", table.rename_axis("format"))


def disk() -> None:
    """8 GB of views through the command, with the address space capped at 3 GB."""
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=2_000_000)
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, f"{view}.npy") for view in "ab"]
        for file, width in zip(files, (800, 200), strict=True):
            dense_view(
                truth, width, rng, np.lib.format.open_memmap(file, "w+", "f4", (len(truth), width))
            )
        cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)}
        row = {
            "`cluster` seconds": command(
                "cluster", *files, "-k", 20, "-o", Path(name, "out"), **cap
            )
        }
        row["`predict` seconds"] = command(
            "predict", Path(name, "out/model.dccmvc"), *files, "-o", Path(name, "new"), **cap
        )
        row["ACC"] = accuracy(truth, pd.read_csv(Path(name, "new/clusters.csv"))["cluster"])
    show("8 GB on disk under a 3 GB cap", pd.DataFrame([row], ["2,000,000 rows"]).rename_axis(""))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, operations, readers, disk)}
    for name in sys.argv[1:] or parts:
        parts[name]()
