"""Layers, raw, obsm, modalities of other cells, and old layouts of AnnData and MuData."""

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from dccmvc import DataWarning, InputError, read_dataset, read_views
from dccmvc.io import add_to_obs, write_annotated_copy
from dccmvc.io.formats.layers import check_layers
from dccmvc.io.formats.registry import read_path
from dccmvc.io.options import Options
from dccmvc.views import as_views

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*_names.*:UserWarning")

CELLS = [f"c{i}" for i in range(12)]
X = np.random.default_rng(0).poisson(3, (12, 6)).astype("f")
TYPES = ["Gene Expression"] * 4 + ["Antibody Capture"] * 2


def cells(values=X, ids=CELLS, prefix="g", **layers):
    data = anndata.AnnData(values, layers=layers)
    data.obs_names, data.var_names = ids, [f"{prefix}{j}" for j in range(values.shape[1])]
    return data


@pytest.fixture
def save(tmp_path):
    def saved(data, name="a"):
        data.write(path := tmp_path / f"{name}.h5{'mu' if hasattr(data, 'mod') else 'ad'}")
        return path

    return saved


@pytest.fixture
def typed(save):
    """Its raw has a gene that X has not."""
    data = cells(sparse.csr_matrix(X + 200))
    data.var["feature_types"] = TYPES
    data.raw = data
    data = data[:, 1:].copy()
    data.X, data.layers["counts"] = X[:, 1:], sparse.csr_matrix(X[:, 1:] + 100)
    return save(data, "rna")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "rna", "protein"),
    [
        ({}, 0, 0),
        ({"layer": "counts"}, 100, 100),
        ({"layer": {"X": "counts"}}, 100, 100),
        ({"layer": {"rna": "counts"}}, 100, 0),
        ({"raw": True}, 200, 200),
        ({"raw": "rna", "layer": "counts"}, 200, 100),
    ],
)
def test_layer_and_raw_by_feature_type(typed, values, options, rna, protein, stream):
    data = read_dataset(typed, stream=stream, **options)
    assert_array_equal(values(data.views["rna"]), X[:, int(rna != 200) : 4] + rna)
    assert_array_equal(values(data.views["protein"]), X[:, 4:] + protein)
    assert data.views["rna"].columns[0] == ("g0" if rna == 200 else "g1")
    assert [own.streamed for own in data.readings.values()] == [stream] * 2


def test_a_modality_without_the_layer_keeps_x(save, values):
    path = save(mudata.MuData({"rna": cells(counts=X + 1), "prot": cells(prefix="p")}))
    data = read_dataset(path, layer="counts")
    assert_array_equal(values(data.views["rna"]), X + 1)
    assert_array_equal(values(data.views["prot"]), X)
    assert data.readings["prot"].notes == ("values from X, as it has no layers/counts",)
    for options in {"layer": "count"}, {"raw": True}:
        with pytest.raises(InputError, match=r"has these: layer=\{'rna': 'counts'\}"):
            read_views(path, **options)
    assert_array_equal(values(read_views(path, layer={"rna": "counts"})["rna"]), X + 1)
    with pytest.raises(InputError, match="mod/prot has no layers/counts"):
        read_views(path, layer={"prot": "counts"})


def test_a_file_s_name_stands_for_its_views(save, values):
    paths = save(cells(counts=X + 1), "rna"), save(cells(prefix="p"), "adt")
    views = read_views(paths, layer={"rna": "counts"})
    assert [values(view)[0, 0] - X[0, 0] for view in views.values()] == [1, 0]


def test_requests_that_cannot_be_met(typed, write, frame):
    with pytest.raises(InputError, match="Give one"):
        read_views(typed, layer="counts", raw=True)
    options = Options(layer={"RNA": "counts"})
    with pytest.raises(InputError, match="views are 'rna', 'protein'"):
        check_layers(read_path(typed, options), options)
    with pytest.raises(InputError, match="no input is an AnnData"):
        check_layers(read_path(write("a.csv", frame), options), options)


@pytest.mark.parametrize("empty", [None, np.empty((12, 0))])
def test_a_modality_without_values_is_left_out(save, empty):
    parts = {"rna": cells(), "airr": anndata.AnnData(empty, obs=pd.DataFrame(index=CELLS))}
    path = save(both := mudata.MuData(parts))
    with h5py.File(path, "r+") as file:
        file.create_group("mod/airr/obsm/airr").attrs["encoding-type"] = "awkward-array"
    data = read_dataset(path)
    assert list(data.views) == list(as_views(both)) == list(as_views(parts)) == ["rna"]
    assert "airr" in [item.name for item in data.left_out]


def test_values_only_in_a_layer(save, values):
    data = cells(counts=X + 1)
    data.X = None
    with pytest.raises(InputError, match=r"no values in X.*layer=\{'X': 'counts'\}"):
        read_views(path := save(data))
    assert_array_equal(values(read_views(path, layer={"X": "counts"})["X"]), X + 1)
    with pytest.raises(InputError, match="no measurements in X"):
        as_views(data)


def test_only_measured_entries_of_obsm_are_views(save, values):
    data = cells()
    for key in "protein_counts", "protein_clr", "denoised_protein", "scANVI", "rna_velocity":
        data.obsm[key] = X[:, :3]
    data.obsm["X_atac"] = X / 7
    path = save(data)
    assert list(read_views(path)) == ["X", "protein_counts"]
    assert_array_equal(values(read_views(path, select=["X", "scANVI"])["scANVI"]), X[:, :3])
    with pytest.warns(DataWarning, match="scANVI|denoised"):
        assert list(as_views(data)) == ["X", "protein_counts"]
    assert list(as_views({"rna": data, "other": data.obsm["scANVI"]})) == ["rna", "other"]


@pytest.mark.parametrize("collide", [False, True])
def test_modalities_of_other_cells_are_more_rows(save, values, tmp_path, collide):
    later = CELLS[:5] if collide else CELLS[7:]
    parts = {"control": cells(X[:7], CELLS[:7]), "treated": cells(X[7:], later)}
    for name, part in parts.items():
        part.obs["arm"] = name
    data = mudata.MuData(parts, axis=1)
    ids = [f"{n}_{c}" if collide else c for n, part in parts.items() for c in part.obs_names]
    (view,) = as_views(data).values()
    assert list(view.ids) == ids
    assert_array_equal(values(view), X)
    read = read_dataset(path := save(data), truth="arm")
    assert (list(read.views.ids), list(read.truth)) == (ids, ["control"] * 7 + ["treated"] * 5)
    assert_array_equal(values(read.views["X"]), X)
    found = read_path(path, Options())
    assert [(p.view.name, p.origin.source) for p in found.items] == [("X", n) for n in parts]
    assert [cell for part in found.items for cell in part.view.ids] == ids
    assert {cell for column in found.annotations for cell in column.ids} == set(ids)
    result = ids[::-1], np.arange(12)[::-1], np.ones(12), X
    write_annotated_copy(path, tmp_path / "b.h5mu", *result)
    add_to_obs(data, *result)
    for own in data, mudata.read_h5mu(tmp_path / "b.h5mu"):
        assert list(own.obs["dccmvc"].cat.codes) == list(range(12))


def old_file(path, version):
    """As anndata 0.6 and 0.7 wrote it."""
    codes, matrix = np.arange(12, dtype="i1") % 2, sparse.csr_matrix(X)
    ids, genes = np.array(CELLS, "S"), np.array(list("abcdef"), "S")
    with h5py.File(path, "w") as file:
        for key in ("X", "raw.X") if version == 6 else ("X", "raw/X"):
            for part in "data", "indices", "indptr":
                file[f"{key}/{part}"] = getattr(matrix, part)
            file[key].attrs.update(h5sparse_format="csr", h5sparse_shape=X.shape)
        if version == 6:
            file["obs"] = np.rec.fromarrays([ids, codes], names="index,type")
            for key in "var", "raw.var":
                file[key] = np.rec.fromarrays([genes, codes[:6]], names="index,strand")
            for name, levels in ("type", ["B", "T"]), ("strand", ["+", "-"]):
                file[f"uns/{name}_categories"] = np.array(levels, "S")
            file["obsm"] = np.array([(row[:2],) for row in X], [("X_pca", "f", (2,))])
            return path
        text = h5py.string_dtype()
        for key, index in ("obs", ids), ("var", genes), ("raw/var", genes):
            file[f"{key}/_index"] = index.astype(text)
            file[key].attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
            file[key].attrs.update({"_index": "_index", "column-order": ["type"][: key == "obs"]})
        file["obs/type"], file["obs/__categories/type"] = codes, np.array(["B", "T"], text)
        file["obs/__categories/type"].attrs["ordered"] = False
        file["obs/type"].attrs["categories"] = file["obs/__categories/type"].ref
        file["obsm/X_pca"] = X[:, :2]
    return path


@pytest.mark.filterwarnings("ignore::anndata.OldFormatWarning")
@pytest.mark.parametrize("version", [6, 7])
def test_old_layouts_are_read_and_annotated(tmp_path, values, version):
    path = old_file(tmp_path / "a.h5ad", version)
    for options in {}, {"raw": True, "stream": True}:
        data = read_dataset(path, truth="type", **options)
        assert (list(data.truth), data.views["X"].columns) == (["B", "T"] * 6, list("abcdef"))
        assert_array_equal(values(data.views["X"]), X)
    write_annotated_copy(path, tmp_path / "b.h5ad", CELLS, np.arange(12) % 3, np.ones(12), X)
    old, new = map(anndata.read_h5ad, (path, tmp_path / "b.h5ad"))
    assert list(new.obs["dccmvc"]) == ["0", "1", "2"] * 4
    assert list(new.obs["type"]) == ["B", "T"] * 6
    assert new.var.equals(old.var)
    assert_array_equal(new.obsm["X_pca"], X[:, :2])
    assert_array_equal(new.obsm["X_dccmvc"], X)
    assert_array_equal(new.raw.X.toarray(), X)
