"""Make confidence mean something, without labels."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from dccmvc.drafting import Draft, graphs
from dccmvc.drafting.partitions import one_hot
from dccmvc.matrices import spaced


def calibrate(posterior: np.ndarray, draft: Draft) -> float:
    """The divisor of ``log q(s)`` at which mean confidence matches agreement with neighbours.

    A product of experts counts what the views have in common several times, and so is too sure.
    Afterwards, rows are on average as confident as the share of their nearest neighbours, over all
    views, that are in their cluster. Labels do not change.
    """
    labels, rows = posterior.argmax(axis=1), spaced(len(posterior), 1000)
    agreement = (graphs.walk(draft.near.joined)[rows] @ one_hot(labels))[
        np.arange(len(rows)), labels[rows]
    ].mean()
    log_q = np.log(posterior[rows] + 1e-300)

    def gap(softness: float) -> float:
        return abs(np.exp(log_softmax(log_q / softness, axis=1).max(axis=1)).mean() - agreement)

    return float(
        minimize_scalar(gap, bounds=(1, len(draft.near.present) + 1), options={"xatol": 0.02}).x
    )
