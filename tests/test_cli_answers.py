"""The commands that put questions to a saved model, and the public files from end to end."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC
from tests.planted import base, recovers

VIEWS, TRUTH = base()


def read(path):
    return pd.read_csv(path, index_col=0, float_precision="round_trip")


@pytest.fixture(autouse=True)
def files(run, fitted):
    fitted.save("m")
    VIEWS["a"].to_csv("a.csv")
    VIEWS["b"].iloc[::-1].to_csv("b.csv")
    Path("known.csv").write_text("id,type\ns0,T\ns100,=B\n")


def test_impute(run, fitted):
    assert run("impute", "m", "a.csv", "-o", "out")[0] == 0
    for name, table in fitted.impute({"a": VIEWS["a"]}).items():
        pd.testing.assert_frame_equal(read(f"out/{name}.csv"), table.rename_axis("id"), atol=1e-4)
    assert run("impute", "m", "a.csv", "--view", "b", "-o", "one.csv")[0] == 0
    assert read("one.csv").equals(read("out/b.csv"))


def test_view_names_stay_in_the_folder(run):
    views = {"../a": VIEWS["a"], "sub/../../A": VIEWS["b"]}
    DCCMVC(3, duration=0.05, random_state=0).fit(views).save("odd")
    before = set(Path().rglob("*"))
    assert run("impute", "odd", "a.csv", "b.csv", "-o", "out")[0] == 0
    made = {path.as_posix() for path in set(Path().rglob("*")) - before}
    assert made == {"out", "out/a.csv", "out/sub_A.csv"}


def test_retrieve(run):
    assert run("retrieve", "m", "a.csv", "--gallery", "b.csv", "-k", 2, "-o", "out")[0] == 0
    table, truth = pd.read_csv("out/matches.csv"), pd.Series(TRUTH, VIEWS["a"].index)
    assert list(table) == ["query", "rank", "match", "score"]
    assert table["query"].tolist() == truth.index.repeat(2).tolist()
    assert table["rank"].tolist() == [1, 2] * 300
    assert truth[table["match"]].tolist() == truth[table["query"]].tolist()


def test_retrieve_within_one_file(run):
    np.savez("both.npz", **VIEWS)
    sides = "both.npz", "--select", "a", "--gallery", "both.npz", "--gallery-select", "b"
    assert run("retrieve", "m", *sides, "-o", "found.csv")[0] == 0
    table = pd.read_csv("found.csv")
    assert (TRUTH[table["query"]] == TRUTH[table["match"]]).all()


def test_annotate(run):
    assert run("annotate", "m", "a.csv", "--labels", "known.csv", "-o", "out")[0] == 0
    labels = read("out/labels.csv")["label"].fillna("")
    assert labels.tolist() == np.repeat(["T", "'=B", ""], 100).tolist()
    assert sorted(read("out/cluster_labels.csv")["n_known"]) == [0, 1, 1]
    assert labels[read("out/to_label.csv").index[0]] == ""


def test_annotate_without_labels_only_suggests(run):
    assert run("annotate", "m", "a.csv", "--truth", "known.csv", "--suggest", 3)[0] == 0
    assert read("dccmvc-annotate/labels.csv")["label"].isna().all()
    assert sorted(read("dccmvc-annotate/to_label.csv")["cluster"]) == [0, 1, 2]


def test_explain(run, fitted):
    assert run("explain", "m", "a.csv", "b.csv", "--top", 2, "-o", "out")[0] == 0
    table, expected = pd.read_csv("out/markers.csv"), fitted.explain(VIEWS, 2)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-4)
    assert read("out/views.csv")["agreement"].to_dict() == {"a": 1, "b": 1}


@pytest.mark.parametrize("against", [1, "sibling"])
def test_explain_against(run, fitted, against):
    assert run("explain", "m", "a.csv", "b.csv", "--against", against, "-o", "out")[0] == 0
    table, expected = pd.read_csv("out/markers.csv"), fitted.explain(VIEWS, against=against)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-4)


@pytest.fixture
def clinical(files):
    days, is_dead = np.arange(300.0) % 70 + 9 * TRUTH, np.arange(300) % 3 > 0
    columns = {"death": np.where(is_dead, days, np.nan), "seen": days - is_dead}
    table = pd.DataFrame(columns | {"status": np.where(is_dead, "Dead", "Alive")}, VIEWS["a"].index)
    table[:4:-1].to_csv("clinical.tsv", sep="\t")
    return table[5:]


def test_associate(run, fitted, clinical):
    status, out, _ = run("associate", "m", "a.csv", "b.csv", "--table", "clinical.tsv", "-o", "out")
    assert (status, "3 were tested and 2 differ" in out) == (0, True)
    pd.testing.assert_frame_equal(read("out/associations.csv"), fitted.associate(VIEWS, clinical))
    assert (
        run("associate", "m", "a.csv", "--table", "known.csv", "-o", "known.csv", "--force")[0] == 2
    )


def test_survival(run, fitted, clinical):
    command = "survival", "m", "a.csv", "b.csv", "--table", "clinical.tsv", "--time", "death"
    status, out, _ = run(*command, "--time", "seen", "--event", "status", "-o", "out")
    found = fitted.survival(VIEWS, clinical[["death", "seen"]], clinical["status"])
    assert (status, f"p = {found.p_value:.3g}, from 295 samples" in out) == (0, True)
    np.testing.assert_allclose(pd.read_csv("out/curves.csv"), found.curves, atol=1e-6)
    assert read("out/survival.csv")["p_value"].tolist() == [found.p_value] * 3
    for event, message in (("vital", "no column 'vital'"), ("seen", "--event holds")):
        status, _, error = run(*command, "--event", event)
        assert (status, message in error) == (2, True)


def test_diagnose(run):
    VIEWS["b"].rename({"s0": "s299", "s299": "s0"}).to_csv("b.csv")
    status, out, _ = run("diagnose", "m", "a.csv", "b.csv", "-o", "flags.csv")
    assert (status, "2 have views that disagree" in out) == (0, True)
    assert read("flags.csv").query("views_disagree").index.tolist() == ["s0", "s299"]


def test_stability(run):
    assert run("stability", "m", "a.csv", "--resamples", 1, "-o", "out")[0] == 0
    assert read("out/stability.csv").to_numpy().tolist() == [[100, 1, 1]] * 3


def test_results_are_kept_without_force(run):
    assert [run("diagnose", "m", "a.csv", *more)[0] for more in ((), (), ["--force"])] == [0, 2, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("impute m a.csv --view c", "no view named 'c'"),
        ("impute m a.csv -o . --force", "an input"),
        ("impute m . --select a -o . --force", "an input"),
        ("impute m a.csv -o both.csv", "a folder"),
        ("retrieve m a.csv --gallery absent.csv", "absent.csv"),
        ("retrieve m a.csv --gallery b.csv -o b.csv --force", "an input"),
        ("annotate m a.csv --labels kind", "--labels"),
        ("explain a.csv b.csv", "not a dccmvc model"),
        ("diagnose absent a.csv", "absent"),
    ],
)
def test_mistakes_get_one_message(run, arguments, message):
    before = set(Path().iterdir())
    status, _, errors = run(*arguments.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("names", "n"),
    [
        ("BBC4view.mat", 685),
        ("BBCSport_v73.mat", 544),
        ("cellranger-output.h5", 5000),
        ("citeseq_demo.h5mu", 500),
        ("cll/cll_drugs.csv cll/cll_mutations.csv", 200),
        ("filtered_feature_bc_matrix", 1024),
        ("pbmc_10k_protein_v3.h5ad", 200),
    ],
)
def test_public_files_cluster(run, shared, names, n):
    paths = [shared / "files" / name for name in names.split()]
    assert run("cluster", *paths, "--no-report")[0] == 0
    clusters = read("dccmvc-out/clusters.csv")["cluster"]
    assert len(clusters) == n
    assert clusters.min() == 0 < clusters.max()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_mudata_in_memory_and_annotated(run):
    import anndata
    import mudata

    data = mudata.MuData({name: anndata.AnnData(table) for name, table in VIEWS.items()})
    model = DCCMVC(3, random_state=0).fit(data)
    assert recovers(TRUTH, model.labels_)
    data.write("cells.h5mu")
    before = Path("cells.h5mu").read_bytes()
    assert run("cluster", "cells.h5mu", "-k", 3, "--annotated", "--no-report")[0] == 0
    copy = mudata.read_h5mu("dccmvc-out/annotated.h5mu")
    assert copy.obs["dccmvc"].astype(int).tolist() == model.labels_.tolist()
    assert copy.obsm["X_dccmvc"] == pytest.approx(model.transform(data), abs=1e-4)
    assert Path("cells.h5mu").read_bytes() == before
