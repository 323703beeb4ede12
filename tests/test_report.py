import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from dccmvc import DCCMVC, DataWarning, InputError, report, write_report
from dccmvc.report import rows
from dccmvc.report.positions import lay_out
from tests.planted import base, blobs, groups

ODD = ["<script>alert(1)</script>", r"$\nope{$", "细胞 ген", "x" * 200]
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Chromium's window cannot be as narrow as a phone, so the page is measured in a frame.
FRAME = """<!doctype html><meta charset="utf-8"><body><script>
function measure(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  document.body.textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].map(image => image.naturalWidth > 0),
    scripts: page.scripts.length,
    text: page.body.innerText,
  });
}</script><iframe width="360" onload="measure(this)" srcdoc="%s"></iframe>"""


def words(path):
    """The page's text, on one line."""
    body = Path(path).read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


@pytest.fixture(scope="module")
def crowded():
    """100 clusters in 12 views, with awkward names."""
    truth = groups(*[10] * 100)
    names = [*ODD, *(f"v{i}" for i in range(8))]
    views = {v: pd.DataFrame(blobs(truth, 4, i), columns=ODD) for i, v in enumerate(names)}
    classes = np.array([*ODD, *map(str, range(96))])[truth]
    return DCCMVC(100, duration=0.3, random_state=0).fit(views), views, classes


def test_findings_are_right(fitted):
    views, truth = base()
    by_id = pd.Series(np.array(["x", "y", "z"])[truth], views["a"].index).iloc[::-1]
    found = report.gather(fitted, views, truth=by_id)
    assert found.clusters["size"].tolist() == [100] * 3
    assert found.confusion.to_numpy().tolist() == (100 * np.eye(3)).tolist()
    assert found.confusion.loc["x"].idxmax() == fitted.labels_[0]
    every = fitted.explain(views, top=None).set_index(["view", "feature", "cluster"])["effect"]
    expected = every.unstack().loc[found.effects.index]
    np.testing.assert_allclose(found.effects, expected)
    np.testing.assert_allclose(found.effects.abs().max(), every.abs().groupby("cluster").max())


def test_page_opens_with_the_answer(fitted, tmp_path):
    views, truth = base()
    write_report(fitted, views, tmp_path / "r.html", truth=truth)
    text = words(tmp_path / "r.html")
    assert text.startswith("300 samples in 3 clusters The number of clusters was given")
    assert "ACC 1.000" in text
    assert "How many clusters" in text
    assert not re.search(r'(src|href)="(?!data:)', (tmp_path / "r.html").read_text("utf-8"))


def test_flagged_and_empty_rows_are_named(tmp_path, monkeypatch):
    views = base()[0]
    views["a"].iloc[5] = views["b"].iloc[5] = np.nan
    with pytest.warns(DataWarning):
        model = DCCMVC(random_state=0).fit(views)
    table = model.diagnose(views).drop("s5")
    table["views_disagree"] = table.index.isin(["s0", "s299"])
    table["is_novel"] = table.index == "s7"
    monkeypatch.setattr(model, "diagnose", lambda *_, **__: table)
    write_report(model, views, tmp_path / "r.html")
    text = words(tmp_path / "r.html")
    assert "2 samples had views that disagree, as after a swap: s0, s299." in text
    assert "1 sample looked unlike any cluster: s7." in text
    assert "1 sample had no value in any view" in text
    assert "The data has clear groups" in text
    assert "The best: 3 clusters" in text


@pytest.mark.parametrize(
    ("k", "expected"), [("auto", "no clear groups"), (1, "200 samples in 1 cluster ")]
)
@pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
def test_one_cloud_in_one_table(tmp_path, k, expected):
    cloud = np.random.default_rng(0).normal(size=(200, 12))
    model = DCCMVC(k, views=[slice(6), slice(6, 12)], duration=0.3, random_state=0).fit(cloud)
    write_report(model, cloud, tmp_path / "r.html")
    assert expected in words(tmp_path / "r.html")


def test_other_data_is_refused(fitted, tmp_path):
    views = base()[0]
    for other in ({"a": views["a"]}, {v: table.iloc[::-1] for v, table in views.items()}):
        with pytest.raises(InputError, match="300 samples and 2 view"):
            write_report(fitted, other, tmp_path / "r.html")
    assert not list(tmp_path.iterdir())


def test_a_sample_keeps_every_cluster():
    labels = groups(999_900, 97, 3)
    labels[:1000] = -1
    chosen = rows.sample_rows(labels, 10)
    assert np.bincount(labels[chosen])[1:].tolist() == [50, 3]
    assert len(chosen) <= rows.MAX_ROWS + 53


def test_a_sampled_report_counts_all_rows(monkeypatch, tmp_path):
    monkeypatch.setattr(rows, "MAX_ROWS", 20)
    views, batch = base()[0], np.tile(["early", "late"], 150)
    model = DCCMVC(3, duration=0.3, random_state=0).fit(views, batch=batch)
    found = report.gather(model, views, batch=batch)
    assert found.clusters["size"].tolist() == [100] * 3
    expected = model.assign(views, batch=batch).loc[found.samples.index]
    np.testing.assert_allclose(found.samples["confidence"], expected["confidence"], atol=1e-5)
    write_report(model, views, tmp_path / "r.html", batch=batch)
    assert "rest on 150 samples" in words(tmp_path / "r.html")


@pytest.mark.parametrize("k", [2, 100])
def test_the_map_parts_the_clusters(k):
    labels = groups(*[10] * k)
    places = lay_out(blobs(labels, 30), labels, np.eye(k)[labels])
    centres = places.reshape(k, 10, 2).mean(axis=1)
    assert cdist(places, centres).argmin(axis=1).tolist() == labels.tolist()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_keep_names_as_text(crowded):
    model, views, classes = crowded
    found, before = report.gather(model, views, truth=classes), dict(matplotlib.rcParams)
    for plot in (report.plot_views, report.plot_confusion, report.plot_markers):
        ax = plot(found, Figure().subplots())
        ax.figure.draw_without_rendering()  # mathtext would refuse one of the names
        assert any(ODD[1] in label.get_text() for label in ax.get_yticklabels())
    labels = report.plot_map(found, Figure().subplots()).texts
    assert [int(label.get_text()) for label in labels] == np.unique(model.labels_).tolist()
    bars = report.plot_sizes(found, Figure().subplots()).patches
    assert sum(bar.get_height() for bar in bars) == 1000
    assert report.plot_k_evidence(found, Figure().subplots()).texts[0].get_text().startswith("best")
    assert dict(matplotlib.rcParams) == before


def test_a_crowded_page_fits_a_phone(crowded, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium, which is not on the PATH")
    model, views, classes = crowded
    page, frame = tmp_path / "r.html", tmp_path / "frame.html"
    write_report(model, views, page, truth=classes)
    frame.write_text(FRAME % html.escape(page.read_text("utf-8")), "utf-8")
    flags = [*BROWSER_FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", frame.as_uri()], capture_output=True, check=True
    ).stdout.decode()
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert (seen["overflow"], seen["scripts"], seen["images"]) == (0, 0, [True] * 3)
    assert all(name in seen["text"] for name in [*ODD[:3], "x" * 24 + "…"])


def test_the_command_writes_a_report_that_repeats_it(run, tmp_path, monkeypatch):
    (folder := tmp_path / "private study").mkdir()
    views, truth = base()
    views["a"].assign(**{"type/kind": truth}).to_csv(folder / "a 1.csv")
    views["b"].to_csv(folder / "b.csv")
    files = folder / "a 1.csv", folder / "b.csv"
    options = "-k", 3, "--weight", "b=0.5", "--truth", f"{files[0]}:type/kind", "--header"
    assert "report.html" in run("cluster", *files, *options, "-o", folder / "dccmvc-out")[1]
    monkeypatch.chdir(folder)
    page, table = Path("dccmvc-out/report.html"), Path("dccmvc-out/clusters.csv")
    assert "private study" not in words(page)
    command = re.search("dccmvc (cluster .*) The settings", words(page))[1]
    assert command == (
        "cluster 'a 1.csv' b.csv -k 3 --seed 0 --weight b=0.5 --truth 'a 1.csv:type/kind' --header"
    )
    first = table.read_text()
    status, out, _ = run(*shlex.split(command), "--force", "--no-report")
    assert (status, table.read_text()) == (0, first)
    assert "report.html" not in out
    assert not page.exists()


def test_the_report_loads_neither_torch_nor_pyplot():
    code = "import sys, dccmvc.report; assert not {'torch', 'matplotlib.pyplot'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
