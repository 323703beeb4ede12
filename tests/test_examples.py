"""The worked examples run, and find what docs/examples.md says."""

import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dccmvc import DataWarning
from dccmvc.metrics import nmi

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(monkeypatch):
    """Run an example, and give its variables."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / name))

    return run


def test_tumour_subtypes(example, shared, capsys):
    found = example("tumour_subtypes.py", shared / "suite" / "BreastTCGA")
    assert found["accuracy"] > 0.8
    assert len(found["markers"]) == 3 * 3 * 2
    assert found["protein"].notna().all(axis=None)
    assert "220 tumours, of which 70 are imputed" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:The data has no clear groups")
def test_tumour_subtypes_with_a_clinical_table(example, shared, tmp_path):
    file, path = np.load(shared / "cohorts" / "tcga_acc.npz"), shared / "files" / "acc_clinical.csv"
    for assay in ("mrna", "mirna", "protein"):
        table = pd.DataFrame(file[f"view_{assay}"], file["samples"], file[f"columns_{assay}"])
        table.dropna(how="all").to_csv(tmp_path / f"{assay}.csv")
    pd.Series(file["labels"], file["samples"], name="subtype").to_csv(tmp_path / "subtype.csv")
    run = example("tumour_subtypes.py", tmp_path, path)
    model, views, found = run["model"], run["data"].views, run["associations"]
    table = pd.read_csv(path, index_col=0).loc[model.sample_ids_]
    purities = [own.dropna() for _, own in table["purity"].groupby(model.labels_)]
    assert found.loc["purity", "p_value"] == pytest.approx(stats.kruskal(*purities).pvalue)
    test = stats.chi2_contingency(pd.crosstab(model.labels_, table["C1A.C1B"]))
    assert found.loc["C1A.C1B", "p_value"] == pytest.approx(test.pvalue)
    assert found.loc["C1A.C1B", "fdr"] < 0.001
    assert found.loc["patientID", "test"] == "not tested: an identifier"
    assert run["survival"].p_value < 0.01
    assert run["survival"].table["events"].sum() == file["event"].sum()

    two, time = model.cut(2), table["days_to_death"].fillna(table["days_to_last_followup"])
    sides = [
        stats.CensoredData.right_censored(time[own], table["vital_status"][own] == 0)
        for own in (two.labels_ == 0, two.labels_ == 1)
    ]
    found = two.survival(views, run["time"], run["clinical"]["vital_status"])
    assert found.p_value == pytest.approx(stats.logrank(*sides).pvalue)
    curve = found.curves.query("cluster == 1")
    np.testing.assert_allclose(curve["survival"], stats.ecdf(sides[1]).sf.evaluate(curve["time"]))


@pytest.mark.filterwarnings("ignore")  # the file is in an old layout, which its readers remark on
def test_cite_seq(example, shared, tmp_path):
    matplotlib.use("agg")
    found = example("cite_seq.py", shared / "files" / "citeseq_demo.h5mu", tmp_path / "map.png")
    found["plt"].close("all")
    clusters = found["rna"].obs["dccmvc"]
    assert clusters.astype(int).tolist() == found["model"].labels_.tolist()
    assert nmi(found["cells"].obs["seurat_clusters"], clusters) > 0.5
    is_nk = (found["cells"].obs["rna_annotations"] == "NK").to_numpy()
    nk = np.bincount(found["model"].labels_[is_nk]).argmax()
    assert {"CD16", "CD56"} & set(found["markers"].query(f"cluster == {nk}")["feature"])
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_reference_atlas(example, shared, tmp_path):
    file = np.load(shared / "cells" / "pbmc_chemistries.npz")
    cells = pd.DataFrame(file["view_rna"][:, :1000]).add_prefix("gene").add_prefix("cell", axis=0)
    types, labs = pd.Series(file["labels"], cells.index), pd.factorize(file["batch"])[0]
    for lab, panel in enumerate([slice(None), slice(900), slice(100, None)]):
        cells.iloc[labs == lab, panel].round(3).to_csv(tmp_path / f"lab_{lab + 1}.csv")
    types[labs < 2].iloc[::2].to_csv(tmp_path / "types.csv")
    with pytest.warns(DataWarning, match="lacks 100 of the 1,000"):
        run = example("reference_atlas.py", tmp_path, tmp_path / "atlas.dccmvc")
    assert (run["found"]["label"] == types[labs == 2]).mean() > 0.85
    mixing = run["reference"].batch_mixing_.mean(numeric_only=True)
    assert mixing["before"] < 0.5 < 0.8 < mixing["after"]
