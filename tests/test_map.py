"""The embedding and its map show gaps where the data has them, and nowhere else."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from dccmvc import DCCMVC
from dccmvc.report import positions
from tests.planted import blobs, groups

pytestmark = pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")


def noise(n=600):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(n, width)) for width in (20, 10)]


def pieces(places):
    return connected_components(kneighbors_graph(places, 10), directed=False)[0]


def test_noise_is_one_cloud_whatever_k():
    four, two = (DCCMVC(k, random_state=0).fit(noise()) for k in (4, 2))
    np.testing.assert_array_equal(four.transform(noise()), two.transform(noise()))
    places = positions.lay_out(four.transform(noise()))
    assert pieces(places) == 1
    assert silhouette_score(places, four.labels_) < 0.2


def test_a_gradient_is_a_gradient():
    along = np.linspace(0, 1, 600)
    views = [x + 3 * along[:, None] * np.cos(np.arange(x.shape[1])) for x in noise()]
    places = positions.lay_out(DCCMVC(4, random_state=0).fit_transform(views))
    main = np.linalg.svd(places - places.mean(axis=0), full_matrices=False)[0][:, 0]
    assert pieces(places) == 1
    assert abs(spearmanr(main, along).statistic) > 0.9
    assert np.histogram(main, 12)[0][1:-1].min() > 20


def test_groups_lie_apart_even_a_rare_one_among_the_placed_rows(monkeypatch):
    monkeypatch.setattr(positions, "MAP_ROWS", 300)
    truth = groups(1500, 1000, 8)
    places = positions.lay_out(blobs(truth, 20))
    near = NearestNeighbors(n_neighbors=3).fit(places).kneighbors()[1]
    assert (truth[near] == truth[:, None]).all()


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.eye(2)[:, :1], np.zeros((30, 4))])
def test_few_or_equal_rows_have_a_place(points):
    assert np.isfinite(positions.lay_out(points)).sum() == 2 * len(points)
