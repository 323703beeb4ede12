"""The published recipe, and resuming a fit from its checkpoint."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, InputError
from dccmvc.persistence import checkpoints
from dccmvc.training import PRESETS
from tests.planted import base, groups, recovers

VIEWS, TRUTH = base(groups(50, 50, 50))
PAPER = PRESETS["paper"]
TINY = replace(PAPER, encoder=(32, 32), decoder=(32, 32), private_size=4, learning_rate=3e-3)


def paper(**params):
    return DCCMVC(3, **{"preset": "paper", "duration": 0.1, "random_state": 0} | params)


@pytest.fixture
def tiny(monkeypatch):
    """The paper preset with a small network, and a checkpoint after every epoch."""
    monkeypatch.setitem(PRESETS, "paper", TINY)
    monkeypatch.setattr(checkpoints, "INTERVAL", 0)


def interrupt(model, stage, path):
    """Press Ctrl-C in the stage's third epoch, and give that epoch's number."""
    epochs = []

    def stop(state):
        if state.stage == stage:
            epochs.append(state.epoch)
        if len(epochs) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(VIEWS, callbacks=stop, checkpoint=path)
    return epochs[-1]


def assert_same(model, other):
    pd.testing.assert_frame_equal(model.history_, other.history_, check_exact=True)
    assert np.array_equal(model.predict_proba(VIEWS), other.predict_proba(VIEWS))
    assert np.array_equal(model.transform(VIEWS), other.transform(VIEWS))


def test_the_preset_has_the_published_settings():
    assert (PAPER.learning_rate, PAPER.batch_size, PAPER.decay) == (1e-4, 128, 0)
    assert (PAPER.alpha, PAPER.beta, PAPER.gamma) == (1, 0.01, 0.01)
    assert ([stage.length for stage in PAPER.stages], PAPER.unit) == ([100, 100, 50], "epochs")


def test_a_fit_has_the_published_layers_and_stages():
    model = paper(duration=0.02).fit(VIEWS)
    network = model.model_.network.network
    shapes = [
        [tuple(layer.weight.shape[1:]) for layer in part[::2]]
        for part in (network.encoder, network.decoder)
    ]
    assert shapes[0] == [(20, 500), (500, 500), (500, 500), (500, 2000)]
    assert shapes[1] == [(3 + 50, 2000), (2000, 500), (500, 500), (500, 500), (500, 20)]
    assert (model.seed_labels_ == -1).all()
    steps = model.history_.groupby("stage", sort=False).count()  # 150 rows make 2 steps an epoch
    assert steps[["R", "P", "S", "SI", "CL", "NCE", "CE"]].T.to_dict("list") == {
        "pre-train": [4, 0, 0, 0, 0, 0, 0],
        "train": [4, 4, 4, 4, 4, 0, 0],
        "fine-tune": [2, 2, 2, 2, 2, 0, 2],
    }
    h = model.history_.query("stage == 'train'")
    total = h["R"] + 0.01 * (h["S"] + h["P"] + h["SI"]) + 0.01 * h["CL"]
    assert h["total"].to_numpy() == pytest.approx(total.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_planted_clusters(tiny, seed):
    assert recovers(TRUTH, paper(duration=0.4, random_state=seed).fit(VIEWS).labels_)


def test_saving_predicting_and_missing_views(tiny, tmp_path):
    views = {"a": VIEWS["a"], "b": VIEWS["b"][np.arange(150) % 4 > 0]}
    model = paper(duration=0.4).fit(views)
    assert recovers(TRUTH, model.labels_)
    model.save(tmp_path / "m.dccmvc")
    loaded = DCCMVC.load(tmp_path / "m.dccmvc")
    assert np.array_equal(loaded.predict(views), model.labels_)
    assert_same(loaded, model)
    for name, view in VIEWS.items():
        assert (loaded.predict({name: view}) == model.labels_).mean() >= 0.95


@pytest.mark.parametrize(
    ("preset", "stage"),
    [(name, s.name) for name, own in PRESETS.items() for s in own.stages if s.teacher != "repair"],
)
def test_an_interrupted_fit_resumes_to_the_same_result(tiny, tmp_path, preset, stage):
    params, path, epochs = {"preset": preset, "duration": 0.2}, tmp_path / "checkpoint", []
    stopped = interrupt(paper(**params), stage, path)
    resumed = paper(**params).fit(
        VIEWS, callbacks=lambda s: epochs.append(s.epoch), checkpoint=path
    )
    assert min(filter(None, epochs)) == stopped + 1
    assert_same(resumed, paper(**params).fit(VIEWS))
    assert not path.exists()


def test_a_fit_without_a_seed_resumes_with_the_one_it_drew(tiny, tmp_path, monkeypatch):
    path, generator = tmp_path / "checkpoint", np.random.default_rng
    with monkeypatch.context() as patch:  # this once, fresh entropy is the seed 5
        patch.setattr(np.random, "default_rng", lambda s=None: generator(5 if s is None else s))
        interrupt(paper(random_state=None), "train", path)
    resumed = paper(random_state=None).fit(VIEWS, checkpoint=path)
    assert_same(resumed, paper(random_state=5).fit(VIEWS))


@pytest.mark.parametrize(
    ("views", "params"),
    [(base(TRUTH, seed=1)[0], {}), (VIEWS, {"beta": 0.1}), (VIEWS, {"random_state": 1})],
    ids=["data", "weight", "seed"],
)
def test_a_checkpoint_of_another_fit_is_refused_and_kept(tiny, tmp_path, views, params):
    interrupt(paper(), "train", path := tmp_path / "checkpoint")
    before = path.read_bytes()
    with pytest.raises(InputError, match="other data or settings"):
        paper(**params).fit(views, checkpoint=path)
    assert path.read_bytes() == before


def test_the_command_resumes(tiny, run, tmp_path, monkeypatch):
    stages = tuple(replace(stage, length=5) for stage in TINY.stages)
    monkeypatch.setitem(PRESETS, "paper", replace(TINY, stages=stages))
    for name, view in VIEWS.items():
        view.to_csv(f"{name}.csv", index_label="id")
    epochs, write = [], checkpoints.Checkpoint.write

    def write_and_stop_once(self, state):
        write(self, state)
        epochs.append(state["epoch"])
        if len(epochs) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoint, "write", write_and_stop_once)
    command = "cluster", "a.csv", "b.csv", "-k", 3, "--preset", "paper", "-o"
    assert run(*command, "resumed")[0] != 0
    assert [path.name for path in (tmp_path / "resumed").iterdir()] == ["checkpoint"]
    assert run(*command, "resumed")[0] == 0
    assert epochs == list(range(1, 16))
    assert not (tmp_path / "resumed/checkpoint").exists()
    assert run(*command, "whole")[0] == 0
    assert_same(*(DCCMVC.load(f"{folder}/model.dccmvc") for folder in ("resumed", "whole")))
