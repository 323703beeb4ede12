"""Parquet folders, pandas' indexes and columns of vectors."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from dccmvc import InputError, read_dataset, read_views
from dccmvc.io import guards
from dccmvc.io.formats import parquet_values
from dccmvc.io.formats.parquet import is_parquet_folder

X = np.random.default_rng(0).normal(size=(24, 3)).astype("f")
PLAIN = pd.DataFrame(X, columns=["u", "v", "w"])
IDS = [f"s{i}" for i in range(24)]
NAMED = PLAIN.set_axis(pd.Index(IDS, name="sample"))
SITES = np.array(["a/b", "c d", "e"])[np.arange(24) % 3]
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet_values, "BATCH_CELLS", 9)


def save(folder, parts):
    folder.mkdir()
    for name, part in parts.items():
        part.to_parquet(folder / f"{name}.parquet")
    return folder


def reasons(data):
    return {item.name: item.reason for own in data.readings.values() for item in own.left_out}


@both_ways
@pytest.mark.parametrize(
    "name",
    [
        "part.{}",
        f"part-{{:05}}-{UUID}-c000.snappy",
        f"{UUID.replace('-', '')}-{{}}",
        "{:08}",
        "data_{}",
        "train-{:05}-of-00012",
    ],
)
def test_parts_are_one_table_in_natural_order(tmp_path, values, name, stream):
    parts = {name.format(i): PLAIN[2 * i : 2 * i + 2].reset_index(drop=True) for i in range(12)}
    folder = save(tmp_path / "out", parts)
    (folder / ".part.0.parquet.crc").write_bytes(b"crc")
    views = read_views(folder, stream=stream)
    view = pickle.loads(pickle.dumps(views["out"]))
    assert (list(views), views.ids, view.in_memory) == (["out"], None, not stream)
    assert_array_equal(values(view), X)
    assert_array_equal(view.read(np.array([23, 1, 2, 11])), X[[23, 1, 2, 11]])


def test_different_tables_are_not_parts(tmp_path):
    for i, names in enumerate([("rna", "protein"), ("data_0", "data_1")]):
        tables = dict(zip(names, (NAMED, NAMED.add_prefix("p")), strict=True))
        assert not is_parquet_folder(save(tmp_path / str(i), tables))
    folder = save(tmp_path / "all.parquet", tables)
    with pytest.raises(InputError, match="Pass the files themselves"):
        read_views(folder)
    assert len(read_views(*folder.iterdir())) == 2


@both_ways
def test_parts_may_be_empty_and_differ_in_their_columns(tmp_path, values, stream):
    whole = NAMED.astype(float).assign(v=np.arange(24.0) % 5)
    parts = {
        "a": whole[:0],
        "b": whole[:8].astype({"v": int}),
        "c": whole[8:16].iloc[:, ::-1].assign(u=None),
        "d": whole[16:].drop(columns="w"),
    }
    view = read_views(save(tmp_path / "t.parquet", parts), stream=stream)["t"]
    whole.iloc[8:16, 0] = whole.iloc[16:, 2] = np.nan
    assert (list(view.ids), view.columns) == (IDS, ["u", "v", "w"])
    assert_array_equal(values(view), whole)


def test_a_damaged_part_is_named_and_a_delta_table_refused(tmp_path):
    folder = save(tmp_path / "t.parquet", {"part.0": NAMED})
    (folder / "part.1.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"part\.1\.parquet cannot be read"):
        read_views(folder)
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        read_views(folder)


@pytest.mark.parametrize("restarts", [False, True])
def test_dask_writes_and_its_workers_read(restarts):
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(PLAIN, 12)
    (frame.reset_index(drop=True) if restarts else frame).to_parquet("t", write_metadata_file=True)
    views = read_views("t", stream=True)
    views.on_cluster = True
    from dccmvc.views.distributed import tasks

    ((task, _),) = tasks(views, lambda own: own["t"].data)
    assert views.ids is None
    assert_array_equal(task.compute(), X)


@both_ways
@pytest.mark.parametrize("ids", ["index", "column"])
def test_partition_keys_are_annotations(values, ids, stream):
    table = NAMED.assign(site=SITES, arm=pd.array([1, 2, None, 2] * 6))
    table = table if ids == "index" else table.reset_index()
    pq.write_to_dataset(pa.Table.from_pandas(table), "t", partition_cols=["site", "arm"])
    NAMED.add_prefix("p").to_csv("p.csv")
    data = read_dataset("p.csv", "t", truth="arm", batch="t:site", stream=stream)
    view = data.views["t"]
    assert view.columns == ["u", "v", "w"]
    assert_array_equal(values(view), NAMED.loc[view.ids])
    assert (list(data.truth), list(data.batch)) == ([1, 2, None, 2] * 6, list(SITES))
    assert reasons(read_dataset("t", drop="arm")).keys() == {"site", "arm"}


def test_partitions_without_ids_are_not_matched_by_position_unasked():
    for name in "tu":
        PLAIN.add_prefix(name).assign(site=SITES).to_parquet(name, partition_cols=["site"])
    assert list(read_dataset("t", "u", batch="site").batch) == sorted(SITES)
    np.save("x.npy", X)
    with pytest.raises(InputError, match="id_column='none'"):
        read_views("t", "x.npy")
    assert read_views("t", "x.npy", id_column="none").n_rows == 24


@pytest.mark.parametrize(
    "rows", [slice(4, None), slice(None, None, 2), slice(19, None, -1), [21, 3, 8, 9, 10, 2]]
)
def test_default_index_holds_ids_beside_an_integer_index(values, rows):
    PLAIN.iloc[rows].to_parquet("a.parquet")
    PLAIN[:20].add_prefix("y").to_parquet("b.parquet")
    views = read_views("a.parquet", "b.parquet")
    assert views.n_rows == len({*PLAIN.index[rows], *range(20)})
    for view in views.values():
        assert_array_equal(values(view), X[view.ids.astype(int)])


def test_default_index_is_a_position_beside_other_ids():
    PLAIN.add_prefix("y").to_parquet("a.parquet")
    assert read_views("a.parquet").ids is None
    for ids in IDS, range(1, 25):
        PLAIN.set_axis(pd.Index(ids, name="id")).to_csv("b.csv")
        views = read_views("a.parquet", "b.csv")
        assert (views.n_rows, views["a"].ids) == (24, None)


def test_rows_that_may_be_numbered_anew_need_an_option():
    PLAIN[::2].to_parquet("a.parquet")
    PLAIN[:12].add_prefix("y").to_parquet("b.parquet")
    with pytest.raises(InputError, match=r"id_column='none'.*id_column='index'"):
        read_views("a.parquet", "b.parquet")
    for choice, n_rows in ("none", 12), ("index", 18):
        views = read_views("a.parquet", "b.parquet", id_column=choice)
        assert (views.n_rows, views["a"].columns) == (n_rows, ["u", "v", "w"])


def test_named_range_holds_ids_and_an_unnamed_one_yields_to_a_column():
    PLAIN.rename_axis("plot").to_parquet("a.parquet")
    NAMED.reset_index()[4:].to_parquet("b.parquet")
    assert list(read_views("a.parquet").ids) == list(map(str, range(24)))
    view = read_views("b.parquet")["b"]
    assert (list(view.ids), view.columns) == (IDS[4:], ["u", "v", "w"])


@both_ways
@pytest.mark.parametrize("names", [["patient", "visit"], [None, None]])
def test_index_in_several_levels(values, names, stream):
    table = PLAIN.set_axis(pd.MultiIndex.from_product([IDS[:12], [1, 2]], names=names))
    table.to_parquet("a.parquet")
    table[::-1].add_prefix("y").to_parquet("b.parquet")
    data = read_dataset("a.parquet", "b.parquet", batch=names[1], stream=stream)
    assert list(data.views.ids[:3]) == ["s0_1", "s0_2", "s1_1"]
    for block in data.views.take(np.arange(24)).values():
        assert_array_equal(block.values, X)
    assert names[1] is None or list(data.batch) == [1, 2] * 12


def test_one_level_can_be_named_as_the_ids():
    NAMED.assign(site=SITES).set_index("site", append=True).to_parquet("a.parquet")
    view = read_views("a.parquet", id_column="sample")["a"]
    assert (list(view.ids), view.columns) == (IDS, ["u", "v", "w"])


def test_long_table_with_its_keys_in_the_index():
    NAMED.rename_axis(columns="gene").stack().to_frame("value").to_parquet("a.parquet")
    assert_array_equal(read_views("a.parquet")["a"].data, X)


@both_ways
@pytest.mark.parametrize("ids", [None, "id", "sku"])
@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, lambda cell: pa.list_(cell, 3)])
def test_list_columns_are_views(values, kind, ids, stream):
    columns = {"text": pa.array(list(X), kind(pa.float32()))}
    columns["image"] = pa.array([None, *np.c_[X, X][1:].astype(float)])
    pq.write_table(pa.table(columns | ({ids: IDS} if ids else {})), "a.parquet", row_group_size=7)
    views = pickle.loads(pickle.dumps(read_views("a.parquet", stream=stream)))
    assert list(views) == ["text", "image"]
    assert all(view.in_memory != stream for view in views.values())
    assert all(list(view.ids) == IDS if ids else view.ids is None for view in views.values())
    assert_array_equal(values(views["text"]), X, strict=True)
    block = views["image"].block(np.arange(24))
    assert list(block.present) == [False] + [True] * 23
    assert_array_equal(block.values, np.c_[X, X][1:])


@both_ways
def test_columns_beside_lists(values, stream):
    ragged = [[0.5] * (1 + i % 2) for i in range(24)]
    columns = {"text": list(X), "price": X[:, 0], "label": SITES, "odd": ragged}
    columns |= {"tags": [["a"]] * 24, "input_ids": [[1, 2]] * 24}
    pd.DataFrame(columns, NAMED.index).to_parquet("a.parquet")
    data = read_dataset("a.parquet", stream=stream)
    assert {n: v.shape[1] for n, v in data.views.items()} == {"a": 1, "text": 3}
    assert reasons(data).keys() == {"label", "odd", "tags", "input_ids"}
    assert "different lengths" in reasons(data)["odd"]
    assert list(read_views("a.parquet", select="input_ids")) == ["input_ids"]
    assert list(read_views("a.parquet", drop="text")) == ["a"]
    data = read_dataset("a.parquet", truth="label", drop="price", stream=stream)
    assert (list(data.views), list(data.truth)) == (["text"], list(SITES))
    new = read_views("a.parquet", fitted=[data.views["text"].schema], stream=stream)
    assert (list(new), list(new.ids)) == (["text"], IDS)
    assert_array_equal(values(new["text"]), X)


def test_large_list_column_streams_or_is_refused(monkeypatch):
    monkeypatch.setattr(guards, "available_memory", lambda: 2**20)
    pd.DataFrame({"text": list(np.ones((2**12, 2**7), "f"))}).to_parquet("a.parquet")
    assert not read_views("a.parquet")["text"].in_memory
    with pytest.raises(InputError, match="text needs about"):
        read_views("a.parquet", stream=False)
