"""Choose the rows to train on, so that a rare group keeps enough of them to be found."""

import numpy as np
from sklearn.cluster import KMeans

from dccmvc.matrices import row_norms, spaced
from dccmvc.preprocessing import Prepared

CELLS = 64


def keeping_rare(pool: Prepared, size: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of ``size`` rows of the pool.

    A coarse k-means cuts the pool into cells. A rare group either gets a cell of its own or lies
    far from every centre, so a tenth of the sample is spread evenly over the cells and a tenth
    favours far rows. The rest is uniform.
    """
    points = np.hstack(pool.views)
    model = KMeans(CELLS, n_init=1, max_iter=10, random_state=rng.integers(2**31))
    cells = model.fit(points[spaced(len(points), 4000)]).predict(points)
    far = row_norms(points - model.cluster_centers_[cells]).astype(float) ** 6 + 1e-30
    even = 1 / np.bincount(cells)[cells]
    chance = 0.8 / len(points) + 0.1 * even / even.sum() + 0.1 * far / far.sum()
    return np.sort(np.argpartition(rng.exponential(size=len(points)) / chance, size)[:size])
