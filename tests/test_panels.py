"""Rows that lack columns or views, at the fit and after it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from dccmvc import DCCMVC, DataWarning, InputError
from dccmvc.metrics import ari
from dccmvc.preprocessing.gaps import Factors
from tests.planted import base, blobs, frame, in_batches, recovers


@given(st.integers(0, 1000), st.booleans())
def test_a_gap_gets_its_gaussian_expectation(seed, is_sparse):
    rng = np.random.default_rng(seed)
    axes, mean = np.linalg.qr(rng.normal(size=(8, 3)))[0], rng.normal(size=8).astype("f")
    variances = np.array([9.0, 4, 2])
    covariance = axes * (variances - 1) @ axes.T + np.eye(8)
    x = np.where(rng.random((5, 8)) < 0.3, np.nan, rng.normal(size=(5, 8))).astype("f")
    factors = Factors(axes, mean, variances, 1.0, None, False)
    filled = factors.fill(sparse.csr_array(x)).toarray() if is_sparse else factors.fill(x)
    for row, found in zip(x, filled, strict=True):
        has = ~np.isnan(row)
        pull = np.linalg.solve(covariance[np.ix_(has, has)], (row - mean)[has])
        expected = np.where(has, row, mean + covariance[:, has] @ pull)
        np.testing.assert_allclose(found, expected, atol=0.05)


@pytest.mark.parametrize("kind", ["continuous", "antibody", "rna"])
def test_sites_that_measured_other_columns(kind):
    truth, is_first = np.arange(600) % 3, np.arange(600) < 250
    x = blobs(truth, 100, spread=1)
    if kind != "continuous":
        rng = np.random.default_rng(0)
        x = rng.poisson(np.exp(1 + x / 2 + rng.normal(0, 0.5, (600, 1)))).astype(float)
    x[is_first, :40], x[~is_first, 70:] = np.nan, np.nan
    model = DCCMVC(kinds=[kind], random_state=0)
    whole, shared = (ari(truth, model.fit_predict([own])) for own in (x, x[:, 40:70]))
    assert whole >= max(0.9, shared)


def test_a_few_rows_with_few_columns_cost_the_others_nothing():
    truth = np.arange(600) % 4
    x = np.hstack([blobs(truth // 2, 10), blobs(truth, 30, spread=1.5)])
    x[:30, 10:] = np.nan
    model = DCCMVC(4, random_state=0).fit([x])
    assert recovers(truth[30:], model.labels_[30:])
    assert model.confidence_[:30].mean() < 0.95 < model.confidence_[30:].mean()


def test_a_lab_without_a_view_mixes_in_the_embedding():
    views, _, batch = in_batches([range(4)] * 2, 300, shift=1)
    views["b"] = views["b"][batch == 0]
    points = DCCMVC(random_state=0).fit_transform(views, batch=batch)
    near = np.argsort(cdist(points, points), axis=1)[:, 1:11]
    assert (batch[near] != batch[:, None]).mean() > 0.35


def test_half_a_panel_is_imputed_better_than_none():
    rng = np.random.default_rng(0)
    hidden, batch = blobs(np.arange(800) % 3, 6, spread=2), np.arange(800) // 400
    a = hidden[:, :3] @ rng.normal(size=(3, 30)) + rng.normal(size=(800, 30))
    b = hidden @ rng.normal(size=(6, 20)) + rng.normal(size=(800, 20))
    b += 3 * rng.normal(size=(2, 20))[batch]

    def correlation(lost):
        views = {"a": a, "b": b.copy()}
        views["b"][400:, lost] = np.nan
        filled = DCCMVC(3, random_state=0).fit(views, batch=batch).impute(views, batch=batch)["b"]
        return pd.DataFrame(filled[400:, :10]).corrwith(pd.DataFrame(b[400:, :10])).mean()

    assert correlation(slice(10)) > correlation(slice(None)) + 0.03


@pytest.mark.parametrize("links", [0, 6])
def test_views_that_too_few_samples_link_are_refused(links):
    a, b = (x.to_numpy(copy=True) for x in base(np.arange(300) % 3)[0].values())
    a[150 + links :], b[:150] = np.nan, np.nan
    with pytest.raises(InputError, match=f"150 samples, and only {links} of them"):
        DCCMVC(3).fit([a, b])


def test_a_few_links_are_enough():
    views, truth = base(np.arange(300) % 3)
    views = {"a": views["a"][:165], "b": views["b"][135:]}
    assert recovers(truth, DCCMVC(3, random_state=0).fit_predict(views))


def test_panels_without_a_common_column_are_refused():
    x = blobs(np.arange(300) % 3, 20)
    x[:100, :10], x[100:, 10:] = np.nan, np.nan
    with pytest.raises(InputError, match=r"67% .* 33% .* 0 common columns"):
        DCCMVC(3).fit([x])


def test_new_rows_with_fewer_and_other_columns():
    truth = np.arange(600) % 3
    table = frame(blobs(truth, 100, spread=0.45), "g")
    model, new = DCCMVC(3, random_state=0).fit({"a": table[:400]}), table[400:].assign(other=1.5)
    confidence = [model.assign({"a": new})["confidence"].mean()]
    for lost in 30, 70:
        with pytest.warns(DataWarning, match=f"lacks {lost} of the 100 .* carry \\d+%"):
            found = model.assign({"a": new.iloc[:, : lost - 1 : -1]})
        confidence.append(found["confidence"].mean())
        assert ari(truth[400:], found["cluster"]) > 0.5
    assert confidence[0] > confidence[1] > confidence[2]
    with pytest.raises(InputError, match=r"lacks 95 of the 100 .* needs 15%"):
        model.predict({"a": new.iloc[:, :5]})
