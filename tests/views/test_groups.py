"""``views=`` with ranges and patterns, and Dask arrays of unknown size."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from dccmvc import DCCMVC, DataWarning, InputError
from dccmvc.views import as_views
from tests.planted import base

WIDE = pd.concat(base()[0].values(), axis=1)


def test_patterns_survive_saving_and_other_columns(fitted, tmp_path):
    wide = WIDE.assign(label=np.arange(300) % 2)
    DCCMVC(3, views={"a": "a0:a19", "b": "b*"}, random_state=0).fit(wide).save(tmp_path / "m")
    model = DCCMVC.load(tmp_path / "m")
    for new in wide.iloc[:, ::-1], WIDE.sample(frac=1, axis=1, random_state=0).assign(bmi=1.5):
        assert_array_equal(model.predict(new), fitted.labels_)


def test_only_exact_names_make_features_of_annotations():
    wide = WIDE.assign(b_id=np.arange(300) % 7)
    with pytest.warns(DataWarning, match="b_id"):
        assert as_views(wide, groups={"b": "b*"})["b"].columns == [f"b{j}" for j in range(10)]
    views = as_views(wide, groups=[["b?", "b_id", "b0"], ["A3:A4", "a1"]])
    assert views["view1"].shape[1] == 11
    assert views["view2"].columns == ["a3", "a4", "a1"]
    with pytest.raises(InputError, match=r"views\['c'\].*'c\*'"):
        as_views(wide, groups={"c": ["a0", "c*"]})


@pytest.mark.parametrize("form", ["frame", "rows", "columns"])
def test_dask_arrays_of_unknown_size(fitted, form):
    da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

    def lazy(table):
        if form == "frame":
            return dd.from_pandas(table.reset_index(drop=True), 3).to_dask_array()
        padded = np.pad(table, [(70, 0), (0, 0)] if form == "rows" else [(0, 0), (9, 0)])
        array = da.from_array(padded, (60, 8))
        return array[array[:, 0] != 0] if form == "rows" else array[:, array[0] != 0]

    whole = lazy(WIDE)
    model = DCCMVC(3, views={"a": slice(20), "b": slice(20, 30)}, random_state=0).fit(whole)
    assert_array_equal(model.labels_, fitted.labels_)
    views = {name: lazy(table) for name, table in base()[0].items()}
    assert_array_equal(model.predict(views), fitted.labels_)
    assert_array_equal(as_views(whole)["view1"].read(np.arange(300)), WIDE)
    assert all(np.isnan(array.shape).any() for array in (whole, *views.values()))
