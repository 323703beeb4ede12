"""A DataFrame as a view: its index gives the IDs, and category columns become 0/1 flags."""

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.views.backends import plain_column
from dccmvc.views.matching import Rows, is_default
from dccmvc.views.view import View

MAX_LEVELS = 1000


def frame_view(name: str, frame: pd.DataFrame) -> View:
    """Wrap a frame. A default ``RangeIndex``, on either axis, counts as no names."""
    ids = Rows.of(name, frame.index).ids
    columns = None if is_default(frame.columns) else [str(c) for c in frame.columns]
    dtypes = set(frame.dtypes)
    if any(is_complex_dtype(dtype) for dtype in dtypes):
        raise InputError(f"View {name!r} holds complex values; it needs real numbers.")
    if dtypes and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes):
        return View(name, sparse.csr_array(frame.sparse.to_coo()), ids, columns)
    if len(dtypes) == 1 and isinstance(only := next(iter(dtypes)), np.dtype) and only.kind in "fiu":
        return View(name, frame.to_numpy(), ids, columns)
    if frame.empty or all(is_numeric_dtype(dtype) for dtype in dtypes):
        return View(name, frame.to_numpy(dtype=float, na_value=np.nan), ids, columns)

    parts, names, categories = [], [], {}
    for label, column in frame.items():
        values, levels = _encode(name, plain_column(column))
        parts.append(values)
        names += [f"{label}={level}" for level in levels] or [str(label)]
        if levels:
            categories[str(label)] = levels
    words = frame.rename(columns=str)[list(categories)]
    return View(name, np.column_stack(parts), ids, names, categories=categories, words=words)


def _encode(name: str, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A column's numbers, or its flags and their levels."""
    if column.dtype.kind in "mM":
        raise InputError(
            f"View {name!r}, column {column.name!r} holds dates or times. Turn it into numbers "
            "or drop it."
        )
    if not isinstance(column.dtype, pd.CategoricalDtype):
        numbers = pd.to_numeric(column, errors="coerce")
        words = column[numbers.isna() & column.notna()]
        if words.empty:
            return numbers.to_numpy(dtype=float, na_value=np.nan), []
        if len(words) < numbers.count():
            raise InputError(
                f"View {name!r}, column {column.name!r} holds numbers, but row "
                f"{words.index[0]!r} has {words.iloc[0]!r}. Correct it, or leave the cell empty."
            )
    spelt = column.astype("string").str.normalize("NFKC").str.strip().str.casefold()
    codes, levels = pd.factorize(spelt, sort=True)
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"View {name!r}, column {column.name!r} has {len(levels)} different words; a category "
            f"column may have {MAX_LEVELS}. If they are IDs, make the column the index."
        )
    flags = (codes[:, None] == np.arange(max(1, len(levels)))).astype(float)
    flags[codes < 0] = np.nan
    return flags, list(levels)
