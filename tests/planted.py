"""Seeded data with known groups."""

import numpy as np
import pandas as pd
import torch

from dccmvc.drafting import Drafting, Merit, Neighbourhoods
from dccmvc.metrics import ari
from dccmvc.preprocessing import Prepared

# A program that prints the clusters that the model file in its argument gives the base data.
PREDICT_BASE = """
import sys, dccmvc, tests.planted
print(*dccmvc.DCCMVC.load(sys.argv[1]).predict(tests.planted.base()[0]))
"""


def groups(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def blobs(truth, width, seed=0, spread=3.0):
    """Unit noise about one random centre for each group."""
    rng = np.random.default_rng([seed, width])
    centres = spread * rng.normal(size=(truth.max() + 1, width))
    return centres[truth] + rng.normal(size=(len(truth), width))


def frame(values, prefix):
    ids = [f"s{i}" for i in range(len(values))]
    return pd.DataFrame(values, ids, [f"{prefix}{j}" for j in range(values.shape[1])])


def base(truth=None, seed=0, spread=3.0):
    """Views ``a`` (20 columns) and ``b`` (10), by default of 300 rows in 3 equal groups."""
    truth = groups(100, 100, 100) if truth is None else truth
    views = {v: frame(blobs(truth, w, seed, spread), v) for v, w in (("a", 20), ("b", 10))}
    return views, truth


def recovers(truth, labels):
    return ari(truth, labels) >= 0.95


def planted_merit(truth, spread=2.0):
    """The merit of partitions of two planted views."""
    x = np.array([blobs(truth, 10, seed, spread) for seed in (0, 1)], np.float32)
    x -= x.mean(axis=1, keepdims=True)
    data = Prepared.of(x / np.float32(x.std() * 10**0.5), np.ones(x.shape[:2], bool), [10, 10])
    rest = Drafting(), np.random.default_rng(0), torch.device("cpu")
    near = Neighbourhoods.build(data, data, np.ones(2), 10, 20, *rest)
    return Merit(near, truth.max() + 1, Drafting())


def in_batches(holds, rows=200, seed=0, shift=0.0, gain=0.0, local=0.0):
    """Two views of batches that each hold some groups, with the groups and the batches.

    A batch has a ``shift`` and a ``gain`` for each view, and a ``local`` shift for each group.
    """
    rng, rows = np.random.default_rng(seed), np.broadcast_to(rows, len(holds))
    truth = np.hstack([rng.choice(own, n) for own, n in zip(holds, rows, strict=True)])
    batch, views = groups(*rows), {}
    for name, width in ("a", 30), ("b", 15):
        x = blobs(truth, width, seed, 1.4) * rng.lognormal(0, gain, (len(holds), 1))[batch]
        x += rng.normal(0, shift, (len(holds), width))[batch]
        x += rng.normal(0, local, (len(holds), truth.max() + 1, width))[batch, truth]
        views[name] = frame(x, name)
    return views, truth, batch
