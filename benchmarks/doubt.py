"""How well the model doubts: novel rows, swapped views, other scales, and one view's confidence.

Each set is fitted on 60 % of its rows, without its third largest class if it has five or more.
Every figure is a share, taken on the other rows.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from benchmarks import data
from dccmvc import DCCMVC, DataWarning, InputError

SETS = (
    "PBMC10k bmmc_cite uci_digit Handwritten BBCSport MSRC-v5 SNARE BreastTCGA nci60 nutrimouse "
    "tcga_gbm84 cptac_ucec tcga_acc ibd_franzosa"
)
SCALES = {
    "z-scored": lambda x: (x - np.nanmean(x, axis=0)) / (np.nanstd(x, axis=0) + 1e-9),
    "x 100": lambda x: x * 100,
    "/ 100": lambda x: x / 100,
    "logged": lambda x: np.sign(x) * np.log1p(np.abs(x)),
}


def labels_or_none(model: DCCMVC, views: dict) -> np.ndarray | None:
    try:
        return model.predict(views)
    except InputError:
        return None


def measure(name: str) -> dict[str, float]:
    case = data.load(name, 0)
    by_size = np.argsort(-np.bincount(case.truth))
    absent = np.isin(case.truth, by_size[2:3]) & (case.k >= 5)
    is_fitted = np.arange(len(absent)) < 0.6 * len(absent)
    k = len(np.unique(case.truth[~absent]))
    model = DCCMVC(k, random_state=0).fit(case.rows(np.flatnonzero(is_fitted & ~absent)).views)
    new = case.rows(np.flatnonzero(~is_fitted & ~absent))
    table = model.diagnose(new.views)
    labels, first = table["cluster"].to_numpy(), next(iter(new.views))
    alone = model.diagnose({first: new.views[first]}).query("cluster >= 0")
    order = np.roll(np.arange(len(labels)), 1)
    swapped = model.diagnose(new.views | {first: new.rows(order).views[first]})
    parts = [new, *(new.rows(np.flatnonzero(labels == own)) for own in np.unique(labels))]
    row = {
        "novel": table["is_novel"].mean(),
        "novel, absent class": np.nan,
        "disagree": table["views_disagree"].mean(),
        "disagree, swapped": swapped["views_disagree"][labels != labels[order]].mean(),
        "one view agrees": (alone["cluster"] == labels[alone.index]).mean(),
        "its confidence": alone["confidence"].mean(),
        "clusters refused": np.mean([labels_or_none(model, own.views) is None for own in parts]),
    }
    if absent.any():
        unseen = case.rows(np.flatnonzero(absent)).views
        row["novel, absent class"] = model.diagnose(unseen)["is_novel"].mean()
    for scale, change in SCALES.items():
        views = {view: change(data.dense(x).astype(float)) for view, x in new.views.items()}
        found = labels_or_none(model, views)
        row[f"wrong, {scale}"] = 0 if found is None else (found != labels).mean()
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    figures = pd.DataFrame({name: measure(name) for name in sys.argv[1:] or SETS.split()}).T
    figures.loc["mean"] = figures.mean()
    print(figures.round(2).to_string())
