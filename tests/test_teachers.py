"""The targets of the cross-entropy."""

import numpy as np
import pytest
from scipy.special import softmax

from dccmvc import DCCMVC
from dccmvc.drafting import Draft
from dccmvc.training import teachers
from tests.planted import base, groups, planted_merit

TRUTH = groups(150, 100, 50)


def draft_of(labels, spread=2.0):
    merit = planted_merit(TRUTH, spread)
    return Draft(labels, merit, {"planted": merit(labels)})


def test_neighbours_outvote_the_drafts_stray_mistakes():
    wrong = np.where(np.arange(300) % 50 == 0, (TRUTH + 1) % 3, TRUTH)
    targets = teachers.draft_targets(draft := draft_of(wrong))
    np.testing.assert_array_equal(targets.argmax(axis=1), TRUTH)
    np.testing.assert_allclose(targets.sum(axis=1), 1, 1e-5)
    assert draft_of(TRUTH).beats(wrong)
    assert not draft.beats(TRUTH)


def test_revised_targets_keep_a_small_cluster_that_the_model_neglects():
    posterior = softmax(2 * np.eye(3)[TRUTH] + [3, 0, 0], axis=1)
    assert not posterior.argmax(axis=1).any()
    targets = teachers.revised_targets(draft_of(TRUTH), posterior)
    np.testing.assert_array_equal(targets.argmax(axis=1), TRUTH)


def test_k_means_targets_follow_the_models_numbering(fitted):
    data = fitted.model_.samples(fitted.match_views(base()[0]), None).prepared(np.arange(300))
    targets = teachers.k_means_targets(fitted.model_.network, data, 0)
    assert (targets.argmax(axis=1) == fitted.labels_).mean() > 0.9


@pytest.mark.parametrize("seed", range(2))
def test_training_that_spoils_the_draft_is_repaired(seed):
    """Two interleaved spirals are too fine for the usual length of training."""
    rng, truth = np.random.default_rng(seed), np.arange(1600) % 2
    turn = rng.uniform(0.5, 3.5, 1600) * np.pi
    points = turn[:, None] * np.c_[np.cos(turn + np.pi * truth), np.sin(turn + np.pi * truth)]
    model = DCCMVC(2, random_state=seed).fit(points + rng.normal(0, 0.1, (1600, 2)))
    assert "repair" in set(model.history_["stage"])
    assert (model.labels_ == model.seed_labels_).mean() > 0.99


def test_sound_training_is_not_repaired(fitted):
    assert set(fitted.history_["stage"]) == {"warm-up", "train"}
