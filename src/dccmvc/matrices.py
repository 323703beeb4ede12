"""Operations that treat dense and sparse matrices alike.

None changes its input, and none reckons in an integer type. A large dense table is worked on in
blocks, so that what is made on the way is small. A sparse one is always a single block.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import accumulate, starmap
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

DENSE_ABOVE = 0.3  # the share of filled cells from which a sparse matrix saves nothing
SPARSE_BELOW = 0.04  # and that under which sparse products beat dense ones
BLOCK_CELLS = 2**20
LEAST_ROWS = 8  # of a block, since a product with fewer waits for memory
TILE = 1024  # columns that stay in the cache while their rows are gathered
_NAN = np.float32("nan")


def spans(n: int, cells_each: int, least: int = 1) -> list[slice]:
    """Cut ``n`` rows or columns into blocks; at least one."""
    size = max(least, BLOCK_CELLS // max(cells_each, 1))
    return [slice(start, start + size) for start in range(0, max(n, 1), size)]


def row_blocks(x: Matrix) -> Iterator[Matrix]:
    """Runs of rows. Where they are long, each row's cells lie side by side in memory."""
    if isinstance(x, sparse.csr_array):
        yield x
        return
    for part in spans(len(x), x.shape[1], LEAST_ROWS):
        rows = x[part]
        if rows.shape[1] > max(TILE, len(rows)) and rows.strides[1] > rows.strides[0]:
            rows = np.empty(rows.shape, x.dtype)
            for start in range(0, x.shape[1], TILE):
                rows[:, start : start + TILE] = x[part, start : start + TILE]
        yield rows


def column_blocks(x: Matrix, *vectors: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """Runs of columns, each with its part of the last axis of the ``vectors``."""
    if isinstance(x, sparse.csr_array):
        yield x, *vectors
        return
    for part in spans(x.shape[1], len(x)):
        yield x[:, part], *(own[..., part] for own in vectors)


def by_rows(function: Callable[[Any], Matrix], x: Matrix, out: Matrix | None = None) -> Any:
    """Apply a function that treats each row on its own. It may use ``out``, which may be ``x``."""
    return _joined(map(function, row_blocks(x)), x.shape[0], 0, out)


def by_columns(function: Callable[..., np.ndarray], x: Matrix, *vectors: np.ndarray) -> np.ndarray:
    """Apply a function of ``column_blocks`` whose last axis has a place for each column."""
    return _joined(starmap(function, column_blocks(x, *vectors)), x.shape[1], -1)


def summed(function: Callable[..., Any], x: Matrix, *vectors: np.ndarray) -> Any:
    """The sum of a function over ``column_blocks``."""
    return reduce(operator.add, starmap(function, column_blocks(x, *vectors)))


def _joined(parts: Iterable[Any], n: int, axis: int, out: Any = None) -> Any:
    """Join parts that are ``n`` long in all, holding one at a time."""
    done = 0
    for part in parts:
        if (size := part.shape[axis]) == n:
            return part
        if out is None:
            shape = list(part.shape)
            shape[axis] = n
            out = np.empty(shape, part.dtype)
        out.swapaxes(0, axis)[done : done + size] = part.swapaxes(0, axis)
        done += size
    return out


def cell_blocks(x: Matrix, rows: int | None = None) -> Iterator[np.ndarray]:
    """The stored values of all rows, or of about so many, a block at a time."""
    at = slice(None) if rows is None or x.shape[0] <= rows else spaced(x.shape[0], rows)
    if isinstance(x, sparse.csr_array):
        return iter([x.data if isinstance(at, slice) else x[at].data])
    return (x[at, part] for part in spans(x.shape[1], min(len(x), rows or len(x))))


def count(x: Matrix, test: Callable[[np.ndarray], np.ndarray], rows: int | None = None) -> int:
    """How many of the values in ``cell_blocks`` pass a test."""
    return sum(int(np.count_nonzero(test(values))) for values in cell_blocks(x, rows))


def has(x: Matrix, test: Callable[[np.ndarray], np.ndarray], rows: int | None = None) -> bool:
    """Whether any of them does."""
    return any(test(values).any() for values in cell_blocks(x, rows))


def is_whole(x: Matrix, rows: int | None = None) -> bool:
    return x.dtype.kind != "f" or not has(x, lambda values: np.floor(values) < values, rows)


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
    least = SPARSE_BELOW * len(spaced(len(x), 128)) * x.shape[1]
    counts = (np.count_nonzero(values != 0) for values in cell_blocks(x, 128))
    return all(so_far < least for so_far in accumulate(counts))


def compact(x: Matrix) -> Matrix:
    """The same rows, sparse or dense, whichever is quicker to work with."""
    return to_sparse(x) if is_thin(x) else dense(x)


def to_float(x: Matrix) -> Matrix:
    """In float32 where that holds the values, and else in float64."""
    return map_cells(
        x, lambda values: values.astype(np.result_type(x.dtype, np.float32), copy=False)
    )


def scale_rows(x: Matrix, factors: np.ndarray) -> Matrix:
    factors = factors.astype((x := to_float(x)).dtype)
    if isinstance(x, sparse.csr_array):
        return map_cells(x, lambda data: data * np.repeat(factors, np.diff(x.indptr)))
    return x * factors[:, None]


def scale_columns(x: Matrix, factors: np.ndarray) -> Matrix:
    factors = factors.astype((x := to_float(x)).dtype)
    if isinstance(x, sparse.csr_array):
        return map_cells(x, lambda data: data * factors[x.indices])
    return x * factors


def scale_block(x: Matrix, columns: np.ndarray, factors: np.ndarray) -> Matrix:
    """Scale each row's cells in some columns only."""
    inside = np.isin(np.arange(x.shape[1]), columns)
    return scale_rows(scale_columns(x, inside), factors) + scale_columns(x, ~inside)


def row_norms(x: Matrix) -> np.ndarray:
    x = to_float(x)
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


def gap_counts(x: Matrix) -> np.ndarray:
    """The number of NaN cells in each column."""

    def counts(part: Matrix) -> np.ndarray:
        return np.zeros(part.shape[1], int) if (marks := gaps(part)) is None else marks.sum(axis=0)

    return by_columns(counts, x)


def with_gaps(x: Matrix, marks: Matrix | None, columns: np.ndarray | None = None) -> Matrix:
    """With NaN in the marked cells, or only in those of the marked ``columns``."""
    if marks is None:
        return x
    if isinstance(x, np.ndarray):
        return np.where(dense(marks) if columns is None else dense(marks) & columns, _NAN, x)
    marks = to_sparse(marks) if columns is None else scale_columns(to_sparse(marks), columns)
    return x + map_cells(marks, lambda own: np.where(own, _NAN, np.float32(0)))


def fill_gaps(x: Matrix, fill: np.ndarray) -> Matrix:
    """In floats, with each column's ``fill`` in its NaN cells."""
    is_float, values = x.dtype.kind == "f", cells(x := to_float(x))
    if not is_float or not (gaps := np.isnan(values)).any():
        return x
    by_cell = fill[x.indices] if isinstance(x, sparse.csr_array) else fill
    return map_cells(x, lambda data: np.where(gaps, by_cell.astype(data.dtype), data))


def weighted_sums(x: Matrix, fill: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``x @ weights``, with each column's ``fill`` in its NaN cells."""
    return summed(lambda part, own, by: fill_gaps(part, own) @ by, x, fill, weights)


def column_means(x: Matrix) -> np.ndarray:
    """The mean of each column's known cells, summed in float64; 0 where it has none."""
    if isinstance(x, sparse.csr_array):
        lost = np.isnan(x.data)
        total = np.bincount(x.indices, np.where(lost, 0, x.data), x.shape[1])
        return total * reciprocal(x.shape[0] - np.bincount(x.indices[lost], minlength=x.shape[1]))

    def means(part: np.ndarray) -> np.ndarray:
        if (marks := gaps(part)) is None:
            return part.mean(axis=0, dtype=np.float64)
        known = len(part) - marks.sum(axis=0, dtype=np.int32)
        return np.where(marks, 0, part).sum(axis=0, dtype=np.float64) * reciprocal(known)

    return by_columns(means, x)


def column_deviations(x: Matrix, means: np.ndarray) -> np.ndarray:
    if isinstance(x, sparse.csr_array):
        squares = map_cells(x, lambda values: np.square(values, dtype=np.float64))
        return np.sqrt(np.maximum(column_means(squares) - means**2, 0))

    def variances(part: np.ndarray, own: np.ndarray) -> np.ndarray:
        part = part - own.astype(np.result_type(part, np.float32))
        return column_means(np.square(part, out=part))

    return np.sqrt(by_columns(variances, x, means))


def column_bounds(x: Matrix) -> np.ndarray:
    """Each column's least and greatest known value, as two rows; 0 where it has none."""
    if isinstance(x, np.ndarray):
        return np.nan_to_num(np.array([np.fmin.reduce(x), np.fmax.reduce(x)], float), copy=False)
    x = sparse.csc_array(x if gaps(x) is None else fill_gaps(x, column_means(x)))
    return np.array([x.min(axis=0).toarray(), x.max(axis=0).toarray()], float)


def group_sums(x: Matrix, labels: np.ndarray) -> np.ndarray:
    """The sum of each group's rows."""
    n = len(labels)
    sums = sparse.csc_array((np.ones(n, np.float32), labels, np.arange(n + 1))) @ x
    return sums.toarray() if sparse.issparse(sums) else sums


def members(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label that occurs, with its positions."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return zip(found.tolist(), np.split(order, starts[1:]), strict=False)


def dimensions(x: np.ndarray) -> float:
    """The number of equal components that would be as spread out as those of these rows."""
    x = dense(to_float(x))
    scatter = (x.T @ x).astype(float)
    return max(1.0, scatter.trace() ** 2 / max(np.vdot(scatter, scatter), 1e-9))


def spaced(n: int, limit: int) -> np.ndarray:
    """At most ``limit`` of ``n`` positions, spread without a period that data could share."""
    if n <= limit:
        return np.arange(n)
    return np.unique((np.arange(limit) * (np.sqrt(5) - 1) / 2 % 1 * n).astype(np.intp))
