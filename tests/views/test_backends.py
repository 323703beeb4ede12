"""Dask frames, Arrow-backed columns and MuData give what the same plain tables give."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dccmvc import DataWarning, InputError, read_views
from dccmvc.views import as_views, by_sample

pa = pytest.importorskip("pyarrow")

FRAME = pd.DataFrame(
    {"age": np.arange(6.0), "town": list("ppqqrr"), "dose": pd.Categorical([5, 5, 5, 10, 10, 20])},
    list("fedcba"),
)
COLUMNS = [
    (pa.int64(), st.integers(-9, 9), "float64"),
    (pa.float32(), st.floats(-9, 9, width=32), "float64"),
    (pa.decimal128(4, 1), st.integers(-9, 9).map(Decimal), "float64"),
    (pa.bool_(), st.booleans(), "boolean"),
    (pa.null(), st.none(), "float64"),
    (pa.string(), st.sampled_from(["yes", "No ", "no"]), "object"),
    (pa.large_string(), st.sampled_from(["1", "2.5"]), "object"),
    (pa.dictionary(pa.int8(), pa.string()), st.sampled_from(["u", "v"]), "category"),
    (pa.dictionary(pa.int8(), pa.int64()), st.sampled_from([5, 10]), "category"),
]


@pytest.fixture
def dd():
    return pytest.importorskip("dask.dataframe")


def assert_same(found, expected):
    found, expected = (as_views({"a": table})["a"] for table in (found, expected))
    assert found.schema == expected.schema
    assert_array_equal(found.data, expected.data)
    assert_array_equal(found.ids, expected.ids)


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("beside", [{}, {"age": 1.0}, {"town": "p"}])
@pytest.mark.parametrize(("arrow", "cells", "plain"), COLUMNS, ids=[str(c[0]) for c in COLUMNS])
@given(data=st.data())
def test_arrow_columns_read_like_others(arrow, cells, plain, beside, data):
    values = data.draw(st.lists(cells | st.none(), min_size=1, max_size=5))
    found = pd.arrays.ArrowExtensionArray(pa.array(values, arrow))
    expected = pd.Series(values, dtype=object).astype(plain)
    assert_same(*(pd.DataFrame({"x": own}).assign(**beside) for own in (found, expected)))


@pytest.mark.parametrize("dtype", ["string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string())])
def test_text_is_the_same_in_any_storage(dtype):
    plain = FRAME.assign(town=[None, *"pqqrr"], size=["1", None, "2.5", "3", "4", "5"])
    stored = plain.astype({"town": dtype, "size": dtype}).set_axis(plain.index.astype(dtype))
    assert_same(stored, plain)
    assert by_sample("batch", stored["town"][::-1], as_views(plain).rows).tolist() == [
        None,
        *"pqqrr",
    ]
    with pytest.raises(InputError, match="row 'a' has 'five'"):
        as_views(stored.replace("5", "five"))


@pytest.mark.parametrize("arrow", [pa.timestamp("s"), pa.date32(), pa.duration("s")])
def test_arrow_dates_are_left_out_like_others(arrow):
    dates = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(pa.array([1, 2], arrow))})
    with pytest.warns(DataWarning, match="dates or times"):
        assert as_views(dates.assign(age=1.5))["view1"].columns == ["age"]
    with pytest.raises(InputError, match=r"no column to use.*dates or times"):
        as_views(dates)


def test_arrow_integers_are_ids():
    turned = pd.Series(list("cba"), pd.Index([2, 1, 0], dtype="int64[pyarrow]"))
    assert by_sample("batch", turned, as_views(pd.DataFrame(np.eye(3))).rows).tolist() == [*"abc"]


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.reset_index(drop=True), FRAME.set_axis([3, 0, 1, 2, 5, 4])]
)
def test_a_dask_frame_keeps_its_index_and_columns(dd, frame):
    lazy = dd.from_pandas(frame, npartitions=3, sort=False)
    assert_same(lazy, frame)
    assert as_views(lazy, groups={"a": ["town"]})["a"].categories == {"town": [*"pqr"]}
    assert by_sample("batch", lazy["town"], as_views(frame[::-1]).rows).tolist() == [*"rrqqpp"]


def test_dask_partitions_that_each_count_from_zero_have_no_ids(dd, tmp_path):
    for part, start in enumerate((0, 3)):
        FRAME[start : start + 3].to_csv(tmp_path / f"{part}.csv", index=False)
    lazy = dd.read_csv(str(tmp_path / "*.csv"), dtype={"dose": "category"})
    assert_same(lazy, FRAME.reset_index(drop=True))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("from_file", [False, True])
def test_a_mudata_gives_the_order_of_its_cells(from_file, tmp_path):
    anndata, mudata = pytest.importorskip("anndata"), pytest.importorskip("mudata")

    def modality(name, rows):
        obs = pd.DataFrame(index=pd.Index([f"c{row}" for row in rows], dtype=object))
        var = pd.DataFrame(index=pd.Index([name], dtype=object))
        return anndata.AnnData(np.array(rows, float)[:, None], obs, var)

    members = {"hto": [4, 3, 2, 1, 0], "rna": [0, 1, 2], "prot": [3, 1, 2]}
    data = mudata.MuData({name: modality(name, rows) for name, rows in members.items()})
    if from_file:
        with anndata.settings.override(allow_write_nullable_strings=True):  # for pandas 3
            data.write(tmp_path / "cells.h5mu")
    views = read_views(tmp_path / "cells.h5mu") if from_file else as_views(data)
    assert list(views) == ["rna", "prot"]
    assert list(views.ids) == list(data.obs_names) == ["c4", "c3", "c2", "c1", "c0"]
    assert views.take(np.arange(5))["rna"].values.ravel().tolist() == [2, 1, 0]
    assert by_sample("batch", list("vwxyz"), views.rows).tolist() == [*"vwxyz"]
