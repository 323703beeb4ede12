"""Many rows, views on disk, and Dask."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, InputError, read_views
from tests.planted import blobs, groups, in_batches, recovers

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def large():
    """More rows than are trained on, some incomplete, with a group of 0.1 %."""
    truth = np.random.default_rng(0).permutation(groups(20_000, 19_960, 20_000, 60))
    views = {"a": blobs(truth, 12).astype("f4"), "b": blobs(truth, 6).astype("f4")}
    views["b"][::7] = np.nan
    return views, truth, DCCMVC(4, random_state=0, device="cpu").fit(views)


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def test_a_sample_is_trained_on_and_keeps_the_rare_group(large):
    views, truth, model = large
    assert (model.seed_labels_ >= 0).sum() == pytest.approx(10_000, rel=0.05)
    assert recovers(truth, model.labels_)
    np.testing.assert_array_equal(model.labels_ == 3, truth == 3)
    np.testing.assert_array_equal(model.predict(views), model.labels_)


def saved(views, folder):
    for name, values in views.items():
        np.save(folder / f"{name}.npy", values)
    return [folder / f"{name}.npy" for name in views]


def test_views_on_disk_give_the_same_labels(large, tmp_path):
    views, _, model = large
    streamed, reports = read_views(saved(views, tmp_path), stream=True), []
    assert not streamed["a"].in_memory
    again = DCCMVC(4, random_state=0, device="cpu").fit(streamed, callbacks=reports.append)
    np.testing.assert_array_equal(again.labels_, model.labels_)
    assert (reports[-1].stage, reports[-1].done) == ("label", 60_020)


@pytest.mark.usefixtures("client")
def test_dask_gives_the_local_results(large):
    views, _, model = large
    lazy = {"a": da.from_array(views["a"], (9000, 5)), "b": da.from_array(views["b"], (20_000, -1))}
    again = DCCMVC(4, random_state=0, device="cpu").fit(lazy)
    np.testing.assert_array_equal(again.labels_, model.labels_)
    pd.testing.assert_frame_equal(again.missing_, model.missing_)
    for method in (model.predict, model.predict_proba, model.transform):
        result = method(lazy | {"b": views["b"]})
        assert isinstance(result, da.Array)
        np.testing.assert_allclose(result.compute(), method(views), atol=1e-4)


@pytest.mark.usefixtures("client")
def test_batches_labels_and_markers_on_dask():
    views, truth, batch = in_batches([range(3)] * 3, 150, shift=2)
    views, found = {name: x.to_numpy() for name, x in views.items()}, []
    for own in views, {name: da.from_array(x, (100, -1)) for name, x in views.items()}:
        old, new = ({v: x[rows] for v, x in own.items()} for rows in (slice(300), slice(300, None)))
        model = DCCMVC(3, random_state=0, device="cpu").fit(old, batch=batch[:300])
        model.learn_labels(old, truth[:300], batch=batch[:300])
        found.append((model.assign(new, batch="third"), model.explain(old, batch=batch[:300])))
    assert (found[1][0]["label"] == truth[300:]).mean() > 0.95
    for local, lazy in zip(*found, strict=True):
        pd.testing.assert_frame_equal(local, lazy, atol=1e-4)


@pytest.mark.usefixtures("client")
def test_a_worker_names_a_bad_cell():
    x = np.ones((100, 3))
    x[77, 2] = np.inf
    with pytest.raises(InputError, match=r"77.*column 2"):
        DCCMVC(2).fit(da.from_array(x, (30, -1)))


@pytest.mark.parametrize("stream", [False, True])
def test_the_command_takes_a_scheduler(large, client, run, monkeypatch, stream):
    views, _, model = large
    if stream:
        monkeypatch.setattr("dccmvc.io.guards.STREAM_BYTES", 0)
    files, address = saved(views, Path()), client.scheduler.address
    with distributed.get_task_stream(client) as work:
        assert (
            run(
                "cluster",
                *files,
                "-k",
                4,
                "--device",
                "cpu",
                "--no-report",
                "--scheduler",
                address,
                "-o",
                "fit",
            )[0]
            == 0
        )
        assert (
            run("predict", "fit/model.dccmvc", *files, "--scheduler", address, "-o", "new")[0] == 0
        )
    assert work.data
    for folder in ("fit", "new"):
        np.testing.assert_array_equal(
            pd.read_csv(f"{folder}/clusters.csv")["cluster"], model.labels_
        )


@pytest.mark.usefixtures("client")
def test_labels_survive_a_dying_worker(large, tmp_path):
    views, _, model = large
    marker = tmp_path / "died"

    def die_once(block, block_id):
        if block_id[0] == 5 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    a = da.from_array(views["a"], (6000, -1)).map_blocks(die_once, dtype="f4")
    np.testing.assert_array_equal(model.predict(views | {"a": a}).compute(), model.labels_)
    assert marker.exists()
