"""How far a row lies from every cluster."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc.preprocessing import Prepared

MARGIN = 1.5  # on the squared distance that 99 % of the training rows stay within


@dataclass(frozen=True)
class Extents:
    """Where each cluster lies in each prepared view.

    Attributes:
        centres: ``(views, clusters, columns)``.
        reaches: The squared distance up to which a row is like the cluster, ``(views, clusters)``.
    """

    centres: np.ndarray
    reaches: np.ndarray

    @classmethod
    def fit(cls, data: Prepared, labels: np.ndarray, k: int) -> Extents:
        centres = np.zeros((len(data.x), k, data.x.shape[2]), np.float32)
        reaches = np.ones((len(data.x), k), np.float32)
        for v, rows in enumerate(data.present):
            x, own = data.x[v, rows], labels[rows]
            sizes = np.bincount(own, minlength=k)
            members = (own == np.arange(k)[:, None]).astype(np.float32)
            centres[v] = members @ x / np.maximum(sizes, 1)[:, None]
            distances = np.square(x - centres[v, own]).sum(axis=1) + 1e-4
            # A small cluster's spread is mostly taken from that of all.
            spreads = (np.bincount(own, distances, k) + 10 * distances.mean()) / (sizes + 9)
            reaches[v] = spreads * MARGIN * np.quantile(distances / spreads[own], 0.99)
        return cls(centres, reaches)

    def novelty(self, data: Prepared) -> np.ndarray:
        """Above 1, one of the row's views lies beyond the reach of every cluster."""
        distances = (
            np.square(data.x).sum(axis=2)[..., None]
            - 2 * data.x @ self.centres.mT
            + np.square(self.centres).sum(axis=2)[:, None]
        )
        return ((distances / self.reaches[:, None]).min(axis=2) * data.present).max(axis=0).clip(0)
