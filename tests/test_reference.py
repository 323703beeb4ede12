"""Names that a model keeps, and gives to new rows."""

from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, InputError
from tests.planted import base, blobs, frame, in_batches

VIEWS, TRUTH = base()


def reloaded(model, folder):
    model.save(folder / "m")
    return DCCMVC.load(folder / "m")


def test_names_of_clusters(fitted, tmp_path):
    assert "label" not in fitted.assign(VIEWS)
    model = reloaded(copy(fitted).name_clusters({0: "B"}).name_clusters({1: "T"}), tmp_path)
    found = model.assign(VIEWS)
    assert found["label"].tolist() == [["B", "T", None][c] for c in fitted.labels_]
    pd.testing.assert_series_equal(
        found["label_confidence"],
        found["confidence"].where(found["cluster"] < 2),
        check_names=False,
    )
    assert model.cut(2).assign(VIEWS)["label"].equals(found["label"])
    assert "label" not in model.name_clusters({0: None, 1: ""}).assign(VIEWS)


@pytest.mark.parametrize("names", [{3: "B"}, {"0": "B"}, ["B"], "BTN"])
def test_bad_names(fitted, names):
    with pytest.raises(InputError, match="cluster"):
        copy(fitted).name_clusters(names)


def test_labels_finer_than_the_clusters(tmp_path):
    truth = np.arange(600) % 4
    views = {"a": blobs(truth // 2, 20) + blobs(truth, 20, 1, 0.9), "b": blobs(truth, 10, 2, 1.5)}
    old, new = ({v: x[rows] for v, x in views.items()} for rows in (slice(400), slice(400, None)))
    model = DCCMVC(2, random_state=0).fit(old)
    before = model.predict_proba(new)
    model = reloaded(model.learn_labels(old, dict(enumerate(truth[:120]))), tmp_path)
    np.testing.assert_array_equal(model.predict_proba(new), before)
    for given in new, {"b": new["b"]}:
        assert (model.assign(given)["label"] == truth[400:]).mean() > 0.93


def test_no_label_for_a_novel_row_or_an_unlabelled_cluster(fitted):
    model = copy(fitted).learn_labels(VIEWS, {"s0": "T", "s100": "B"})
    found = model.assign({"a": pd.concat([VIEWS["a"], frame(np.full((301, 20), 30), "a")[-1:]])})
    usual = found[~found["is_novel"]]
    assert (
        usual["label"].tolist()
        == np.repeat(["T", "B", None], 100)[~found["is_novel"][:-1]].tolist()
    )
    assert found.iloc[-1][["label", "label_confidence"]].isna().all()
    with pytest.raises(InputError, match="nothing to learn"):
        model.learn_labels(VIEWS, [None] * 300)


@pytest.mark.parametrize("holds", [range(5), [0, 1], [3]], ids=["all", "some", "one"])
def test_a_new_batch_for_a_model_without_batches(holds, tmp_path):
    views, truth, batch = in_batches([range(5), holds], [400, 100], shift=0.6, gain=0.2)
    old, new = ({v: x[batch == b] for v, x in views.items()} for b in (0, 1))
    model = reloaded(DCCMVC(random_state=0).fit(old).learn_labels(old, truth[:400]), tmp_path)
    before = model.transform(old)
    found = model.assign(new, batch="lab 2")
    assert (found["label"] == truth[400:]).mean() > 0.95
    np.testing.assert_array_equal(model.transform(old), before)


def test_a_new_type_in_a_new_batch_gets_no_label():
    views, truth = base(np.r_[np.arange(400) % 4, np.arange(200) % 5], spread=2)
    old, new = {v: x[:400] for v, x in views.items()}, {v: x[400:] + 4 for v, x in views.items()}
    model = DCCMVC(random_state=0).fit(old).learn_labels(old, truth[:400])
    labels, is_new = model.assign(new, batch="lab 2")["label"], truth[400:] == 4
    assert labels[is_new].isna().all()
    assert (labels == truth[400:])[~is_new].mean() > 0.95


@pytest.mark.parametrize("how", [("--labels", "known.csv"), ("--name", "0=T", "--name", "1=B")])
def test_from_the_command_line(run, how):
    views, truth, lab = in_batches([range(3)] * 3, 100, shift=2)
    table = views["a"].assign(lab=lab, day=np.arange(300) % 2).rename_axis("id")
    table[:200].to_csv("rna.csv")
    views["a"].iloc[200:, 5:].to_csv("new.csv")
    Path("known.csv").write_text("id,type\n" + "".join(f"s{i},t{truth[i]}\n" for i in range(60)))
    batches = "--batch", "lab", "--batch", "day"
    status, output, _ = run("cluster", "rna.csv", *batches, "-k", 3, "-o", "fit")
    assert (status, "Mixing of lab within clusters: 0.0" in output) == (0, True)
    assert "How the batches mix" in Path("fit/report.html").read_text()
    assert run("annotate", "fit/model.dccmvc", "rna.csv", *batches, *how, "-o", "named")[0] == 0
    status, _, errors = run("predict", "named/labelled.dccmvc", "new.csv", "--batch-name", "third")
    assert (status, "lacks 5 of the 30" in errors) == (0, True)
    found = pd.read_csv("dccmvc-predict/clusters.csv")["label"].fillna("")
    known = pd.read_csv("named/labels.csv")["label"].fillna("").groupby(truth[:200]).first()
    assert (found == known[truth[200:]].to_numpy()).mean() > 0.95
    assert known.nunique() == 3
