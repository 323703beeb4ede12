"""Confidence, planted K, imputation and retrieval, each beside its baseline."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import CCA
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks import data
from benchmarks.tables import SEEDS, show
from dccmvc import DCCMVC
from dccmvc.metrics import is_right


def confidence() -> None:
    rows = []
    for name in data.names("suite"):
        case = data.load(name, 0)
        model = DCCMVC(case.k, random_state=0).fit(case.views)
        wrong = ~is_right(case.truth, model.labels_)
        surer = np.argsort(-model.confidence_, kind="stable")[: len(wrong) // 2]
        ratio = wrong[surer].mean() / wrong.mean() if wrong.any() else 0
        rows.append(
            {"set": name, "confident errors": ratio, "confidence": model.confidence_.mean()}
        )
    show("Confidence", pd.DataFrame(rows).set_index("set"), with_mean=True)


def planted_k() -> None:
    rows = []
    for k in range(2, 31):
        for spread in (1.0, 2.0):
            rng = np.random.default_rng([k, int(spread)])
            shares = rng.uniform(0.5, 1.5, k)
            truth = rng.choice(k, 50 * k, p=shares / shares.sum())
            views = [
                spread * rng.normal(size=(k, d))[truth] + rng.normal(size=(50 * k, d))
                for d in (20, 10)
            ]
            rows.append(
                {"spread": spread, "found": DCCMVC(random_state=0).fit(views).n_clusters_ == k}
            )
    show("Planted K from 2 to 30", pd.DataFrame(rows).groupby("spread").mean(), with_mean=True)


def split(name: str, seed: int):
    """Training and held-out views (80:20, complete rows), a model and the held-out classes."""
    case = data.load(name, seed)
    views = [data.dense(view).astype(float) for view in case.views.values()]
    complete = np.flatnonzero(~np.isnan(np.hstack(views)).any(axis=1))
    train, test = np.split(complete, [len(complete) * 4 // 5])
    model = DCCMVC(case.k, random_state=seed).fit([view[train] for view in views])
    return [view[train] for view in views], [view[test] for view in views], model, case.truth[test]


def imputation() -> None:
    rows = []
    for name in (
        "Handwritten",
        "PBMC10k",
        "BreastTCGA",
        "100Leaves",
        "MSRC-v5",
        "Scene-15",
        "SNARE",
    ):
        for seed in SEEDS:
            train, test, model, _ = split(name, seed)
            scalers = [StandardScaler().fit(view) for view in train]
            old, new = (
                [s.transform(x) for s, x in zip(scalers, part, strict=True)]
                for part in (train, test)
            )
            for v, view in enumerate(model.view_names_):
                ours = model.impute([None if u == v else x for u, x in enumerate(test)], [view])[
                    view
                ]
                x, asked = (np.hstack(part[:v] + part[v + 1 :]) for part in (old, new))
                guesses = {
                    "dccmvc": scalers[v].transform(ours),
                    "ridge": RidgeCV(np.logspace(-1, 5, 13)).fit(x, old[v]).predict(asked),
                    "5 neighbours": KNeighborsRegressor(5).fit(x, old[v]).predict(asked),
                }
                varies = scalers[v].var_ > 0
                errors = {
                    key: np.square(x - new[v])[:, varies].mean() for key, x in guesses.items()
                }
                rows.append({"set": name} | errors)
    show("Imputing each view from the others", pd.DataFrame(rows).groupby("set", sort=False).mean())


def mean_average_precision(ranking: np.ndarray, truth: np.ndarray) -> float:
    hits = truth[ranking] == truth[:, None]
    precision = hits.cumsum(axis=1) / np.arange(1, len(truth) + 1)
    return float(((precision * hits).sum(axis=1) / hits.sum(axis=1)).mean())


def retrieval() -> None:
    rows = []
    for name, pair in (("Wikipedia", (0, 1)), ("Handwritten", (0, 1)), ("Handwritten", (4, 5))):
        for seed in SEEDS:
            train, test, model, truth = split(name, seed)
            for u, v in (pair, pair[::-1]):
                query, gallery = ({model.view_names_[i]: test[i]} for i in (u, v))
                rankings = {"dccmvc": model.retrieve(query, gallery, len(truth)).positions}
                cca = CCA(9, max_iter=200).fit(train[u], train[v])
                a, b = map(normalize, cca.transform(test[u], test[v]))
                rankings["CCA"] = np.argsort(-a @ b.T, axis=1)
                scores = {key: mean_average_precision(r, truth) for key, r in rankings.items()}
                rows.append({"set": f"{name}, view {u + 1} to {v + 1}"} | scores)
    show("Mean average precision", pd.DataFrame(rows).groupby("set", sort=False).mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    confidence()
    planted_k()
    imputation()
    retrieval()
