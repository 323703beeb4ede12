"""Choose the markers to show from all that ``explain`` gives."""

import numpy as np
import pandas as pd

TOP_MARKERS = 10
LEAST_EFFECT = 0.2
KEYS = ["view", "feature"]


def choose_markers(table: pd.DataFrame, k: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each cluster's markers in each view, and their effects and shares in every cluster.

    What is high keeps ``explain``'s order. What is low follows, lowest first.
    """
    groups = ["cluster", "view"]
    high = table[table["effect"] >= LEAST_EFFECT].groupby(groups).head(TOP_MARKERS)
    low = table[table["effect"] <= -LEAST_EFFECT].sort_values("effect", kind="stable")
    best = pd.concat([high, low.groupby(groups).head(TOP_MARKERS)])
    best = best.groupby(groups).head(TOP_MARKERS)
    best = best.iloc[
        np.lexsort((pd.Index(table["view"].unique()).get_indexer(best["view"]), best["cluster"]))
    ]
    chosen = best[KEYS].drop_duplicates().reset_index(drop=True)
    cells = chosen.reset_index().merge(table[table["feature"].isin(chosen["feature"])], on=KEYS)
    values = np.full((2, len(chosen), k), np.nan)
    values[:, cells["index"], cells["cluster"]] = cells[["effect", "share_nonzero"]].to_numpy().T
    names = pd.MultiIndex.from_frame(_named(chosen))
    return _named(best), pd.DataFrame(values[0], names), pd.DataFrame(values[1], names)


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """Features of a view without column names come as positions."""
    names = [own if isinstance(own, str) else f"column {own}" for own in table["feature"]]
    return table.assign(feature=pd.array(names, object)).reset_index(drop=True)
