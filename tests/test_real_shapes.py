"""Groups as real data has them: unequal, nested, rare, faint, or seen by one view or some rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from benchmarks import data
from dccmvc import DCCMVC
from dccmvc.metrics import accuracy, ari
from tests.planted import blobs


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def score(views, truth):
    return ari(truth, DCCMVC(truth.max() + 1, random_state=0).fit_predict(views))


def test_one_group_has_most_rows(rng):
    truth = rng.choice(5, 2000, p=[0.88, 0.05, 0.03, 0.02, 0.02])
    assert score([blobs(truth, width, spread=0.7) for width in (50, 20)], truth) > 0.9


def test_nested_groups_of_falling_size(rng):
    shares = rng.permutation(1 / np.arange(1, 19) ** 1.3)
    truth = rng.choice(18, 4000, p=shares / shares.sum())
    views = [
        blobs(truth, width, spread=0.45) + rng.normal(size=(6, width))[truth // 3]
        for width in (90, 30)
    ]
    assert score(views, truth) > 0.9


def test_rare_groups_among_many(rng):
    shares = np.r_[1 / np.arange(1, 21), 0.003, 0.003]
    truth = rng.choice(22, 120_000, p=shares / shares.sum())
    views = [blobs(truth, width, spread=0.7).astype(np.float32) for width in (60, 20)]
    table = pd.crosstab(truth, DCCMVC(22, random_state=0).fit_predict(views)).to_numpy()
    assert (2 * table / (table.sum(axis=0) + table.sum(axis=1)[:, None])).max(axis=1).min() > 0.8


@pytest.mark.parametrize(("n", "k", "marked", "size"), [(48, 3, 900, 1.0), (180, 4, 200, 1.2)])
def test_a_small_wide_cohort(rng, n, k, marked, size):
    truth, x = np.arange(n) % k, rng.normal(size=(n, 15_000))
    x[:, :marked] += size * rng.normal(size=(k, marked))[truth]
    assert score(x, truth) > 0.9


def test_overlapping_gaussians_are_found_as_well_as_by_k_means(rng):
    gaps = []
    for seed in range(6):
        truth = rng.integers(3, size=300)
        views = [blobs(truth, width, seed, spread=0.4) for width in (20, 10)]
        theirs = KMeans(3, n_init=10, random_state=0).fit_predict(np.hstack(views))
        gaps.append(ari(truth, theirs) - score(views, truth))
    assert np.mean(gaps) < 0.04


def test_each_view_is_noise_for_some_rows(rng):
    truth, place = rng.integers(6, size=1000), rng.random(1000)
    views = [blobs(truth, 30, seed, spread=0.9) for seed in (0, 1)]
    for view, rows in zip(views, (place < 0.4, place > 0.6), strict=True):
        view[rows] = rng.normal(0, 0.8, (rows.sum(), 30))
    assert score(views, truth) > 0.9


def test_a_thin_view_does_not_drag_a_strong_one_down(rng):
    truth = rng.integers(6, size=1000)
    strong, thin = blobs(truth, 40, spread=0.6), rng.random((1000, 3000)) < 0.005
    model = DCCMVC(6, random_state=0).fit({"rna": strong, "atac": thin})
    assert model.view_weights_["atac"] < 0.25
    assert ari(truth, model.labels_) > score(strong, truth) - 0.03


@pytest.mark.parametrize("seed", range(3))
def test_subtypes_in_log_normalised_rna(seed):
    rng = np.random.default_rng(seed)
    truth, depth = rng.integers(4, size=500), rng.lognormal(0, 0.7, (500, 1))

    def counts(groups, width, level, share, fold):
        shape = groups.max() + 1, width
        changes = rng.normal(0, fold, shape) * (rng.random(shape) < share)
        return rng.poisson(depth * np.exp(rng.normal(level, 1.3, width) + changes[groups]))

    rna = counts(truth, 1000, -1, 0.1, 1)
    rna = np.log1p(1000 * rna / rna.sum(axis=1, keepdims=True))
    assert score([rna, counts(truth // 2, 15, 3, 0.5, 2)], truth) > 0.9


def test_numbers_categories_and_text_each_count(rng):
    truth = rng.integers(8, size=800)
    topics = np.array([["oak", "pine", "birch", "elm"], ["cod", "pike", "trout", "eel"]])
    filler = [f"word{chr(97 + i)}" for i in range(20)]
    table = pd.DataFrame(rng.normal(3 * (truth % 2)[:, None], 1, (800, 4))).add_prefix("size")
    for j in range(3):
        table[f"answer{j}"] = np.where((truth // 2 % 2) ^ (rng.random(800) < 0.02), "up", "down")
    table["note"] = [
        " ".join([*rng.choice(topics[group // 4], 4), *rng.choice(filler, 4)]) for group in truth
    ]
    assert score(table, truth) > 0.9


FLOORS = {"cells": 0.76, "cohorts": 0.63, "media": 0.70, "mixed": 0.76, "suite": 0.79}


@pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
@pytest.mark.parametrize("family", data.FAMILIES)
def test_each_family_keeps_its_accuracy(shared, family):
    scores = []
    for name in data.names(family):
        case = data.load(name, seed=0)
        model = DCCMVC(case.k, random_state=0).fit(case.views, batch=case.batch)
        scores.append(accuracy(case.truth, model.labels_))
    assert np.mean(scores) >= FLOORS[family]
