"""Partitions into K groups. Each way to make one fails on some data, so all are tried."""

from functools import partial, reduce
from operator import call, or_
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import parallel
from dccmvc.drafting import graphs, partitions
from dccmvc.drafting.gaussians import mixture, regrouped
from dccmvc.drafting.linkage import ByFlow, joined
from dccmvc.drafting.merit import Merit
from dccmvc.matrices import unit_rows

POLISHED = 6  # of the best candidates
SPECTRAL_CLUSTERS = 128  # for more, it and second starts cost more than all the rest
RULES: tuple[Literal["average", "cosine", "cut"], ...] = "average", "cosine", "cut"

Found = dict[str, tuple[float, np.ndarray]]


def candidates(merit: Merit, rng: np.random.Generator) -> Found:
    """Each candidate's merit and labels by its name, best first."""
    near, k, found = merit.near, merit.k, Found()
    known: dict[bytes, float] = {}
    graph, points, starts = (
        near.both,
        near.leading,
        int(np.clip(60 // k, 1 + (k <= SPECTRAL_CLUSTERS), 8)),
    )

    def judge(labels: np.ndarray) -> float:
        """Many ways lead to one partition, whose merit is then computed once."""
        labels = pd.factorize(labels)[0]
        if (key := labels.tobytes()) not in known:
            known[key] = merit(labels)
        return known[key]

    def offer(name: str, labels: np.ndarray, links: sparse.csr_array = near.mean) -> Found:
        """A partition as a candidate. One with too many groups is joined down in each way."""
        if (count := labels.max() + 1) <= k:
            return {name: (judge(labels), labels)}
        table = graphs.flows(links, labels)
        ways = {rule: joined(ByFlow(table, rule), k)[labels] for rule in RULES}
        return {f"{name} ({count} groups), {rule}": (judge(own), own) for rule, own in ways.items()}

    def by_leiden(name: str, links: sparse.csr_array, own: np.random.Generator) -> Found:
        ladder = partitions.leiden_ladder(links, k, own)
        offers = [offer(name, labels, links) for labels in ladder if labels.max() + 1 >= k]
        if links is near.joined and k <= SPECTRAL_CLUSTERS:
            vectors = unit_rows(partitions.spectrum(graph, ladder[-1])[1][:, :k])
            offers.append(offer("spectral", partitions.k_means(vectors, k, own, starts=2)))
        return reduce(or_, offers, {})

    def by_k_means(own: np.random.Generator) -> Found:
        labels = partitions.k_means(points, k, own, starts)
        # Leiden hides a rare group inside a neighbour, while k-means++ gives far rows a cell.
        fine = partitions.k_means(points, min(max(3 * k, 30), len(points) // 4 + k), own, 1)
        mixed = offer("mixture", mixture(points, labels))
        return offer("k-means", labels) | mixed | offer("k-means", fine)

    def by_other_points(own: np.random.Generator) -> Found:
        smooth = unit_rows(near.walk @ (near.walk @ points))
        first = offer("smoothed k-means", partitions.k_means(smooth, k, own, starts))
        return first | offer("plain k-means", partitions.k_means(near.plain, k, own, starts))

    def best(count: int | None = None) -> dict[str, np.ndarray]:
        names = sorted(found, key=lambda name: (-found[name][1].max(), -found[name][0]))
        return {name: found[name][1] for name in names[:count]}

    def polish(name: str) -> Found:
        moved = partitions.polish(graph, labels := found[name][1])
        is_better = moved is not labels and (own := judge(moved)) > found[name][0]
        return {name: (own, moved)} if is_better else {}

    ways = [partial(by_leiden, "Leiden", near.mean), by_k_means, by_other_points]
    if near.joined is not near.mean:
        ways.append(partial(by_leiden, "joined Leiden", near.joined))
    found = reduce(or_, parallel.each(call, ways, rng.spawn(len(ways))))
    found = reduce(or_, parallel.each(polish, best(POLISHED)), found)
    found |= offer("overlay", partitions.overlay(list(best(3).values())))
    (labels,) = best(1).values()
    for name in ("regrouped", "regrouped again"):
        before = judge(labels)
        found |= offer(name, labels := regrouped(near.plain, labels, k, rng))
        if found[name][0] == before:
            break
    found |= offer("mixture from the best", mixture(points, *best(1).values()))
    found = reduce(or_, parallel.each(polish, best(POLISHED // 2)), found)
    return {name: found[name] for name in best()}
