import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from dccmvc import DCCMVC, plan_preparation
from dccmvc.kinds import KINDS
from dccmvc.preprocessing import ViewTransform
from dccmvc.preprocessing.pca import principal_axes, signal_shares
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.views import as_views
from tests.planted import blobs, groups, recovers

TRUTH = groups(100, 100, 100)


def table(kind):
    """Three groups as each field would measure them, with depths that vary tenfold."""
    rng = np.random.default_rng(0)
    depth = 10 ** rng.uniform(-0.5, 0.5, (300, 1))

    def rates(width, level, spread=1.0):
        return (
            level * depth * rng.lognormal(0, 1, width) * rng.lognormal(0, spread, (3, width))[TRUTH]
        )

    if kind == "peaks":
        names = [f"chr1:{1000 * j + 100}-{1000 * j + 600}" for j in range(3000)]
        return pd.DataFrame(rng.poisson(rates(3000, 0.03)), columns=names)
    return {
        "continuous": lambda: blobs(TRUTH, 20),
        "amounts": lambda: np.exp(blobs(TRUTH, 20) / 3),
        "embedding": lambda: np.c_[
            blobs(TRUTH, 8) * 20, rng.normal(size=(300, 60)) * np.linspace(4, 1, 60)
        ],
        "binary": lambda: rng.random((300, 40)) < rng.choice([0.1, 0.9], (3, 40))[TRUTH],
        "words": lambda: rng.poisson(rates(1000, 0.03)),
        "graph": lambda: rng.random((300, 300)) < np.where(TRUTH[:, None] == TRUTH, 0.2, 0.01),
        "rna": lambda: rng.poisson(rates(3000, 1, 0.4)),
        "antibody": lambda: rng.poisson(rates(15, 100)),
    }[kind]()


@pytest.mark.parametrize(
    "kind",
    ["continuous", "amounts", "embedding", "binary", "words", "peaks", "graph", "rna", "antibody"],
)
def test_each_kind_is_detected_and_clustered(kind):
    x = table(kind)
    model = DCCMVC(3, random_state=0).fit({"x": x})
    assert model.preparation_["x"].kind == plan_preparation(as_views({"x": x}))["x"].kind == kind
    assert recovers(TRUTH, model.labels_)
    as_sparse = {"x": sparse.csr_array(np.asarray(x))}
    np.testing.assert_allclose(
        model.predict_proba(as_sparse), model.predict_proba({"x": x}), atol=1e-5
    )


def test_scalers_solved_by_hand():
    x = np.array([[1.0, 7.0], [3.0, 7.0], [np.nan, 7.0], [2.0, 7.0]])
    root = 1.5**0.5
    np.testing.assert_allclose(
        Scaler.fit(x, KINDS["continuous"])(x), [[-root, 0], [root, 0], [0, 0], [0, 0]]
    )
    words = np.array([[1, 1, 5], [1, 1, 0], [1, 0, 0]])  # the last word is in one row only
    idf = np.array([1, 1 + np.log(4 / 3), 0])
    np.testing.assert_allclose(
        Scaler.fit(words, KINDS["words"])(words)[0], idf / np.linalg.norm(idf), 1e-6
    )


@pytest.mark.parametrize("kind", ["rna", "antibody", "words"])
def test_normalised_values_are_not_normalised_twice(kind):
    counts = table(kind)
    assert Scaler.fit(counts, KINDS[kind]).curve in ("log", "total")
    assert Scaler.fit(np.log1p(counts), KINDS[kind]).curve in ("none", "sqrt")


def test_rna_keeps_the_variable_genes():
    assert np.count_nonzero(Scaler.fit(table("rna"), KINDS["rna"]).weight) == 2000


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_principal_axes_match_an_exact_svd(form):
    x = (blobs(groups(50, 70, 90), 400) + 5).astype(np.float32)
    exact = np.linalg.svd(x - x.mean(axis=0))[2][:2]
    np.testing.assert_allclose(
        np.abs(exact @ principal_axes(form(x), 2, np.zeros(210, int))), np.eye(2), atol=1e-3
    )


@given(st.integers(0, 99), st.integers(-20, 20), st.sampled_from(["continuous", "amounts"]))
def test_the_way_back(seed, power, kind):
    x = np.random.default_rng(seed).gamma(2, size=(30, 5)) * 10.0**power
    transform, (scores, *_) = ViewTransform.fit(x, kind, 5)
    np.testing.assert_allclose(transform.invert(scores), x, rtol=1e-3)


def kind_of(x, name="x"):
    return plan_preparation(as_views({name: x}))[name].kind


@pytest.mark.parametrize("shape", [(40, 3000), (900, 1000)], ids=["few rows", "iterated"])
def test_faint_components_are_found(shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape).astype(np.float32)
    x[::2, :100] += 1.5 if shape[0] < 100 else 0.45
    exact = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[2][0]
    assert abs(exact @ principal_axes(x, 50)[:, 0]) > 0.99


def test_signal_shares_solved_by_hand():
    """In a square table of unit noise the edge is 4, and a variance of 6 keeps √12 / 6."""
    shares = signal_shares(np.array([6.0, 3.9]), 6 + 99, 101, 100)
    np.testing.assert_allclose(shares, [12**0.5 / 6, 0.05])
    np.testing.assert_array_equal(signal_shares(np.array([6.0, 1.0]), 15, 1000, 10), [1, 1])


def test_an_offset_is_taken_out_as_far_as_the_columns_tell_it():
    for width, share in (2, 0.5), (6, 0.9):
        scaler = Scaler.fit(table("antibody")[:, :width], KINDS["antibody"])
        assert scaler.offset.sum() == pytest.approx(share)


@pytest.mark.parametrize("kind", ["continuous", "amounts", "embedding", "rna", "words"])
def test_the_order_of_columns_decides_nothing(kind):
    x = np.asarray(table(kind))
    sorted_x = x[:, np.argsort(-x.std(axis=0))]
    first, second = (DCCMVC(3, random_state=0).fit(own) for own in (x, sorted_x))
    assert first.preparation_ == second.preparation_
    np.testing.assert_array_equal(first.labels_, second.labels_)


def test_columns_in_different_units_are_standardised_however_they_are_sorted():
    x = blobs(TRUTH, 30, spread=0.8) * np.logspace(2, -2, 30)
    assert kind_of(x) == "continuous"


def test_log_normalised_counts_are_rna():
    counts = table("rna")
    logged = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    plan = plan_preparation(as_views({"x": logged}))["x"]
    assert plan.kind == "rna"
    assert "log" not in plan.steps


def test_names_say_what_values_cannot():
    rng = np.random.default_rng(0)
    assert kind_of(rng.random((300, 200)) < 0.03) == "binary"
    assert kind_of(table("words") > 0, "mutations") == "binary"
    assert kind_of(table("antibody")[:, :3], "adt") == "antibody"
    assert kind_of(table("rna") * rng.uniform(0.9, 1, 3000), "rna") == "rna"
    assert kind_of(pd.DataFrame(blobs(TRUTH, 8)).add_prefix("PC")) == "embedding"


def test_a_level_is_removed_only_where_it_is_a_nuisance():
    rng = np.random.default_rng(0)
    loaded = 24 + blobs(TRUTH, 400, spread=0.2) + rng.normal(0, 2, (300, 1))
    views = as_views({"loaded": loaded, "other": blobs(TRUTH, 10)})
    assert plan_preparation(views)["loaded"].kind == "intensities"
    assert recovers(TRUTH, DCCMVC(3, random_state=0).fit_predict(loaded))
    levels = 24 + rng.normal(TRUTH[:, None], 1, (300, 400))
    assert recovers(TRUTH, DCCMVC(3, random_state=0).fit_predict(levels))


def test_stability_refits_with_the_fitted_kinds(monkeypatch):
    model, seen = DCCMVC(3, random_state=0).fit({"x": table("amounts")}), []
    fit = DCCMVC.fit
    monkeypatch.setattr(
        DCCMVC, "fit", lambda self, *a, **k: seen.append(self.kinds) or fit(self, *a, **k)
    )
    model.stability({"x": table("amounts")}, 2)
    assert seen == [{"x": model.preparation_["x"].kind}] * 2
