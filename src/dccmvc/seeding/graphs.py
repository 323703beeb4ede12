"""Neighbour graphs. Distances are taken a block of rows at a time, never as an n × n matrix."""

import numpy as np
import torch
from scipy import sparse

from dccmvc.preprocessing.matrices import reciprocal, scale_rows

BLOCK_CELLS = {"cpu": 2**21, "cuda": 2**27}


def nearest(points: np.ndarray, k: int, device: torch.device) -> np.ndarray:
    """The positions of each point's ``k`` nearest others, nearest first."""
    z = torch.from_numpy(np.ascontiguousarray(points, np.float32)).to(device)
    offsets = -0.5 * z.square().sum(1)
    size = max(1, BLOCK_CELLS.get(device.type, 2**21) // len(z))
    found = []
    for start in range(0, len(z), size):
        closeness = torch.addmm(offsets, z[start : start + size], z.T)
        closeness.diagonal(start).fill_(-torch.inf)
        found.append(closeness.topk(k).indices)
    return torch.cat(found).cpu().numpy()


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
