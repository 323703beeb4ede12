"""The draft: the first partition, which the shared code is trained towards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dccmvc.drafting.candidates import candidates
from dccmvc.drafting.merit import Merit
from dccmvc.drafting.neighbourhoods import Neighbourhoods


@dataclass(frozen=True)
class Draft:
    """A first partition, with clusters numbered from the largest.

    Attributes:
        merit: What it was chosen by.
        merits: Each candidate's merit, by its name.
    """

    labels: np.ndarray
    merit: Merit
    merits: dict[str, float]

    @property
    def near(self) -> Neighbourhoods:
        return self.merit.near

    @cached_property
    def sizes(self) -> np.ndarray:
        return (np.bincount(self.labels) / len(self.labels)).astype(np.float32)

    @cached_property
    def _own_merit(self) -> float:
        return self.merit(self.labels)

    def beats(self, labels: np.ndarray) -> bool:
        """Whether another partition of the rows has clearly less merit."""
        return self.merit(labels) < self._own_merit - self.merit.recipe.slack


def neighbour_count(n_rows: int, n_clusters: int, most: int) -> int:
    """Half an average cluster, from 5 to ``most``."""
    return min(most, max(5, n_rows // (2 * n_clusters)))


def by_size(labels: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """The same groups, numbered from the largest. A label may stand for ``counts`` rows."""
    return np.argsort(np.argsort(-np.bincount(labels, counts), kind="stable"))[labels]


def make_draft(merit: Merit, rng: np.random.Generator) -> Draft:
    """The candidate that has the most merit."""
    found = candidates(merit, rng)
    labels = next(iter(found.values()))[1]
    return Draft(by_size(labels), merit, {name: own for name, (own, _) in found.items()})
