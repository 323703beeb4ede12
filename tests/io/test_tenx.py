"""10x matrices as pipelines and archives lay them out."""

import gzip
from io import BytesIO

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

from dccmvc import InputError, read_dataset, read_views
from dccmvc.io.formats.registry import read_path
from dccmvc.io.options import Options

NAMES = ["g1", "g2", "g3", "CD3", "CD4"]
TYPES = 3 * ["Gene Expression"] + 2 * ["Antibody Capture"]
PEAKS = [f"chr1:{j}00-{j}50" for j in range(1, 6)]
USUAL = "{}matrix.mtx.gz", "{}barcodes.tsv.gz", "{}features.tsv.gz"


def counts(n=8):
    return np.random.default_rng(n).poisson(3, (n, 5))


def barcodes(n=8):
    return [f"AC{i}-1" for i in range(n)]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, bytes) else "\n".join([*content, ""]).encode()
    path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)
    return path


def mtx(values):
    io.mmwrite(text := BytesIO(), sparse.coo_array(values))
    return text.getvalue()


def triplet(folder, prefix="", n=8, files=USUAL, features=None):
    features = features or list(map("id\t{}\t{}".format, NAMES, TYPES))
    contents = mtx(counts(n).T), barcodes(n), features
    return [save(folder / f.format(prefix), own) for f, own in zip(files, contents, strict=True)]


def h5(path, n=8, names=NAMES, types=TYPES):
    path.parent.mkdir(parents=True, exist_ok=True)
    matrix = sparse.csc_array(counts(n).T)
    with h5py.File(path, "w") as file:
        for key in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{key}"] = getattr(matrix, key)
        file["matrix/barcodes"] = barcodes(n)
        file["matrix/features/name"], file["matrix/features/feature_type"] = names, types
    return path


def samples(path):
    """How many cells each source of genes has."""
    parts = [part for part in read_path(path, Options()).items if part.view.name == "rna"]
    return [(part.origin.source, part.view.shape[0]) for part in parts]


@pytest.mark.parametrize(
    ("files", "source"),
    [
        (("GSM1_matrix.mtx.gz", "GSM1_barcodes.tsv.gz", "GSM1_features.tsv.gz"), "GSM1"),
        (("GSM1.matrix.mtx", "GSM1.barcodes.tsv", "GSM1.genes.tsv"), "GSM1"),
        (("GSM1_matrix_a.mtx.gz", "GSM1_barcodes_a.tsv.gz", "GSM1_features_a.tsv.gz"), "GSM1_a"),
        (("GSM1_MATRIX.MTX.GZ", "GSM1_BARCODES.TSV.GZ", "GSM1_Features.tsv"), "GSM1"),
        (("GSM1_Amatrix.mtx", "GSM1_Abarcodes.txt", "GSM1_Agenes.txt"), "GSM1_A"),
        (("GSM1.mtx", "GSM1-barcodes.tsv", "GSE9_features.tsv"), "GSM1"),
    ],
)
def test_a_matrix_finds_its_lists(tmp_path, values, files, source):
    paths = triplet(tmp_path, files=files)
    triplet(tmp_path, "GSM11_", 6)
    assert samples(paths[0]) == [(source, 8)]
    for given in paths[:1], sorted(paths):
        views = read_views(given)
        assert (list(views), list(views.ids)) == (["rna", "protein"], barcodes())
        assert_array_equal(values(views["protein"]), counts()[:, 3:])
    with pytest.raises(InputError, match="is read with"):
        read_views(paths[1])


def test_lists_with_headers_and_cells_in_rows(tmp_path, values):
    save(tmp_path / "barcodes.csv", ['"","x"', *(f'"{i}","{b}"' for i, b in enumerate(barcodes()))])
    save(tmp_path / "genes.tsv", ["gene", *NAMES])
    view = read_views(save(tmp_path / "matrix.mtx", mtx(counts())))["rna"]
    assert (list(view.ids), view.columns) == (barcodes(), NAMES)
    assert_array_equal(values(view), counts())


@pytest.mark.parametrize(
    "layout",
    [
        "{}_",
        "{}_filtered_feature_bc_matrix_",
        "{}/",
        "{}_filtered_feature_bc_matrix/",
        "{}/outs/filtered_feature_bc_matrix/",
        "{}/outs/filtered_gene_bc_matrices/hg19/",
        "outs/per_sample_outs/{}/count/sample_filtered_feature_bc_matrix/",
        "{}.h5",
        "{}_filtered_feature_bc_matrix.h5",
        "{}/outs/filtered_feature_bc_matrix.h5",
    ],
)
def test_each_sample_is_a_source(tmp_path, layout):
    for name, n in ("A", 8), ("B", 6):
        own = layout.format(name)
        h5(tmp_path / own, n) if own.endswith(".h5") else triplet(tmp_path, own, n)
        if "filtered" in own:
            own = own.replace("filtered", "raw")
            h5(tmp_path / own, 30) if own.endswith(".h5") else triplet(tmp_path, own, 30)
    assert samples(tmp_path) == [("A", 8), ("B", 6)]


def test_samples_of_one_name_go_by_their_folders(tmp_path):
    triplet(tmp_path, "A/run_"), triplet(tmp_path, "B/run_", 6)
    assert samples(tmp_path) == [("A_run", 8), ("B_run", 6)]


@pytest.mark.parametrize("given", ["A/outs", "A", "."])
def test_a_run_gives_its_filtered_matrix_once(tmp_path, values, given):
    outs = tmp_path / "A/outs"
    for stage, n in ("filtered", 8), ("raw", 30):
        triplet(outs, f"{stage}_feature_bc_matrix/", n)
        h5(outs / f"{stage}_feature_bc_matrix.h5", n)
    for name in "metrics_summary.csv", "analysis/pca/projection.csv", "molecule_info.h5":
        save(outs / name, ["a,b", "1,2"])
    data = read_dataset(tmp_path / given)
    assert (list(data.views), samples(tmp_path / given)) == (["rna", "protein"], [("A", 8)])
    assert_array_equal(values(data.views["rna"]), counts()[:, :3])
    unused = {path.name for path in outs.iterdir()} - {"filtered_feature_bc_matrix.h5"}
    assert {item.name for item in data.left_out} == unused
    raw = read_dataset(outs / "raw_feature_bc_matrix")
    assert raw.views.n_rows == 30
    assert "empty droplets" in raw.readings["rna"].notes[0]


def test_a_table_beside_a_matrix_folder_is_a_view(tmp_path):
    triplet(tmp_path, "filtered_feature_bc_matrix/")
    save(tmp_path / "size.csv", ["id,a,b", *(f"{b},{i}.5,1.{i}" for i, b in enumerate(barcodes()))])
    assert list(read_views(tmp_path)) == ["rna", "protein", "size"]


def test_two_genomes_are_refused(tmp_path):
    matrix, *_ = triplet(tmp_path, "filtered_gene_bc_matrices/hg19/")
    triplet(tmp_path, "filtered_gene_bc_matrices/mm10/")
    with pytest.raises(InputError, match=r"hg19.*mm10.*Pass the one"):
        read_views(tmp_path)
    assert read_views(matrix).n_rows == 8


@pytest.mark.parametrize("form", ["bed", "h5"])
def test_peaks(tmp_path, values, form):
    if form == "bed":
        bed = ["# a comment", *(peak.replace(":", "\t").replace("-", "\t") for peak in PEAKS)]
        files = "{}matrix.mtx", "{}barcodes.tsv", "{}peaks.bed"
        triplet(tmp_path, "outs/filtered_peak_bc_matrix/", files=files, features=bed)
    else:
        h5(tmp_path / "outs/filtered_peak_bc_matrix.h5", names=PEAKS, types=["Peaks"] * 5)
    h5(tmp_path / "outs/filtered_tf_bc_matrix.h5", types=["Motifs"] * 5)
    (view,) = read_views(tmp_path).values()
    assert (view.name, view.kind, view.columns) == ("atac", "peaks", PEAKS)
    assert_array_equal(values(view), counts())


def test_multiome(tmp_path):
    path = h5(tmp_path / "a.h5", names=NAMES[:3] + PEAKS[:2], types=TYPES[:3] + ["Peaks"] * 2)
    assert {n: v.columns for n, v in read_views(path).items()} == {
        "rna": NAMES[:3],
        "atac": PEAKS[:2],
    }


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("NegControlProbe_1", "Negative Control Probe"),
        ("NegControlCodeword_1", "Negative Control Codeword"),
        ("UnassignedCodeword_1", "Unassigned Codeword"),
        ("DeprecatedCodeword_1", "Deprecated Codeword"),
        ("Intergenic_Region_1", "Genomic Control"),
        ("BLANK_0001", "Blank Codeword"),
        ("Blank-1", "Gene Expression"),
    ],
)
def test_control_probes_are_left_out(tmp_path, values, name, kind):
    names, types = [*NAMES[:4], name], ["Gene Expression"] * 4 + [kind]
    h5(tmp_path / "cell_feature_matrix.h5", names=names, types=types)
    save(tmp_path / "cells.csv.gz", ["cell_id,x,y", "AC0-1,0.5,0.1"])
    data = read_dataset(tmp_path)
    assert {n: view.columns for n, view in data.views.items()} == {"rna": NAMES[:4]}
    control = data.left_out[-1].name
    assert_array_equal(values(read_views(tmp_path, select=control)[control]), counts()[:, 4:])


@pytest.mark.parametrize("name", ["matrix.mtx", "matrix.mtx.gz"])
def test_a_damaged_matrix_is_refused(tmp_path, name):
    path, *_ = triplet(tmp_path, files=(name, *USUAL[1:]))
    whole = path.read_bytes()
    for content in whole[:-20], whole[:60], b"words\n", b"1 2 3\n", whole.replace(b"1 1", b"9 1"):
        if content != whole:
            path.write_bytes(content)
            with pytest.raises(InputError, match="cannot be read as Matrix Market"):
                read_views(path)


def test_lists_of_another_run_are_refused(tmp_path):
    matrix, cells, _ = triplet(tmp_path)
    save(cells, barcodes(9))
    with pytest.raises(InputError, match="for 8 barcodes and 5 features, but 9 and 5"):
        read_views(matrix)


@pytest.mark.parametrize("gone", [(1,), (2,), (1, 2)])
def test_a_matrix_without_a_list_needs_its_orientation(tmp_path, values, gone):
    paths = triplet(tmp_path, "A_")
    triplet(tmp_path, "B_")
    save(paths[0], mtx(counts().T).replace(b"\n%", b"\n%metadata_json: {}", 1))
    for i in gone:
        paths[i].unlink()
    with pytest.raises(InputError, match=r"transpose='A_matrix'.*transpose='none'"):
        read_views(paths[0])
    assert_array_equal(values(read_views(paths[0], transpose="A_matrix")["A_matrix"]), counts())
    assert read_views(paths[0], transpose="none").n_rows == 5


@pytest.mark.parametrize(
    "name", ["HiSeqV2.gz", "TCGA.BRCA.sampleMap_HiSeqV2.gz", "a.xena", "a.counts"]
)
def test_other_endings_of_text(tmp_path, frame, name):
    path = save(tmp_path / name, frame.to_csv(sep="\t").encode())
    save(tmp_path / "image.png.gz", b"\x89PNG")
    for given in path, tmp_path:
        assert [view.shape for view in read_views(given).values()] == [(20, 4)]
