"""Operations that treat dense and sparse matrices alike. None changes its input."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

DENSE_ABOVE = 0.3  # the share of filled cells from which a sparse matrix saves nothing
SPARSE_BELOW = 0.04  # and that under which sparse products beat dense ones


def cells(x: Matrix) -> np.ndarray:
    """The stored values."""
    return x.data if isinstance(x, sparse.csr_array) else x


def map_cells(x: Matrix, function: Callable[[np.ndarray], np.ndarray]) -> Matrix:
    """Apply a function that keeps zero at zero."""
    if isinstance(x, sparse.csr_array):
        return sparse.csr_array((function(x.data), x.indices, x.indptr), x.shape)
    return function(x)


def dense(x: Matrix) -> np.ndarray:
    return x.toarray() if isinstance(x, sparse.csr_array) else x


def to_sparse(x: Matrix) -> sparse.csr_array:
    """Compress by way of one flat scan, which is several times faster than SciPy's two-axis one."""
    if isinstance(x, sparse.csr_array):
        return x
    flat = np.flatnonzero(x != 0)
    rows, columns = np.divmod(flat, x.shape[1])
    starts = np.searchsorted(rows, np.arange(len(x) + 1))
    return sparse.csr_array((x[rows, columns], columns, starts), x.shape)


def is_thin(x: Matrix) -> bool:
    """Whether these rows are better handled as sparse."""
    if isinstance(x, sparse.csr_array):
        return bool(x.nnz < DENSE_ABOVE * x.shape[0] * x.shape[1])
    return bool((x[spaced(len(x), 128)] != 0).mean() < SPARSE_BELOW) if len(x) else False


def compact(x: Matrix) -> Matrix:
    """The same rows, sparse or dense, whichever is quicker to work with."""
    return to_sparse(x) if is_thin(x) else dense(x)


def to_float(x: Matrix) -> Matrix:
    """In float32 where that holds the values, and else in float64."""
    return map_cells(
        x, lambda values: values.astype(np.result_type(x.dtype, np.float32), copy=False)
    )


def scale_rows(x: Matrix, factors: np.ndarray) -> Matrix:
    factors = factors.astype(x.dtype)
    if isinstance(x, sparse.csr_array):
        return map_cells(x, lambda data: data * np.repeat(factors, np.diff(x.indptr)))
    return x * factors[:, None]


def scale_columns(x: Matrix, factors: np.ndarray) -> Matrix:
    factors = factors.astype(x.dtype)
    if isinstance(x, sparse.csr_array):
        return map_cells(x, lambda data: data * factors[x.indices])
    return x * factors


def scale_block(x: Matrix, columns: np.ndarray, factors: np.ndarray) -> Matrix:
    """Scale each row's cells in some columns only."""
    inside = np.isin(np.arange(x.shape[1]), columns)
    return scale_rows(scale_columns(x, inside), factors) + scale_columns(x, ~inside)


def row_norms(x: Matrix) -> np.ndarray:
    if isinstance(x, sparse.csr_array):
        return np.sqrt(map_cells(x, np.square).sum(axis=1))
    return np.sqrt(np.einsum("ij,ij->i", x, x))


def unit_rows(x: Matrix) -> Matrix:
    return scale_rows(x, reciprocal(row_norms(x)))


def reciprocal(values: np.ndarray) -> np.ndarray:
    """``1 / values``, and 0 where they are not positive."""
    return np.divide(
        1, values, out=np.zeros(values.shape, np.result_type(values, 1.0)), where=values > 0
    )


def gaps(x: Matrix) -> Matrix | None:
    """Marks the NaN cells; None if there are none."""
    if x.dtype.kind != "f" or not cells(marks := map_cells(x, np.isnan)).any():
        return None
    return marks


def with_gaps(x: Matrix, marks: Matrix | None, columns: np.ndarray | None = None) -> Matrix:
    """With NaN in the marked cells, or only in those of the marked ``columns``."""
    if marks is None:
        return x
    marks = to_sparse(marks) if isinstance(x, sparse.csr_array) else dense(marks)
    marks = marks if columns is None else scale_columns(marks, columns)
    return x + map_cells(marks, lambda own: np.where(own, np.float32("nan"), np.float32(0)))


def fill_gaps(x: Matrix, fill: np.ndarray) -> Matrix:
    """Put each column's ``fill`` in its NaN cells."""
    values = cells(x)
    if values.dtype.kind != "f" or not (gaps := np.isnan(values)).any():
        return x
    by_cell = fill[x.indices] if isinstance(x, sparse.csr_array) else fill
    return map_cells(x, lambda data: np.where(gaps, by_cell, data))


def column_means(x: Matrix) -> np.ndarray:
    """The mean of each column's known cells, summed in float64; 0 where it has none."""
    if isinstance(x, sparse.csr_array):
        gaps = np.isnan(x.data)
        total = np.bincount(x.indices, np.where(gaps, 0, x.data), x.shape[1])
        return total * reciprocal(x.shape[0] - np.bincount(x.indices[gaps], minlength=x.shape[1]))
    means = x.mean(axis=0, dtype=np.float64)
    if (holed := np.isnan(means)).any():
        part = x[:, holed]
        means[holed] = np.nansum(part, 0, np.float64) * reciprocal((~np.isnan(part)).sum(axis=0))
    return means


def column_deviations(x: Matrix, means: np.ndarray) -> np.ndarray:
    if isinstance(x, sparse.csr_array):
        return np.sqrt(np.maximum(column_means(map_cells(to_float(x), np.square)) - means**2, 0))
    return np.sqrt(column_means(np.square(x - means.astype(np.result_type(x, np.float32)))))


def column_bounds(x: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value."""
    if isinstance(x, sparse.csr_array):
        x = x.tocsc()
        return x.min(axis=0).toarray().astype(float), x.max(axis=0).toarray().astype(float)
    return x.min(axis=0).astype(float), x.max(axis=0).astype(float)


def group_sums(x: Matrix, labels: np.ndarray) -> np.ndarray:
    """The sum of each group's rows."""
    n = len(labels)
    return dense(sparse.csc_array((np.ones(n, np.float32), labels, np.arange(n + 1))) @ x)


def members(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label that occurs, with its positions."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return zip(found.tolist(), np.split(order, starts[1:]), strict=False)


def dimensions(x: np.ndarray) -> float:
    """The number of equal components that would be as spread out as those of these rows."""
    scatter = (x.T @ x).astype(float)
    return max(1.0, scatter.trace() ** 2 / max(np.vdot(scatter, scatter), 1e-9))


def spaced(n: int, limit: int) -> np.ndarray:
    """At most ``limit`` of ``n`` positions, spread without a period that data could share."""
    if n <= limit:
        return np.arange(n)
    return np.unique((np.arange(limit) * (np.sqrt(5) - 1) / 2 % 1 * n).astype(np.intp))
