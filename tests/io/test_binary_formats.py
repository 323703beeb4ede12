"""Workbooks, Parquet, NumPy, Matrix Market, MATLAB and Zarr; streaming; damaged files."""

import pickle
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse

from dccmvc import InputError, read_dataset, read_views
from dccmvc.io import guards
from dccmvc.io.formats import parquet_values, registry

RNG = np.random.default_rng(0)
A, B, Y = RNG.normal(size=(30, 6)), RNG.poisson(1, (30, 4)).astype(float), np.arange(30) % 3


def cell(*items):
    cells = np.empty((1, len(items)), dtype=object)
    for i, item in enumerate(items):
        cells[0, i] = item
    return cells


def test_workbook_has_a_view_on_each_sheet(frame, tmp_path):
    path = tmp_path / "book.xlsx"
    frame = frame.set_index(pd.Index(["007", "NA", *range(18)], name="id"))
    with pd.ExcelWriter(path) as book:
        frame.to_excel(book, sheet_name="rna", startrow=2, startcol=1)
        book.sheets["rna"]["A1"] = "Study 7"
        frame[::-1].add_prefix("p").to_excel(book, sheet_name="protein")
        pd.DataFrame({"arm": ["a", "b"] * 10}, frame.index).to_excel(book, sheet_name="arms")
    data = read_dataset(path, truth="arm")
    assert list(data.views) == ["rna", "protein"]
    assert list(data.views.ids[:3]) == ["007", "NA", "0"]
    assert_allclose(data.views["rna"].data, frame)
    assert list(data.truth) == ["a", "b"] * 10


def test_numbers_typed_as_text_in_a_sheet_share_one_decimal_mark(tmp_path):
    typed = pd.DataFrame({"id": ["x", "y"], "a": ["0,5", "1,25"], "b": ["4.300", "12"]})
    typed.to_excel(tmp_path / "a.xlsx", index=False)
    assert_array_equal(read_views(tmp_path / "a.xlsx")["a"].data, [[0.5, 4300], [1.25, 12]])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("index", ["named", "unnamed", "column"])
def test_parquet(frame, tmp_path, values, monkeypatch, stream, index):
    monkeypatch.setattr(parquet_values, "BATCH_CELLS", 12)
    table = frame.assign(arm=[1, 2] * 10, batch=pd.Categorical(["x", "y"] * 10))
    table = {"named": table, "unnamed": table.rename_axis(None), "column": table.reset_index()}
    table[index].to_parquet(tmp_path / "a.parquet", row_group_size=7)
    data = read_dataset(tmp_path / "a.parquet", truth="arm", stream=stream)
    view = pickle.loads(pickle.dumps(data.views["a"]))
    assert data.readings["a"].streamed == stream
    assert (list(view.ids), view.columns) == (list(frame.index), list(frame.columns))
    assert list(data.truth) == [1, 2] * 10
    assert_array_equal(values(view), frame)
    for start, stop in [(15, 20), (1, 2), (5, 16), (8, 9)]:
        assert_array_equal(view.data[start:stop], frame[start:stop])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8"])
def test_npy(tmp_path, stream, turned, order, dtype):
    np.save(tmp_path / "a.npy", np.array(A.T if turned else A, dtype, order=order))
    view = read_views(tmp_path / "a.npy", stream=stream, transpose=["a"] * turned)["a"]
    assert view.in_memory != stream
    rows = np.array([29, 3, 4, 11])
    assert_array_equal(pickle.loads(pickle.dumps(view)).block(rows).values, A[rows].astype(dtype))


@pytest.mark.parametrize("stream", [False, True])
def test_zarr_and_hdf5_arrays(tmp_path, values, stream):
    zarr.save_array(tmp_path / "a.zarr", A)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["b"], file["labels"] = B, Y
    data = read_dataset(tmp_path / "a.zarr", tmp_path / "b.h5", stream=stream)
    assert [view.in_memory for view in data.views.values()] == [not stream] * 2
    assert_array_equal(values(data.views["a"]), A)
    assert_array_equal(values(data.views["b"]), B)
    assert_array_equal(data.truth, Y)


def test_npz_sparse_npz_and_matrix_market(tmp_path, values):
    np.savez(tmp_path / "a.npz", a=A, y=Y, ids=[f"s{i}" for i in range(30)])
    sparse.save_npz(tmp_path / "b.npz", sparse.csc_array(B))
    io.mmwrite(tmp_path / "c.mtx", sparse.coo_array(B))
    data = read_dataset(tmp_path / "a.npz", tmp_path / "b.npz", tmp_path / "c.mtx")
    assert data.views.ids[-1] == "s29"
    assert_array_equal(data.truth, Y)
    for name, wanted in {"a": A, "b": B, "c": B}.items():
        assert_array_equal(values(data.views[name]), wanted)
    assert sparse.issparse(data.views["c"].data)


@pytest.mark.parametrize("labels", [Y, np.array(["a", "b", "c"])[Y]], ids=["numbers", "text"])
def test_npy_of_labels_in_a_folder(tmp_path, labels):
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "y.npy", labels)
    data = read_dataset(tmp_path, truth=tmp_path / "y.npy")
    assert (list(data.views), list(data.truth)) == (["a"], list(labels))


def test_pickles_are_never_loaded(tmp_path):
    objects = np.array([{"a": 1}, None])
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "b.npz", a=A, extra=objects)
    with pytest.raises(InputError, match=r"a\.npy.*never unpickled"):
        read_views(tmp_path / "a.npy")
    assert "never unpickled" in read_dataset(tmp_path / "b.npz").left_out[0].reason


@pytest.mark.parametrize(
    "variables",
    [
        {"X": cell(A, B), "y": Y[:, None]},
        {"data": cell(A.T, sparse.csc_array(B.T)), "truelabel": cell(Y, Y)},
        {"X10": B, "X2": A, "Y": Y, "title": "two views"},
        {"X": cell(A.reshape(30, 2, 3), B), "gt": np.eye(3)[Y]},
        {"X": cell(np.moveaxis(A.reshape(30, 2, 3), 0, -1), B.T), "gnd": Y},
        {"X": cell(A, B), "Y": Y, "W": np.ones((30, 30)), "names": cell("one", "two")},
        {"set": {"fea": cell(A, B), "labels": Y}},
    ],
    ids=["cells", "columns", "numbered", "images", "images last", "extras", "struct"],
)
def test_matlab_layouts(tmp_path, values, variables):
    io.savemat(tmp_path / "a.mat", variables, do_compression=True)
    data = read_dataset(tmp_path / "a.mat")
    first, second = data.views.values()
    assert_array_equal(values(first), A)
    assert_array_equal(values(second), B)
    assert_array_equal(data.truth, Y)


def test_matlab_without_labels_is_oriented_by_shared_length_or_by_the_model(tmp_path):
    io.savemat(tmp_path / "a.mat", {"X": cell(A.T, B.T)})
    views = read_views(tmp_path / "a.mat")
    assert [view.shape for view in views.values()] == [(30, 6), (30, 4)]
    io.savemat(tmp_path / "new.mat", {"fea": B.T})
    new = read_views(tmp_path / "new.mat", fitted=[view.schema for view in views.values()])
    assert_array_equal(new["X2"].data, B)


def test_matlab_v73(tmp_path, values):
    path, columns = tmp_path / "a.mat", sparse.csc_array(B)
    with h5py.File(path, "w", userblock_size=512) as file:
        file["#refs#/a"], file["Y"] = A.T, Y[None]
        group = file.create_group("#refs#/b")
        group.attrs["MATLAB_sparse"] = 30
        group["data"], group["ir"], group["jc"] = columns.data, columns.indices, columns.indptr
        file["X"] = np.array([[file["#refs#/a"].ref, group.ref]], dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    data = read_dataset(path)
    assert_array_equal(values(data.views["X1"]), A)
    assert_array_equal(values(data.views["X2"]), B)
    assert_array_equal(data.truth, Y)


def test_pq_ending(frame, tmp_path):
    frame.to_parquet(tmp_path / "a.pq")
    assert_array_equal(read_views(tmp_path / "a.pq")["a"].data, frame)


@pytest.mark.parametrize("stream", [False, True])
def test_zarr_group_of_arrays(tmp_path, values, stream):
    zarr.save_group(str(tmp_path / "g.zarr"), a=A, b=B, labels=Y)
    data = read_dataset(tmp_path / "g.zarr", stream=stream)
    assert_array_equal(values(data.views["a"]), A)
    assert_array_equal(values(data.views["b"]), B)
    assert_array_equal(data.truth, Y)


@pytest.mark.parametrize("stream", [False, True])
def test_npy_stack_of_images_is_flattened(tmp_path, values, stream):
    np.save(tmp_path / "a.npy", A.reshape(30, 2, 3))
    assert_array_equal(values(read_views(tmp_path / "a.npy", stream=stream)["a"]), A)


def test_labels_say_which_axis_of_an_npz_holds_the_samples(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", a=A.T, b=B, truth=np.eye(3)[Y])
    data = read_dataset(tmp_path / "a.npz")
    assert_array_equal(data.views["a"].data, A)
    assert_array_equal(data.views["b"].data, B)
    assert_array_equal(data.truth, Y)


def test_matlab_v4(tmp_path):
    io.savemat(tmp_path / "a.mat", {"X1": A, "X2": B}, format="4")
    assert_array_equal(read_views(tmp_path / "a.mat")["X2"].data, B)


def test_matlab_ids_and_a_matrix_beside_the_cells(tmp_path):
    ids = [f"s{i}" for i in range(30)]
    io.savemat(tmp_path / "a.mat", {"X": cell(A, B), "W": 2 * A, "ids": cell(*ids)})
    views = read_views(tmp_path / "a.mat")
    assert (list(views), list(views.ids)) == (["X1", "X2"], ids)
    assert_array_equal(read_views(tmp_path / "a.mat", select="W")["W"].data, 2 * A)


def test_matlab_objects_are_left_out(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["X"], file["T"] = A.T, np.ones((6, 30), np.uint32)
        file["T"].attrs.update(MATLAB_class=np.bytes_("table"), MATLAB_object_decode=3)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    assert list(read_views(path)) == ["X"]


SAVERS = {
    "a.npy": lambda path: np.save(path, A),
    "a.npz": lambda path: np.savez(path, a=A),
    "a.mat": lambda path: io.savemat(path, {"X1": A, "X2": A}),
    "a.mtx": lambda path: io.mmwrite(path, sparse.coo_array(A)),
    "a.xlsx": lambda path: pd.DataFrame(A).to_excel(path),
    "a.parquet": lambda path: pd.DataFrame(A).to_parquet(path),
    "a.csv.gz": lambda path: pd.DataFrame(A).to_csv(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_truncated_file_is_named(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=name):
        read_views(path)


@pytest.mark.parametrize("ending", [*registry.FORMATS, ".rds"])
@pytest.mark.parametrize("content", [b"", bytes(range(256))], ids=["empty", "other"])
def test_empty_or_foreign_file_is_named(write, ending, content):
    with pytest.raises(InputError, match=f"a{ending}"):
        read_views(write(f"a{ending}", content))


def test_sparse_indices_outside_the_matrix_are_refused(tmp_path):
    parts = {"data": [1.0], "indices": [99], "indptr": [0, 1, 1], "shape": [2, 2]}
    np.savez(tmp_path / "a.npz", format="csr", **parts)
    with pytest.raises(InputError, match=r"a\.npz"):
        read_views(tmp_path / "a.npz")


def test_file_beyond_memory_is_refused_from_its_header(write):
    text = f"%%MatrixMarket matrix coordinate real general\n{10**9} {10**9} {10**13}\n1 1 1\n"
    with pytest.raises(InputError, match=r"a\.mtx needs about [\d,.]+ GB"):
        read_views(write("a.mtx", text))


def test_little_memory_streams_what_can_and_refuses_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(guards, "available_memory", lambda: 2**20)
    large = np.zeros((2**12, 2**6))
    np.save(tmp_path / "a.npy", large)
    io.savemat(tmp_path / "a.mat", {"X": large}, do_compression=True)
    assert not read_views(tmp_path / "a.npy")["a"].in_memory
    with pytest.raises(InputError, match=r"a\.mat needs about"):
        read_views(tmp_path / "a.mat")


def test_container_limit_bounds_the_available_memory(monkeypatch):
    monkeypatch.setattr(guards, "_cgroup_limits", lambda: [1])
    assert guards.available_memory() == 0


def test_missing_library_gives_the_install_command(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match="pip install python-calamine"):
        read_views(write("a.xlsx", b"x"))


def test_importing_loads_no_heavy_library():
    heavy = {"torch", "sklearn", "h5py", "anndata", "zarr", "python_calamine"}
    code = f"import sys, dccmvc.io; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
