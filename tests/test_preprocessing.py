import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from dccmvc import DCCMVC, plan_preparation
from dccmvc.preprocessing import ViewTransform
from dccmvc.preprocessing.pca import principal_axes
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
    root = 2**0.5
    np.testing.assert_allclose(
        Scaler.fit(x, "continuous")(x), [[-root, 0], [root, 0], [0, 0], [0, 0]]
    )
    words = np.array([[1, 1, 5], [1, 1, 0], [1, 0, 0]])  # the last word is in one row only
    idf = np.array([1, 1 + np.log(4 / 3), 0])
    np.testing.assert_allclose(
        Scaler.fit(words, "words")(words)[0], idf / np.linalg.norm(idf), 1e-6
    )


@pytest.mark.parametrize("kind", ["rna", "antibody", "words"])
def test_normalised_values_are_not_normalised_twice(kind):
    counts = table(kind)
    assert Scaler.fit(counts, kind).curve != "none"
    assert Scaler.fit(np.log1p(counts), kind).curve == "none"


def test_rna_keeps_the_variable_genes():
    assert np.count_nonzero(Scaler.fit(table("rna"), "rna").weight) == 2000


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
    transform, scores = ViewTransform.fit(x, kind, 5, np.zeros(30, int))
    np.testing.assert_allclose(transform.invert(scores), x, rtol=1e-3)
