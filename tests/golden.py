"""Small fits that cover all that a model file stores, and the answers that each must keep giving.

``python -m tests.golden FOLDER`` writes a model and its answers for each case. The inputs come from
``RandomState``, whose stream NumPy never changes. A case that has been released must stay as it is.
"""

import sys
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import DCCMVC
from dccmvc.training import PRESETS

N = 150
GROUPS = np.arange(N) % 3
FITTED, NEW = slice(120), slice(120, None)


@dataclass
class Case:
    views: dict
    params: dict = field(default_factory=dict)
    batch: np.ndarray | None = None
    labels: np.ndarray | None = None

    def rows(self, rows):
        views = {v: x.iloc[rows] if hasattr(x, "iloc") else x[rows] for v, x in self.views.items()}
        return views, None if self.batch is None else self.batch[rows]


def _blobs(rng, width):
    return 1.5 * rng.normal(size=(3, width))[GROUPS] + rng.normal(size=(N, width))


def _counts(rng, width, level):
    rates = rng.lognormal(0, 1, width) * rng.lognormal(0, 0.8, (3, width))[GROUPS]
    return rng.poisson(level * rng.lognormal(0, 0.5, (N, 1)) * rates)


def _named(values, prefix):
    return pd.DataFrame(values, [f"patient{i}" for i in range(N)]).add_prefix(prefix)


def _by_kind(**views):
    return Case(views, {"kinds": {name: name for name in views}})


def numbers(rng):
    return _by_kind(
        continuous=_blobs(rng, 8) + 1e6,
        amounts=np.exp(_blobs(rng, 7) / 2),
        embedding=_blobs(rng, 9) * np.linspace(5, 1, 9),
        binary=_blobs(rng, 10) > 0,
    )


def counts(rng):
    return _by_kind(rna=_counts(rng, 60, 3), antibody=_counts(rng, 12, 80))


def normalised(rng):
    sizes = {"rna": (40, 2), "antibody": (10, 50), "words": (60, 0.1)}
    return _by_kind(**{kind: np.log1p(_counts(rng, *size)) for kind, size in sizes.items()})


def bags(rng):
    sizes = {"words": (70, 0.1), "peaks": (80, 0.08), "graph": (50, 0.1)}
    return _by_kind(**{k: sparse.csr_array(_counts(rng, *size)) for k, size in sizes.items()})


def wide(rng):
    """More genes than are kept, and more columns than imputation models one by one."""
    rna = sparse.csr_array(_counts(rng, 2050, 0.1).astype(np.float32))
    return _by_kind(rna=rna, continuous=_blobs(rng, 610))


def categories(rng):
    answers = np.array(["Red", "green", "blue", "grey"])[np.digitize(_blobs(rng, 4), [-1, 0, 1])]
    table = _named(answers, "q").assign(age=50 + 9 * _blobs(rng, 1))
    table.iloc[::7, 1] = None
    return Case({"survey": table, "lab": _named(_blobs(rng, 6), "x")})


def gaps(rng):
    a, b = _blobs(rng, 12), _counts(rng, 30, 5).astype(float)
    a[rng.random_sample(a.shape) < 0.1], b[rng.random_sample(b.shape) < 0.05] = np.nan, np.nan
    a[::5], b[1::5] = np.nan, np.nan
    return Case({"a": _named(a, "a"), "b": _named(b, "b")}, {"n_clusters": "auto"})


def batches(rng):
    batch = rng.randint(2, size=N)
    a = _blobs(rng, 12) + 4 * rng.normal(size=(2, 12))[batch]
    b = _blobs(rng, 6) + 4 * rng.normal(size=(2, 6))[batch]
    return Case({"a": a, "b": b}, batch=np.array(["north", "south"])[batch])


def reference(rng):
    """Two labs with other panels, and learnt labels."""
    own = batches(rng)
    own.views["a"][own.batch == "north", 8:] = np.nan
    return replace(own, labels=np.array(["T", "B", "NK"])[GROUPS])


def paper(rng):
    return Case({"a": _blobs(rng, 12), "b": _blobs(rng, 5)}, {"preset": "paper"})


CASES = {
    make.__name__: make
    for make in (
        numbers,
        counts,
        normalised,
        bags,
        wide,
        categories,
        gaps,
        batches,
        reference,
        paper,
    )
}

SINCE = {"reference": 3}  # the first format that has a case, where that is not 1


def case(name):
    return CASES[name](np.random.RandomState(0))


def answers(model, own):
    """What the model gives for new rows, with every view and with each one left out."""
    views, batch = own.rows(NEW)
    found = {}
    for absent in ("nothing", *views):
        given = {name: x for name, x in views.items() if name != absent}
        found[f"probabilities without {absent}"] = model.predict_proba(given, batch=batch)
        found[f"embedding without {absent}"] = model.transform(given, batch=batch)
        wanted = None if absent == "nothing" else [absent]
        for name, table in model.impute(given, wanted, batch=batch).items():
            table = pd.get_dummies(pd.DataFrame(table)).iloc[:10, :60]
            found[f"{name} imputed without {absent}"] = table.to_numpy(float)
    for name, rows in model.decode(model.encode(views, batch=batch), batch=batch).items():
        found[f"{name} decoded"] = rows[:10, :60]
    if own.labels is not None:
        named = model.assign(views, batch=batch)
        found["labels"] = pd.get_dummies(named[["label", "label_confidence"]]).to_numpy(float)
    return found


def write(folder):
    small = {"encoder": (24, 16), "decoder": (16, 24), "private_size": 4, "learning_rate": 0.003}
    for name in CASES:
        own = case(name)
        views, batch = own.rows(FITTED)
        params = {"n_clusters": 3, "n_components": None if name == "paper" else 5} | own.params
        if name == "paper":
            params["preset"] = replace(PRESETS["paper"], **small)
        model = DCCMVC(**params, random_state=0).fit(views, batch=batch)
        if own.labels is not None:
            model.learn_labels(views, own.labels[FITTED], batch=batch)
        model.save(folder / f"{name}.dccmvc")
        np.savez_compressed(folder / f"{name}.npz", **answers(model, own))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write(Path(sys.argv[1]))
