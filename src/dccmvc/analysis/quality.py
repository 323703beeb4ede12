"""How well clusters are parted, without labels."""

import numpy as np

from dccmvc.matrices import spaced
from dccmvc.model.fitted import Model, Samples

MAX_ROWS = 2000


def silhouette(model: Model, samples: Samples) -> float:
    """From -1 to 1, on at most 2,000 rows. Two rows are compared on the views that both have.

    It is taken in the prepared views.
    """
    from sklearn.metrics import silhouette_score
    from sklearn.metrics.pairwise import nan_euclidean_distances

    data = samples.prepared(spaced(samples.views.n_rows, MAX_ROWS))
    data = data[np.flatnonzero(data.present.any(axis=0))]
    labels = model.assign(data)[0]
    if not 1 < len(np.unique(labels)) < len(labels):
        return 0.0
    known = np.repeat(data.present, data.widths, axis=0).T
    distances = nan_euclidean_distances(np.where(known, np.hstack(data.views), np.nan))
    distances = np.nan_to_num(distances, nan=np.nanmean(distances))
    return float(silhouette_score(distances, labels, metric="precomputed"))
