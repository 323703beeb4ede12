"""Principal axes of dense or sparse rows. Centring is implicit, so sparse rows stay sparse."""

import numpy as np
from scipy import sparse

from dccmvc.matrices import dense
from dccmvc.views import Matrix

EXACT_WIDTH = 300  # up to here, the covariance matrix is the cheaper way
POWER_STEPS = 4
OVERSAMPLING = 8


def principal_axes(x: Matrix, count: int, groups: np.ndarray) -> np.ndarray:
    """The ``count`` leading axes of the rows' variation about their group's mean, as columns.

    Wide tables use subspace iteration (Halko, Martinsson and Tropp, 2011) from a fixed start, so
    the axes depend neither on the seed nor on the order of the rows.
    """
    n, width = x.shape
    members = sparse.csr_array((np.ones(n, np.float32), (groups, np.arange(n))))
    sizes = np.maximum(members.sum(axis=1), 1)[:, None]

    def centre(scores: np.ndarray) -> np.ndarray:
        return scores - (members @ scores / sizes)[groups]

    if width <= EXACT_WIDTH:
        return _axes(centre(dense(x)))[1][:, :count].astype(np.float32)
    size = min(count + OVERSAMPLING, n)
    basis = np.random.default_rng(0).standard_normal((width, size), np.float32)
    for _ in range(POWER_STEPS):
        basis = _orthonormal(x.T @ _orthonormal(centre(x @ basis)))
    return basis @ _axes(centre(x @ basis))[1][:, :count].astype(np.float32)


def _axes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and vectors of ``xᵀx``, largest first, less those that are rounding."""
    values, vectors = np.linalg.eigh((x.T @ x).astype(float))
    keep = max(1, np.count_nonzero(values > 1e-7 * values[-1]))
    return values[::-1][:keep], vectors[:, ::-1][:, :keep]


def _orthonormal(x: np.ndarray) -> np.ndarray:
    """A basis of the columns' span, by way of their small Gram matrix: far cheaper than QR."""
    values, vectors = _axes(x)
    return x @ (vectors / np.sqrt(np.maximum(values, 1e-30))).astype(np.float32)
