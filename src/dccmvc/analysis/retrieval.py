"""Find the items of some views that match a query from others."""

from typing import NamedTuple

import numpy as np

from dccmvc.drafting.graphs import best_matches
from dccmvc.errors import InputError
from dccmvc.matrices import unit_rows
from dccmvc.model.fitted import Model, Samples
from dccmvc.preprocessing import Prepared


class Matches(NamedTuple):
    """For each query, positions in the gallery and their scores (at most 1), best first.

    A query with no view has positions of -1 and NaN scores.
    """

    positions: np.ndarray
    scores: np.ndarray


def shared_points(model: Model, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors that mean the same from whichever view, and which samples have a view."""

    def run(data: Prepared) -> list[np.ndarray]:
        points = model.network.embedding(data)[:, -model.network.shared_width :]
        return [unit_rows(points), data.present.sum(axis=0) > 0]

    points, seen = samples.collect(run)
    return points, seen


def retrieve(model: Model, queries: Samples, gallery: Samples, k: int) -> Matches:
    (asked, is_asked), (items, is_item) = (
        shared_points(model, queries),
        shared_points(model, gallery),
    )
    if not is_item.any():
        raise InputError("No row of the gallery has a value.")
    usable = np.flatnonzero(is_item)
    scores, found = best_matches(
        asked, items[usable], min(int(k), len(usable)), model.network.device
    )
    positions = usable[found]
    positions[~is_asked], scores[~is_asked] = -1, np.nan
    return Matches(positions, scores)
