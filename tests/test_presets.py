import json

import numpy as np
import pytest
from sklearn.base import clone

from dccmvc import DCCMVC, InputError, Preset, Stage, load_digits, summarise
from dccmvc.training.presets import ALL_TERMS
from tests.planted import base, recovers

OWN = Preset(
    stages=[Stage("only", ["R", "CE"], 40, teacher="draft")], encoder=[32, 32], private_size=3
)


def test_an_empty_preset_is_the_default(fitted):
    again = DCCMVC(3, preset=Preset(), random_state=0).fit(base()[0])
    np.testing.assert_array_equal(again.confidence_, fitted.confidence_)


def test_an_own_preset_is_followed_cloned_and_saved(tmp_path):
    views, truth = base()
    model = clone(DCCMVC(3, preset=OWN, random_state=0)).fit(views)
    assert recovers(truth, model.labels_)
    assert list(model.history_.dropna(axis=1)) == ["stage", "total", "R", "CE"]
    assert len(model.history_) == 40
    assert model.encode(views)["a"].private.shape == (300, 3)
    model.save(tmp_path / "m")
    assert DCCMVC.load(tmp_path / "m").preset == OWN


def test_a_summary_with_an_own_preset_is_json():
    data = load_digits()
    summary = summarise(DCCMVC(10, preset=OWN).fit(data.views), data)
    assert json.loads(json.dumps(summary))["settings"]["preset"]["encoder"] == [32, 32]


def test_every_term_runs_by_default(fitted):
    assert fitted.history_[list(ALL_TERMS)].iloc[-1].notna().all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Preset(batch_size=0), "batch_size.*above 0"),
        (lambda: Preset(encoder=(1.5,)), "encoder.*whole"),
        (lambda: Preset(alpha=float("nan")), "alpha"),
        (lambda: Preset(embedding_size=0), "NCE"),
        (lambda: Stage("s", ("XYZ",), 5), "'XYZ'"),
        (lambda: Stage("s", ("CE",), 5), "teacher"),
    ],
)
def test_bad_presets_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
