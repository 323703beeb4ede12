"""Bring the tree of an older format up to date, one version at a time.

A migration sees plain data only. It writes down the numbers that the older release had in its code,
so it must never import them from today's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]

_NONE = {"type": "plain", "values": None}
_STEPS_1 = {
    "continuous": "standardise columns",
    "amounts": "square root, standardise columns",
    "embedding": "centre, keep the columns' scales",
    "binary": "centre, keep the columns' scales",
    "words": "log of counts, idf, unit rows",
    "peaks": "open or closed, idf, unit rows, drop depth",
    "graph": "log of counts, idf, unit rows",
    "rna": "equal row totals, log, variable genes, standardise",
    "antibody": "centred log ratio, standardise columns",
    "direction": "unit rows, centre",
}


def _from_1(old: Tree) -> Tree:
    preparation = old["preparation"] | {"max_length": 5.0}
    for transform in preparation["transforms"].values():
        transform["scaler"] = _scaler_from_1(transform["scaler"])
        transform["steps"] = _STEPS_1[transform["kind"]]
        if transform["axes"] is not None:
            transform["steps"] += f", {transform['axes'].shape[1]} principal components"
    ridge = {"penalties": np.logspace(-4, 3, 29), "bands": [6, 62], "shrinkage": 0.15}
    record = {
        key: node["values"] if node["type"] == "plain" and key != "k_evidence" else node
        for key, node in old["record"].items()
    }
    samples = {k: record.pop(k) for k in ("sample_ids", "labels", "confidence", "seed_labels")}
    samples |= dict.fromkeys(("leaves", "rivals", "rival_shares"))
    samples["is_novel"] = np.zeros(len(samples["labels"]), bool)
    softness = old["network"]["softness"]
    model = {
        "levels": None,
        "n_clusters": old["network"]["architecture"]["n_clusters"],
        "schemas": {schema["name"]: schema | {"texts": {}} for schema in old["schemas"]},
        "preparation": preparation,
        "network": old["network"] | {"softness": {"alone": [softness], "together": softness}},
        "extents": _extents_from_1(old["extents"], old["network"]["weights"]["log_prior"]),
        "imputer": old["imputer"] | ridge | {"flag_size": 3.0},
    }
    return {"estimator": old["estimator"], "model": model, "record": record, "samples": samples}


def _extents_from_1(old: Tree, log_prior: np.ndarray) -> Tree:
    """Each cluster's centre is its one prototype, and no rest is too large."""
    reaches = old["reaches"]
    return old | {
        "owners": np.arange(reaches.shape[1]),
        "rests": np.full_like(reaches, np.inf),
        "pulls": old["centres"],
        "blurs": np.median(reaches, axis=1) / 4,
        "shares": np.exp(log_prior),
    }


def _scaler_from_1(old: Tree) -> Tree:
    """A centred log ratio is a log less an offset, and a bag's level is its length."""
    new: Tree = old | {"length": 1.0, "offset": None, "bent": None, "texts": [], "text_length": []}
    if old["curve"] == "clr":
        new |= {"curve": "log", "offset": np.full(len(old["weight"]), 1 / len(old["weight"]))}
    return new | ({"length": old["level"], "level": 1.0} if old["is_bag"] else {})


def _from_2(old: Tree) -> Tree:
    model = old["model"]
    preparation, widths = model["preparation"], model["network"]["architecture"]["widths"]
    for transform in preparation["transforms"].values():
        transform |= {"variances": None, "noise": 1.0, "blend": None}
    shifts, has_batches = preparation["shifts"], preparation["batch_names"] is not None
    preparation["centres"] = (np.nan_to_num(shifts[:, 0]) * (not has_batches)).astype(np.float32)
    preparation["corrections"] = [_correction_from_2(preparation, widths)] if has_batches else []
    return old | {
        "model": model | {"naming": None, "projection": None},
        "record": old["record"] | {"batch_mixing": _NONE},
    }


def _correction_from_2(old: Tree, widths: list[int]) -> Tree:
    """A batch had the same shift at every anchor, no gain, and no rest. Each anchor stands for
    rows that hold the variance which the anchors leave.
    """
    shifts, units = old["shifts"] / old["scales"][:, None, None], old["scales"]
    centres = np.zeros((len(widths), len(old["anchors"]), shifts.shape[2]), np.float32)
    for v, part in enumerate(np.split(old["anchors"], np.cumsum(widths)[:-1], axis=1)):
        centres[v, :, : widths[v]] = part
    noise = (1 - centres.var(axis=1).sum(axis=1)).clip(0.05)
    squares = np.square(centres).sum(axis=2, keepdims=True) + noise[:, None, None]
    ones = np.ones_like(squares)
    sums = 20 * np.concatenate([ones, ones, 0 * ones, squares, centres], axis=2)
    effects = {
        name: {
            "shifts": np.nan_to_num(shifts[:, [b] * centres.shape[1]]).astype(np.float32),
            "gains": np.ones(len(widths), np.float32),
            "rests": np.zeros(len(widths), np.float32),
            "seen": ~np.isnan(shifts[:, b, 0]),
        }
        for b, name in enumerate(old["batch_names"])
    }
    anchors = {"centres": centres, "noise": noise, "dimensions": np.array(widths) / 2}
    anchors |= {"temperature": 0.3, "reach": 2.5, "sums": sums}
    own = {
        "column": "batch",
        "units": units,
        "allowance": float(np.square(shifts[~np.isnan(shifts)]).sum()),
    }
    return own | {"effects": effects, "anchors": anchors}


# By the version that each one reads.
MIGRATIONS: dict[int, Callable[[Tree], Tree]] = {1: _from_1, 2: _from_2}
VERSION = max(MIGRATIONS) + 1


def migrate(tree: Tree, version: int) -> Tree:
    for older in range(version, VERSION):
        tree = MIGRATIONS[older](tree)
    return tree
