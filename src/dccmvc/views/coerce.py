"""Turn the objects that users hold in memory into ``Views``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.views.aligned import Views
from dccmvc.views.frames import frame_view
from dccmvc.views.view import View


def holds_views(source: Any) -> bool:
    """Whether this is a collection of views, as opposed to one 2-D table."""
    if isinstance(source, list | tuple):
        return any(isinstance(item, View) or len(_shape(item)) >= 2 for item in source)
    return isinstance(source, Mapping)


def as_views(source: Any, names: list[str] | None = None) -> Views:
    """Build ``Views`` from a dict or a list of tables, or from one table.

    Args:
        source: The tables: arrays, sparse matrices or DataFrames. None is an absent view.
        names: A fitted model's view names, given to a list by position.
    """
    if isinstance(source, Views):
        return source
    if not holds_views(source):
        source = [source]
    if not isinstance(source, Mapping):
        if names is not None and len(source) != len(names):
            raise InputError(
                f"Got {len(source)} view(s), but the model has {len(names)}: {', '.join(names)}. "
                "Pass a dict by name, or a list with None for each absent view."
            )
        own = [t.name if isinstance(t, View) else f"view{i + 1}" for i, t in enumerate(source)]
        source = dict(zip(names or own, source, strict=True))
    tables = [as_view(str(name), table) for name, table in source.items() if table is not None]
    return Views(tables, require_overlap=names is None)


def as_view(name: str, table: Any) -> View:
    """Wrap one table without changing it, and without a copy where its layout allows."""
    if isinstance(table, View):
        return replace(table, name=name)
    if isinstance(table, pd.DataFrame | pd.Series):
        return frame_view(name, pd.DataFrame(table))
    if isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(float), np.nan)
    if sparse.issparse(table):
        table = sparse.csr_array(table)
        if not table.has_canonical_format:
            table = table.copy()
            table.sum_duplicates()
    elif not (hasattr(table, "chunks") and hasattr(table, "dtype")):  # Dask, HDF5 and Zarr stay put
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


def _shape(item: Any) -> tuple[int, ...]:
    if isinstance(item, list | tuple):
        return (len(item), *(_shape(item[0]) if item else ()))
    return tuple(getattr(item, "shape", ()))
