"""A map of neighbours, by t-SNE."""

import numpy as np

from dccmvc.matrices import spaced

MAP_ROWS = 2000  # are mapped, and the rest placed by their neighbours among these
RARE_SHARE = 0.25  # of them are the rows that the others stand for worst
PERPLEXITY = 30
STEPS = 100, 200  # with more attraction, and then with the usual
LEAST_ROWS = 8


def lay_out(embedding: np.ndarray) -> np.ndarray:
    """Each row's place in the plane. Nothing but the embedding has a say."""
    from sklearn.neighbors import NearestNeighbors

    points = np.pad(embedding - embedding.mean(axis=0), ((0, 0), (0, 2)))
    points += np.random.default_rng(0).normal(0, 1e-4 * points.std() + 1e-12, points.shape)
    if len(points) <= MAP_ROWS:
        return _mapped(points)

    def nearest(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        return (
            NearestNeighbors(n_neighbors=count, algorithm="brute")
            .fit(points[rows])
            .kneighbors(points)
        )

    rows = spaced(len(points), int(MAP_ROWS * (1 - RARE_SHARE)))
    farthest = np.argsort(-nearest(rows, 1)[0][:, 0])
    rows = np.union1d(rows, farthest[: MAP_ROWS - len(rows)])
    mapped = _mapped(points[rows])
    distances, near = nearest(rows, 5)
    around = mapped[near]
    # Neighbours that lie far from the nearest one on the map would pull a row into a gap.
    apart = np.square(around - around[:, :1]).sum(axis=2)
    weights = np.exp(-apart / (4 * np.median(apart[:, 1:]) + 1e-12)) / (distances + 1e-12)
    return (weights[:, None] @ around)[:, 0] / weights.sum(axis=1, keepdims=True)


def _mapped(points: np.ndarray) -> np.ndarray:
    from openTSNE import TSNE

    start = points @ np.linalg.eigh(points.T @ points)[1][:, :-3:-1]
    if len(points) < LEAST_ROWS:
        return start
    model = TSNE(
        perplexity=min(PERPLEXITY, (len(points) - 1) / 3),
        early_exaggeration_iter=STEPS[0],
        n_iter=STEPS[1],
        exaggeration=1.2,
        initialization=1e-4 * start / start[:, 0].std(),
        neighbors="exact",
        negative_gradient_method="bh",
        theta=0.8,
        random_state=0,
    )
    return np.asarray(model.fit(points))
