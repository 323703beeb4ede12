"""AnnData, MuData and 10x matrices, in memory and on disk."""

import gzip

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

from dccmvc import InputError, read_dataset, read_views
from dccmvc.io import add_to_obs, write_annotated_copy
from dccmvc.views import as_views, holds_views

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

CELLS = [f"c{i}-1" for i in range(12)]
COUNTS = np.random.default_rng(0).poisson(2, (12, 8))
FEATURES = ["g1", "g2", "g3", "CD3", "CD4", "Hashtag_1", "CMO301", "guide"]
TYPES = 3 * ["Gene Expression"] + 3 * ["Antibody Capture"]
TYPES += ["Multiplexing Capture", "CRISPR Guide Capture"]


def assay(columns, cells=slice(None), scale=1):
    data = anndata.AnnData(sparse.csr_matrix(COUNTS[cells, columns] * scale))
    data.obs_names, data.var_names = CELLS[cells], FEATURES[columns]
    return data


@pytest.fixture
def adata():
    data = assay(slice(0, 3))
    data.obs["type"] = pd.Categorical(["T", "B", None] * 4)
    data.obsm["protein"] = pd.DataFrame(COUNTS[:, 3:6], CELLS, FEATURES[3:6])
    for key in ("X_pca", "X_umap", "X_dccmvc", "spatial"):
        data.obsm[key] = np.ones((12, 2))
    return data


@pytest.fixture
def mdata():
    rna = assay(slice(0, 3), scale=0.3)
    rna.obs["type"] = pd.Categorical(["T", "B", None] * 4)
    rna.obsm["X_pca"] = np.ones((12, 2))
    parts = {"rna": rna, "prot": assay(slice(3, 5), slice(2, None)), "hto": assay(slice(5, 7))}
    return mudata.MuData(parts)


@pytest.fixture(params=["memory", "file", "streamed", "zarr"])
def load(request, tmp_path):
    def through(data, ending):
        if request.param == "memory":
            assert holds_views(data)
            return as_views(data)
        path = tmp_path / ("a.zarr" if request.param == "zarr" else f"a{ending}")
        (data.write_zarr if request.param == "zarr" else data.write)(path)
        dataset = read_dataset(path, truth="type", stream=request.param != "file")
        assert list(dataset.truth) == ["T", "B", None] * 4
        assert next(iter(dataset.readings.values())).streamed == (request.param != "file")
        return dataset.views

    return through


def test_anndata_gives_x_and_the_measured_obsm_entries(adata, load, values):
    views = load(adata, ".h5ad")
    assert (list(views), list(views.ids)) == (["X", "protein"], CELLS)
    assert (views["protein"].columns, views["protein"].kind) == (["CD3", "CD4"], "antibody")
    assert_array_equal(values(views["X"]), COUNTS[:, :3])


def test_mudata_marks_only_raw_counts_with_their_kind(mdata, load, values):
    views = load(mdata, ".h5mu")
    assert {name: view.kind for name, view in views.items()} == {"rna": None, "prot": "antibody"}
    assert list(views["prot"].ids) == CELLS[2:]
    assert_array_equal(values(views["prot"]), COUNTS[2:, 3:5])


def test_x_is_split_by_feature_type(load, values):
    data = assay(slice(None))
    data.var["feature_types"], data.obs["type"] = TYPES, pd.Categorical(["T", "B", None] * 4)
    views = load(data, ".h5ad")
    assert list(views) == ["rna", "protein"]
    assert_array_equal(values(views["protein"]), COUNTS[:, 3:5])


def test_backed_anndata_and_a_dict_of_them(adata, tmp_path):
    adata.write(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    views = as_views({"rna": backed, "adt": assay(slice(3, 5))})
    assert [(v.kind, v.in_memory) for v in views.values()] == [("rna", False), ("antibody", True)]
    assert_array_equal(views["rna"].block(np.array([7, 1])).values.toarray(), COUNTS[[7, 1], :3])
    backed.file.close()


def test_derived_entry_can_be_selected(adata, tmp_path):
    adata.write(path := tmp_path / "a.h5ad")
    assert "X_pca" in [item.name for item in read_dataset(path).left_out]
    views = read_views(path, select=["X_pca", "protein"])
    assert set(views) == {"X_pca", "protein"}
    assert list(read_views(path, fitted=[view.schema for view in views.values()])) == list(views)


@pytest.mark.parametrize("form", ["folder", "h5", "streamed h5"])
def test_10x(tmp_path, write, values, form):
    matrix = sparse.csc_array(COUNTS.T)
    if form == "folder":
        path = tmp_path
        io.mmwrite(path / "matrix.mtx", matrix)
        write("barcodes.tsv.gz", gzip.compress("\n".join(CELLS).encode()))
        write("features.tsv", "".join(map("id\t{}\t{}\n".format, FEATURES, TYPES)))
    else:
        with h5py.File(path := tmp_path / "a.h5", "w") as file:
            for key in ("data", "indices", "indptr", "shape"):
                file[f"matrix/{key}"] = getattr(matrix, key)
            file["matrix/barcodes"] = CELLS
            file["matrix/features/name"], file["matrix/features/feature_type"] = FEATURES, TYPES
    data = read_dataset(path, stream=form == "streamed h5")
    assert {n: view.kind for n, view in data.views.items()} == {"rna": "rna", "protein": "antibody"}
    assert [item.name for item in data.left_out] == ["hashtags", "guides"]
    assert list(data.views.ids) == CELLS
    assert_array_equal(values(data.views["protein"]), COUNTS[:, 3:5])


RESULT = ["c2-1", "c0-1", "c1-1"], [1, 0, -1], [0.9, 0.8, 0.0], [[1.0, 2], [3, 4], [0, 0]]


def check_annotated(data):
    assert list(data.obs["dccmvc"].cat.categories) == ["0", "1"]
    assert list(data.obs["dccmvc"].cat.codes[:4]) == [0, -1, 1, -1]
    assert_array_equal(data.obs["dccmvc_confidence"][:4], [0.8, np.nan, 0.9, np.nan])
    assert_array_equal(data.obsm["X_dccmvc"][[0, 2]], [[3, 4], [1, 2]])


@pytest.mark.parametrize("ending", [".h5ad", ".h5mu"])
def test_results_are_added_by_cell_name(adata, mdata, tmp_path, ending):
    data, read = (adata, anndata.read_h5ad) if ending == ".h5ad" else (mdata, mudata.read_h5mu)
    source, once, twice = (tmp_path / f"{name}{ending}" for name in "abc")
    data.write(source)
    before = source.read_bytes()
    write_annotated_copy(source, once, *RESULT)
    write_annotated_copy(once, twice, *RESULT)
    check_annotated(read(twice))
    assert list(read_views(twice)) == list(read_views(source))
    with pytest.raises(InputError, match="never changed"):
        write_annotated_copy(source, source, *RESULT)
    assert source.read_bytes() == before
    add_to_obs(data, *RESULT)
    check_annotated(data)


def test_results_of_other_cells_are_refused(adata):
    with pytest.raises(InputError, match="obs_names"):
        add_to_obs(adata, ["x", "y", "z"], *RESULT[1:])
