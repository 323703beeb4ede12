"""Batches, panels that differ, and labels for new rows, beside Harmony and logistic regression.

The peers need ``pip install -r benchmarks/requirements.txt``. Their scores are kept in ``--out``
and used again, since they do not change with dccmvc.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import data, labs, peers
from benchmarks.tables import SEEDS, show, timed
from dccmvc import DCCMVC
from dccmvc.metrics import accuracy, ari

SETS = (*labs.REAL, *labs.LOST)


def joined(name: str, seed: int) -> dict:
    case = labs.load(name, seed)
    auto, given = (
        DCCMVC(k, random_state=seed).fit(case.views, batch=case.batch) for k in ("auto", case.k)
    )
    return {
        "mixing": labs.mixing(auto.transform(case.views, batch=case.batch), case),
        "ARI": ari(case.truth, auto.labels_),
        "ARI, K given": ari(case.truth, given.labels_),
    }


def carried(name: str, seed: int) -> dict:
    """Each batch in turn is left out of the reference. A novel row counts as wrong."""
    case, right = labs.load(name, seed), []
    for batch in np.unique(case.batch):
        old, new = (case.rows(np.flatnonzero((case.batch == batch) == own)) for own in (0, 1))
        views = labs.common_columns(old).views if name == "no antibodies" else old.views
        model = DCCMVC(random_state=seed).fit(views, batch=old.batch)
        model.learn_labels(views, old.truth, batch=old.batch)
        found = model.assign({view: new.views[view] for view in views}, batch="new")
        right.append((found["label"] == new.truth).mean())
    return {"labels carried": np.mean(right)}


def by_peers(name: str, seed: int) -> dict:
    case = labs.common_columns(labs.load(name, seed))
    points, usual, given = peers.harmony_leiden(case, seed)
    right = [
        (peers.scaled_regression(case, is_new) == case.truth[is_new]).mean()
        for is_new in np.unique(case.batch)[:, None] == case.batch
    ]
    return {
        "mixing": labs.mixing(points, case),
        "ARI": ari(case.truth, usual),
        "ARI, K given": ari(case.truth, given),
        "labels carried": np.mean(right),
    }


def means(run: Callable[[str, int], dict], names: tuple[str, ...], seeds=SEEDS) -> pd.DataFrame:
    rows = {name: pd.DataFrame(run(name, seed) for seed in seeds).mean() for name in names}
    return pd.DataFrame(rows).T.rename_axis("set")


def peer_scores(file: Path) -> pd.DataFrame:
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        means(by_peers, SETS).to_csv(file)
    return pd.read_csv(file, index_col="set")


def labs_and_labels(out: Path) -> None:
    ours = means(lambda *job: joined(*job) | carried(*job), SETS)
    both = ours.join(peer_scores(out / "batch_peers.csv"), rsuffix=": peer")
    columns = [column + end for column in ours for end in ("", ": peer")]
    show("Batches", both[columns], with_mean=True)


def random_batches(_: Path) -> None:
    def run(name: str, seed: int) -> dict:
        case = replace(data.load(name, seed), batch=None)
        batch = np.random.default_rng([seed, 1]).integers(3, size=len(case.truth))
        model = DCCMVC(case.k, random_state=seed)
        return {
            title: accuracy(case.truth, model.fit(case.views, batch=own).labels_)
            for title, own in (("without", None), ("random batch", batch))
        }

    table = means(run, tuple(name for own in data.FAMILIES for name in data.names(own)), [0])
    changed = table[(table["without"] - table["random batch"]).abs() > 0.001]
    show(f"The sets, of {len(table)}, that three random batches change", changed)
    show("All sets", table.mean().rename("ACC").rename_axis("fit").to_frame())


def imputed(_: Path) -> None:
    def run(name: str, seed: int) -> dict:
        case, truth = labs.two_labs(name, seed)
        model = DCCMVC(random_state=seed).fit(case.views, batch=case.batch)
        filled = model.impute(case.views, "protein", batch=case.batch)["protein"]
        lost = case.batch == 1, labs.LOST["half the panel"]
        found, true = (pd.DataFrame(x[lost]) for x in (filled, truth))
        logged = np.log1p(found).corrwith(np.log1p(true))
        return {"correlation": found.corrwith(true).mean(), "of logs": logged.mean()}

    show("Imputed antibodies", means(run, ("half the panel", "no antibodies")))


def million(_: Path) -> None:
    rng, n = np.random.default_rng(0), 1_000_000
    truth, batch = rng.integers(20, size=n), rng.integers(100, size=n)
    views = [rng.standard_normal((n, width), np.float32) for width in (200, 50)]
    for x in views:
        x += rng.standard_normal((20, x.shape[1]), np.float32)[truth]
    model, rows = DCCMVC(20, random_state=0), {}
    model.fit([x[:2000] for x in views])
    for title, own in (("no batches", None), ("100 batches", batch)):
        for x in views if own is not None else ():
            x *= rng.lognormal(0, 0.2, (100, x.shape[1])).astype(np.float32)[batch]
            x += rng.standard_normal((100, x.shape[1]), np.float32)[batch]
        seconds = timed(lambda own=own: model.fit(views, batch=own))[1]
        rows[title] = {"seconds": seconds, "ARI": ari(truth, model.labels_)}
    show("1,000,000 rows", pd.DataFrame(rows).T.rename_axis("fit"))


PARTS = {"labs": labs_and_labels, "random": random_batches, "imputed": imputed, "million": million}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--out", type=Path, default=Path("out-benchmarks"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts:
        PARTS[part](options.out)
