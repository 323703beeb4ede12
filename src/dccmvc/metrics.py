"""Agreement between true classes and clusters. Nothing that trains sees the classes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from dccmvc.errors import InputError
from dccmvc.views import Rows, by_sample


def _known(truth: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Integer codes of both labelings, on the rows whose true class is not missing."""
    if isinstance(truth, pd.Series) and isinstance(labels, pd.Series):
        # Results for samples without IDs have the default index too, under the name "id".
        truth = by_sample("truth", truth, Rows.of("the clustered rows", _unnamed(labels.index)))
    classes = pd.factorize(np.asarray(truth, dtype=object).ravel())[0]
    clusters = pd.factorize(np.asarray(labels).ravel())[0]
    if len(classes) != len(clusters):
        raise InputError(f"Got {len(classes)} true labels for {len(clusters)} clustered rows.")
    known = classes >= 0
    if not known.any():
        raise InputError("No row has a true label, so there is nothing to score.")
    return classes[known], clusters[known]


def _unnamed(index: pd.Index) -> pd.Index:
    return index.rename(None) if isinstance(index, pd.RangeIndex) else index


def is_right(truth: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """Whether each row with a true class is in that class's cluster, under the best matching."""
    classes, clusters = _known(truth, labels)
    matched = np.full(clusters.max() + 1, -1)
    rows, columns = linear_sum_assignment(contingency_matrix(classes, clusters), maximize=True)
    matched[np.unique(clusters)[columns]] = rows
    return matched[clusters] == classes


def accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """ACC: the share of rows that are right under the best one-to-one matching.

    >>> accuracy(["a", "a", "b", "b"], [1, 1, 1, 0])
    0.75
    """
    return float(is_right(truth, labels).mean())


def purity(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of rows that belong to their cluster's most common class."""
    table = contingency_matrix(*_known(truth, labels))
    return float(table.max(axis=0).sum() / table.sum())


def nmi(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information over the arithmetic mean of the two entropies."""
    return float(normalized_mutual_info_score(*_known(truth, labels)))


def ari(truth: ArrayLike, labels: ArrayLike) -> float:
    """The adjusted Rand index: 1 for the same partition, about 0 for chance."""
    return float(adjusted_rand_score(*_known(truth, labels)))


def scores(truth: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """ACC, NMI, purity and ARI. Rows whose true label is None or NaN are left out.

    Two Series are matched by ID, as a ``batch`` is to the samples; all else goes by position.
    """
    measures = {"ACC": accuracy, "NMI": nmi, "purity": purity, "ARI": ari}
    return {name: measure(truth, labels) for name, measure in measures.items()}
