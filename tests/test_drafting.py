from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from dccmvc.drafting import graphs, partitions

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
    joined = {
        linkage: next(islice(partitions.merges(table, linkage), 1, None)).tolist()
        for linkage in ("average", "cut")
    }
    assert joined == {"average": [0, 1, 0], "cut": [0, 0, 1]}
