"""Every method that takes a value for each sample keeps it with that sample."""

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, InputError, metrics, report, study
from tests.planted import blobs, recovers

TRUTH = np.arange(200) % 4
BATCH = np.random.default_rng(0).integers(2, size=200)
# Each view holds one two-way split, so rows that are paired wrongly cannot recover the groups.
A, B = pd.DataFrame(blobs(TRUTH % 2, 10)), pd.DataFrame(blobs(TRUTH // 2, 11))
SHIFTED = pd.DataFrame(blobs(TRUTH, 20) + 20 * BATCH[:, None]).sample(frac=1, random_state=0)
VIEWS = {"b": B.sort_values(0), "a": A}


def model():
    return DCCMVC(4, duration=0.3, random_state=0)


@pytest.fixture(scope="module")
def mixed():
    return model().fit(VIEWS)


def test_a_frame_beside_a_sorted_one(mixed):
    assert mixed.sample_ids_.equals(VIEWS["b"].index)
    assert recovers(TRUTH[mixed.sample_ids_], mixed.labels_)


def test_batch_in_fit_and_for_new_rows():
    batch = pd.Series(BATCH)
    fitted = model().fit(SHIFTED, batch=batch)
    assert recovers(TRUTH[SHIFTED.index], fitted.labels_)
    assert recovers(
        TRUTH, fitted.predict(SHIFTED.sort_index().reset_index(drop=True), batch=batch[::-1])
    )
    found = report.gather(fitted, SHIFTED, truth=pd.Series(TRUTH), batch=batch)
    assert found.confusion.max().sum() == 200


def test_batch_in_a_report_on_views_in_different_orders():
    views, batch = [SHIFTED, SHIFTED.sort_index()], pd.Series(BATCH)
    found = report.gather(model().fit(views, batch=batch), views, batch=batch)
    assert recovers(TRUTH[found.samples.index], found.samples["cluster"])


def test_truth_in_a_report(mixed):
    assert report.gather(mixed, VIEWS, truth=pd.Series(TRUTH)).confusion.max().sum() == 200
    with pytest.raises(InputError, match="truth has no IDs"):
        report.gather(mixed, VIEWS, truth=TRUTH)


def test_a_report_on_arrays_knows_the_fitted_ids(mixed):
    arrays = {name: view.loc[mixed.sample_ids_].to_numpy() for name, view in VIEWS.items()}
    assert report.gather(mixed, arrays, truth=pd.Series(TRUTH)).confusion.max().sum() == 200


def test_a_report_needs_the_fitted_samples(mixed, tmp_path):
    mixed.save(tmp_path / "m")
    with pytest.raises(InputError, match="samples=True"):
        report.gather(DCCMVC.load(tmp_path / "m"), VIEWS)


def test_truth_and_batch_in_a_study():
    found = study.scores(model(), SHIFTED, pd.Series(TRUTH), seeds=[0], batch=pd.Series(BATCH))
    assert found.runs["ACC"].tolist() == [1]


def test_known_labels(mixed):
    known = pd.Series(TRUTH).where(np.arange(200) < 4)
    for labels in (known, known[:4], known[:4].to_dict()):
        assert mixed.annotate(VIEWS, labels).rows["label"].sort_index().tolist() == TRUTH.tolist()


def test_two_series_are_scored_by_id(mixed):
    truth, clusters = pd.Series(TRUTH), mixed.assign(VIEWS)["cluster"]
    assert metrics.accuracy(truth, clusters) == metrics.accuracy(truth[50:], clusters) == 1
    assert metrics.is_right(truth, clusters.mask(clusters.index == 7, 9)).tolist() == [
        sample != 7 for sample in clusters.index
    ]


def test_results_without_ids_are_scored_by_position(mixed):
    clusters = mixed.assign({"a": A.to_numpy(), "b": B.to_numpy()})["cluster"]
    assert metrics.accuracy(pd.Series(TRUTH).rename("s{}".format), clusters) == 1
    with pytest.raises(InputError, match="by position or by ID"):
        metrics.accuracy(pd.Series(TRUTH, np.arange(200) * 2), clusters)


def test_one_dask_frame():
    dd = pytest.importorskip("dask.dataframe")
    table = pd.concat([A.add_prefix("a"), B.add_prefix("b")], axis=1).sort_values("a0")
    fitted = model().fit(dd.from_pandas(table, npartitions=2, sort=False))
    assert list(fitted.feature_names_in_) == list(table)
    assert recovers(TRUTH[fitted.sample_ids_], fitted.labels_)
