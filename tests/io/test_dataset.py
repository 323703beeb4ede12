"""Several inputs together: matching, orientation, annotations and new rows for a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dccmvc import InputError, read_dataset, read_views

GROUPS = ["a", "b"] * 10


@pytest.fixture
def other(frame):
    return (frame[["alpha", "gamma"]] * 2).set_axis(["p1", "p2"], axis=1)


@pytest.fixture
def labels(frame):
    return pd.DataFrame({"kind": GROUPS}, frame.index)


def schemas(views):
    return [view.schema for view in views.values()]


def test_rows_are_matched_by_id(frame, other, write):
    views = read_views([write("a.csv", frame[:15]), write("b.csv", other[:4:-1])])
    assert list(views.ids) == [*frame.index[:15], *frame.index[:14:-1]]
    block = views.take(np.arange(20))["b"]
    assert_allclose(block.values, other.loc[views.ids[block.present]])


@pytest.mark.parametrize("respell", [str.lower, "0{}".format])
def test_ids_spelt_apart_are_refused(frame, other, write, respell):
    other = other.rename({"S03": respell("S03")})
    with pytest.raises(InputError, match=r"'S03'.*spell them alike"):
        read_views(write("a.csv", frame), write("b.csv", other))


@pytest.mark.parametrize("turned", ["a", "b", "ab"])
def test_samples_in_columns_are_turned_and_reported(frame, other, write, turned):
    tables = {"a": frame, "b": other}
    data = read_dataset([write(f"{n}.csv", t.T if n in turned else t) for n, t in tables.items()])
    for name, table in tables.items():
        assert data.readings[name].transposed == (name in turned)
        assert data.views[name].columns == list(table.columns)
        assert_allclose(data.views[name].data, table)


def test_tables_of_different_samples_are_stacked(frame, other, write):
    paths = write("a.csv", frame[:10]), write("b.csv", frame[10:])
    assert_allclose(read_views(paths)["a"].data, frame)
    with pytest.raises(InputError, match="IDs in common"):
        read_views(paths[0], write("c.csv", other[10:]))


def test_one_table_is_turned_by_option_or_by_its_labels(frame, labels, write):
    path = write("a.csv", frame.T.assign(symbol=list("WXYZ")))
    assert read_views(path, drop="symbol", transpose="none")["a"].shape == (4, 20)
    with pytest.raises(InputError, match="named like samples"):
        read_views(path)
    assert_allclose(read_views(path, transpose="a")["a"].data, frame)
    assert list(read_dataset(path, truth=write("t.csv", labels)).truth) == GROUPS


def test_truth_file_is_matched_by_id_and_may_lack_samples(frame, labels, write):
    labels.iloc[1] = None
    data = read_dataset(write("a.csv", frame), truth=write("t.csv", labels[:18][::-1]))
    assert list(data.truth) == ["a", None, *GROUPS[2:18], None, None]


@pytest.mark.parametrize("header", ["", "group\n"])
@pytest.mark.parametrize("groups", [GROUPS, [3, 4] * 10, ["T cell", "B cell"] * 10])
def test_truth_as_a_bare_list(frame, write, header, groups):
    truth = write("t.txt", header + "".join(f"{group}\n" for group in groups))
    assert list(read_dataset(write("a.csv", frame), truth=truth).truth) == groups


def test_truth_and_batch_columns_are_never_features(frame, other, write):
    a = write("a.csv", frame.assign(arm=[1, 2] * 10, run=[7] * 10 + [8] * 10))
    b = write("b.csv", other.assign(arm=[1, 2] * 10))
    data = read_dataset(a, b, truth=f"{a}:arm", batch="RUN")
    assert [view.shape[1] for view in data.views.values()] == [4, 2]
    assert (list(data.truth), list(data.batch)) == ([1, 2] * 10, [7] * 10 + [8] * 10)
    assert data.truth_source == f"{a}:arm"


def test_truth_file_among_the_inputs_is_no_view(frame, labels, write):
    a, t = write("a.csv", frame), write("t.csv", labels)
    data = read_dataset(a, t, truth=t)
    assert (list(data.views), list(data.truth)) == (["a"], GROUPS)


def test_truth_that_cannot_be_found_says_what_there_is(frame, labels, write):
    a, t = write("a.csv", frame), write("t.csv", labels.assign(site="x"))
    with pytest.raises(InputError, match=r"truth=.*'kind', 'site'.*:COLUMN"):
        read_dataset(a, truth=t)
    with pytest.raises(InputError, match=r"batch=.*'nope'.*'alpha'"):
        read_dataset(a, batch="nope")
    with pytest.raises(InputError, match="None of the labelled IDs"):
        read_dataset(a, truth=write("u.csv", labels.rename("x{}".format)))
    with pytest.raises(InputError, match="3 values for 20 samples"):
        read_dataset(a, truth=write("v.txt", "1\n2\n1\n"))


def test_folder_leaves_out_labels_and_metadata(frame, other, labels, write, tmp_path):
    write("a.csv", frame)
    write("answers.csv", (other > 0).replace({True: "yes", False: "no"}))
    write("lines.csv", labels)
    write("codes.csv", pd.DataFrame({"g": [1, 2] * 10}, frame.index))
    write("sample_metadata.csv", other)
    write("README.txt", "All about it.")
    data = read_dataset(tmp_path, truth="kind")
    assert (list(data.views), list(data.truth)) == (["a", "answers"], GROUPS)
    assert len(data.left_out) == 4
    assert list(read_views(tmp_path, select=["a", "sample_metadata"])) == ["a", "sample_metadata"]


def test_select_rename_and_kinds(frame, other, write):
    paths = write("a.csv", frame), write("b.csv", other)
    views = read_views(*paths, select=["p"], rename={"b": "p"}, kinds={"p": "embedding"})
    assert [(view.name, view.kind) for view in views.values()] == [("p", "embedding")]


@pytest.mark.parametrize(
    ("option", "flag"),
    [
        ({"select": "z"}, "select='z'"),
        ({"rename": {"z": "y"}}, "rename={'z': 'y'}"),
        ({"transpose": "z"}, "transpose='z'"),
        ({"kinds": {"z": "rna"}}, "kinds={'z': 'rna'}"),
        ({"groups": {"g": "z*"}}, "groups={'g': 'z"),
        ({"keep": "z"}, "keep='z'"),
        ({"drop": "z"}, "drop='z'"),
        ({"id_column": "z"}, "id_column='z'"),
        ({"decimal": "z"}, "decimal='z'"),
        ({"encoding": "z"}, "encoding='z'"),
    ],
)
def test_no_option_is_silently_ignored(frame, write, option, flag):
    with pytest.raises(InputError, match=flag):
        read_views(write("a.csv", frame), **option)


def test_files_of_one_name_take_their_folders_names(frame, other, write):
    views = read_views(write("rna/data.csv", frame), write("adt/data.csv", other))
    assert list(views) == ["rna_data", "adt_data"]


def test_wide_table_is_split_by_groups_and_again_for_new_rows(frame, other, write):
    wide = frame.join(other)
    fit = read_views(write("wide.csv", wide), groups={"a": "alpha:gamma", "p": ["p?"]})
    assert {n: v.columns for n, v in fit.items()} == {"a": list(frame)[:3], "p": ["p1", "p2"]}
    new = read_views(write("march.csv", wide[:1]), fitted=schemas(fit))
    assert list(new) == ["a", "p"]
    assert_allclose(new["p"].data, other[:1])


def test_new_files_get_their_fitted_names_and_orientation(frame, other, write):
    fitted = schemas(read_views(write("a.csv", frame), write("b.csv", other)))
    new = read_views(write("x.csv", other[:1].T), write("y.csv", frame[5:6]), fitted=fitted)
    assert (list(new), list(new.ids)) == (["a", "b"], ["S05", "S00"])
    bare = read_views(write("z.csv", "1.5,2.5\n"), fitted=fitted)
    assert_array_equal(bare["b"].data, [[1.5, 2.5]])
    with pytest.raises(InputError, match=r"rename=\{'w': 'VIEW'\}"):
        read_views(write("w.csv", frame.add_prefix("w")), fitted=fitted)


def test_views_with_the_same_columns_are_told_apart_by_name(frame, write):
    fitted = schemas(read_views(write("rna.csv", frame), write("mrna.csv", frame)))
    assert list(read_views(write("rna_march.csv", frame), fitted=fitted)) == ["rna"]
    with pytest.raises(InputError, match="rename="):
        read_views(write("march.csv", frame), fitted=fitted)


def test_new_row_of_categories_with_unseen_and_missing_levels(write):
    text = "id,grade,site,smokes\n" + "".join(
        f"s{i},{grade},{site},no\n" for i, (grade, site) in enumerate(["1A", "xB", "yA", "yB"])
    )
    (schema,) = schemas(read_views(write("a.csv", text)))
    new = read_views(write("new.csv", "id,grade,site,smokes\n17,1,C,\n"), fitted=[schema])
    assert list(new.ids) == ["17"]
    block = new["a"].conform(schema).block(np.arange(1))
    assert_array_equal(block.values, [[1, 0, 0, 0, 0, np.nan]])
