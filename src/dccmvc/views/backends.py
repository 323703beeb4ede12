"""Dask and Arrow-backed data, as the plainer objects that hold the same values."""

from typing import Any

import numpy as np
import pandas as pd


def to_pandas(table: Any) -> Any:
    """A Dask DataFrame or Series in memory, with its index and columns. All else is left alone.

    Dask's readers number each partition's rows from 0, and that becomes one default index.
    """
    if not (hasattr(type(table), "map_partitions") and hasattr(type(table), "index")):
        return table
    whole = table.compute()
    if isinstance(whole, pd.Series | pd.DataFrame) and _counts_rows(whole.index, table.npartitions):
        return whole.reset_index(drop=True)
    return whole


def with_known_shape(table: Any) -> Any:
    """A Dask array whose chunks' sizes are known, if need be at the cost of a pass over it."""
    if hasattr(type(table), "compute_chunk_sizes") and np.isnan(table.shape).any():
        return table.copy().compute_chunk_sizes()  # which changes the array that it is called on
    return table


def plain_index(index: pd.Index) -> pd.Index:
    if isinstance(index.dtype, pd.ArrowDtype):
        return pd.Index(index.tolist(), name=index.name)
    return index


def plain_column(column: pd.Series) -> pd.Series:
    """Arrow's dictionaries become categories. Its dates and times stay as they are."""
    dtype = column.dtype
    if not isinstance(dtype, pd.ArrowDtype) or dtype.kind in "mM":
        return column
    if dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return pd.Series(values, column.index, name=column.name)
    objects = column.array.__arrow_array__().to_pylist()
    plain = pd.Series(objects, column.index, dtype=object, name=column.name)
    return plain.astype("category") if hasattr(dtype.pyarrow_dtype, "index_type") else plain


def _counts_rows(index: pd.Index, n_partitions: int) -> bool:
    if index.name is not None or index.dtype != np.int64 or not len(index):
        return False
    numbers = index.to_numpy()
    starts = numbers == 0
    return bool(starts[0] and starts.sum() <= n_partitions) and bool(
        (starts[1:] | (np.diff(numbers) == 1)).all()
    )
