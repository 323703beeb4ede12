"""Names that a model keeps for its clusters, or has learnt from labelled rows."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from dccmvc import matrices as m
from dccmvc.preprocessing import Prepared
from dccmvc.training import TrainedNetwork

DOUBT = 0.5  # labelled rows' worth of belief that a cluster is something else
LOOSENESS = 10.0  # the inverse of the ridge on the readout
CODE_SIZE = 3.0  # of the shared code among the readout's inputs; a view's rows have about 1
STEPS = 100


@dataclass(frozen=True)
class Naming:
    """Attributes:
    n_clusters: The cut of the tree that the next two refer to.
    of_cluster: Each cluster's position in ``names``, or -1 if it has none.
    trust: For each cluster, a factor on its rows' confidence.
    readout: For learnt labels, from a row's views and shared code to the names' log odds.
    """

    names: list[Any]
    n_clusters: int
    of_cluster: np.ndarray
    trust: np.ndarray
    readout: np.ndarray | None = None

    @classmethod
    def of_clusters(cls, names: dict[int, Any], k: int) -> Naming:
        distinct = list(dict.fromkeys(names.values()))
        codes = np.array([distinct.index(names[c]) if c in names else -1 for c in range(k)])
        return cls(distinct, k, codes, np.ones(k))

    @classmethod
    def learn(
        cls,
        names: list[Any],
        codes: np.ndarray,
        data: Prepared,
        posterior: np.ndarray,
        network: TrainedNetwork,
    ) -> Naming:
        """Logistic regression from labelled rows, and from some of them by one view alone.

        Args:
            codes: The rows' positions in ``names``, each of which occurs.
            posterior: The rows' probabilities of the clusters.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        k = posterior.shape[1]
        counts = np.bincount(posterior.argmax(axis=1) * len(names) + codes, None, k * len(names))
        counts = counts.reshape(k, -1)
        parts, several = [(data, codes)], np.flatnonzero(data.present.sum(axis=0) > 1)
        for alone in np.eye(len(data.x), dtype=bool):
            rows = several[data.present[alone][0, several]]
            rows = rows[m.spaced(len(rows), max(100, len(rows) // len(alone) // 2))]
            if len(rows):  # less those for which this view alone would mislead
                own = data[rows].only(data[rows].present & alone[:, None])
                whole, part = (network.posterior(x).argmax(axis=1) for x in (data[rows], own))
                parts.append((own[np.flatnonzero(whole == part)], codes[rows][whole == part]))
        x = _inputs(Prepared.join([own for own, _ in parts]), network)
        sizes = np.ones(x.shape[1], np.float32)
        sizes[-network.n_clusters :] = CODE_SIZE
        readout = np.zeros((x.shape[1] + 1, len(names)), np.float32)
        if len(names) > 1:
            mean = x.mean(axis=0)
            regression = LogisticRegression(C=LOOSENESS, max_iter=STEPS, tol=3e-4)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                regression.fit((x - mean) * sizes, np.hstack([own for _, own in parts]))
            weights = regression.coef_.T * sizes[:, None]
            readout[:, -weights.shape[1] :] = np.vstack(
                [weights, regression.intercept_ - mean @ weights]
            )
        n = counts.sum(axis=1)
        return cls(names, k, np.where(n, counts.argmax(axis=1), -1), n / (n + DOUBT), readout)

    def __call__(
        self, data: Prepared, posterior: np.ndarray, network: TrainedNetwork
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position in ``names`` and its confidence; -1 and NaN where it has none."""
        clusters = posterior.argmax(axis=1)
        codes = self.of_cluster[clusters]
        if self.readout is None:
            confidence = (posterior * (self.of_cluster == codes[:, None])).sum(axis=1)
        else:
            logits = _inputs(data, network) @ self.readout[:-1] + self.readout[-1]
            known = data.known.sum(axis=0) / data.present.sum(axis=0).clip(1)
            shares = softmax(logits.astype(float) * known[:, None], axis=1)
            codes = np.where(codes < 0, -1, shares.argmax(axis=1))
            confidence = shares.max(axis=1) * self.trust[clusters]
        codes = np.where(data.present.any(axis=0), codes, -1)
        return codes, np.where(codes < 0, np.nan, confidence)

    def spelt(self, codes: np.ndarray) -> np.ndarray:
        return np.array([*self.names, None], dtype=object)[codes]


def _inputs(data: Prepared, network: TrainedNetwork) -> np.ndarray:
    """The prepared views, and the shared code, which spreads a few labels over their clusters."""
    code = np.sqrt(network.posterior(data))
    return np.hstack([*data.views, data.present.T, code], dtype=np.float32)
