"""Join the groups of a fine partition, a pair at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, Protocol

import numpy as np
from scipy.special import xlogy


class Linkage(Protocol):
    sizes: np.ndarray

    def gains(self, groups: np.ndarray) -> np.ndarray:
        """How good it is to join each of these groups to each of all."""

    def join(self, kept: int, gone: int) -> None: ...


class ByFlow:
    """Joins groups that a graph links, given its table of flows.

    ``"average"`` divides the flow by both sizes, which evens sizes out, and ``"cosine"`` by their
    roots, which lets one group grow large. ``"cut"`` lowers the normalised cut most, which keeps
    small, well-parted groups.
    """

    def __init__(self, table: np.ndarray, rule: Literal["average", "cosine", "cut"]) -> None:
        self.table, self.sizes, self.rule = table.copy(), table.sum(axis=1) + 1e-12, rule

    def gains(self, groups: np.ndarray) -> np.ndarray:
        flow, sizes, inner = self.table[groups], self.sizes, self.table.diagonal()
        if self.rule == "cut":
            together = (inner[groups, None] + inner + 2 * flow) / (sizes[groups, None] + sizes)
            return together - (inner / sizes)[groups, None] - inner / sizes
        chance = np.outer(sizes[groups], sizes)
        return (flow + 1e-12) / (chance if self.rule == "average" else np.sqrt(chance))

    def join(self, kept: int, gone: int) -> None:
        self.table[kept] += self.table[gone]
        self.table[:, kept] += self.table[:, gone]
        self.sizes[kept] += self.sizes[gone]


class ByLikelihood:
    """Joins the groups whose union a mixture of round Gaussians loses least by.

    Joining costs Ward's distance and saves the entropy of the split. Between pieces of one cloud
    the saving is larger, so they go first, however large the cloud is.
    """

    def __init__(self, sizes: np.ndarray, centres: np.ndarray, noise: float) -> None:
        self.sizes, self.centres, self.noise = sizes.astype(float), centres.astype(float), noise

    def gains(self, groups: np.ndarray) -> np.ndarray:
        own, sizes, lengths = self.sizes[groups, None], self.sizes, np.square(self.centres).sum(1)
        squares = lengths[groups, None] + lengths - 2 * self.centres[groups] @ self.centres.T
        saving = xlogy(both := own + sizes, both) - xlogy(own, own) - xlogy(sizes, sizes)
        return saving - own * sizes / both * squares / (2 * self.noise)

    def join(self, kept: int, gone: int) -> None:
        pair = [kept, gone]
        self.centres[kept] = np.average(self.centres[pair], axis=0, weights=self.sizes[pair])
        self.sizes[kept] += self.sizes[gone]


def merges(linkage: Linkage) -> Iterator[np.ndarray]:
    """Each group's number before any join, and after each, down to a single group."""
    owner = every = np.arange(n := len(linkage.sizes))
    gains, is_live = linkage.gains(every), np.ones(n, bool)
    np.fill_diagonal(gains, -np.inf)
    partner = gains.argmax(axis=1)
    yield owner
    for _ in range(n - 1):
        first = int(gains[every, partner].argmax())
        kept, gone = sorted((first, int(partner[first])))
        linkage.join(kept, gone)
        is_live[gone], gains[gone], gains[:, gone] = False, -np.inf, -np.inf
        row = np.where(is_live & (every != kept), linkage.gains(every[[kept]])[0], -np.inf)
        is_stale = (partner == kept) | (partner == gone) | (every == kept)
        gains[kept] = gains[:, kept] = row
        partner[row > gains[every, partner]] = kept
        partner[is_stale & is_live] = gains[is_stale & is_live].argmax(axis=1)
        owner = np.where(owner == gone, kept, owner)
        yield (np.cumsum(is_live) - 1)[owner]


def joined(linkage: Linkage, k: int) -> np.ndarray:
    """Each group's number once no more than ``k`` are left."""
    return next(islice(merges(linkage), max(0, len(linkage.sizes) - k), None))
