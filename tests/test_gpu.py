import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from dccmvc import DCCMVC
from dccmvc.drafting.graphs import nearest
from tests.planted import PREDICT_BASE, base, groups, recovers

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_auto_trains_on_the_gpu_and_repeats(fitted):
    views, truth = base()
    assert fitted.model_.network.network.log_prior.is_cuda
    assert recovers(truth, fitted.labels_)
    state = torch.cuda.get_rng_state()
    np.testing.assert_array_equal(
        DCCMVC(3, random_state=0).fit(views).confidence_, fitted.confidence_
    )
    assert torch.equal(state, torch.cuda.get_rng_state())


def test_neighbours_agree_with_the_cpu():
    points = np.random.default_rng(0).normal(size=(3000, 20))
    on_gpu, on_cpu = (nearest(points, 10, torch.device(name)) for name in ("cuda", "cpu"))
    assert (on_gpu == on_cpu).mean() > 0.999


def test_many_rows():
    views, truth = base(groups(20_000, 20_000, 100))
    assert recovers(truth, DCCMVC(3, random_state=0, device="cuda").fit_predict(views))


def test_a_gpu_model_loads_without_one(tmp_path):
    model = DCCMVC(3, random_state=0, device="cuda").fit(base()[0])
    model.save(tmp_path / "m")
    command = [sys.executable, "-c", PREDICT_BASE, tmp_path / "m"]
    output = subprocess.check_output(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert list(map(int, output.split())) == model.labels_.tolist()
