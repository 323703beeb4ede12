"""Who lies near whom, in each view and in all together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from dccmvc import matrices as m
from dccmvc.drafting import graphs
from dccmvc.drafting.recipe import Drafting
from dccmvc.preprocessing import Prepared
from dccmvc.preprocessing.pca import principal_axes


@dataclass(frozen=True)
class Neighbourhoods:
    """The graphs and coordinates that a draft is made from and judged on.

    Attributes:
        mean: The weighted mean of the views' graphs, which is best where the views agree.
        joined: The graph of the views side by side, which is best where each holds another split.
        leading: The leading components of the views side by side, each scaled to one variance for
            each of its effective dimensions, as round Gaussians suppose.
        plain: The same of the views as they were prepared, with no lens or lift.
        looseness: The share of the variance that lies between neighbours.
        present: Which rows each view has.
    """

    mean: sparse.csr_array
    joined: sparse.csr_array
    leading: np.ndarray
    plain: np.ndarray
    looseness: float
    present: np.ndarray

    @classmethod
    def build(
        cls,
        plain: Prepared,
        lensed: Prepared,
        weights: np.ndarray,
        neighbours: int,
        components: int,
        recipe: Drafting,
        rng: np.random.Generator,
        device: torch.device,
    ) -> Neighbourhoods:
        data, present = lifted(lensed, recipe.lift), plain.present
        each = [
            graphs.neighbour_graph(x, has, neighbours, rng, device)
            for x, has in zip(data.views, present, strict=True)
        ]
        mean = joined = graphs.fused(each, weights)
        points, known = _side_by_side(data, weights, present, mean), present
        smooth = graphs.walk(mean) @ points
        looseness = float(1 - np.vdot(points, smooth) / max(np.vdot(points, points), 1e-9))
        if len(each) > 1:
            trust = row_trust(each, m.unit_rows(smooth)) ** recipe.trust_power
            mean = graphs.fused(list(map(m.scale_rows, each, trust)), weights)
            points = _side_by_side(data, weights, known := (2 * trust).clip(max=1), mean)
            every = np.ones(len(data), bool)
            joined = graphs.neighbour_graph(points, every, neighbours, rng, device)
            joined = graphs.symmetric(joined)

        def leading(own: Prepared, has: np.ndarray) -> np.ndarray:
            even = _side_by_side(own, weights * [m.dimensions(x) for x in own.views], has, mean)
            even -= even.mean(axis=0)
            return even @ principal_axes(even[m.spaced(len(even), 5000)], components)

        return cls(mean, joined, leading(data, known), leading(plain, present), looseness, present)

    @cached_property
    def both(self) -> sparse.csr_array:
        return self.mean + self.joined

    @cached_property
    def mixed(self) -> sparse.csr_array:
        return 2 * self.mean + self.joined

    @cached_property
    def walk(self) -> sparse.csr_array:
        return graphs.walk(self.mixed)


def row_trust(each: list[sparse.csr_array], directions: np.ndarray) -> np.ndarray:
    """How well each view places each row, ``(views, rows)``; 1 for the row's best view.

    Where a view is thin for a row, or blind to its subtype, the neighbours that it gives the row
    point all ways in the views together, and their mean direction is short.
    """
    coherence = np.array([m.row_norms(graphs.walk(graph) @ directions) for graph in each])
    coherence += 1e-3 * np.array([np.diff(graph.indptr) > 0 for graph in each], np.float32)
    return coherence * m.reciprocal(coherence.max(axis=0))


def lifted(data: Prepared, lift: float) -> Prepared:
    """Each view's rows as directions, seen from a point ``lift`` above their centre.

    Far rows then differ by their angle alone, so that a wide group is no looser than a tight one,
    while a group at the centre keeps its place.
    """
    x = np.pad(data.x, ((0, 0), (0, 0), (1, 0)), constant_values=lift)
    for rows, has in zip(x, data.present, strict=True):
        rows *= m.reciprocal(m.row_norms(rows))[:, None]
        if has.any():
            rows -= rows[has].mean(axis=0)
            rows *= has[:, None] / np.float32(max(np.sqrt(rows[has].var(axis=0).sum()), 1e-3))
    return replace(data, x=x, widths=[width + 1 for width in data.widths])


def _side_by_side(
    data: Prepared, weights: np.ndarray, known: np.ndarray, graph: sparse.csr_array
) -> np.ndarray:
    """The weighted views as one table. As far as a row's view is not known, its neighbours' is."""
    filled = []
    for x, has, share in zip(data.views, known.astype("f"), weights / weights.sum(), strict=True):
        if has.min() < 1:
            x = m.scale_rows(x, has)
            x += m.scale_rows(graph @ x, (1 - has) * m.reciprocal(graph @ has))
        filled.append(x * np.float32(np.sqrt(share)))
    return np.hstack(filled)
