"""The worked examples run, and find what docs/examples.md says."""

import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.filterwarnings("ignore")  # the file is in an old layout, which its readers remark on
def test_cite_seq(example, shared, tmp_path):
    matplotlib.use("agg")
    found = example("cite_seq.py", shared / "files" / "citeseq_demo.h5mu", tmp_path / "map.png")
    found["plt"].close("all")
    clusters = found["rna"].obs["dccmvc"]
    assert clusters.astype(int).tolist() == found["model"].labels_.tolist()
    assert nmi(found["cells"].obs["seurat_clusters"], clusters) > 0.5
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
