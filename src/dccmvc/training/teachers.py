"""Where the targets of the cross-entropy come from. No teacher sees a true label."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from dccmvc.drafting import Draft
from dccmvc.drafting.partitions import one_hot
from dccmvc.matrices import unit_rows
from dccmvc.preprocessing import Prepared
from dccmvc.training.inference import TrainedNetwork


def draft_targets(draft: Draft) -> np.ndarray:
    """The neighbours' vote, squared: a row that the draft got wrong is not told to stay."""
    return _settled(np.square(draft.near.walk @ one_hot(draft.labels)), draft)


def revised_targets(draft: Draft, posterior: np.ndarray) -> np.ndarray:
    """The model's posterior of each row times that of its neighbours."""
    posterior = posterior.astype(np.float32)
    return _settled((draft.near.walk @ posterior + 1e-4) * (posterior + 1e-6), draft)


def _settled(votes: np.ndarray, draft: Draft) -> np.ndarray:
    """The votes as targets. As far as neighbours are mostly chance, the draft's labels stand."""
    share = np.float32(draft.merit.doubt)
    return (1 - share) * _rebalanced(votes, draft.sizes) + share * one_hot(draft.labels)


def _rebalanced(targets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Scale columns to the draft's cluster sizes (Sinkhorn), or large clusters would eat small."""
    targets = targets + 1e-9
    for _ in range(3):
        targets /= targets.sum(axis=1, keepdims=True)
        targets *= sizes / targets.mean(axis=0)
    return targets / targets.sum(axis=1, keepdims=True)


def k_means_targets(model: TrainedNetwork, data: Prepared, seed: int) -> np.ndarray:
    """k-means on all views' codes side by side, renumbered to match the model's clusters."""
    from sklearn.cluster import KMeans

    current = model.posterior(data)
    shared, private = model.encode(data)
    parts = []
    for own, other, rows in zip(shared, private, data.present, strict=True):
        parts += [np.where(rows[:, None], own, current)]
        parts += [unit_rows(other - other[rows].mean(axis=0)) * rows[:, None]]
    k = current.shape[1]
    found = np.eye(k)[KMeans(k, n_init=10, random_state=seed).fit_predict(np.hstack(parts))]
    return found[:, linear_sum_assignment(current.T @ found, maximize=True)[1]]
