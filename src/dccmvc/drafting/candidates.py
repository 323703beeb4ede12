"""Partitions into K groups. Each way to make one fails on some data, so all are tried."""

import numpy as np
from scipy import sparse

from dccmvc.drafting import graphs, partitions
from dccmvc.drafting.gaussians import mixture, regrouped
from dccmvc.drafting.linkage import ByFlow, joined
from dccmvc.drafting.merit import Merit
from dccmvc.matrices import unit_rows

POLISHED = 6  # of the best candidates


def candidates(merit: Merit, rng: np.random.Generator) -> dict[str, tuple[float, np.ndarray]]:
    """Each candidate's merit and labels by its name, best first."""
    near, k, found = merit.near, merit.k, dict[str, tuple[float, np.ndarray]]()
    graph = near.both

    def offer(name: str, labels: np.ndarray, links: sparse.csr_array = near.mean) -> None:
        """Enter a partition. One with too many groups is joined down in each way."""
        if (count := labels.max() + 1) <= k:
            found[name] = merit(labels), labels
            return
        table = graphs.flows(links, labels)
        for rule in ("average", "cosine", "cut"):
            offer(f"{name} ({count} groups), {rule}", joined(ByFlow(table, rule), k)[labels])

    def best(count: int | None = None) -> dict[str, np.ndarray]:
        names = sorted(found, key=lambda name: (-found[name][1].max(), -found[name][0]))
        return {name: found[name][1] for name in names[:count]}

    def polish(count: int) -> None:
        for name, labels in best(count).items():
            moved = partitions.polish(graph, labels)
            if moved is not labels and (own := merit(moved)) > found[name][0]:
                found[name] = own, moved

    for name, links in {"Leiden": near.mean, "joined Leiden": near.joined}.items():
        if name == "Leiden" or links is not near.mean:
            for labels in (ladder := partitions.leiden_ladder(links, k, rng)):
                if labels.max() + 1 >= k:
                    offer(name, labels, links)
    vectors = partitions.spectrum(graph, ladder[-1])[1][:, :k]
    offer("spectral", partitions.k_means(unit_rows(vectors), k, rng, starts=2))
    points, starts = near.leading, max(2, min(8, 60 // k))
    smooth = unit_rows(near.walk @ (near.walk @ points))
    offer("smoothed k-means", partitions.k_means(smooth, k, rng, starts))
    offer("plain k-means", partitions.k_means(near.plain, k, rng, starts))
    offer("k-means", labels := partitions.k_means(points, k, rng, starts))
    offer("mixture", mixture(points, labels))
    # Leiden hides a rare group inside a neighbour, while k-means++ gives far rows their own cell.
    offer("k-means", partitions.k_means(points, min(max(3 * k, 30), len(points) // 4 + k), rng, 1))
    polish(POLISHED)
    offer("overlay", partitions.overlay(list(best(3).values())))
    (labels,) = best(1).values()
    for name in ("regrouped", "regrouped again"):
        offer(name, labels := regrouped(near.plain, labels, k, rng))
    offer("mixture from the best", mixture(points, *best(1).values()))
    polish(POLISHED // 2)
    return {name: found[name] for name in best()}
