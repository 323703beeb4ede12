"""Neighbour graphs. Distances are taken a block of rows at a time, never as an n × n matrix."""

import numpy as np
import torch
from scipy import sparse

from dccmvc import parallel
from dccmvc.matrices import reciprocal, scale_rows

BLOCK_CELLS = {"cpu": 2**20, "cuda": 2**27}
TEETH = 16
FEW_GROUPS = 64


def best_matches(
    queries: np.ndarray, items: np.ndarray, k: int, device: torch.device, skip_own: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's ``k`` largest dot products with the items, and those items' positions."""
    a, b = (torch.from_numpy(x).to(device, torch.float32) for x in (queries, items))
    cells = BLOCK_CELLS[device.type]
    width = min(len(b), max(k, cells // 128))
    height = max(1, cells // width)

    def search(start: int) -> tuple[torch.Tensor, torch.Tensor]:
        values, positions = [], []
        for offset in range(0, len(b), width):
            products = a[start : start + height] @ b[offset : offset + width].T
            if skip_own:
                products.diagonal(start - offset).fill_(-torch.inf)
            best = _largest(products, min(k, products.shape[1]))
            values.append(best[0])
            positions.append(best[1] + offset)
        top = torch.cat(values, 1).topk(k)
        return top.values, torch.cat(positions, 1).gather(1, top.indices)

    found = parallel.each(search, range(0, len(a), height))
    scores, matches = (torch.cat(parts).cpu().numpy() for parts in zip(*found, strict=True))
    return scores, matches


def _largest(values: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
    """``topk`` of each row. The ``k`` largest lie in the ``k`` combs with the largest maxima, and
    those are found in one vectorised pass.
    """
    n, width = values.shape
    if (combs := width // TEETH) < 4 * k:
        top = values.topk(k)
        return top.values, top.indices
    best = values[:, : combs * TEETH].unflatten(1, (TEETH, combs)).amax(1).topk(k, sorted=False)
    every = torch.arange(width, device=values.device)
    columns = (best.indices[:, :, None] + every[: combs * TEETH : combs]).flatten(1)
    columns = torch.cat([columns, every[combs * TEETH :].expand(n, -1)], 1)
    top = values.gather(1, columns).topk(k)
    return top.values, columns.gather(1, top.indices)


def nearest(points: np.ndarray, k: int, device: torch.device) -> np.ndarray:
    """The positions of each point's ``k`` nearest others: the largest of ``a·b - ‖b‖²/2``."""
    halves = -0.5 * np.square(points).sum(axis=1, keepdims=True)
    queries, items = np.hstack([points, np.ones_like(halves)]), np.hstack([points, halves])
    return best_matches(queries, items, k, device, skip_own=True)[1]


def neighbour_graph(
    points: np.ndarray, present: np.ndarray, k: int, rng: np.random.Generator, device: torch.device
) -> sparse.csr_array:
    """Link each present row to its ``k`` nearest, with weights of 1/√rank that sum to 1.

    Rows with the very same values pick among each other at random, so that none becomes a hub.
    Where more than ``k`` coincide (empty documents, nodes without edges) their links say little,
    and are weakened by ``√(k / count)``.
    """
    n, rows = len(points), np.flatnonzero(present)
    if (k := min(k, len(rows) - 1)) < 1:
        return sparse.csr_array((n, n), dtype=np.float32)
    points = points[rows]
    width = points.shape[1]
    fingerprint = (points @ rng.standard_normal(width)).astype(np.float32).round(6)
    _, same, counts = np.unique(fingerprint, return_inverse=True, return_counts=True)
    tied = counts[same] > 2
    points[tied] += rng.normal(0, 0.01 / np.sqrt(width), (tied.sum(), width))
    by_rank = 1 / np.sqrt(np.arange(1, k + 1))
    weights = np.outer(np.sqrt(np.minimum(1, k / counts[same])), by_rank / by_rank.sum())
    starts = np.r_[0, np.cumsum(present * k)]
    targets = rows[nearest(points, k, device)]
    return sparse.csr_array((weights.astype(np.float32).ravel(), targets.ravel(), starts), (n, n))


def walk(graph: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to sum to 1, so that ``walk(graph) @ x`` averages over neighbours."""
    return scale_rows(graph, reciprocal(graph.sum(axis=1)))


def symmetric(graph: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((graph + graph.T) * np.float32(0.5))


def fused(each: list[sparse.csr_array], weights: np.ndarray) -> sparse.csr_array:
    """The weighted mean of the graphs that each row is in, made symmetric."""
    return symmetric(walk(sum(g * np.float32(w) for g, w in zip(each, weights, strict=True))))


def flows(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The share of the graph's weight that runs from each group to each, ``(K, K)``."""
    k = labels.max() + 1
    pairs = np.repeat(labels * k, np.diff(graph.indptr)) + labels[graph.indices]
    table = np.bincount(pairs, graph.data, k * k).reshape(k, k)
    return table / max(table.sum(), 1e-12)


def leak(table: np.ndarray) -> float:
    """The flow between groups over what chance would give: 0 for a clean cut, 1 for none."""
    by_chance = 1 - table.sum(axis=0) @ table.sum(axis=1)
    return float((1 - table.trace()) / by_chance) if by_chance > 1e-9 else 1.0


def two_step_flows(walk: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Like ``flows``, between two neighbours of one row."""
    k = labels.max() + 1
    votes = sparse.csr_array((walk.data, labels[walk.indices], walk.indptr), (len(labels), k))
    if k <= FEW_GROUPS:
        table = (own := votes.toarray()).T @ own
    else:
        own = votes @ sparse.eye_array(k, dtype=np.float32, format="csr")  # sums a row's like votes
        table = (own.T @ own).toarray()
    table = table.astype(float)
    return table / max(table.sum(), 1e-12)


def modularity(table: np.ndarray) -> float:
    """The flow within groups, less what chance would give."""
    return float(table.trace() - table.sum(axis=0) @ table.sum(axis=1))


def holds(table: np.ndarray) -> np.ndarray:
    """The share of each group's flow that stays in it: 0 as by chance, 1 for all."""
    sizes = table.sum(axis=1)
    return ((table.diagonal() * reciprocal(sizes) - sizes) * reciprocal(1 - sizes)).clip(0)
