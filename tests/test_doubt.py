"""Novel rows, swapped views, cohorts on another scale, calibration and rows of zeros."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse

from dccmvc import DCCMVC, DataWarning, InputError
from dccmvc.model import prototypes
from dccmvc.training.calibration import Softness, calibrate
from tests.planted import base, blobs, groups

VIEWS, TRUTH = base()


def rows_of(views, rows):
    return {name: view[rows] for name, view in views.items()}


class TestNovelty:
    def test_a_group_that_differs_only_outside_the_axes(self):
        truth = np.arange(2400) % 3
        x = blobs(truth, 200, spread=0.7)
        x[-100:, :40] += 3 * (-1) ** np.arange(40)
        flags = DCCMVC(3, random_state=0).fit({"a": x[:1800]}).assign({"a": x[1800:]})["is_novel"]
        assert flags[-100:].mean() > 0.95
        assert flags[:-100].mean() < 0.03

    def test_a_small_wide_cohort(self):
        truth = np.r_[np.arange(180) % 3, [3] * 30]
        views = {"a": blobs(truth, 1000, spread=1), "b": blobs(truth, 300, spread=1)}
        model = DCCMVC(3, random_state=0).fit(rows_of(views, slice(60)))
        flags = model.assign(rows_of(views, slice(60, None)))["is_novel"]
        assert flags[-30:].mean() > 0.9
        assert flags[:-30].mean() <= 0.05

    def test_the_fit_flags_as_assign_does(self, fitted):
        np.testing.assert_array_equal(fitted.is_novel_, fitted.assign(VIEWS)["is_novel"])

    def test_no_prototype_stands_for_a_few_rows(self):
        x = np.random.default_rng(0).lognormal(size=(200, 5)).astype(np.float32)
        sizes = np.bincount(prototypes.split(x, 25))
        assert len(sizes) > 1
        assert sizes.min() >= prototypes.LEAST_ROWS


class TestSwaps:
    def test_swaps_among_the_fitted_rows(self):
        truth = np.arange(300) % 6
        a, b = blobs(truth, 20, spread=2), blobs(truth, 10, spread=2)
        b[:8] = b[[1, 0, 3, 2, 5, 4, 7, 6]]
        flags = DCCMVC(6, random_state=0).fit([a, b]).diagnose([a, b])["views_disagree"]
        assert flags[:8].all()
        assert flags[8:].sum() <= 3

    def test_a_view_that_is_blind_to_a_subtype_does_not_disagree(self):
        truth = np.arange(400) % 4
        views = [blobs(truth // 2, 50), blobs(truth, 10)]
        assert not DCCMVC(4, random_state=0).fit(views).diagnose(views)["views_disagree"].any()


class TestScale:
    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            (lambda x: (x - x.mean()) / x.std(), "look z-scored"),
            (lambda x: x * 1000, "smaller unit"),
            (lambda x: x / 1000, "larger unit"),
            (lambda x: np.exp(x), "lack a log"),
        ],
    )
    def test_another_scale_is_refused(self, fitted, change, cause):
        views = VIEWS | {"b": change(VIEWS["b"])}
        for method in fitted.predict, fitted.predict_proba, fitted.assign, fitted.transform:
            with pytest.raises(InputError, match=f"View 'b' is on another scale.*{cause}.*units"):
                method(views)
        assert len(fitted.diagnose(views)) == 300
        assert len(fitted.predict(rows_of(views, slice(5)))) == 5

    @pytest.mark.parametrize("rows", [slice(1), slice(100), slice(100, 300), slice(None, None, 12)])
    def test_parts_of_the_cohort_pass(self, fitted, rows):
        with warnings.catch_warnings(action="error"):
            labels = fitted.predict(rows_of(VIEWS, rows))
        np.testing.assert_array_equal(labels, fitted.labels_[rows])

    def test_a_novel_minority_passes(self, fitted):
        is_wild = np.arange(300) < 100
        views = VIEWS | {"a": VIEWS["a"] + 30 * is_wild[:, None]}
        assert (fitted.assign(views)["is_novel"] == is_wild).mean() > 0.98

    def test_a_novel_cohort_on_the_same_scale_gets_a_warning(self, fitted):
        with pytest.warns(DataWarning, match="view 'a', about 100% of the rows are unlike"):
            assert fitted.assign({"a": -VIEWS["a"]})["is_novel"].all()

    def test_a_lazy_result_is_checked_when_computed(self, fitted):
        array = pytest.importorskip("dask.array")
        lazy = array.from_array(VIEWS["a"].to_numpy(), chunks=(50, -1))
        np.testing.assert_array_equal(fitted.predict({"a": lazy}).compute(), fitted.labels_)
        labels = fitted.predict({"a": lazy * 1000})
        with pytest.raises(InputError, match="another scale"):
            labels.compute()
        with pytest.raises(InputError, match="another scale"):
            fitted.assign({"a": lazy * 1000})


class TestCalibration:
    def test_softness_runs_from_one_view_to_all(self):
        mask = torch.tensor([[1.0, 0, 1, 1], [0, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1]])
        softness = Softness([0.5, 2, 1, 1], 4)(mask, torch.ones(4))
        np.testing.assert_allclose(softness[:, 0], [0.5, 2, 2, 4])

    def test_each_subset_is_as_confident_as_its_neighbours_agree(self):
        truth, strengths = groups(500, 500), np.array([0.5, 4.0])

        def joint(rows, mask):
            return np.eye(2)[truth[rows]] * (strengths @ mask)[:, None]

        walk = sparse.csr_array(0.8 * np.eye(1000) + 0.2 * np.eye(1000)[::-1])
        softness = calibrate(joint, np.ones((2, 1000), bool), torch.ones(2), walk)
        found = [*softness.alone, softness.together]
        np.testing.assert_allclose(found, [0.5 / np.log(4), 4 / np.log(4), 3], rtol=0.02)

    def test_one_of_many_views_is_not_shy(self):
        truth = np.arange(300) % 3
        views = {f"v{v}": blobs(truth, 10, v) for v in range(8)}
        model = DCCMVC(3, random_state=0).fit(views)
        for count in 1, 3, 8:
            table = model.assign(dict(list(views.items())[:count]))
            assert (table["cluster"] == model.labels_).all()
            assert table["confidence"].mean() > 0.98


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_of_zeros_are_reported_and_stay_data(form):
    b = VIEWS["b"].to_numpy() * (TRUTH > 0)[:, None]
    with pytest.warns(DataWarning, match="100 of the 300 rows of view 'b' are all zero.*NaN"):
        model = DCCMVC(3, random_state=0).fit({"a": VIEWS["a"].to_numpy(), "b": form(b)})
    assert model.missing_.loc["b", "missing_rows"] == 0


def test_a_model_of_format_1_doubts_too():
    model = DCCMVC.load(Path(__file__).parent / "models/v1/base.dccmvc")
    flags = ["is_novel", "views_disagree"]
    assert model.diagnose(VIEWS)[flags].mean().max() <= 0.02
    assert model.diagnose({"a": -VIEWS["a"]})["is_novel"].mean() > 0.9
    swapped = VIEWS | {"b": VIEWS["b"].set_axis(np.roll(VIEWS["b"].index, 100))}
    assert model.diagnose(swapped)["views_disagree"].mean() > 0.9
