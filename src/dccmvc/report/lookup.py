"""The samples that the page can find."""

import json
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.report.findings import Findings

MAX_SAMPLES = 100_000
ID_BYTES = 6_000_000
FLAGS = {"is_novel": "unlike any cluster", "views_disagree": "views disagree"}


def sample_index(found: Findings, places: np.ndarray, n_least_sure: int) -> dict[str, Any]:
    """Columns of all samples, or of as many as fit: the checked, the novel, the least sure.

    Args:
        places: Where each of the ``samples`` is on the map.
    """
    table, confidence = found.assignments, found.assignments["confidence"].to_numpy()
    some = [*map(str, table.index[:: max(1, len(table) // 1000)])]
    most = min(MAX_SAMPLES, ID_BYTES * len(some) // len(json.dumps(some)))
    rank = np.nan_to_num(confidence, nan=2)
    first = _least_sure(found, n_least_sure)
    rank[table["is_novel"].to_numpy(bool)] -= 2
    rank[found.rows] -= 4
    rank[first] -= 8
    rows = np.sort(np.argsort(rank, kind="stable")[:most])
    at, own = pd.Index(found.rows).get_indexer(rows), table.iloc[rows]
    disagree = np.where(at < 0, False, found.samples["views_disagree"].to_numpy()[at])
    return {
        "ids": [*map(str, own.index)],
        "clusters": own["cluster"].tolist(),
        "levels": [column.tolist() for _, column in own.filter(like="level_").items()],
        "permille": (1000 * np.nan_to_num(confidence[rows].astype(float))).astype(int).tolist(),
        "flags": (own["is_novel"].to_numpy(bool) + 2 * disagree).tolist(),
        "flagNames": list(FLAGS.values()),
        "leastSure": np.searchsorted(rows, first).tolist(),
        "at": at.tolist(),
        "places": places.round(1).tolist(),
    }


def least_sure(found: Findings, count: int) -> list[dict[str, Any]]:
    """The rows that the page lists before any search."""
    rows = _least_sure(found, count)
    table, at = found.assignments.iloc[rows], pd.Index(found.rows).get_indexer(rows)
    table = table.assign(views_disagree=(at >= 0) & found.samples["views_disagree"].to_numpy()[at])
    return [
        row | {"id": own, "flags": ", ".join(text for flag, text in FLAGS.items() if row[flag])}
        for own, row in zip(table.index, table.to_dict("records"), strict=True)
    ]


def _least_sure(found: Findings, count: int) -> np.ndarray:
    rows = np.flatnonzero(found.assignments["cluster"] >= 0)
    return rows[np.argsort(found.assignments["confidence"].to_numpy()[rows], kind="stable")[:count]]
