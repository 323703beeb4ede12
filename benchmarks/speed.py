"""Time and peak memory of each operation: ``python -m benchmarks.speed [PART...]``.

Each case runs in a process of its own, so that its peak memory is its own.
"""

import resource
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io, sparse

import dccmvc
from benchmarks.loads import apart, command, dense_view, drawn_up, peak_gb, sparse_view
from benchmarks.tables import show, timed
from dccmvc import DCCMVC, read_views
from dccmvc.metrics import accuracy


def views_of(shape: str, n: int, k: int, rng) -> tuple[dict, np.ndarray]:
    if shape == "real":
        return drawn_up("PBMC10k", n, rng)
    truth = rng.integers(k, size=n)
    widths = {"10 views": [100, 30] * 5, "wide": [1000, 300]}.get(shape, [100, 30])
    views = {f"view{v + 1}": dense_view(truth, width, rng) for v, width in enumerate(widths)}
    if shape == "mixed":
        levels = np.array(list("abcd"))[np.digitize(views["view2"][:, :10], [-1, 0, 1])]
        views["view2"] = pd.DataFrame(levels).join(pd.DataFrame(views["view2"]).add_prefix("x"))
    return views, truth


def operations_on(shape: str, n: int, k: int) -> dict:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(1)
    views, truth = views_of(shape, n, k, rng)
    batch, few = rng.integers(10, size=n), dict(enumerate(truth[:200]))
    about = pd.DataFrame({"age": rng.random(n), "site": batch, "dead": batch % 2})
    first, *_, last = views
    with tempfile.TemporaryDirectory() as name:
        folder, small = Path(name), {view: x[:300] for view, x in views.items()}
        dccmvc.write_report(DCCMVC(2).fit(small), small, folder / "r.html")  # for the imports
        model, seconds = timed(DCCMVC(k, random_state=0).fit, views)
        row = {"ACC": accuracy(truth, model.labels_), "fit": seconds}
        steps = {
            "fit, automatic K": lambda: DCCMVC(random_state=0).fit(views),
            "fit, 10 batches": lambda: DCCMVC(k, random_state=0).fit(views, batch=batch),
            "cut": lambda: model.cut(k + 1),
            "subcluster": lambda: model.subcluster(views, 0, 2),
            "predict": lambda: model.predict(views),
            "transform": lambda: model.transform(views),
            "diagnose": lambda: model.diagnose(views),
            "impute": lambda: model.impute({first: views[first]}, last),
            "retrieve 100": lambda: model.retrieve({first: views[first][:100]}, views),
            "explain": lambda: model.explain(views),
            "associate": lambda: model.associate(views, about),
            "survival": lambda: model.survival(views, about["age"], about["dead"]),
            "annotate": lambda: model.annotate(views, few),
            "learn_labels": lambda: model.learn_labels(views, truth),
            "assign a new batch": lambda: model.assign(views, batch="new"),
            "save": lambda: model.save(folder / "m"),
            "load": lambda: DCCMVC.load(folder / "m"),
            "report": lambda: dccmvc.write_report(model, views, folder / "r.html"),
        }
        row |= {step: timed(run)[1] for step, run in steps.items()}
        row |= {"report MB": (folder / "r.html").stat().st_size / 1e6, "peak GB": peak_gb()}
        files = [saved(x, folder / view) for view, x in views.items()]
        row["`cluster`"] = command("cluster", *files, "-k", k, "-o", folder / "out")
        for job in ("predict", "explain"):
            row[f"`{job}`"] = command(job, folder / "out/model.dccmvc", *files, "-o", folder / job)
    return row


def saved(x, stem: Path) -> Path:
    if isinstance(x, pd.DataFrame):
        x.rename(columns="c{}".format).to_csv(path := stem.with_suffix(".csv"), index=False)
    elif sparse.issparse(x):
        sparse.save_npz(path := stem.with_suffix(".npz"), x, compressed=False)
    else:
        np.save(path := stem.with_suffix(".npy"), x)
    return path


def operations() -> None:
    shapes = {f"{n:,} rows": ("", n, 5) for n in (1000, 10_000, 100_000, 1_000_000)}
    shapes |= {own: (own, 10_000, 5) for own in ("10 views", "wide", "mixed")}
    shapes |= {"K = 50": ("", 10_000, 50), "real": ("real", 100_000, 7)}
    rows = {title: apart(operations_on, *shape) for title, shape in shapes.items()}
    show("Seconds for each operation", pd.DataFrame(rows).rename_axis(""))


def readers() -> None:
    import anndata

    rng = np.random.default_rng(0)
    x = rng.normal(size=(60_000, 200)).round(5)
    frame = pd.DataFrame(x, [f"s{i}" for i in range(len(x))], [f"f{j}" for j in range(200)])
    thin = sparse_view(rng.integers(5, size=20_000), 5000, rng)
    genes = frame.rename(lambda name: f"ENSG{name[1:]}").rename_axis("gene_id")
    long = frame[:10_000].stack().rename_axis(["sample", "feature"]).rename("value")
    formats = {
        "t.csv": (frame.to_csv, lambda path: pd.read_csv(path, index_col=0)),
        "t.xlsx": (frame[:1000].to_excel, lambda path: pd.read_excel(path, engine="calamine")),
        "t.parquet": (frame.to_parquet, pd.read_parquet),
        "t.npy": (lambda path: np.save(path, x), np.load),
        "t.mat": (lambda path: io.savemat(path, {"X1": x}), io.loadmat),
        "t.mtx": (lambda path: io.mmwrite(path, thin), io.mmread),
        "t.h5ad": (anndata.AnnData(frame).write_h5ad, anndata.read_h5ad),
        "genes.tsv": (partial(genes.to_csv, sep="\t"), partial(pd.read_csv, sep="\t", index_col=0)),
        "long.csv": (long.to_csv, lambda path: pd.read_csv(path, index_col=[0, 1]).unstack()),
        "lists.parquet": (
            pd.DataFrame({"x": list(x)}).to_parquet,
            lambda path: np.stack(pd.read_parquet(path)["x"]),
        ),
    }
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, plain) in formats.items():
            write(path := Path(folder, name))
            times = [[timed(read, path)[1] for read in (read_views, plain)] for _ in range(3)]
            rows[name.removeprefix("t")] = path.stat().st_size / 1e6, *np.min(times, axis=0)
    table = pd.DataFrame.from_dict(
        rows, "index", columns=["MB", "seconds", "the format's own library"]
    )
    show("Readers", table.rename_axis("format"))


def wide_fit(path: Path, truth: np.ndarray) -> dict:
    warnings.simplefilter("ignore")
    DCCMVC(2).fit(np.eye(9))  # for the imports
    before = peak_gb()
    views, reading = timed(read_views, path)
    model, fitting = timed(DCCMVC(random_state=0).fit, views)
    row = {"seconds to read": reading, "to fit": fitting, "ACC": accuracy(truth, model.labels_)}
    return row | {"peak over the size as float32": (peak_gb() - before) / 0.54}


def wide() -> None:
    """A CSV of 450,000 probes in 300 samples, either way round."""
    rng, truth, rows = np.random.default_rng(0), np.arange(300) % 3, {}
    values = rng.integers(700, size=(300, 450_000), dtype=np.int16)
    values[:, :20_000] += rng.integers(300, size=(3, 20_000), dtype=np.int16)[truth]
    spelt = np.array([f"{i / 1000:.3f}" for i in range(1000)], object)
    axes = [f"S{i}" for i in range(300)], [f"cg{j:08d}" for j in range(450_000)]
    for title, table, (down, across) in (
        ("probes in rows", values.T.copy(), axes[::-1]),
        ("probes in columns", values, axes),
    ):
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            print("", *across, sep=",", file=file)
            for name, row in zip(down, table, strict=True):
                print(name, ",".join(spelt[row]), sep=",", file=file)
            file.flush()
            rows[title] = apart(wide_fit, Path(file.name), truth)
    show("A very wide CSV", pd.DataFrame(rows).T.rename_axis(""))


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
    parts = {part.__name__: part for part in (operations, readers, wide, disk)}
    for name in sys.argv[1:] or parts:
        parts[name]()
