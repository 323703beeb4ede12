"""Principal axes of dense or sparse rows, and how much of each is signal."""

import numpy as np
from scipy import linalg, sparse

from dccmvc.matrices import Matrix, column_means, dense, map_cells

EXACT_SIDE = 800  # up to this many rows or columns, the exact solution is also the cheaper one
EXACT_CELLS = 2**24  # of a sparse table, which is made dense for it
KRYLOV_STEPS = 4
OVERSAMPLING = 6
LEAST_SIGNAL = 0.05
TALL = 12  # rows for each column from which nothing is shrunk, and 4 from which little is


def principal_axes(x: Matrix, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """The ``count`` leading axes of the rows' variation about their group's mean, as columns.

    Large tables use block Krylov iteration (Musco and Musco, 2015), and stay sparse. Its start goes
    by the columns' values, so the axes depend on no seed, and on the order of no rows or columns.
    """
    n, width = x.shape
    groups = np.zeros(n, int) if groups is None else groups
    members = sparse.csr_array((np.ones(n, np.float32), (groups, np.arange(n))))
    sizes = np.maximum(members.sum(axis=1), 1)[:, None]

    def centre(scores: np.ndarray) -> np.ndarray:
        return scores - (members @ scores / sizes)[groups]

    if min(n, width) <= EXACT_SIDE and (isinstance(x, np.ndarray) or n * width <= EXACT_CELLS):
        rows = centre(dense(x))
        axes = _eigen(rows, count)[1] if width <= n else _span(rows.T, count)
    else:
        ranks = np.argsort(np.argsort(column_means(map_cells(x, np.square)), kind="stable"))
        size = min(count + OVERSAMPLING, n)
        blocks = [np.random.default_rng(0).standard_normal((width, size), np.float32)[ranks]]
        basis = np.empty((n, 0), np.float32)
        for _ in range(KRYLOV_STEPS):
            scores = x @ blocks[-1]
            for _ in range(2):  # once leaves too much rounding where the rank is low
                scores = _span(centre(scores - basis @ (basis.T @ scores)), size)
            basis = np.hstack([basis, scores])
            blocks.append(x.T @ scores)
        axes = _span(np.hstack(blocks[1:]), count)
    return (axes * np.where((axes**3).sum(axis=0) < 0, -1, 1)).astype(np.float32)


def signal_shares(variances: np.ndarray, total: float, n: int, width: int) -> np.ndarray:
    """The factor that best takes the noise out of each leading component of ``n`` rows.

    Noise alone gives variances up to the edge of the Marchenko-Pastur law, and a component's factor
    falls to 0 there (Gavish and Donoho, 2017). The more rows there are for each column, the less
    is shrunk, since a faint direction may then hold a rare group.

    Args:
        variances: Of the leading components, largest first.
        total: The variance of all components.
    """
    rank = min(n - 1, width)
    if rank < 2:
        return np.ones(len(variances))
    ratio, floor = (
        rank / max(n - 1, width),
        max(LEAST_SIGNAL, np.interp(n / width, (4, TALL), (0, 1))),
    )
    edge, count = (1 + np.sqrt(ratio)) ** 2, 0
    while True:
        noise = (total - variances[:count].sum()) / (rank - count)
        above = min(int((variances > edge * noise).sum()), rank // 3)
        if above <= count:
            break
        count = above
    if noise <= 1e-6 * variances[0]:
        return np.ones(len(variances))
    size = np.maximum(variances / noise, edge)
    shares = np.sqrt(((size - ratio - 1) ** 2 - 4 * ratio).clip(0)) / size
    return np.maximum(shares, floor)


def _eigen(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and vectors of ``xᵀx``, less those that are rounding."""
    gram = (x.T @ x).astype(float)
    if len(gram) > 4 * count:
        values, vectors = linalg.eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    else:
        values, vectors = np.linalg.eigh(gram)
    keep = np.clip(np.count_nonzero(values > 1e-7 * values[-1]), 1, count)
    return values[::-1][:keep], vectors[:, ::-1][:, :keep]


def _span(x: np.ndarray, count: int) -> np.ndarray:
    """The leading left singular vectors, by way of the small Gram matrix."""
    values, vectors = _eigen(x, count)
    return x @ (vectors / np.sqrt(np.maximum(values, 1e-30))).astype(np.float32)
