"""Which rows and clusters not to trust."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.matrices import reciprocal, spaced
from dccmvc.model.fitted import Model, Samples
from dccmvc.preprocessing import Prepared
from dccmvc.views import Views

DISAGREE_BELOW = 0.2  # the views are five times likelier to be of two samples than of one
RESAMPLED_SHARE = 0.8
STABILITY_ROWS = 10_000


def diagnose(model: Model, samples: Samples) -> pd.DataFrame:
    def run(data: Prepared) -> list[np.ndarray]:
        return [
            *model.assign(data),
            data.present.sum(axis=0),
            model.extents.concord(data),
            model.extents.novelty(data),
        ]

    columns = ["cluster", "confidence", "n_views", "concord", "novelty"]
    table = pd.DataFrame(dict(zip(columns, samples.collect(run), strict=True)), samples.index)
    flags = {"views_disagree": table["concord"] < DISAGREE_BELOW, "is_novel": table["novelty"] > 1}
    return table.assign(**flags)


def stability(
    model: Model,
    samples: Samples,
    refit: Callable[[Views, Any, int], np.ndarray],
    n_resamples: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Each cluster's Jaccard overlap with its best match in fits to parts of the rows.

    This is Hennig's (2007) cluster-wise stability. ``refit`` takes views, batches and a seed.
    """
    k, labels = model.n_clusters, samples.collect(model.assign)[0]
    sizes, usable = np.bincount(labels[labels >= 0], minlength=k), np.flatnonzero(labels >= 0)
    overlaps = []
    for rows, *arguments in resamples(samples, usable, n_resamples, rng)[1]:
        again = refit(*arguments)
        both = np.bincount(labels[rows] * k + again, minlength=k * k).reshape(k, k)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        overlaps.append(np.where(both.any(axis=1), (both * reciprocal(either)).max(axis=1), np.nan))
    found = pd.DataFrame(overlaps)
    table = {"size": sizes, "stability": found.mean(), "worst": found.min()}
    return pd.DataFrame(table).rename_axis("cluster")


def resamples(
    samples: Samples, usable: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, Iterator[Any]]:
    """The rows that are drawn from, and each draw's positions, views, batches and seed."""
    usable = usable[spaced(len(usable), STABILITY_ROWS)]

    def draws() -> Iterator[Any]:
        for _ in range(count):
            rows = np.sort(rng.permutation(usable)[: int(RESAMPLED_SHARE * len(usable))])
            batch = samples.batches[rows].values()
            yield rows, samples.views.subset(rows), batch, int(rng.integers(2**31))

    return usable, draws()
