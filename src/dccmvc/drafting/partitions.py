"""Ways to cut a graph into K groups. Each fails on some data, so the draft tries them all."""

from functools import partial

import graspologic_native
import numpy as np
from scipy import sparse
from sklearn import config_context

from dccmvc import parallel
from dccmvc.matrices import reciprocal, scale_columns, scale_rows, spaced, spans


def renumber(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def one_hot(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)


def leiden(graph: sparse.csr_array, resolution: float, rng: np.random.Generator) -> np.ndarray:
    """Communities of a symmetric graph (Traag, Waltman and van Eck, 2019)."""
    n = graph.shape[0]
    parts = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(float)
    _, found = graspologic_native.leiden_csr(
        *parts, n, resolution=resolution, seed=int(rng.integers(1, 2**31))
    )
    labels = np.arange(n, 2 * n)
    labels[list(found)] = list(found.values())
    return renumber(labels)


def leiden_ladder(graph: sparse.csr_array, k: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Leiden partitions from about ``k`` groups to at least twice that, coarsest first."""
    first = {(start := max(1.0, k / 8)): leiden(graph, start, rng)}
    coarse, fine = parallel.each(
        partial(_seek, graph, first), (k, 2 * k), (k, np.inf), rng.spawn(2)
    )
    runs = sorted((coarse | fine).values(), key=np.max)
    # Groups with no parts shatter into hundreds of pieces, which cost much and tell nothing.
    enough = next((labels.max() for labels in runs if labels.max() + 1 >= k), 0)
    return [labels for labels in runs if labels.max() <= max(enough, min(10 * k, k + 500), 150)]


def _seek(
    graph: sparse.csr_array,
    runs: dict[float, np.ndarray],
    goal: int,
    most: float,
    rng: np.random.Generator,
) -> dict[float, np.ndarray]:
    """Add a few runs, by resolution, until one has from ``goal`` to ``most`` groups."""
    for _ in range(3):
        counts = {resolution: labels.max() + 1 for resolution, labels in runs.items()}
        if any(goal <= count <= most for count in counts.values()):
            break
        below = max((r for r in runs if counts[r] < goal), default=None)
        above = min((r for r in runs if counts[r] > goal), default=None)
        if below and above:
            share = np.log(goal / counts[below]) / np.log(counts[above] / counts[below])
            resolution = below * (above / below) ** np.clip(share, 0.25, 0.75)
        elif below:
            resolution = below * np.clip(1.2 * (goal / counts[below]) ** 1.5, 1.5, 6)
        elif above:
            resolution = above * np.clip((goal / counts[above]) ** 1.2, 0.3, 0.75)
        runs = runs | {resolution: leiden(graph, resolution, rng)}
    return runs


def overlay(partitions: list[np.ndarray]) -> np.ndarray:
    """The cells that no partition cuts. Rows of a tiny cell go with their group in the first."""
    cells = first = partitions[0]
    for labels in partitions[1:]:
        cells = renumber(cells * (labels.max() + 1) + labels)
    return renumber(np.where(np.bincount(cells)[cells] >= 3, cells + first.max() + 1, first))


def polish(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Move each row to the group that its links favour most beyond chance, a few times over."""
    n, k = len(labels), labels.max() + 1
    degrees = graph.sum(axis=1)
    for _ in range(3):
        votes = sparse.csr_array((graph.data, labels[graph.indices], graph.indptr), (n, k))
        shares = (np.bincount(labels, degrees) / degrees.sum()).astype(np.float32)
        parts = (votes[own].toarray() - np.outer(degrees[own], shares) for own in spans(n, k))
        moved = np.hstack([own.argmax(axis=1) for own in parts])
        if np.array_equal(moved, labels) or not np.bincount(moved, minlength=k).all():
            break
        labels = moved
    return labels


def spectrum(graph: sparse.csr_array, fine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and vectors of the normalised graph, largest first.

    The vectors are nearly constant on the groups of a fine partition, so they are sought in the
    span of those groups' smoothed indicators (Rayleigh-Ritz), at a fraction of a solver's cost.
    """
    root = np.sqrt(graph.sum(axis=1))
    operator = scale_columns(scale_rows(graph, reciprocal(root)), reciprocal(root))
    basis = one_hot(fine) * root[:, None]
    for _ in range(4):
        basis = operator @ basis
    basis *= reciprocal(np.sqrt(np.einsum("ij,ij->j", basis, basis)))
    values, vectors = np.linalg.eigh((basis.T @ basis).astype(float))
    kept = values > 1e-6 * values[-1]
    basis = basis @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    values, vectors = np.linalg.eigh(basis.T @ (operator @ basis))
    return values[::-1], basis @ vectors[:, ::-1]


def count_distinct(points: np.ndarray, rng: np.random.Generator) -> int:
    """How many of the rows differ by more than rounding, going by one random projection."""
    return len(np.unique((points @ rng.standard_normal(points.shape[1])).round(5)))


def k_means(points: np.ndarray, k: int, rng: np.random.Generator, starts: int = 3) -> np.ndarray:
    """k-means, fitted on a sample. It gives fewer groups when fewer points differ."""
    from sklearn.cluster import KMeans  # a slow import, which a saved model does not need

    sample = points[spaced(len(points), max(2000, 50 * k))]
    k = min(k, count_distinct(sample, rng))
    first = partial(_spread_out, rng=rng)
    model = KMeans(k, init=first, n_init=starts, max_iter=30, tol=1e-3, random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model.fit(sample)
        return renumber(model.labels_ if len(sample) == len(points) else model.predict(points))


def _spread_out(points: np.ndarray, k: int, rng: np.random.Generator, **_: object) -> np.ndarray:
    """Greedy k-means++ in single precision. scikit-learn's converts all points at each step."""
    points = points[spaced(len(points), max(2000, 8 * k))]
    squares = np.square(points).sum(axis=1, keepdims=True)
    left = np.hstack([points, squares, np.ones_like(squares)])
    right = np.hstack([-2 * points, np.ones_like(squares), squares]).T.copy()
    chosen = [rng.integers(len(points))]
    nearest = (left[chosen[0]] @ right).clip(0)
    for draws in rng.random((k - 1, 2 + int(np.log(k)))):
        ends = nearest.cumsum(dtype=float)
        tried = np.minimum(ends.searchsorted(draws * ends[-1]), len(points) - 1)
        table = np.minimum(left[tried] @ right, nearest)
        best = table.sum(axis=1).argmin()
        chosen.append(tried[best])
        nearest = np.maximum(table[best], 0)
    return points[chosen]
