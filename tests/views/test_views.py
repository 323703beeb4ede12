"""Views built from objects in memory: matching rows, missing values and fitted columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from dccmvc import InputError
from dccmvc.views import View, as_views, holds_views

VALUES = np.arange(24.0).reshape(8, 3)
FRAME = pd.DataFrame(VALUES, list("abcdefgh"), list("xyz"))


class Store:
    """The least that a view outside memory must offer."""

    shape, dtype = VALUES.shape, VALUES.dtype

    def __getitem__(self, rows):
        assert isinstance(rows, slice)
        return VALUES[rows]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.permutations(range(8)), st.integers(3, 8))
def test_each_sample_gets_its_own_row_in_any_order(order, listed):
    second = FRAME.iloc[order[:listed]]
    views = as_views({"a": FRAME[:6], "b": second})
    block = views.take(np.arange(views.n_rows))["b"]
    assert set(views.ids[block.present]) == set(second.index)
    assert_array_equal(block.values, FRAME.loc[views.ids[block.present]])


@pytest.mark.parametrize("table", [VALUES, sparse.coo_matrix(VALUES), Store(), VALUES.tolist()])
def test_rows_are_the_same_from_any_kind_of_table(table):
    block = as_views({"a": table})["a"].block(np.array([5, -1, 0, 5]))
    dense = block.values.toarray() if sparse.issparse(block.values) else block.values
    assert_array_equal(dense, VALUES[[5, 0, 5]])
    assert list(block.present) == [True, False, True, True]


def test_a_list_of_rows_is_one_table():
    assert not holds_views(VALUES.tolist())
    assert holds_views([VALUES, None])


def test_nan_rows_are_absent_and_zero_rows_are_data():
    masked = np.ma.masked_invalid([[0, 0], [np.nan, np.nan], [1, np.nan]])
    assert as_views(masked).survey().table().loc["view1"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([FRAME, FRAME.rename(str.upper)], "IDs in common"),
        ([FRAME.rename({"b": "a"})], "more than once: 'a'"),
        ([VALUES, VALUES[:5]], "same number of rows"),
        ([FRAME, FRAME[::-1], VALUES], "has no IDs"),
        ([FRAME.replace(4.0, np.inf)], "row 'b', column 'y'"),
        ([FRAME.map(lambda value: "four" if value == 4 else value)], "row 'b' has 'four'"),
        ([VALUES[:0]], "at least one"),
        ([VALUES * 1j], "real numbers"),
    ],
)
def test_bad_views_are_refused(tables, message):
    with pytest.raises(InputError, match=message):
        as_views(tables).survey().table()


def test_new_rows_take_the_fitted_columns():
    schema = as_views(FRAME)["view1"].schema
    reordered = as_views(FRAME.assign(extra=1)[["z", "extra", "x", "y"]])["view1"]
    assert_array_equal(reordered.conform(schema).block(np.arange(8)).values, VALUES)
    fewer = as_views(FRAME[["x", "z"]])["view1"].conform(schema)
    assert_array_equal(fewer.block(np.arange(8)).values, VALUES * [1, np.nan, 1])


@pytest.mark.parametrize(
    ("new", "flags"), [("YES ", [0, 1]), ("maybe", [0, 0]), (None, [np.nan, np.nan])]
)
def test_new_category_values(new, flags):
    schema = as_views(pd.DataFrame({"smokes": ["yes", "no"], "age": [1, 2]}))["view1"].schema
    view = as_views(pd.DataFrame({"smokes": [new], "age": [3]}), [schema])["view1"].conform(schema)
    assert_array_equal(view.block(np.arange(1)).values, [[*flags, 3]])


@pytest.mark.parametrize("data", [VALUES, Store()])
def test_subset_of_columns(data):
    view = View("a", data, columns=list("xyz")).subset(np.array([2, 0]))
    assert view.columns == ["z", "x"]
    assert_array_equal(view.block(np.array([3, 1])).values, VALUES[[3, 1]][:, [2, 0]])
