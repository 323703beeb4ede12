"""The one rule that pairs rows: of views with each other, and of per-sample values with them.

- Inputs with IDs are matched by ID. An index holds IDs unless it is pandas' default one.
- The default index, 0, 1, 2, ... without a name, holds IDs too beside another integer index.
- All else is matched by position, which needs the same number of rows and one order to follow.
- Where two readings would each make sense, neither is chosen.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dccmvc.errors import InputError, examples
from dccmvc.views.backends import plain_index, to_pandas


@dataclass(frozen=True, eq=False)
class Rows:
    """How one input names its rows.

    Attributes:
        name: What messages call the input.
        ids: Each row's ID, or None.
        numbered: Whether it has the default index in place of IDs. An array has neither.
        one_order: False for samples that views list in conflicting orders, so that a position
            could mean either.
    """

    name: str
    count: int
    ids: pd.Index | None = None
    numbered: bool = False
    one_order: bool = True

    @classmethod
    def of(cls, name: str, index: pd.Index) -> Rows:
        """The rows of a DataFrame or Series with this index."""
        if is_default(index) and index.name is None:
            return cls(name, len(index), numbered=True)
        return cls(name, len(index), plain_index(index))


def is_default(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1


def match_rows(inputs: Sequence[Rows]) -> list[pd.Index | None]:
    """The IDs to match each input by; None for one that goes by position.

    >>> default, turned = Rows.of("a", pd.RangeIndex(3)), Rows.of("b", pd.Index([2, 1, 0]))
    >>> [ids.tolist() for ids in match_rows([default, turned])]
    [[0, 1, 2], [2, 1, 0]]

    Raises:
        InputError: The rows could be paired in more than one way, or in none.
    """
    numbered = [rows for rows in inputs if rows.numbered]
    integers = [(r, r.ids) for r in inputs if numbered and r.ids is not None and _whole(r.ids)]
    if integers:
        _check_counts(numbered)
        for rows, ids in integers:
            _check_numbering(numbered[0], rows.name, ids)
        own = pd.Index(np.arange(numbered[0].count))
        inputs = [replace(rows, ids=own) if rows.numbered else rows for rows in inputs]
    named = [(rows, rows.ids) for rows in inputs if rows.ids is not None]
    differing = [(rows, ids) for rows, ids in named[1:] if not ids.equals(named[0][1])]
    if bare := [rows for rows in inputs if rows.ids is None]:
        if differing:
            both = (f"{rows.name} lists {_shown(ids)}" for rows, ids in (named[0], differing[0]))
            raise _no_order(bare[0], " and ".join(both))
        if unordered := [rows for rows in inputs if not rows.one_order]:
            raise _no_order(bare[0], f"{unordered[0].name} come in different orders in the views")
        _check_counts(inputs)
    elif differing:
        _check_blanks(named)
    return [rows.ids for rows in inputs]


def locate(rows: Rows, samples: Rows) -> np.ndarray:
    """Where ``rows`` holds each of the ``samples``; -1 for one that it does not list."""
    if rows.count != samples.count and not _can_use_ids(rows, samples):
        raise InputError(
            f"{rows.name} has {rows.count} values for {samples.count} samples. Without IDs on both "
            f"sides they are matched by position: give one value for each of the {samples.count}, "
            "or give both IDs."
        )
    own, wanted = match_rows([rows, samples])
    if own is None or wanted is None or own.equals(wanted):
        return np.arange(samples.count)
    if not own.is_unique:
        raise InputError(
            f"{rows.name} lists an ID more than once: {examples(own[own.duplicated()].unique())}. "
            "Give each sample one value, or pass an array to match by position."
        )
    at = own.get_indexer(wanted)
    if len(own) and (at < 0).all():
        raise InputError(
            f"None of the labelled IDs of {rows.name}, such as {_shown(own)}, is among "
            f"{samples.name}, whose IDs look like {_shown(wanted)}. Spell the IDs alike, as the "
            "same type."
        )
    return at


def as_columns(given: Any) -> list[Any]:
    """One column, or each of a DataFrame, a 2-D array or a list of columns."""
    table = to_pandas(given)
    if isinstance(table, pd.DataFrame):
        return [column for _, column in table.items()]
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return list(table.T)
    is_list = isinstance(table, list | tuple) and len(table) > 0
    if is_list and (isinstance(table[0], Mapping) or np.ndim(table[0])):
        return list(table)
    return [table]


def by_sample(name: str, values: Any, samples: Rows, *, few: bool = False) -> np.ndarray:
    """One object for each of the ``samples``, None where it has no value.

    Args:
        name: What messages call the values.
        values: A Series, a frame of one column, a dict by ID, or a value for each sample.
        few: The values may be for a few samples only, so a short Series holds IDs whatever its
            index, as a dict does. Samples without IDs are then known by their positions.

    >>> by_sample("batch", pd.Series(["x", "y"], [7, 5]), Rows("samples", 3, pd.Index([5, 6, 7])))
    array(['y', None, 'x'], dtype=object)
    """
    values = to_pandas(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] != 1:
        raise InputError(f"{name} has {values.shape[1]} columns. Pass one of them.")
    index, is_keyed = None, isinstance(values, Mapping)
    if is_keyed:
        values = pd.Series(dict(values), dtype=object)
    if isinstance(values, pd.Series | pd.DataFrame):
        index = values.index
    array = np.asarray(values, dtype=object).ravel()
    rows = Rows(name, len(array)) if index is None else Rows.of(name, index)
    if index is not None and (is_keyed or (few and len(index) < samples.count)):
        rows = Rows(name, len(index), plain_index(index))
        if samples.ids is None:
            samples = Rows(samples.name, samples.count, pd.RangeIndex(samples.count))
    elif few and rows.ids is not None and samples.ids is None and not samples.numbered:
        _check_not_positions(name, rows.ids, samples.count)
    found = np.append(array, np.array([None]))[locate(rows, samples)]
    found[pd.isna(found)] = None
    return found


def _can_use_ids(*pair: Rows) -> bool:
    ids = [rows.ids for rows in pair if rows.ids is not None]
    return len(ids) == 2 or (any(rows.numbered for rows in pair) and any(map(_whole, ids)))


def _whole(ids: pd.Index) -> bool:
    """Whether the IDs are integers, whichever type stores them."""
    values = np.asarray(ids)
    kind = infer_dtype(values, skipna=True)
    if kind in ("floating", "mixed-integer-float", "integer-na"):
        return bool((np.modf(values[pd.notna(values)].astype(float))[0] == 0).all())
    return kind == "integer"


def _shown(ids: pd.Index) -> str:
    is_text = infer_dtype(np.asarray(ids), skipna=True) == "string"
    return examples(ids) + (" (text)" if is_text else " (integers)" if _whole(ids) else "")


def _no_order(bare: Rows, conflict: str) -> InputError:
    return InputError(
        f"There is no one order to match by position: {bare.name} has no IDs, while {conflict}. "
        "Give it IDs, as the index of a DataFrame or Series."
    )


def _check_counts(inputs: Sequence[Rows]) -> None:
    if len({rows.count for rows in inputs}) > 1:
        counts = ", ".join(f"{rows.name} has {rows.count}" for rows in inputs)
        hint = " If an index 0, 1, 2, ... holds the IDs, name it: .rename_axis('id')."
        raise InputError(
            "Tables without IDs are matched by position and need the same number of rows, but "
            f"{counts}. Give them IDs, or mark an absent row with NaN."
            + hint
            * any(rows.numbered for rows in inputs)
        )


def _check_numbering(numbered: Rows, name: str, ids: pd.Index) -> None:
    """As many rows under other numbers may be the same rows, numbered anew on one side."""
    if len(ids) == numbered.count and len(beyond := ids[~ids.isin(np.arange(len(ids)))]):
        raise InputError(
            f"Rows could be matched by position or by ID: {numbered.name} has the default index, 0 "
            f"to {len(ids) - 1}, and there are as many rows in {name}, but with other IDs, such as "
            f"{examples(beyond)}. To match by position, give both the same index. To match by ID, "
            "name the default index: .rename_axis('id')."
        )


def _check_not_positions(name: str, ids: pd.Index, count: int) -> None:
    positions = pd.RangeIndex(count)
    if len(ids) == count and _whole(ids) and ids.isin(positions).all() and any(ids != positions):
        raise InputError(
            f"The samples have no IDs, so the index of {name} ({examples(ids)}) could give their "
            "positions or mean nothing. Pass .to_dict() to use it, or .to_numpy() to ignore it."
        )


def _check_blanks(named: list[tuple[Rows, pd.Index]]) -> None:
    blank = [rows.name for rows, ids in named if pd.isna(np.asarray(ids)).any()]
    if len(blank) > 1:
        raise InputError(
            f"An ID is missing (NaN) in both {blank[0]} and {blank[1]}, and those rows need not be "
            "of one sample. Give them IDs, or drop them."
        )
