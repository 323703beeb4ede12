"""The paper's experiments, from the library and the command."""

import io

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, DataWarning, InputError, metrics, study
from dccmvc.study.trials import summary
from tests.planted import base, frame, groups

VIEWS, TRUTH = base(groups(30, 30, 30))
MODEL = DCCMVC(3, duration=0.2)


@pytest.fixture
def fits(monkeypatch):
    """Every model that is fitted during the test."""
    seen, fit = [], DCCMVC.fit

    def record(self, *arguments, **options):
        seen.append(self)
        return fit(self, *arguments, **options)

    monkeypatch.setattr(DCCMVC, "fit", record)
    return seen


def test_scores_are_those_of_fits_to_shuffled_rows(fits):
    views, truth = base(TRUTH, spread=0.4)
    found = study.scores(MODEL, views, truth, seeds=[4, 7])
    for (_, run), seed, model in zip(found.runs.iterrows(), [4, 7], fits[:2], strict=True):
        order = np.random.default_rng(seed).permutation(90)
        shuffled = {name: view.iloc[order] for name, view in views.items()}
        labels = DCCMVC(3, duration=0.2, random_state=seed).fit(shuffled).labels_
        assert np.array_equal(model.labels_, labels)
        assert (run["seed"], run["NMI"]) == (seed, metrics.nmi(truth[order], labels))
    assert not hasattr(MODEL, "labels_")


def test_labels_only_score(fits):
    right, wrong = (study.scores(MODEL, VIEWS, t, seeds=[0]) for t in (TRUTH, np.arange(90) % 3))
    assert np.array_equal(fits[0].labels_, fits[1].labels_)
    assert (right.runs["ACC"][0], wrong.runs["ACC"][0]) == pytest.approx((1, 1 / 3))


def test_a_series_of_labels_is_matched_by_id():
    truth = pd.Series(TRUTH, VIEWS["a"].index).sample(80, random_state=0)
    assert study.scores(MODEL, VIEWS, truth, seeds=[0]).runs["ACC"][0] == 1


def test_scores_by_number_of_views(fits):
    views = {"noise": frame(np.random.default_rng(0).normal(size=(90, 5)), "n"), "a": VIEWS["a"]}
    model = DCCMVC(3, duration=0.2, view_weights={"a": 1})
    runs = study.scores(model, views, TRUTH, by_views=True, seeds=[0]).runs
    assert [fit.view_names_ for fit in fits] == [["noise"], ["noise", "a"]]
    assert runs["views"].tolist() == [1, 2]
    assert runs["ACC"][0] < 0.6 < 0.95 < runs["ACC"][1]


def test_summary_is_mean_and_sample_deviation():
    runs = pd.DataFrame({"by": ["x", "x", "x", "w"], "ACC": [0.7, 0.8, 0.9, 0.5]})
    assert summary(runs, ["by"], ["ACC"]).to_numpy().tolist() == [
        ["x", "0.800 ± 0.100"],
        ["w", "0.500"],
    ]


def test_ablation_trains_with_each_combination_and_the_teacher(fits):
    table = study.ablation(MODEL, VIEWS, TRUTH, seeds=[0]).table
    combinations = ["R", "R+S", "R+S+SI", "R+S+P", "R+S+P+SI", "R+S+P+SI+CL"]
    assert table["terms"].tolist() == combinations
    for model, terms in zip(fits, combinations, strict=True):
        used = set(model.history_.dropna(axis=1, how="all")) - {"stage", "total", "NCE"}
        assert used == {*terms.split("+"), "CE"}


def test_sensitivity_scales_the_models_own_weights(fits):
    model = DCCMVC(3, duration=0.1, alpha=2, beta=0.0003, gamma=0.5)
    found = study.sensitivity(model, VIEWS, TRUTH, factors=[10], seeds=[0])
    tried = [(2, 0.0003, 0.5), (20, 0.0003, 0.5), (2, 0.0003, 5), (2, 0.003, 0.5), (2, 0.003, 5)]
    assert [(fit.alpha, fit.beta, fit.gamma) for fit in fits] == tried
    assert found.runs["varied"].tolist() == ["alpha"] * 2 + ["beta × gamma"] * 4
    assert "| alpha | 20 | 0.0003 | 0.5 |" in found.markdown()


def test_sensitivity_starts_from_the_presets_weights():
    model = DCCMVC(3, preset="paper", duration=0.01)
    runs = study.sensitivity(model, VIEWS, TRUTH, factors=[1], seeds=[0]).runs
    assert runs[["alpha", "beta", "gamma"]].to_numpy().tolist() == [[1, 0.01, 0.01]] * 2


def test_convergence_follows_the_history_and_keeps_names_as_text(fits):
    names = np.array([r"$\broken{$", "_hidden", "=1+1"])[TRUTH]
    with pytest.warns(DataWarning, match="no t-SNE of '999'"):
        found = study.convergence(MODEL, VIEWS, names, epochs=[2, 999], seeds=[0])
    history = fits[0].history_  # with 90 rows, an epoch is one step
    assert found.runs["epoch"].tolist() == list(range(1, len(history) + 1))
    assert found.runs["total"].to_numpy() == pytest.approx(history["total"].to_numpy())
    assert found.runs["ACC"].iloc[-1] == 1
    assert set(found.points["epoch"]) == {2}
    assert found.points.set_index("id")["class"][VIEWS["a"].index].tolist() == names.tolist()
    found.figure.savefig(io.BytesIO())
    legend = found.figure.subfigs[1].legends[0]
    assert {text.get_text() for text in legend.get_texts()} == set(names)


def test_convergence_needs_no_labels(tmp_path):
    found = study.convergence(MODEL, VIEWS, seeds=[0])
    assert list(found.table) == ["stage", "epoch", "total"]
    assert found.points["epoch"].unique().tolist() == [1, *found.table["epoch"]]
    found.save(tmp_path / "new")
    assert len(pd.read_csv(tmp_path / "new/convergence-tsne.csv")) == 3 * 90


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": None}, "needs true labels"),
        ({"truth": TRUTH[:5]}, "5 values for 90 samples"),
        ({"truth": [None] * 90}, "No row has a true label"),
        ({"seeds": 3}, "seeds must be a list"),
        ({"factors": [-1]}, "factors must be numbers from 0"),
    ],
)
def test_mistakes_are_refused_before_any_fit(fits, change, message):
    with pytest.raises(InputError, match=message):
        study.sensitivity(MODEL, VIEWS, **{"truth": TRUTH} | change)
    assert not fits


def test_command(run, tmp_path):
    VIEWS["a"].assign(kind=TRUTH).to_csv("a.csv", index_label="id")
    rest = "a.csv", "--truth", "kind", "-k", 3, "--seeds", 2, "--duration", 0.2, "-o", "out"
    status, output, _ = run("study", "scores", *rest)
    assert status == 0
    assert "| 1 | 1.000 ± 0.000 | 1.000 ± 0.000 | 1.000 ± 0.000 |" in output
    assert pd.read_csv("out/scores.csv")[["seed", "ACC"]].to_numpy().tolist() == [[0, 1], [1, 1]]
    assert (tmp_path / "out/scores.png").read_bytes().startswith(b"\x89PNG")
    assert r"1 & 1.000 $\pm$ 0.000" in (tmp_path / "out/scores.tex").read_text()
    for arguments, message in (
        (["scores"], "--force"),
        (["ablation", "--epochs", "1"], "is for the study convergence"),
        (["convergence", "--epochs", "1.5"], "takes numbers with commas"),
    ):
        status, _, errors = run("study", *arguments, *rest)
        assert status == 2
        assert message in errors
