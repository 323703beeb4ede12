"""Automatic K, the levels and the test for clear groups, on the five families and on noise."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.tables import SEEDS, show, timed
from dccmvc import DCCMVC
from dccmvc.metrics import ari


def run(family: str, name: str) -> dict:
    """Means over seeds. Each seed has its own row order, which is undone to compare them."""
    rows, labels = [], []
    for seed in SEEDS:
        case, model = data.load(name, seed), DCCMVC(random_state=seed)
        seconds = timed(lambda own=case, m=model: m.fit(own.views, batch=own.batch))[1]
        labels.append(model.labels_[np.argsort(data.order(name, seed))])
        rows.append(
            {
                "K": model.n_clusters_,
                "ARI": ari(case.truth, model.labels_),
                "best level": max(ari(case.truth, own) for _, own in model.levels_.items()),
                "clear": model.has_clear_groups_,
                "seconds": seconds,
            }
        )
    agreement = np.mean([ari(*pair) for pair in combinations(labels, 2)])
    means = pd.DataFrame(rows).mean().to_dict()
    return {"family": family, "set": name, "classes": case.k, **means, "between seeds": agreement}


def noise(rng: np.random.Generator) -> dict:
    """Two views without groups, of each kind, at a random size."""
    n, widths = rng.choice([60, 150, 400, 1000]), rng.choice([2, 5, 20, 100], 2)
    place, depth = rng.random((n, 1)), rng.lognormal(0, 0.6, (n, 1))
    draws = {
        "Gaussian": lambda w: rng.normal(size=(n, w)),
        "uniform": lambda w: rng.random((n, w)),
        "correlated": lambda w: rng.normal(size=(n, w)) @ rng.normal(size=(w, w)),
        "log-normal": lambda w: rng.lognormal(size=(n, w)),
        "Cauchy": lambda w: rng.standard_cauchy((n, w)),
        "gradient": lambda w: rng.normal(5 * place * rng.normal(size=w)),
        "counts": lambda w: rng.poisson(depth * rng.lognormal(1, 1, w)),
        "gradient of counts": lambda w: rng.poisson(np.exp(1 + 2 * place * rng.normal(size=w))),
        "flags": lambda w: rng.random((n, w)) < rng.uniform(0.05, 0.5, w),
        "ratings": lambda w: rng.binomial(4, rng.uniform(0.3, 0.7, w), (n, w)) + 1,
        "repeated rows": lambda w: np.tile(rng.normal(size=(n // 5, w)), (5, 1)),
    }
    return {kind: [draw(width) for width in widths] for kind, draw in draws.items()}


def false_alarms(tables: int = 10) -> pd.DataFrame:
    rows = [
        {"noise": kind, "tables": 1, "said to have groups": model.has_clear_groups_}
        for seed in range(tables)
        for kind, views in noise(np.random.default_rng(seed)).items()
        for model in [DCCMVC(4 if seed % 2 else "auto", duration=0.1, random_state=0).fit(views)]
    ]
    return pd.DataFrame(rows).groupby("noise", sort=False).sum()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    show("Noise", false_alarms())
    sets = pd.DataFrame(
        run(family, name) for family in data.FAMILIES for name in data.names(family)
    )
    show("Sets", sets.set_index(["family", "set"]))
    is_held = [name in data.held_out(family) for family, name in sets[["family", "set"]].to_numpy()]
    sets.insert(5, "held out", sets["ARI"].where(is_held))
    show("Families", sets.groupby("family").mean(numeric_only=True))
