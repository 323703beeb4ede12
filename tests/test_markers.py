"""Markers: their order, their rank statistics, their rivals and the depth of counts."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from dccmvc import DCCMVC, InputError, View, Views
from dccmvc import matrices as m
from dccmvc.analysis import markers
from dccmvc.analysis.ranks import rank_tests
from dccmvc.analysis.rivals import rival_clusters
from dccmvc.drafting import Tree
from tests.planted import base, groups

VIEWS, TRUTH = base()
A, B = VIEWS["a"], VIEWS["b"]


def rows_of(table, cluster, view):
    return table[(table["cluster"] == cluster) & (table["view"] == view)].set_index("feature")


def ranked(x, labels, strata=None, weights=None):
    labels, x = np.array(labels), np.array(x, float)[:, None]
    strata = np.zeros(len(labels), int) if strata is None else np.array(strata)
    weights = np.ones(labels.max() + 1) if weights is None else np.array(weights, float)
    return rank_tests(x, np.ones(len(x)), labels, strata, weights)[..., 0]


def test_by_hand(fitted):
    """0, 6 against 0, 0, 3: of the six pairs three are won and two tied, and the means are 3, 1."""
    rows = [0, 1, 100, 101, 102]
    a = A.iloc[rows].assign(a0=[0.0, 6, 0, 0, 3], a1=[1.0, 2, 0, 0, 0], a2=[-1.0, 4, 1, 1, 1])
    table = rows_of(fitted.explain({"a": a, "b": B.iloc[rows]}, None), fitted.labels_[0], "a")
    names = ["auc", "log2_fold_change", "share_nonzero", "share_nonzero_elsewhere"]
    assert table.loc["a0", names].tolist() == pytest.approx([4 / 6, np.log2(3), 1 / 2, 1 / 3])
    assert table.loc["a1", names].tolist() == pytest.approx([1, 10, 1, 0])
    assert np.isnan(table.loc["a2", "log2_fold_change"])


def test_what_is_high_comes_first(fitted):
    every, best = fitted.explain(VIEWS, None), fitted.explain(VIEWS, 2)
    assert every["cluster"].is_monotonic_increasing
    for _, own in every.groupby(["cluster", "view"]):
        is_high = own["effect"] > 0
        assert is_high.iloc[0]
        assert is_high.is_monotonic_decreasing
        assert own["auc"][is_high].round(9).is_monotonic_decreasing
    first = every.groupby(["cluster", "view"]).head(2).reset_index(drop=True)
    pd.testing.assert_frame_equal(best, first)


@pytest.mark.parametrize("against", [None, 1])
def test_ranks_and_fdr_are_scipys(fitted, against):
    table, labels = fitted.explain(VIEWS, None, against), fitted.labels_
    assert set(table["cluster"]) == {0, 1, 2} - {against}
    inside, outside = A[labels == 0], A[labels != 0 if against is None else labels == against]
    own, test = rows_of(table, 0, "a").loc[A.columns], _scipys(inside, outside)
    np.testing.assert_allclose(own["auc"], test.statistic / len(inside) / len(outside), atol=1e-9)
    np.testing.assert_allclose(own["fdr"], stats.false_discovery_control(test.pvalue), rtol=1e-6)
    np.testing.assert_allclose(own["mean_elsewhere"], outside.mean(), atol=1e-4)


def _scipys(first, second):
    return stats.mannwhitneyu(first, second, use_continuity=False, method="asymptotic")


@pytest.mark.parametrize("seed", range(8))
def test_any_table_is_ranked_as_scipy_does(seed, monkeypatch):
    """With ties, zeros, negatives, gaps and a huge offset, dense or sparse, in several blocks."""
    monkeypatch.setattr(m, "BLOCK_CELLS", 1000)
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(60) % rng.integers(2, 6))
    x = rng.integers(-3, 4, (60, 7)) * (rng.random((60, 7)) < 0.6) + [0, 0, 0, 0, 0, 0, 1e12]
    x = np.where(rng.random(x.shape) < 0.1, np.nan, x)
    x = x[:, :6].astype(np.float32) if seed % 4 > 1 else x
    given = sparse.csr_array(x) if seed % 2 else x
    auc, p_value = rank_tests(given, np.ones(60), labels, 0 * labels, np.ones(labels.max() + 1))
    for c, j in np.ndindex(auc.shape):
        sides = [x[own & ~np.isnan(x[:, j]), j].astype(float) for own in (labels == c, labels != c)]
        test = _scipys(*sides)
        assert auc[c, j] == pytest.approx(test.statistic / len(sides[0]) / len(sides[1]))
        assert p_value[c, j] == pytest.approx(test.pvalue)


def test_ranks_stay_within_batches():
    """Cluster 0 wins in a batch of weight 1 / 2 and loses in one of weight 1. Cluster 2 has a batch
    to itself, so it meets all six other rows, and beats two.
    """
    auc, _ = ranked([2, 1, 10, 11, 12, 13, 5], [0, 1, 0, 0, 1, 1, 2], [0, 0, 1, 1, 1, 1, 2])
    assert auc == pytest.approx([1 / 3, 2 / 3, 2 / 6])


def test_a_row_counts_for_those_that_it_stands_for():
    assert ranked([2, 1, 3], [0, 1, 2], weights=[1, 9, 1])[0] == pytest.approx([0.9, 0, 1])


def test_a_sample_of_rows_keeps_small_clusters(fitted, monkeypatch):
    views = {"a": A.iloc[:205], "b": B.iloc[:205]}
    whole = fitted.explain(views, None).set_index(["cluster", "feature"])
    monkeypatch.setattr(markers, "RANKED_ROWS", 10)
    monkeypatch.setattr(markers, "LEAST_RANKED", 50)
    part = fitted.explain(views, None).set_index(["cluster", "feature"]).loc[whole.index]
    assert part["effect"].equals(whole["effect"])
    assert 0 < (part["auc"] - whole["auc"]).abs().max(skipna=False) < 0.1


def test_a_sibling_may_be_several_clusters():
    """The tree is ((3, 0), (2, (1, 4))), by the clusters' numbers."""
    tree = Tree(np.array([0, 0, 0, 1, 3]), np.ones(5))
    levels = SimpleNamespace(tree=tree, groups=lambda k: np.array([3, 2, 0, 1, 4]))
    rivals = rival_clusters(SimpleNamespace(n_clusters=5, levels=levels), "sibling")
    assert [np.flatnonzero(row).tolist() for row in rivals] == [[3], [4], [1, 4], [0], [1]]


def test_siblings_follow_the_fitted_tree(fitted):
    coarse = fitted.cut(2).labels_
    table = fitted.explain(VIEWS, None, "sibling")
    for cluster in range(3):
        inside = fitted.labels_ == cluster
        kin = ~inside & (coarse == coarse[inside][0])
        found = rows_of(table, cluster, "b").loc[B.columns, "mean_elsewhere"]
        np.testing.assert_allclose(found, B[kin if kin.any() else ~inside].mean(), atol=1e-4)


@pytest.mark.parametrize("against", [3, -1, 1.0, True, "siblings", [0, 1]])
def test_an_unknown_rival_is_refused(fitted, against):
    with pytest.raises(InputError, match="from 0 to 2, or 'sibling'"):
        fitted.explain(VIEWS, against=against)


def test_counts_are_compared_at_one_depth():
    """The first group is read four times as deep, but only its first five features are raised."""
    rng, truth = np.random.default_rng(0), groups(100, 100)
    rates = np.full((2, 60), 20.0)
    rates[0, :5], rates[1, 5:10] = 80, 80
    x = rng.poisson(rates[truth] * np.where(truth, 1, 4)[:, None]).astype(np.float32)
    x[::3, 30:] = np.nan
    kinds = ["rna", "antibody", "peaks", "words"]
    views = {kind: sparse.csr_array(x) if kind == "words" else x for kind in kinds}
    model = DCCMVC(2, kinds={kind: kind for kind in kinds}, duration=0.05, random_state=0)
    table = model.fit(views).explain(views, None)
    assert ((table["mean"] > table["mean_elsewhere"]) == (table["effect"] > 0)).all()
    for kind in kinds:
        own = rows_of(table, model.labels_[0], kind)
        assert set(own.index[:5]) == set(range(5))
        own = own.sort_index()
        np.testing.assert_allclose(own["log2_fold_change"], np.log2(rates[0] / rates[1]), atol=0.2)
        assert own["auc"].iloc[10:].mean() == pytest.approx(0.5, abs=0.07)
        assert 20 < own["mean"].iloc[10:].mean() < 80


def test_dask_and_streamed_views_are_like_arrays(fitted, monkeypatch):
    array = pytest.importorskip("dask.array")
    monkeypatch.setattr(markers, "RANKED_ROWS", 10)
    monkeypatch.setattr(markers, "LEAST_RANKED", 50)
    a, b = A.to_numpy(), B.to_numpy()
    views = Views([View("a", array.from_array(a, (70, -1))), View("b", Store(b))])
    pd.testing.assert_frame_equal(fitted.explain(views), fitted.explain([a, b]))
    assert fitted.associate(views, A).equals(fitted.associate([a, b], A))


class Store:
    def __init__(self, x):
        self.x, self.shape = x, x.shape

    def __getitem__(self, rows):
        assert isinstance(rows, slice)
        return self.x[rows]
