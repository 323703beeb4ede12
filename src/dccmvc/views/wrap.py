"""One array, sparse matrix, DataFrame or store as a view."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.views.backends import to_pandas, with_known_shape
from dccmvc.views.frames import frame_view
from dccmvc.views.schema import Schema
from dccmvc.views.view import View


def as_view(
    name: str, table: Any, keep: Collection[str] = (), fitted: Schema | None = None
) -> View:
    """Wrap one table without changing it, and without a copy where its layout allows.

    ``keep`` and ``fitted`` are for a frame, as in ``frame_view``.
    """
    if isinstance(table, View):
        return replace(table, name=name)
    table = with_known_shape(to_pandas(table))
    if isinstance(table, pd.DataFrame | pd.Series):
        view = frame_view(name, pd.DataFrame(table), keep, fitted)
        return replace(view, numbered=view.ids is None)
    if isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(float), np.nan)
    if sparse.issparse(table):
        table = sparse.csr_array(table)
        if not table.has_canonical_format:
            table = table.copy()
            table.sum_duplicates()
    elif not _is_store(table):
        table = _array(name, table)
    if table.dtype.kind not in "biuf":
        raise InputError(f"View {name!r} holds {table.dtype} values; it needs real numbers.")
    return View(name, table)


def _array(name: str, table: Any) -> np.ndarray:
    try:
        array = np.asarray(table)
        array = array.astype(float) if array.dtype.kind in "OUS" else array
    except (TypeError, ValueError) as error:
        raise InputError(
            f"View {name!r} is not a table of numbers ({error}). Pass category columns in a "
            "DataFrame, and files through read_views."
        ) from error
    return array.reshape(len(array), -1) if array.ndim > 2 and array.size else array


def _is_store(table: Any) -> bool:
    """Whether the values are outside memory, as with Dask, HDF5, Zarr and backed AnnData."""
    if not (hasattr(table, "shape") and isinstance(getattr(table, "dtype", None), np.dtype)):
        return False
    lazy = hasattr(table, "chunks") or hasattr(table, "to_memory")
    return lazy or not hasattr(table, "__array__")
