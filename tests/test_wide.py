"""Few rows and very many columns."""

import tracemalloc

import numpy as np

from dccmvc import DCCMVC
from dccmvc import matrices as m
from tests.planted import blobs, groups, recovers


def test_a_wide_table_is_copied_only_once(monkeypatch, tmp_path):
    monkeypatch.setattr(m, "BLOCK_CELLS", 2**17)  # as small beside this table as beside a huge one
    truth = groups(100, 100, 100)
    x = np.asfortranarray(1 / (1 + np.exp(blobs(truth, 15_000, spread=0.3))), np.float32)
    model = DCCMVC(3, random_state=0).fit(
        blobs(truth, 9)
    )  # which also imports all that a fit needs
    tracemalloc.start()
    try:
        model.fit(x).save(tmp_path / "model")
        model.predict(x)
        model.explain(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert recovers(truth, model.labels_)
    assert peak < 1.7 * x.nbytes
