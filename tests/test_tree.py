"""The tree of groups, its evidence, and the ways up and down it."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks.automatic import noise
from dccmvc import DCCMVC, InputError, add_to_obs
from dccmvc.drafting import Tree
from dccmvc.drafting.evidence import valley
from dccmvc.metrics import ari
from tests.planted import base, blobs, frame, groups, recovers

pytestmark = pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
SUBTYPES = groups(140, 60, 90, 50, 110, 70)
LINEAGES = SUBTYPES // 2
VIEWS = {
    "a": frame(blobs(LINEAGES, 20), "a"),
    "b": frame(blobs(LINEAGES, 16) + blobs(SUBTYPES, 16, seed=1, spread=2.4), "b"),
}


@pytest.fixture(scope="module")
def model():
    return DCCMVC(3, random_state=0).fit(VIEWS)


def nests(coarse, fine):
    return (pd.crosstab(fine, coarse) > 0).sum(axis=1).max() == 1


def test_a_valley_solved_by_hand():
    """Ten rows at 0 and ten at 1: none of 10 falls in a valley with 0.8 × 0.8 of room to 0.1."""
    is_second = np.arange(20) >= 10
    assert valley(is_second * 1.0, is_second) == pytest.approx(5 * binom.cdf(0, 10, 0.64 / 0.74))
    line = np.linspace(0, 1, 2000)
    assert valley(line, line > 0.5) == 1


def test_nodes_solved_by_hand():
    nodes = Tree(np.array([0, 0, 1]), np.array([1, 0.001, 0.4])).nodes(np.array([5, 3, 2]))
    assert nodes["parent"].tolist() == [-1, 0, 0, 2, 2]
    assert nodes["size"].tolist() == [10, 5, 5, 3, 2]
    assert nodes["splits_at"].tolist() == [2, 0, 3, 0, 0]
    assert nodes["is_supported"].tolist() == [True, False, False, False, False]


@given(st.lists(st.floats(0, 0.99), max_size=15))
def test_every_tree_nests(draws):
    tree = Tree(np.array([0, *(int(u * j) for j, u in enumerate(draws, 1))]), np.ones(16))
    cuts = [tree.owners(k) for k in range(1, tree.n_leaves + 1)]
    assert [len(set(own)) for own in cuts] == list(range(1, tree.n_leaves + 1))
    assert all(nests(*pair) for pair in pairwise(cuts))


def test_levels_hold_the_subtypes_that_one_view_sees(model):
    levels = [own.to_numpy() for _, own in model.levels_.items()]
    assert len(levels) <= 5
    assert model.levels_.index.equals(model.sample_ids_)
    assert all(nests(*pair) for pair in pairwise(levels))
    assert any(np.array_equal(own, model.labels_) for own in levels)
    assert recovers(LINEAGES, model.labels_)
    assert any(recovers(SUBTYPES, own) for own in levels)


def test_just_the_true_splits_are_supported(model):
    tree = model.tree_
    assert sorted(tree["splits_at"][tree["is_supported"]]) == [2, 3, 4, 5, 6]
    sums = tree.groupby("parent")["size"].sum().drop(-1)
    assert sums.tolist() == tree["size"][sums.index].tolist()
    for name, own in model.levels_.items():
        assert (
            tree.dropna(subset=name).sort_values(name)["size"].tolist() == np.bincount(own).tolist()
        )
    assert model.has_clear_groups_ is True
    assert (model.k_evidence_["p_value"].loc[:6] < 0.01).all()


@pytest.mark.parametrize("k", [1, 2, 6, 12])
def test_a_cut_is_a_whole_model(model, tmp_path, k):
    cut = model.cut(k)
    assert (cut.n_clusters_, cut.n_clusters, model.n_clusters_) == (k, k, 3)
    assert nests(*sorted((cut.labels_, model.labels_), key=np.max))
    assert any(np.array_equal(own, cut.labels_) for _, own in cut.levels_.items())
    cut.save(tmp_path / "m")
    loaded = DCCMVC.load(tmp_path / "m")
    probabilities = loaded.predict_proba(VIEWS)
    np.testing.assert_array_equal(loaded.predict(VIEWS), cut.labels_)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), cut.labels_)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, 1e-5)
    assert np.abs(probabilities.max(axis=1) - cut.confidence_).mean() < 0.02
    pd.testing.assert_frame_equal(
        loaded.assign(VIEWS)[list(cut.levels_)], cut.levels_, check_names=False
    )
    assert set(loaded.diagnose(VIEWS)["cluster"]) == set(cut.labels_)
    assert k == 1 or set(loaded.explain(VIEWS)["cluster"]) == set(cut.labels_)


def test_new_rows_get_their_subtypes_from_one_view(model):
    new = {"b": VIEWS["b"] + np.random.default_rng(0).normal(0, 0.3, VIEWS["b"].shape)}
    assert recovers(SUBTYPES, model.cut(6).predict(new))


def test_impossible_cuts_are_refused(model):
    with pytest.raises(InputError, match=r"1 to \d+ clusters, not 500"):
        model.cut(500)
    with pytest.raises(InputError, match="format 1"):
        DCCMVC.load(Path(__file__).parent / "models/v1/base.dccmvc").cut(2)
    with pytest.raises(InputError, match="0 to 2"):
        model.subcluster(VIEWS, 3)


def test_subcluster_fits_anew_within_one_cluster(model):
    inner, rows = model.subcluster(VIEWS, 0), model.labels_ == 0
    assert inner.sample_ids_.equals(model.sample_ids_[rows])
    assert recovers(SUBTYPES[rows], inner.labels_)
    assert inner.view_weights_["a"] < 0.5


def test_automatic_k_has_no_low_cap():
    truth = np.arange(4000) % 200
    model = DCCMVC(random_state=0).fit([blobs(truth, width, spread=1.5) for width in (40, 30)])
    assert ari(truth, model.labels_) > 0.98


def test_consensus_is_crisp_at_the_true_k(fitted):
    found = fitted.consensus(base()[0], [3, 5], n_resamples=5)
    assert found.table["ambiguous"][3] == 0
    assert found.table["ambiguous"][5] > 0.05
    matrix, labels = found.matrices[3], pd.Series(fitted.labels_, fitted.sample_ids_)
    own = labels[matrix.index].to_numpy()
    assert np.nanmax(np.abs(matrix.to_numpy() - (own[:, None] == own))) == 0
    assert found.table["area"][3] == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize("k", ["auto", 4])
def test_noise_of_many_kinds_has_no_groups(k):
    tables = noise(np.random.default_rng(100))
    fit = DCCMVC(k, duration=0.05, random_state=0).fit
    assert [kind for kind, views in tables.items() if fit(views).has_clear_groups_] == []


def test_add_to_obs_carries_the_levels(model):
    cells = pytest.importorskip("anndata").AnnData(VIEWS["a"].iloc[::-1])
    found = model.sample_ids_, model.labels_, model.confidence_, model.transform(VIEWS)
    add_to_obs(cells, *found, levels=model.levels_)
    for name, own in model.levels_.items():
        assert cells.obs[f"dccmvc_{name}"].astype(int).tolist() == own[::-1].tolist()


def test_the_commands(run, model):
    for name, view in VIEWS.items():
        view.to_csv(f"{name}.csv")
    files = "a.csv", "b.csv"
    assert run("cluster", *files, "-k", 3, "-o", "out", "--no-report")[0] == 0
    table = pd.read_csv("out/clusters.csv", index_col=0)
    assert any(recovers(SUBTYPES, own) for _, own in table.filter(like="level_").items())
    assert json.loads(Path("out/summary.json").read_text())["tree"][0]["size"] == len(table)

    assert run("cut", "out/model.dccmvc", "-k", 6, "-o", "six")[0] == 0
    assert run("predict", "six/model.dccmvc", *files, "-o", "six")[0] == 0
    assert recovers(SUBTYPES, pd.read_csv("six/clusters.csv")["cluster"])
    assert run("cut", "out/model.dccmvc", "-k", 6, "-o", "out", "--force")[0] == 2

    assert run("subcluster", "out/model.dccmvc", *files, "--cluster", 0, "-o", "inner")[0] == 0
    inner = pd.read_csv("inner/clusters.csv", index_col=0)
    assert inner.index.equals(table.index[table["cluster"] == 0])
    assert recovers(SUBTYPES[table["cluster"] == 0], inner["cluster"])

    assert run("consensus", "out/model.dccmvc", *files, "--max-k", 3, "--resamples", 2)[0] == 0
    assert pd.read_csv("dccmvc-consensus/consensus.csv")["ambiguous"].iloc[-1] == 0
    assert pd.read_csv("dccmvc-consensus/matrix_3.csv", index_col=0).shape == (520, 520)


def test_consensus_leaves_out_a_k_that_few_fits_reach(fitted):
    with pytest.warns(UserWarning, match="K = '200'"):
        assert list(fitted.consensus(base()[0], [3, 200], n_resamples=2).matrices) == [3]


def test_a_small_batch_stops_neither_resampling_nor_subcluster():
    views, batch = base(np.arange(150) % 3)[0], np.repeat(["large", "small"], [138, 12])
    model = DCCMVC(3, duration=0.2, random_state=0).fit(views, batch=batch)
    assert model.stability(views, 2, batch=batch)["stability"].min() > 0.9
    assert len(model.subcluster(views, 0, 2, batch=batch).labels_) == 50


def test_a_subcluster_takes_input_in_its_parents_form():
    table = pd.concat(VIEWS.values(), axis=1)
    model = DCCMVC(3, views={"a": slice(20), "b": slice(20, None)}, random_state=0).fit(table)
    inner = model.subcluster(table, 0)
    np.testing.assert_array_equal(inner.predict(table.loc[inner.sample_ids_]), inner.labels_)


def test_constant_rows_are_one_cluster():
    assert DCCMVC(random_state=0).fit(np.ones((60, 4))).n_clusters_ == 1


@pytest.mark.parametrize(("k", "spread"), [(14, 2.0), (15, 1.0), (23, 2.0)])
def test_automatic_k_keeps_apart_many_groups_of_unequal_size(k, spread):
    rng = np.random.default_rng([k, int(spread), 7])
    shares = rng.uniform(0.5, 1.5, k)
    truth = rng.choice(k, 50 * k, p=shares / shares.sum())
    views = [rng.normal(spread * rng.normal(size=(k, width))[truth]) for width in (20, 10)]
    assert DCCMVC(random_state=0).fit(views).n_clusters_ == k
