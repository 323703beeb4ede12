"""Go down into a group: the best way to cut it in two, from its own rows alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc.drafting import graphs, partitions
from dccmvc.drafting.evidence import Evidence
from dccmvc.drafting.linkage import ByFlow, joined
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.matrices import spaced
from dccmvc.preprocessing import Prepared

LEAST_ROWS = 3  # of a side
MAX_VIEWS = 4  # that each propose a cut


@dataclass(frozen=True)
class Split:
    """Two sides' rows, the larger first. ``p_value`` allows for the ways that were tried."""

    first: np.ndarray
    second: np.ndarray
    p_value: float

    @property
    def size(self) -> int:
        return len(self.first) + len(self.second)


@dataclass(frozen=True)
class Splitter:
    """Proposes cuts and weighs them.

    Attributes:
        views: The views that count, as they were prepared; none if there is only one.
        pieces: A fine partition of the graph.
    """

    near: Neighbourhoods
    evidence: Evidence
    views: list[np.ndarray]
    pieces: np.ndarray

    @classmethod
    def build(
        cls,
        near: Neighbourhoods,
        evidence: Evidence,
        data: Prepared,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> Splitter:
        strongest = np.argsort(-weights, kind="stable")[:MAX_VIEWS]
        views = [data.views[v] for v in strongest if weights[v] > 0.25]
        pieces = partitions.leiden(near.both, min(6, len(data) / 20), rng)
        return cls(near, evidence, views * (len(views) > 1), pieces)

    def __call__(self, rows: np.ndarray) -> Split | None:
        """The cut with the deepest valley, or where none has one, the graph's weakest place."""
        sides = [
            own
            for own in self._proposals(rows)
            if LEAST_ROWS <= own.sum() <= len(rows) - LEAST_ROWS
        ]
        if not sides:
            return None
        p_values = np.array([self.evidence(rows[~own], rows[own]) for own in sides]) * len(sides)
        best = int(p_values.argmin()) if p_values.min() < 0.05 else 0
        halves = sorted((rows[~sides[best]], rows[sides[best]]), key=len, reverse=True)
        return Split(halves[0], halves[1], min(1.0, float(p_values[best])))

    def _proposals(self, rows: np.ndarray) -> list[np.ndarray]:
        """The graph's own cut, and one along the first own component of each view and of all."""
        if len(rows) < 2 * LEAST_ROWS:
            return []
        found, pieces = [], partitions.renumber(self.pieces[rows])
        if pieces.any():
            table = graphs.flows(self.near.mixed[rows][:, rows], pieces)
            found.append(joined(ByFlow(table, "cut"), 2)[pieces] > 0)
        together = self.evidence.points[rows]
        for x in [together, *(view[rows] for view in self.views)]:
            found.append(_halves(_first_component(x)))
        return found


def _first_component(x: np.ndarray) -> np.ndarray:
    """The rows' scores on it, by power iteration from the row that lies farthest out."""
    some = x[spaced(len(x), 1000)]
    some = some - some.mean(axis=0)
    axis = some[np.square(some).sum(axis=1).argmax()]
    for _ in range(15):
        axis = some.T @ (some @ axis)
        axis /= np.linalg.norm(axis) + np.float32(1e-20)
    return x @ axis


def _halves(places: np.ndarray) -> np.ndarray:
    """Cut a line where two means fit it best."""
    order = np.sort(places - places.mean())
    counts = np.arange(1, len(order))
    cut = (order.cumsum()[:-1] ** 2 / (counts * counts[::-1])).argmax()
    return places - places.mean() > order[cut]
