"""A quick map that parts any number of clusters: place the centres, then the rows around them."""

import numpy as np

GAP = 0.5  # between clusters, where the largest has a radius of 1
ROUNDS = 150


def lay_out(embedding: np.ndarray, labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's place in the plane.

    A cluster is a disc whose area follows its size, and it shows its own two principal axes. A row
    in doubt is moved towards its second choice, as far as the middle of the gap.
    """
    used, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    members = [np.flatnonzero(labels == own) for own in range(len(used))]
    radii = np.sqrt(sizes / sizes.max()).clip(min=0.4)
    centres = _pack(_flatten(np.array([embedding[rows].mean(axis=0) for rows in members])), radii)
    offsets = np.zeros((len(labels), 2))
    for rows in members:
        flat = _flatten(embedding[rows])
        length = np.linalg.norm(flat, axis=1, keepdims=True) + 1e-12
        offsets[rows] = flat / length * np.tanh(0.7 * length)
    offsets *= radii[labels, None]
    if len(used) == 1:
        return offsets

    chances, rows = probabilities[:, used].astype(float), np.arange(len(labels))
    first = chances[rows, labels]
    chances[rows, labels] = -1
    doubt = (chances.max(axis=1) / first).clip(0, 1)[:, None]
    way = centres[chances.argmax(axis=1)] - centres[labels]
    border = way / np.linalg.norm(way, axis=1, keepdims=True) * (radii[labels, None] + GAP / 2)
    return centres[labels] + (1 - 0.7 * doubt) * offsets + 0.8 * doubt * border


def _flatten(points: np.ndarray) -> np.ndarray:
    """The first two principal components, scaled together to a mean square length of 1."""
    points = points - points.mean(axis=0)
    axes = np.linalg.svd(points[:200], full_matrices=False)[2][:2]
    flat = np.zeros((len(points), 2))
    flat[:, : len(axes)] = points @ axes.T
    return flat / (np.sqrt(np.square(flat).sum(axis=1).mean()) + 1e-12)


def _pack(start: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Draw the discs together while pushing apart those that overlap; then only push."""
    wanted = radii[:, None] + radii + GAP
    np.fill_diagonal(wanted, 0)
    jitter = 1e-3 * np.exp(1j * np.arange(len(radii)))  # parts centres that coincide
    places = (start @ [1, 1j] + jitter) * np.linalg.norm(radii + GAP)
    for step in range(ROUNDS):
        apart = places[:, None] - places
        distance = np.abs(apart) + 1e-12
        places += 0.5 * (apart * ((wanted - distance).clip(min=0) / distance)).sum(axis=1)
        if step < 2 * ROUNDS / 3:
            places *= 0.985
    return np.column_stack([places.real, places.imag])
