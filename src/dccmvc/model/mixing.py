"""How well each cluster mixes the batches, before and after they are taken out."""

import numpy as np
import pandas as pd
import torch

from dccmvc import matrices as m
from dccmvc.drafting.graphs import nearest
from dccmvc.preprocessing import Prepared
from dccmvc.views import Batches

NEIGHBOURS = 10
CLUSTER_ROWS = 400
ALONE = 0.98  # the share of a cluster from which it is one batch's
CHANCE = 0.01  # unless the batch is so large that this is likelier by chance
COLUMNS = ["size", "before", "after", "main_batch", "main_share", "is_one_batch"]


def mixing(
    labels: np.ndarray, batches: Batches, rows: np.ndarray, before: Prepared, after: Prepared
) -> pd.DataFrame:
    """A row for each grouping and cluster.

    Args:
        labels: Of all samples, like ``batches``.
        rows: The positions of those that ``before`` and ``after`` hold.
    """
    table, members = {}, dict(m.members(labels[rows]))
    for column, names, codes in zip(batches.columns, batches.names, batches.codes.T, strict=True):
        overall = np.bincount(codes[labels >= 0], minlength=len(names)) / (labels >= 0).sum()
        for cluster, inside in m.members(labels):
            if cluster < 0:
                continue
            counts = np.bincount(codes[inside])
            main, share = counts.argmax(), counts.max() / len(inside)
            some = members.get(cluster, rows[:0])
            some = some[m.spaced(len(some), CLUSTER_ROWS)]
            mixed = [_mixed(data[some], codes[rows[some]]) for data in (before, after)]
            is_alone = share >= ALONE and overall[main] ** (share * len(inside)) < CHANCE
            table[column, cluster] = len(inside), *mixed, names[main], share, bool(is_alone)
    index = pd.MultiIndex.from_tuples(table, names=["batch", "cluster"])
    return pd.DataFrame(list(table.values()), index, COLUMNS)


def describe_alone(table: pd.DataFrame) -> str:
    """Name the clusters that are one batch's alone; empty if there are none."""
    alone = table.loc[table["is_one_batch"], "main_batch"]
    each = [f"cluster {cluster} ({column} {name!r})" for (column, cluster), name in alone.items()]
    return bool(each) * (
        f"One batch alone holds {', '.join(each[:8] + ['...'] * (len(each) > 8))}. Each is a group "
        "that the others lack, or an effect of that batch: the data cannot tell which."
    )


def _mixed(data: Prepared, codes: np.ndarray) -> float:
    """The share of neighbours from another batch, over that of all pairs; NaN for one batch.

    It is taken in the views that most rows have, or else in the commonest one.
    """
    if len(np.unique(codes)) < 2:
        return np.nan
    have = data.present.mean(axis=1)
    is_used = have >= min(0.9, have.max())
    whole = data.present[is_used].all(axis=0)
    x, codes = np.hstack(data.x[is_used])[whole], codes[whole]
    if not (pairs := (codes[:, None] != codes).sum()):
        return np.nan
    near = nearest(x - x.mean(axis=0), max(1, min(NEIGHBOURS, len(x) // 4)), torch.device("cpu"))
    return float((codes[near] != codes[:, None]).mean() * len(x) * (len(x) - 1) / pairs)
