"""Inputs of any size for the timings, and ways to run a case by itself. Linux only."""

import multiprocessing
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks import data

COMMAND = [sys.executable, "-m", "dccmvc"]


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gb() -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9


def command(*arguments, **options) -> float:
    start = time.perf_counter()
    subprocess.run(
        [*COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, **options
    )
    return time.perf_counter() - start


def dense_view(truth, width, rng, out=None):
    centres = rng.standard_normal((truth.max() + 1, width), np.float32)
    out = np.empty((len(truth), width), np.float32) if out is None else out
    for start in range(0, len(truth), 20_000):
        own = truth[start : start + 20_000]
        out[start : start + 20_000] = centres[own] + rng.standard_normal(
            (len(own), width), np.float32
        )
    return out


def sparse_view(truth, width, rng):
    """Counts, 2 % filled: one cell in each run of 50 columns, often the cluster's own."""
    runs = width // 50
    own = rng.integers(50, size=(truth.max() + 1, runs), dtype=np.int32)
    columns = np.empty((len(truth), runs), np.int32)
    for start in range(0, len(truth), 5000):
        usual = own[truth[start : start + 5000]]
        other = rng.integers(150, size=usual.shape, dtype=np.int32)
        columns[start : start + 5000] = np.where(other < 100, other % 50, usual) + 50 * np.arange(
            runs
        )
    counts = rng.integers(1, 5, columns.size, dtype=np.uint8).astype(np.float32)
    starts = np.arange(len(truth) + 1, dtype=np.int32) * runs
    return sparse.csr_array((counts, columns.ravel(), starts), (len(truth), width))


def drawn_up(name: str, n: int, rng) -> tuple[dict, np.ndarray]:
    """A real set of counts with ``n`` rows. Each takes half the counts of two cells of one type."""
    case = data.read(name)
    first = rng.integers(len(case.truth), size=n)
    order, sizes, truth = np.argsort(case.truth), np.bincount(case.truth), case.truth[first]
    second = order[(sizes.cumsum() - sizes)[truth] + rng.integers(sizes[truth])]
    views = {}
    for view, table in case.views.items():
        counts = sparse.csr_array(data.dense(table).astype(np.float32))
        views[view] = both = counts[first] + counts[second]
        both.data[:] = rng.binomial(both.data.astype(int), 0.5)
        both.eliminate_zeros()
    return views, truth
