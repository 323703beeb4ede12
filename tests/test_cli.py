import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC
from tests.planted import base, recovers
from tests.test_batches import EVEN, shifted

CLUSTER = ("cluster", "a.csv", "b.csv", "-k", 3, "-o", "out")


@pytest.fixture(autouse=True)
def files(run):
    views, truth = base()
    views["a"].to_csv("a.csv")
    views["b"].iloc[::-1].to_csv("b.csv")
    pd.DataFrame({"type": truth}, views["a"].index).to_csv("truth.csv")


def test_cluster_then_predict(run, fitted):
    status, out, _ = run(*CLUSTER, "--truth", "truth.csv")
    assert status == 0
    assert "ACC 1.000" in out
    assert "continuous: standardise columns" in out
    table = pd.read_csv("out/clusters.csv")
    assert list(table)[:5] == ["id", "cluster", "confidence", "is_novel", "level_1"]
    assert table["id"].tolist() == fitted.sample_ids_.tolist()
    assert table["cluster"].tolist() == fitted.labels_.tolist()
    assert json.loads(Path("out/summary.json").read_text())["cluster_sizes"] == [100] * 3
    assert run("predict", "out/model.dccmvc", "a.csv", "b.csv", "-o", "new")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("new/clusters.csv"), table)
    Path("b.csv").rename("march.csv")
    assert run("predict", "out/model.dccmvc", "march.csv", "-o", "march/labels.csv")[0] == 0
    assert pd.read_csv("march/labels.csv")["cluster"].tolist() == table["cluster"].tolist()[::-1]


@pytest.mark.parametrize("flags", [[], ["--save-samples"]])
def test_the_model_names_its_samples_only_when_asked(run, flags):
    assert run(*CLUSTER, "--no-report", *flags)[0] == 0
    assert (b'"s299"' in Path("out/model.dccmvc").read_bytes()) == bool(flags)
    assert hasattr(DCCMVC.load("out/model.dccmvc"), "labels_") == bool(flags)


def test_demo_can_be_repeated(run):
    assert run("demo")[0] == run("demo")[0] == 0
    assert json.loads(Path("dccmvc-demo-2/summary.json").read_text())["scores"]["ACC"] > 0.8


def test_results_are_kept_without_force(run):
    Path("out").mkdir()
    Path("out/clusters.csv").write_text("earlier")
    status, _, errors = run(*CLUSTER)
    assert (status, Path("out/clusters.csv").read_text()) == (2, "earlier")
    assert "--force" in errors
    assert run(*CLUSTER, "--force")[0] == 0
    assert len(pd.read_csv("out/clusters.csv")) == 300


def test_an_input_is_never_overwritten(run, fitted):
    fitted.save("m")
    before = Path("a.csv").read_bytes()
    assert run("predict", "m", "a.csv", "-o", "a.csv", "--force")[0] == 2
    assert (
        run("predict", "m", "a.csv", "--truth", "truth.csv:type", "-o", "truth.csv", "--force")[0]
        == 2
    )
    assert run("predict", "m", ".", "--select", "a", "-o", "a.csv", "--force")[0] == 2
    assert Path("a.csv").read_bytes() == before


def test_a_failure_leaves_nothing(run, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(DCCMVC, "save", full_disk)
    assert run(*CLUSTER)[0] == 2
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("cluster", "absent.csv"), "absent.csv"),
        (("cluster", "a.csv", "-k", "many"), "'many'"),
        (("cluster", "a.csv", "-k", "301"), "301 clusters in 300"),
        (("cluster", "a.csv", "--preset", "x"), "'x'"),
        (("cluster", "a.csv", "--kind", "a"), "NAME=VALUE"),
        (("cluster", "a.csv", "--weight", "a=high"), "'high'"),
        (("cluster", "a.csv", "--annotated"), ".h5mu"),
        (("cluster", "a.csv", "-o", "b.csv"), "is a file"),
        (("predict", "a.csv", "b.csv"), "not a dccmvc model"),
    ],
)
def test_mistakes_get_one_message(run, arguments, message):
    before = set(Path().iterdir())
    status, _, errors = run(*arguments)
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors
    assert set(Path().iterdir()) == before


def test_batch_column(run):
    views, truth, batch = shifted(EVEN)
    views["a"].assign(lab=batch).to_csv("a.csv")
    views["b"].to_csv("b.csv")
    assert run(*CLUSTER, "--batch", "lab")[0] == 0
    assert recovers(truth, pd.read_csv("out/clusters.csv")["cluster"])
    assert run("predict", "out/model.dccmvc", "a.csv", "--batch", "lab", "-o", "new")[0] == 0
    assert recovers(truth, pd.read_csv("new/clusters.csv")["cluster"])


def test_inspect_reports_rows_of_zeros(run):
    table = pd.read_csv("a.csv", index_col=0)
    table.iloc[:60] = 0
    table.to_csv("a.csv")
    status, _, err = run("inspect", "a.csv", "b.csv")
    assert status == 0
    assert "60 of the 300 rows of view 'a' are all zero" in err


def test_inspect(run):
    table = pd.read_csv("a.csv", index_col=0).iloc[:250]
    table.iloc[0, :2] = np.nan
    table.assign(batch="Bern").to_csv("a.csv")
    status, out, _ = run("inspect", "a.csv", "b.csv", "--kind", "b=embedding", "--rename", "a=rna")
    assert status == 0
    for fact in (
        "rna: 250 x 20",
        "50 samples, 2 cells",
        "left out: batch",
        "embedding",
        "share 250",
    ):
        assert fact in out


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "dccmvc", "cluster", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--truth" in done.stdout
    assert not loaded & {"torch", "sklearn", "numpy", "pandas"}


def test_a_clinical_table_and_figures(run):
    views, truth = base()
    views["a"].to_csv("rna.csv")
    about = {"stage": np.array(list("abc"))[truth], "days": 10 * truth + np.arange(300) % 7 + 1}
    pd.DataFrame(about | {"dead": 1}, views["a"].index).iloc[::-1].to_csv("about.csv")
    options = "--table", "about.csv", "--time", "days", "--event", "dead", "--figures"
    assert run("cluster", "rna.csv", *options[:4])[0] == 2
    assert run("cluster", "rna.csv", *options, "-o", "fit")[0] == 0
    assert pd.read_csv("fit/associations.csv", index_col=0).loc["stage", "effect"] > 0.99
    assert pd.read_csv("fit/survival.csv")["events"].tolist() == [100] * 3
    assert "og-rank" in Path("fit/report.html").read_text()
    with zipfile.ZipFile("fit/figures.zip") as archive:
        assert {"map.svg", "survival.pdf", "markers.csv"} <= set(archive.namelist())


def test_the_repeated_command_tells_like_named_files_apart(run, tmp_path, monkeypatch):
    for name, table in base()[0].items():
        (tmp_path / "private" / name).mkdir(parents=True)
        table.to_csv(tmp_path / "private" / name / "counts.csv")
    monkeypatch.setattr("dccmvc.write_report", lambda *_, command: print(*command), raising=False)
    monkeypatch.setattr("dccmvc.report.gather", lambda *_, **__: None)
    output = run("cluster", *sorted(tmp_path.glob("private/*/counts.csv")))[1]
    assert "dccmvc cluster a/counts.csv b/counts.csv --seed 0\n" in output
