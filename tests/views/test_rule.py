"""The rule that pairs rows. Each table holds its rows' true numbers, so a wrong pair shows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dccmvc import InputError
from dccmvc.views import as_views, by_sample

N = 8
ALL = np.arange(N)
TURNED = ALL[::-1]
DEFAULT = pd.DataFrame({"x": ALL})
TEXT = DEFAULT.rename("s{}".format)
ARRAY = DEFAULT.to_numpy()

orders = st.permutations(range(N)).map(np.array)
most = st.builds(lambda order, size: order[:size], orders, st.integers(N // 2 + 1, N))
integer_types = st.sampled_from(["int64", "uint8", "Int64", "float64", "object", "category"])
spellings = st.sampled_from(
    [
        lambda rows: pd.Index([f"s{row}" for row in rows]),
        lambda rows: pd.Index(rows * 7 + 100),
        lambda rows: pd.Index(pd.to_datetime(rows, unit="D")),
        lambda rows: pd.MultiIndex.from_arrays([rows // 2, rows % 2]),
    ]
)


def table(rows, index=None):
    return pd.DataFrame({"x": np.array(rows)}, pd.Index(rows) if index is None else index)


def numbers(views):
    """Each view's true number for each sample; NaN where it lacks the sample."""
    found = np.full((len(views), views.n_rows), np.nan)
    for own, block in zip(found, views.take(np.arange(views.n_rows)).values(), strict=True):
        own[block.present] = block.values[:, 0]
    return found


def paired(views):
    """Each sample's true number, on which all of its views must agree."""
    found = numbers(views)
    assert_array_equal(np.nanmin(found, axis=0), np.nanmax(found, axis=0))
    return np.nanmin(found, axis=0)


def matched(values, tables, **options):
    return by_sample("batch", values, as_views(tables).rows, **options).tolist()


@settings(max_examples=100)
@given(most, most, most, spellings)
def test_ids_pair_views_and_values_in_any_order(first, second, listed, spell):
    views = as_views([table(rows, spell(rows)) for rows in (first, second)])
    samples = pd.unique(np.r_[first, second])
    assert_array_equal(paired(views), samples)
    found = by_sample("batch", table(listed, spell(listed))["x"], views.rows)
    assert found.tolist() == [row if row in listed else None for row in samples]


@settings(max_examples=100)
@given(most, integer_types, st.booleans())
def test_the_default_index_holds_ids_beside_other_integers(rows, dtype, default_first):
    other = table(rows, pd.Index(rows).astype(dtype))
    views = as_views([DEFAULT, other] if default_first else [other, DEFAULT])
    assert_array_equal(paired(views), np.asarray(views.ids, float))
    assert views.n_rows == N
    assert matched(DEFAULT["x"], [other]) == rows.tolist()
    assert matched(other["x"], [DEFAULT]) == [row if row in rows else None for row in ALL]


@given(orders)
def test_without_two_indexes_of_a_kind_rows_go_by_position(order):
    shuffled, text = table(order), TEXT.iloc[order]
    array, renumbered = shuffled.to_numpy(), shuffled.reset_index(drop=True)
    for pair in ((array, shuffled), (array, text), (renumbered, text), (array, renumbered)):
        for first, second in (pair, pair[::-1]):
            assert_array_equal(paired(as_views([first, second])), order)
            assert matched(second, [first]) == order.tolist()


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(1, N + 1, name="id"), pd.RangeIndex(1, N + 1), pd.RangeIndex(N, name="id")],
)
def test_a_range_can_hold_ids(index):
    first = table(index, index)
    assert as_views([first]).ids.equals(index)
    assert_array_equal(paired(as_views([first, first[::-1]])), index)
    assert_array_equal(
        paired(as_views([first[:6], first[2:].rename_axis("id")][::-1]))[:6], index[2:]
    )
    assert matched(first["x"][::-1], [first]) == list(index)


def test_consecutive_ids_survive_set_index():
    first, second = (
        pd.DataFrame({"id": rows, "x": rows}).set_index("id") for rows in (ALL, ALL + 2)
    )
    assert_array_equal(paired(as_views([first, second])), np.arange(N + 2))
    assert matched(second["x"], [first]) == [None, None, *range(2, N)]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([DEFAULT, DEFAULT[:5]], "'view1' has 8, view 'view2' has 5.*rename_axis"),
        ([DEFAULT, DEFAULT[:5], table(TURNED)], "same number of rows"),
        ([DEFAULT, table(ALL + 1)], "by position or by ID.*such as '8'"),
        ([DEFAULT, table(TURNED), ARRAY], "'view3' has no IDs.*'0', '1'.*'7', '6'"),
        ([DEFAULT, table(TURNED), TEXT], "IDs in common"),
        ([DEFAULT, TEXT, TEXT[::-1]], "'view1' has no IDs"),
        ([DEFAULT, table([0, 1, 1])], "more than once: '1'"),
        ([table(ALL), table(ALL).rename(str)], "IDs in common"),
        ([table([0, 1, np.nan]), table([np.nan, 1, 0])], "missing .* in both"),
    ],
)
def test_ambiguous_views_are_refused(tables, message):
    with pytest.raises(InputError, match=message):
        as_views(tables)


@pytest.mark.parametrize(
    ("values", "tables", "message"),
    [
        (DEFAULT["x"][:5], [DEFAULT], "5 values for 8 samples"),
        (DEFAULT["x"][:5], [TEXT], "5 values for 8 samples"),
        (table(ALL[:5])["x"], [ARRAY], "5 values for 8 samples"),
        (DEFAULT["x"], [table(ALL * 2)], "by position or by ID.*'8', '10'"),
        (table(ALL + 1)["x"], [DEFAULT], "by position or by ID.*'8'"),
        (TEXT["x"], [table(TURNED)], r"'s0'.*\(text\).*'7'.*\(integers\)"),
        (table(ALL).rename(str)["x"], [table(ALL)], r"\(text\).*\(integers\)"),
        (table(TURNED)["x"], [TEXT], r"\(integers\).*\(text\)"),
        (pd.concat([DEFAULT["x"][:4]] * 2), [DEFAULT], "more than once: '0', '1'"),
        (pd.concat([TEXT["x"]] * 2), [TEXT], "more than once: 's0'"),
        (ALL, [TEXT, TEXT[::-1]], "batch has no IDs.*different orders"),
        (DEFAULT["x"], [TEXT[2:], TEXT], "batch has no IDs.*different orders"),
        (TEXT.assign(y=1), [TEXT], "2 columns"),
    ],
)
def test_ambiguous_values_are_refused(values, tables, message):
    with pytest.raises(InputError, match=message):
        matched(values, tables)


def test_an_array_follows_views_whose_orders_agree():
    assert matched(ALL, [TEXT[:6], TEXT[3:], TEXT[::2]]) == list(ALL)


def test_an_array_follows_the_ids_of_views_that_the_caller_holds():
    views = as_views([TEXT, TEXT[::-1]]).in_known_order()
    assert matched(ALL, views) == list(ALL)


@pytest.mark.parametrize("samples", [ARRAY, DEFAULT, table(ALL)])
@pytest.mark.parametrize(
    "known", [{1: "b", 0: "a"}, pd.Series(["a", "b"]), pd.Series({1: "b", 0: "a"})]
)
def test_a_few_labels_go_by_number(samples, known):
    assert matched(known, [samples], few=True) == ["a", "b", *[None] * 6]


def test_all_labels_in_another_order_need_ids_on_both_sides():
    known = table(TURNED)["x"]
    assert matched(known, [DEFAULT], few=True) == list(ALL)
    assert matched(known.to_dict(), [ARRAY], few=True) == list(ALL)
    with pytest.raises(InputError, match="to_dict"):
        matched(known, [ARRAY], few=True)
