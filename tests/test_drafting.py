from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from dccmvc.drafting import Drafting, gaussians, graphs, make_draft, partitions
from dccmvc.drafting.candidates import candidates
from dccmvc.drafting.lens import lens
from dccmvc.drafting.linkage import ByFlow, ByLikelihood, joined, merges
from dccmvc.drafting.neighbourhoods import row_trust
from tests.planted import blobs, groups, planted_merit, recovers

CPU = torch.device("cpu")


@given(st.integers(0, 99), st.integers(5, 2500), st.integers(1, 12))
def test_nearest_agrees_with_all_distances(seed, n, width):
    points = np.random.default_rng(seed).normal(size=(n, width))
    distances = cdist(points, points, "sqeuclidean") + np.diag(np.full(n, np.inf))
    found = np.take_along_axis(distances, graphs.nearest(points, 4, CPU), 1)
    np.testing.assert_allclose(found, np.sort(distances)[:, :4], atol=1e-4)


def test_graph_solved_by_hand():
    points, present = np.array([[0.0], [1.0], [0.1], [3.0]]), np.array([True, True, False, True])
    graph = graphs.neighbour_graph(points, present, 2, np.random.default_rng(0), CPU)
    first, second = np.array([1, 2**-0.5]) / (1 + 2**-0.5)
    expected = [[0, first, 0, second], [first, 0, 0, second], [0] * 4, [second, first, 0, 0]]
    np.testing.assert_allclose(graph.toarray(), expected, 1e-6)


def test_leak_solved_by_hand():
    path = sparse.csr_array(np.eye(4, k=1) + np.eye(4, k=-1))
    table = graphs.flows(path, np.array([0, 0, 1, 1]))
    np.testing.assert_allclose(table, np.array([[2, 1], [1, 2]]) / 6)
    assert graphs.leak(table) == pytest.approx(2 / 3)


def test_linkages_differ_on_a_small_clean_group():
    table = np.array([[40, 4, 0.3], [4, 40, 0], [0.3, 0, 2]]) / 90.6
    found = {rule: joined(ByFlow(table, rule), 2).tolist() for rule in ("average", "cosine", "cut")}
    assert found == {"average": [0, 1, 0], "cosine": [0, 0, 1], "cut": [0, 0, 1]}


@given(st.integers(0, 999), st.integers(2, 25), st.sampled_from(["average", "cosine", "cut"]))
def test_each_merge_joins_the_best_pair(seed, n, rule):
    table = np.random.default_rng(seed).random((n, n)) ** 4
    table += table.T
    for before, after in pairwise(merges(ByFlow(table, rule))):
        members = partitions.one_hot(before).astype(float)
        gains = ByFlow(members.T @ table @ members, rule).gains(np.arange(before.max() + 1))
        np.fill_diagonal(gains, -np.inf)
        i, j = np.unravel_index(gains.argmax(), gains.shape)
        assert after[before == i][0] == after[before == j][0]
        assert after.max() == before.max() - 1


def test_likelihood_joins_the_halves_of_a_large_cloud_before_two_small_groups():
    linkage = ByLikelihood(np.array([1000, 1000, 10, 10]), np.c_[[-0.8, 0.8, 20, 26]], 1.0)
    assert linkage.gains(np.array([0]))[0, 1] == pytest.approx(2000 * np.log(2) - 500 * 2.56 / 2)
    assert joined(linkage, 3).tolist() == [0, 0, 1, 2]


def test_modularity_and_hold_solved_by_hand():
    table = np.array([[6, 1], [1, 2]]) / 10
    assert graphs.modularity(table) == pytest.approx(0.8 - 0.49 - 0.09)
    np.testing.assert_allclose(graphs.holds(table), [(6 / 7 - 0.7) / 0.3, (2 / 3 - 0.3) / 0.7])
    path = graphs.walk(sparse.csr_array(np.eye(3, k=1) + np.eye(3, k=-1)))
    two_steps = graphs.two_step_flows(path, np.array([0, 0, 1]))
    np.testing.assert_allclose(two_steps, np.array([[2.25, 0.25], [0.25, 0.25]]) / 3)


def test_likelihood_gain_solved_by_hand():
    """Two far groups at ±3 with a variance of 1, in all of 10: ½ log 10 - log 2."""
    points = np.array([[-4], [-2], [2], [4]], np.float32)
    gain = gaussians.likelihood_gain(points, np.array([0, 0, 1, 1]))
    assert gain == pytest.approx(np.log(10) / 2 - np.log(2), abs=1e-4)


def test_a_lens_evens_out_what_differs_between_neighbours():
    """The first column is private and wide; only the narrow second one parts the groups."""
    rng, truth = np.random.default_rng(0), groups(200, 200)
    x = np.c_[rng.normal(0, 1, 400), truth - 0.5 + rng.normal(0, 0.1, 400)]
    graph = sparse.csr_array((truth[:, None] == truth) / 200)
    seen = x @ lens(x, np.ones(400, bool), graph, Drafting(lens_trust=(0.9, 1.0)))
    assert seen[:, 1].var() > 5 * seen[:, 0].var()
    assert np.square(seen).sum() == pytest.approx(np.square(x).sum())


def test_trust_falls_where_a_views_neighbours_disagree():
    directions = np.array([[1.0, 0], [1, 0], [1, 0], [0, 1]])
    links = [[(0, 1), (0, 2)], [(0, 1), (0, 3)]]
    each = [sparse.csr_array(([0.5, 0.5], tuple(zip(*own, strict=True))), (4, 4)) for own in links]
    np.testing.assert_allclose(row_trust(each, directions)[:, 0], [1, 0.5**0.5], atol=1e-3)


def test_merit_prefers_the_truth_to_cutting_a_cloud_or_chipping_off_rows():
    truth = groups(500, 60, 40)
    merit = planted_merit(truth)
    cut = np.where(truth > 0, 2, merit.near.plain[:, 2] > 0)
    chipped = np.where(np.arange(600) < 3, 2, truth > 0)
    assert merit(truth) > max(merit(cut), merit(chipped)) + 0.2
    assert merit(truth) == pytest.approx(merit((truth + 1) % 3))


def test_candidates_are_ranked_and_the_draft_is_the_first():
    truth = groups(40, 200, 90)
    merit = planted_merit(truth)
    found = candidates(merit, np.random.default_rng(0))
    whole = [(score, labels) for score, labels in found.values() if labels.max() == 2]
    assert len(whole) > 8
    merits = sorted((merit(own) for _, own in whole), reverse=True)
    assert [score for score, _ in whole] == pytest.approx(merits)
    np.testing.assert_array_equal(
        make_draft(merit, np.random.default_rng(0)).labels, (truth + 2) % 3
    )


def test_regrouping_mends_a_cut_cloud_and_two_joined_groups():
    truth = groups(400, 30, 30)
    points = blobs(truth, 10, spread=2).astype(np.float32)
    wrong = np.where(truth > 0, 2, points[:, 0] > np.median(points[:, 0]))
    assert recovers(truth, gaussians.regrouped(points, wrong, 3, np.random.default_rng(0)))
