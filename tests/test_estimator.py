import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from dccmvc import DCCMVC, DataWarning, InputError, load_digits
from dccmvc.metrics import ari
from tests.planted import base, recovers

ASSUMES_A_CLASSIFIER = "scikit-learn reads classifier tags from anything with predict_proba"


@pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
@parametrize_with_checks(
    [DCCMVC(duration=0.3)],
    expected_failed_checks=lambda _: dict.fromkeys(
        ["check_estimator_sparse_array", "check_estimator_sparse_matrix"], ASSUMES_A_CLASSIFIER
    ),
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_the_model_learns():
    data, scores = load_digits(), []

    def watch(progress):
        if progress.labels:
            scores.append(ari(data.truth, progress.labels()))

    model = DCCMVC(10, random_state=0).fit(data.views, callbacks=watch)
    assert scores[0] < 0.3
    assert scores[-1] == ari(data.truth, model.labels_) > 0.7
    losses = model.history_.query("stage == 'train'")
    for term in ("total", "R", "P", "S", "SI", "CL", "CE"):
        assert losses[term].iloc[-10:].mean() < losses[term].iloc[:3].mean()


def test_outputs_agree(fitted):
    views, _ = base()
    proba = fitted.predict_proba(views)
    np.testing.assert_array_equal(fitted.predict(views), fitted.labels_)
    np.testing.assert_array_equal(proba.argmax(axis=1), fitted.labels_)
    np.testing.assert_allclose(proba.max(axis=1), fitted.confidence_)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert fitted.transform(views).shape == (300, len(fitted.get_feature_names_out()))
    assert fitted.assign(views).index.equals(views["a"].index)


def test_encode_marks_absent_rows(fitted):
    views, _ = base()
    codes = fitted.encode(views | {"b": views["b"].iloc[10:]})
    assert np.isnan(codes["b"].private).all(axis=1).tolist() == [True] * 10 + [False] * 290
    np.testing.assert_array_equal(codes["a"].shared.argmax(axis=1), fitted.labels_)


def test_inputs_and_global_state_stay_untouched():
    arrays = [view.to_numpy(np.float32) for view in base()[0].values()]
    arrays[0][0, 0] = np.nan
    arrays[1] = sparse.csr_array(arrays[1] * (arrays[1] > 3))

    def state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        settings = torch.get_num_threads(), torch.is_grad_enabled()
        return pickle.dumps(
            (
                arrays[0],
                arrays[1].toarray(),
                numpy_state,
                random.getstate(),
                torch.get_rng_state().numpy(),
                settings,
            )
        )

    before = state()
    DCCMVC(n_jobs=1).fit(arrays).transform(arrays)
    assert state() == before


def test_pipeline_and_grid_search():
    views, truth = base()
    x = np.hstack(list(views.values()))
    model = DCCMVC(3, views={"a": slice(20), "b": slice(20, None)}, random_state=0)
    assert recovers(truth, make_pipeline(StandardScaler(), clone(model)).fit_predict(x))
    search = GridSearchCV(
        model, {"n_clusters": [2, 3, 6]}, cv=KFold(2, shuffle=True, random_state=0)
    )
    assert search.fit(x).best_params_ == {"n_clusters": 3}


def test_column_groups_by_name(fitted, tmp_path):
    views, _ = base()
    wide = pd.concat(views.values(), axis=1)
    groups = {"a": slice("a0", "a19"), "b": views["b"].columns}
    DCCMVC(3, views=groups, random_state=0).fit(wide).save(tmp_path / "m")
    model = DCCMVC.load(tmp_path / "m")
    np.testing.assert_array_equal(model.predict(wide.iloc[:, ::-1]), fitted.labels_)
    np.testing.assert_array_equal(model.predict({"b": views["b"]}), fitted.labels_)


def test_too_few_distinct_rows_warn():
    with pytest.warns(DataWarning, match="of the 5 clusters"):
        DCCMVC(5, random_state=0).fit(np.eye(2)[np.arange(40) % 2])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_clusters": 2.5}, "2.5"),
        ({"preset": "fast"}, "'default' or 'paper'"),
        ({"view_weights": {"c": 1}}, "'c'"),
        ({"view_weights": [0, 0]}, "all 0"),
        ({"kinds": {"a": "dna"}}, "'dna'"),
        ({"terms": "R+X"}, "'X'"),
        ({"device": "cuda:99"}, "no such GPU"),
        ({"random_state": -1}, "-1"),
        ({"alpha": -1}, "alpha"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(InputError, match=message):
        DCCMVC(**params).fit(base()[0])


def test_unknown_views(fitted):
    views, _ = base()
    with pytest.raises(InputError, match="no view named 'c'"):
        fitted.predict({"c": views["a"]})
    with pytest.raises(InputError, match="None for each absent view"):
        fitted.predict(views["a"])


def test_the_number_of_threads_changes_nothing():
    views, _ = base(np.arange(2500) % 7, spread=0.5)
    one, three = (DCCMVC(n_jobs=jobs, random_state=0).fit(views) for jobs in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(views), three.predict_proba(views))
    pd.testing.assert_frame_equal(one.levels_, three.levels_)
