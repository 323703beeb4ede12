"""A DataFrame as a view: its index gives the IDs, and its columns are sorted by ``roles``."""

import warnings
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype
from scipy import sparse

from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.matrices import Matrix, dense
from dccmvc.views.backends import plain_column
from dccmvc.views.matching import Rows, is_default
from dccmvc.views.mixed import join
from dccmvc.views.roles import (
    EMPTY,
    Asked,
    Column,
    Roles,
    Source,
    assign_roles,
    may_be_left_out,
    numbers_rows,
)
from dccmvc.views.schema import Schema, features
from dccmvc.views.view import View

LISTED = 8  # of the columns that a warning is about


def frame_view(
    name: str, frame: pd.DataFrame, keep: Collection[str] = (), fitted: Schema | None = None
) -> View:
    """Wrap a frame. A default ``RangeIndex``, on either axis, counts as no names.

    Args:
        keep: Columns to use, though they look like identifiers, dates or annotations.
        fitted: The view that these are new rows of.
    """
    ids = Rows.of(name, frame.index).ids
    labels, has_names = [str(c) for c in frame.columns], not is_default(frame.columns)
    dtypes = frame.dtypes.tolist()
    numeric = {dtype: is_numeric_dtype(dtype) for dtype in set(dtypes)}
    if any(is_complex_dtype(dtype) for dtype in numeric):
        raise InputError(f"View {name!r} holds complex values; it needs real numbers.")
    if frame.empty:
        return View(name, np.empty(frame.shape))
    whole = None
    if all(numeric.values()):
        whole = View(name, _numbers(frame), ids, labels if has_names else None)
    if whole is not None and (not has_names or (fitted and _takes_as_it_is(fitted, whole))):
        return whole

    used = np.ones(len(labels), bool)
    is_plain = used.copy() if whole else np.array([numeric[dtype] for dtype in dtypes])
    if fitted and fitted.columns and (has_names or fitted.is_mixed):
        if not (used := pd.Index(labels).isin(wanted := features(fitted))).any():
            raise InputError(
                f"View {fitted.name!r} lacks all {len(wanted):,} of the columns that the model was "
                f"fitted on, such as {examples(wanted)}. Its own are {examples(labels)}."
            )
        is_plain &= used & ~pd.Index(labels).isin(list(fitted.encoded))
    plain = np.flatnonzero(is_plain)
    values = whole.data if whole and is_plain.all() else _numbers(frame.iloc[:, plain])
    examined = used & ~is_plain
    if has_names and not (fitted and fitted.columns):
        examined[plain[_doubtful(values, labels, plain)]] = True
        examined[0] |= ids is None
    kept = set(keep)
    columns = {j: _column(frame, j, labels[j], kept) for j in np.flatnonzero(examined).tolist()}
    numbered = ids is None and has_names and not (fitted and fitted.columns)
    roles = _roles(name, frame, columns, numbered, fitted, int((used & ~examined).sum()))
    if list(roles.left_out.values()) == [EMPTY] * len(labels):  # every sample is absent
        return View(name, np.full(frame.shape, np.nan), ids, labels)
    used[list(roles.left_out)] = False
    _report(name, {labels[j]: why for j, why in roles.left_out.items()}, bool(used.any()), fitted)

    order = [labels[j] for j in np.flatnonzero(used)]
    used[list(roles.coded)] = False
    numbers = _gather(values, is_plain, used, roles)
    if not roles.coded:
        return View(name, numbers, ids, order if has_names else None)
    coded = {labels[j]: own for j, own in sorted(roles.coded.items())}
    fields = join(f"View {name!r}", order, dense(numbers) if used.any() else None, coded)
    return View(name, ids=ids, **fields)


def _takes_as_it_is(fitted: Schema, view: View) -> bool:
    """Whether ``View.conform`` can do the rest for new rows of numbers."""
    return not fitted.is_mixed if fitted.columns else view.shape[1] == fitted.width


def _numbers(frame: pd.DataFrame) -> Matrix:
    """Columns of numeric types, without a copy where they share one."""
    dtypes = set(frame.dtypes)
    if dtypes and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes):
        return sparse.csr_array(frame.sparse.to_coo())
    if len(dtypes) == 1 and isinstance(only := next(iter(dtypes)), np.dtype) and only.kind in "fiu":
        return frame.to_numpy()
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _doubtful(values: Matrix, labels: list[str], at: np.ndarray) -> np.ndarray:
    """Which columns of numbers may be empty, or codes. The first rows clear most at once."""
    head = dense(values[:32]).astype(float)
    whole = ~(np.abs(np.modf(head)[0]) > 0).any(axis=0)
    doubtful = np.isnan(head).all(axis=0)
    if doubtful.any() and isinstance(values, np.ndarray):
        doubtful &= np.isnan(np.fmax.reduce(values, axis=0))
    doubtful[whole] |= np.array([may_be_left_out(labels[j]) for j in at[whole]], bool)
    return doubtful


def _column(frame: pd.DataFrame, j: int, label: str, keep: set[str]) -> Column:
    column = plain_column(frame.iloc[:, j])
    asked = Asked.USE if label in keep else Asked.NOTHING
    if is_numeric_dtype(column.dtype):
        is_numpy = isinstance(column.dtype, np.dtype)
        cells = column.to_numpy() if is_numpy else column.to_numpy(float, na_value=np.nan)
        return Column(label, cells, asked)
    if isinstance(column.dtype, pd.CategoricalDtype):
        asked = Asked.CATEGORY
    return Column(label, column.astype(object).to_numpy(), asked)


def _roles(
    name: str,
    frame: pd.DataFrame,
    columns: dict[int, Column],
    numbered: bool,
    fitted: Schema | None,
    measured: int,
) -> Roles:
    """``numbered``: the first column may number the rows, as it may in a file without IDs."""

    def stray_word(j: int, i: int) -> InputError:
        return InputError(
            f"View {name!r}, column {columns[j].name!r} holds numbers, but row "
            f"{frame.index[i : i + 1].tolist()[0]!r} has {columns[j].cells[i]!r}. Correct it, or "
            "leave the cell empty."
        )

    source = Source(f"View {name!r}", stray_word, not is_default(frame.columns))
    roles = assign_roles(columns, source, [fitted] if fitted else [], measured)
    may_count = numbered and frame.shape[1] > 1 and 0 in roles.numbers and not columns[0].asked
    if may_count and numbers_rows(columns[0].cells):
        del roles.numbers[0]
        return replace(roles, left_out={0: "row numbers"} | roles.left_out)
    return roles


def _gather(values: Matrix, is_plain: np.ndarray, wanted: np.ndarray, roles: Roles) -> Matrix:
    """The ``wanted`` columns: the plain ones from ``values``, and the others as parsed."""
    plain = values if wanted[is_plain].all() else values[:, np.flatnonzero(wanted[is_plain])]
    if is_plain[wanted].all():
        return plain
    numbers = np.empty((values.shape[0], wanted.sum()))
    numbers[:, is_plain[wanted]] = dense(plain)
    for k, j in zip(
        np.flatnonzero(~is_plain[wanted]), np.flatnonzero(wanted & ~is_plain), strict=True
    ):
        numbers[:, k] = roles.numbers[int(j)]
    return numbers


def _report(name: str, left_out: dict[str, str], has_rest: bool, fitted: Schema | None) -> None:
    if not left_out:
        return
    listed = [f"{examples([label])} ({why})" for label, why in left_out.items()]
    shown = ", ".join(listed[:LISTED] + ["..."] * (len(listed) > LISTED))
    fix = "To use one, name it in views= or give it the category dtype."
    if not has_rest:
        raise InputError(f"View {name!r} has no column to use as features: {shown}. {fix}")
    if fitted is None:
        message = f"View {name!r}: {len(listed)} column(s) are left out: {shown}. {fix}"
        warnings.warn(message, DataWarning, stacklevel=2)
