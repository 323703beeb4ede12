import base64
import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from dccmvc import DCCMVC, DataWarning, InputError, read_dataset, report, write_report
from dccmvc.report import lookup, rows
from dccmvc.report.folders import without_folders
from dccmvc.report.short_names import shorten
from tests.planted import base, blobs, groups

ODD = ["</script><script>alert(1)", r"$\nope{$", "细胞 ген", "x" * 200, "=1+1<!--\u2028\x01"]
TWINS = [f"{'long name ' * 4}{middle}{' the same end' * 3}" for middle in ("TP53", "KRAS")]
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def words(path):
    """The page's text, on one line."""
    body = Path(path).read_text(encoding="utf-8").partition("<body>")[2].partition("<script")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


def data_of(path):
    return json.loads(re.search('id="data">(.*?)</script>', Path(path).read_text("utf-8"))[1])


@pytest.fixture(scope="module")
def crowded():
    """The findings of 100 clusters in 7 views, with awkward names everywhere."""
    truth, names = groups(*[10] * 100), [*ODD, *TWINS]
    ids = [*names, *(f"s{i}" for i in range(len(names), 1000))]
    views = {v: pd.DataFrame(blobs(truth, 7, i), ids, names) for i, v in enumerate(names)}
    classes = np.array([*names, *map(str, range(93))])[truth]
    clinical = pd.DataFrame({name: np.array(ODD)[truth % 5] for name in ODD[:2]}, ids)
    model = DCCMVC(100, duration=0.3, random_state=0).fit(views)
    survival = np.arange(1000) % 37, truth % 3 > 0
    return model, report.gather(model, views, truth=classes, clinical=clinical, survival=survival)


@pytest.fixture(scope="module")
def patients():
    """Three clusters in two batches. The table lacks ten samples, and is in another order."""
    (views, truth), rng = base(), np.random.default_rng(0)
    batch, days = np.tile(["early", "late"], 150), rng.exponential(100 * 3.0**truth).round()
    dead = rng.random(300) < 0.7
    clinical = {"age": 40 + 20 * truth + rng.random(300), "site": np.array([*"xyz"])[truth]}
    clinical |= {"dead": dead, "died": np.where(dead, days, np.nan), "seen": days}
    clinical = pd.DataFrame(clinical, views["a"].index).iloc[:9:-1]
    model = DCCMVC(3, duration=0.3, random_state=0).fit(views, batch=batch)
    given = {"batch": batch, "clinical": clinical, "survival": (["died", "seen"], "dead")}
    return model, report.gather(model, views, truth=truth, **given), given


@pytest.fixture(scope="module")
def seen(crowded, patients, tmp_path_factory):
    """What a browser makes of both pages, by page and way of reading."""
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium, which is not on the PATH")
    folder, pages = tmp_path_factory.mktemp("pages"), {}
    for name, own, sought in (("crowded", crowded, ODD[0]), ("patients", patients, " S15")):
        write_report(*own[:2], folder / name)
        pages[name] = {"html": (folder / name).read_text("utf-8"), "id": sought}
    (folder / "pages.js").write_text(f"const PAGES = {json.dumps(pages)};")
    shutil.copy(Path(__file__).with_name("report_probe.js"), folder)
    scripts = "".join(f'<script src="{name}.js"></script>' for name in ("pages", "report_probe"))
    (frame := folder / "frame.html").write_text(
        f"<!doctype html><meta charset=utf-8><body>{scripts}"
    )
    flags = [*BROWSER_FLAGS, f"--user-data-dir={folder / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", frame.as_uri()], capture_output=True, check=True
    ).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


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
    first = found.markers.groupby(["cluster", "view"]).head(1)
    assert first["feature"].tolist() == fitted.explain(views, top=1)["feature"].tolist()
    assert (first["effect"] > 0).all()
    assert repr(found) == "<Findings: 300 samples in 3 clusters>"
    assert first["feature"].iloc[0] in found._repr_html_()


def test_page_opens_with_the_answer(fitted, tmp_path):
    views, truth = base()
    write_report(fitted, views, tmp_path / "r.html", truth=truth)
    text = words(tmp_path / "r.html")
    assert text.startswith("300 samples in 3 clusters The number of clusters was given")
    assert "Accuracy (ACC) 1.000 Normalised mutual information (NMI) 1.000" in text
    assert "Adjusted Rand index (ARI) 1.000" in text
    assert "only rank them" in text
    assert "model.explain" in text
    assert "dccmvc explain" not in text
    assert "How many clusters" in text
    assert not re.search(r'(src|href)="(?!data:|#)', (tmp_path / "r.html").read_text("utf-8"))


def test_flagged_and_empty_rows_are_named(tmp_path, monkeypatch):
    views = base()[0]
    views["a"].iloc[5] = views["b"].iloc[5] = np.nan
    with pytest.warns(DataWarning):
        model = DCCMVC(random_state=0).fit(views)
    table = model.diagnose(views).drop("s5")
    table["views_disagree"] = table.index.isin(["s0", "s299"])
    model.is_novel_ = model.sample_ids_ == "s7"
    monkeypatch.setattr(model, "diagnose", lambda *_, **__: table)
    write_report(model, views, tmp_path / "r.html")
    text = words(tmp_path / "r.html")
    assert "2 samples had views that disagree, as after a swap: s0, s299." in text
    assert "1 sample looked unlike any cluster: s7." in text
    assert "1 sample had no value in any view" in text
    assert "The data has clear groups" in text
    assert "The best: 3 clusters" in text
    samples = data_of(tmp_path / "r.html")["samples"]
    flags = {own: flag for own, flag in zip(samples["ids"], samples["flags"], strict=True) if flag}
    assert flags == {"s0": 2, "s7": 1, "s299": 2}
    assert (samples["clusters"][5], samples["at"][4:7]) == (-1, [4, -1, 5])


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        ("auto", "No clear groups in 200 samples"),
        (4, "No clear groups in 200 samples, cut into 4 clusters"),
        (1, "No clear groups in 200 samples"),
    ],
)
@pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
def test_one_cloud_in_one_table(tmp_path, k, expected):
    cloud = np.random.default_rng(0).normal(size=(200, 12))
    model = DCCMVC(k, views=[slice(6), slice(6, 12)], duration=0.3, random_state=0).fit(cloud)
    write_report(model, cloud, tmp_path / "r.html")
    assert words(tmp_path / "r.html").startswith(expected)
    assert f"<title>{expected}" in (tmp_path / "r.html").read_text("utf-8")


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


def test_a_sampled_report_counts_all_rows(patients, monkeypatch, tmp_path):
    monkeypatch.setattr(rows, "MAX_ROWS", 20)
    monkeypatch.setattr(lookup, "MAX_SAMPLES", 200)
    (model, _, given), views = patients, base()[0]
    found = report.gather(model, views, **given)
    assert found.clusters["size"].tolist() == [100] * 3
    assert found.associations.loc["site", ["effect", "n"]].tolist() == pytest.approx([1, 150])
    expected = model.assign(views, batch=given["batch"]).loc[found.samples.index]
    np.testing.assert_allclose(found.samples["confidence"], expected["confidence"], atol=1e-5)
    write_report(model, found, page := tmp_path / "r.html", command=["dccmvc", "cluster"])
    assert "rest on 150 samples" in (text := words(page))
    assert re.search("holds 200 of the 300 samples.* clusters.csv has every sample", text)
    assert "model." not in text
    rest = found.assignments.drop(found.samples.index)
    others = rest.sort_values(["is_novel", "confidence"], ascending=[False, True]).index[:50]
    assert set(data_of(page)["samples"]["ids"]) == {*found.samples.index, *others}


def test_outcomes_are_the_models(patients):
    (model, found, given), views = patients, base()[0]
    table, batch = given["clinical"], given["batch"]
    pd.testing.assert_frame_equal(found.associations, model.associate(views, table, batch=batch))
    expected = model.survival(views, table["seen"], table["dead"], batch=batch)
    pd.testing.assert_frame_equal(found.survival.curves, expected.curves)
    ends = [line.get_ydata()[-1] for line in report.plot_survival(found, Figure()).lines]
    assert ends == expected.curves.groupby("cluster")["survival"].last().tolist()
    with pytest.raises(InputError, match="no column 'days' among 'age'"):
        report.gather(model, views, **given | {"survival": ("days", "dead")})
    with pytest.raises(InputError, match="Pass clinical= to gather"):
        write_report(model, found, "unwritten.html", clinical=table)


def test_the_nk_cells_show_their_proteins(shared, tmp_path):
    data = read_dataset([shared / "files" / "citeseq_demo.h5mu"])
    write_report(DCCMVC(random_state=0).fit(data.views), data, tmp_path / "r.html")
    clusters = (tmp_path / "r.html").read_text("utf-8").partition('id="clusters"')[2]
    nk = next(row for row in clusters.split("<tr>") if "<b><bdi>GNLY" in row)
    assert re.search("<b><bdi>CD(16|56)<", nk)


def test_dots_are_effects_and_shares(patients):
    found = patients[1]
    ax = report.plot_markers(found, Figure(), view="b", clusters=[2, 0])
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[0] == found.markers.query("cluster == 0 and view == 'b'")["feature"].iloc[0]
    expected = found.effects.loc["b"].loc[names, [2, 0]].to_numpy().ravel()
    np.testing.assert_allclose(ax.collections[0].get_array(), expected)
    with pytest.raises(InputError, match="no view 'c'"):
        report.plot_markers(found, Figure(), view="c")


def test_every_figure_makes_its_own_axis(patients):
    from matplotlib import pyplot

    for name in (name for name in report.__all__ if name.startswith("plot_")):
        ax = getattr(report, name)(patients[1])
        assert ax.has_data()
        assert ax.figure is pyplot.gcf()
        pyplot.close(ax.figure)


def test_figures_and_tables_are_saved(patients, tmp_path):
    found, before = patients[1], matplotlib.rcParams["svg.fonttype"]
    paths = report.save_figures(found, tmp_path / "new") + report.save_tables(
        found, tmp_path / "new"
    )
    assert matplotlib.rcParams["svg.fonttype"] == before
    assert sorted(paths) == sorted((tmp_path / "new").iterdir())
    assert {"markers_a.svg", "tree.pdf", "survival.svg", "map.csv"} < {path.name for path in paths}
    assert (tmp_path / "new/map.pdf").read_bytes().startswith(b"%PDF")
    assert (
        "cluster 2 (n = 100)" in ElementTree.parse(tmp_path / "new/tree.svg").getroot().itertext()
    )
    saved = pd.read_csv(tmp_path / "new/map.csv", index_col="id")
    np.testing.assert_allclose(saved[["x", "y"]], found.samples[["x", "y"]])


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_keep_names_as_text(crowded):
    model, found = crowded
    for plot in (report.plot_views, report.plot_confusion, report.plot_markers):
        ax = plot(found, Figure().subplots())
        ax.figure.draw_without_rendering()  # mathtext would refuse one of the names
        assert any(ODD[1] in label.get_text() for label in ax.get_yticklabels())
    labels = report.plot_map(found, Figure().subplots()).texts
    assert [int(label.get_text()) for label in labels] == np.unique(model.labels_).tolist()
    bars = report.plot_sizes(found, Figure().subplots()).patches
    assert sum(bar.get_height() for bar in bars) == 1000
    assert "<script" not in found._repr_html_()


def test_shortened_names_stay_apart():
    names = [*TWINS, TWINS[0].replace("end", "END", 1), "a\tb", "a\nb"]
    short = shorten(names)
    assert len(set(short)) == len(names)
    assert "KRAS" in short[1]


def test_folders_stay_only_to_tell_files_apart(tmp_path):
    files = [tmp_path / "my study" / own for own in ("rna/raw/x.csv", "adt/raw/x.csv", "b/y.csv")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    cut = without_folders([str(files[0]), f"age ({files[1]}): text", f"{files[2]}:type/kind"])
    assert list(cut.values()) == ["rna/raw/x.csv", "age (adt/raw/x.csv): text", "y.csv:type/kind"]


@pytest.mark.parametrize("page", ["crowded", "patients"])
def test_a_page_fits_a_phone_and_a_sheet(seen, page):
    phone, printed = seen[f"{page} phone"], seen[f"{page} print"]
    assert phone["overflow"] == printed["overflow"] == 0
    assert not {"map", "clusters", "markers", "tree", "views", "input"} & set(phone["beyond"])
    assert printed["beyond"] == printed["scrolled"] == []
    assert printed["clusters"] == list(range(100 if page == "crowded" else 3))
    assert set(phone["images"]) == {True}


@pytest.mark.parametrize("page", ["crowded", "patients"])
def test_no_label_is_cut_and_none_hides_a_cluster(seen, page):
    assert seen[f"{page} desk"]["cut"] == []
    assert seen[f"{page} desk"]["covered"] <= 0.1


def test_the_answer_needs_no_script(seen, patients):
    plain, scripted, found = seen["patients plain"], seen["patients phone"], patients[1]
    assert (plain["controls"], plain["clusters"], set(plain["images"])) == (0, [0, 1, 2], {True})
    assert plain["samples"] == scripted["samples"]
    least_sure = found.assignments["confidence"].nsmallest(10).index.tolist()
    assert [row[0] for row in plain["samples"]] == least_sure
    for heading in ("The tree", "How the batches mix", "What the clusters go with", "Survival"):
        assert heading in plain["text"]
    assert f"log-rank p = {found.survival.p_value:.2g}" in plain["text"]


def test_a_sample_is_found_and_ringed(seen, patients):
    desk, row = seen["patients desk"], patients[1].assignments.loc["s15"]
    assert [own[0] for own in desk["found"]] == ["s15", *(f"s15{i}" for i in range(9))]
    assert desk["found"][0][1] == str(row["cluster"])
    assert float(desk["found"][0][-2][:-1]) == pytest.approx(100 * row["confidence"], abs=0.11)
    assert set(desk["ringed"]) == {row["cluster"]}
    assert desk["status"].startswith("No sample")


def test_the_map_is_recoloured_and_a_cluster_picked(seen, patients):
    desk, labels = seen["patients desk"], patients[0].labels_
    assert desk["picked"] == [1] * 100
    assert {"cluster", "confidence", "batch", "truth", "age"} < set(desk["colourings"])

    def shown(name, cluster):
        way = desk["colourings"][name]
        names = {colour: text for text, colour in way["legend"]}
        return [names[colour] for own, colour in way["marks"] if own == cluster]

    assert shown("site", labels[0]) == ["not known"] * 10 + ["x"] * 90
    assert shown("batch", labels[0]) == ["early", "late"] * 50
    assert set(shown("truth", labels[299])) == {"2"}
    assert set(shown("age", labels[150])) == {"60 to 70"}


def test_names_stay_text_in_the_browser(seen, crowded):
    plain, desk = seen["crowded plain"], seen["crowded desk"]
    assert plain["scripts"] == 2
    assert all(name in plain["text"] for name in [*ODD[:3], "x" * 24 + "…", "TP53", "KRAS"])
    row = crowded[1].assignments.loc[ODD[0]]
    levels = " › ".join(map(str, row.filter(like="level_")))
    assert desk["found"][0][:3] == [ODD[0], str(row["cluster"]), levels]
    assert ODD[0] in dict(desk["colourings"][ODD[0]]["legend"])
    views = base64.b64decode(desk["links"]["views.csv"].partition(",")[2]).decode()
    assert "\n'=1+1" in views
    drawn = ElementTree.fromstring(unquote(desk["links"]["map.svg"].partition(",")[2]))
    assert "99" in drawn.itertext()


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
