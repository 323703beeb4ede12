"""Make confidence mean something for any subset of the views, without labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor

from dccmvc.matrices import Matrix, spaced

ROWS = 1000
SHARPEST = 0.1  # the least softness


@dataclass(frozen=True)
class Softness:
    """What ``log q(s)`` is divided by, for each subset of the views.

    A product of experts counts what the views have in common several times, and so is too sure,
    while one view of it is too shy. The log softness of a subset is the weighted mean of its
    views' own, moved towards that of all views as the log of its effective number of views grows.

    Attributes:
        alone: The softness of each view by itself, or one for all.
        together: That of all views.
    """

    alone: Sequence[float] = (1.0,)
    together: float = 1.0

    def __call__(self, mask: Tensor, weights: Tensor) -> Tensor:
        """``(rows, 1)``, from which views the rows have, ``(V, rows)``, and the views' weights."""
        weights = weights.double().clamp(min=1e-6)[:, None]
        alone = weights.new_tensor(self.alone).log()[:, None]

        def pooled(own: Tensor) -> tuple[Tensor, Tensor]:
            shares = own / own.sum(0)
            return (shares * alone).sum(0), -shares.square().sum(0).log()

        mean, count = pooled((mask + (mask.sum(0) == 0)) * weights)
        mean_of_all, count_of_all = pooled(weights)
        part = (count / count_of_all.clamp(min=1e-12)).clamp(0, 1)
        return (mean + part * (np.log(self.together) - mean_of_all)).exp()[:, None]


def calibrate(
    joint: Callable[[np.ndarray, np.ndarray], np.ndarray],
    present: np.ndarray,
    weights: Tensor,
    walk: Matrix,
) -> Softness:
    """The softness at which mean confidence matches agreement with neighbours.

    From one view as from all, rows are then on average as confident as the share of their nearest
    neighbours that all views put in the same cluster. Labels do not change.

    Args:
        joint: Gives ``log q(s)`` of the rows at some positions, from the views in a mask.
        present: Which views the rows have, ``(V, rows)``.
        walk: Each row's neighbours over all views, with weights that sum to 1.
    """
    log_all = joint(np.arange(present.shape[1]), present)
    members = np.eye(log_all.shape[1], dtype=np.float32)[log_all.argmax(axis=1)]

    def solve(rows: np.ndarray, mask: np.ndarray, build: Callable[[float], Softness]) -> float:
        log_q = torch.from_numpy(joint(rows, mask)).double()
        agreeing = (walk[rows] @ members)[np.arange(len(rows)), log_q.argmax(1).numpy()].sum()
        agreement = agreeing / (len(rows) + 0.5)  # never quite 1

        def gap(log_softness: float) -> float:
            softness = build(np.exp(log_softness))(torch.from_numpy(mask).float(), weights)
            return float((log_q / softness).softmax(1).amax(1).mean()) - agreement

        low, high = np.log([SHARPEST, len(present) + 1])
        if gap(low) <= 0 or gap(high) >= 0:
            return float(np.exp(low if gap(low) <= 0 else high))
        return float(np.exp(brentq(gap, low, high, xtol=0.01)))

    alone = []
    for only, has in zip(np.eye(len(present), dtype=bool), present, strict=True):
        rows = np.flatnonzero(has)[spaced(has.sum(), ROWS)]
        alone.append(solve(rows, np.outer(only, has[rows]), lambda own: Softness([own], own)))
    several = np.flatnonzero(present.sum(axis=0) > 1)
    if not len(several):
        return Softness(alone, float(np.mean(alone)))
    rows = several[spaced(len(several), ROWS)]
    return Softness(alone, solve(rows, present[:, rows], partial(Softness, alone)))
