"""Principal axes of dense or sparse rows, and how much of each is signal."""

import numpy as np
from scipy import linalg, sparse

from dccmvc import matrices as m
from dccmvc.matrices import Matrix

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
    n, width = (x := m.to_float(x)).shape
    groups = np.zeros(n, int) if groups is None else groups
    members = sparse.csr_array((np.ones(n, np.float32), (groups, np.arange(n))))
    sizes = np.maximum(members.sum(axis=1), 1)[:, None]

    def centre(scores: np.ndarray) -> np.ndarray:
        means = members @ scores / sizes
        return scores - (means if len(means) == 1 else means[groups])

    if min(n, width) <= EXACT_SIDE and (isinstance(x, np.ndarray) or n * width <= EXACT_CELLS):
        x = m.dense(x)
        if width <= n:
            axes = _eigen(_gram(centre(x)), count)[1]
        else:
            turn = _whitening(m.summed(lambda part: _gram(centre(part).T), x), count)
            axes = np.empty((width, turn.shape[1]), np.float32)
            for part, own in m.column_blocks(x, axes.T):
                own[:] = turn.T @ centre(part)
    else:
        squares = m.by_columns(lambda part: m.column_means(m.map_cells(part, np.square)), x)
        ranks = np.argsort(np.argsort(squares, kind="stable"))
        size = min(count + OVERSAMPLING, n)
        block = np.random.default_rng(0).standard_normal((width, size), np.float32)[ranks]
        basis, blocks = np.empty((n, 0), x.dtype), np.empty((width, KRYLOV_STEPS * size), x.dtype)
        for _ in range(KRYLOV_STEPS):
            scores = x @ block
            for _ in range(2):  # once leaves too much rounding where the rank is low
                scores = _span(centre(scores - basis @ (basis.T @ scores)), size)
            block = blocks[:, basis.shape[1] :][:, : scores.shape[1]]
            block[:], basis = x.T @ scores, np.hstack([basis, scores])
        axes = _span(blocks[:, : basis.shape[1]], count)
    axes *= np.where(np.einsum("ij,ij,ij->j", axes, axes, axes) < 0, -1, 1).astype(axes.dtype)
    return axes.astype(np.float32, copy=False)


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


def _gram(x: np.ndarray) -> np.ndarray:
    return (x.T @ x).astype(float)


def _eigen(gram: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and vectors, less those that are rounding."""
    if len(gram) > 4 * count:
        values, vectors = linalg.eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    else:
        values, vectors = np.linalg.eigh(gram)
    keep = np.clip(np.count_nonzero(values > 1e-7 * values[-1]), 1, count)
    return values[::-1][:keep], vectors[:, ::-1][:, :keep]


def _whitening(gram: np.ndarray, count: int) -> np.ndarray:
    """What turns columns with this Gram matrix into their leading left singular vectors."""
    values, vectors = _eigen(gram, count)
    return (vectors / np.sqrt(np.maximum(values, 1e-30))).astype(np.float32)


def _span(x: np.ndarray, count: int) -> np.ndarray:
    return x @ _whitening(_gram(x), count)
