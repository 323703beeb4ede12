"""How counts are brought to one depth before they are compared."""

import numpy as np

from dccmvc import matrices as m
from dccmvc.kinds import KINDS
from dccmvc.preprocessing.transform import ViewTransform
from dccmvc.views import Matrix


def depth_factors(x: Matrix, transform: ViewTransform, usual: np.ndarray) -> np.ndarray | None:
    """What brings each row to the depth of the ``usual`` row; None if the view holds no counts.

    A bag's depth is the total of its known cells. A few antibodies would swamp their total, so
    theirs is the geometric mean, as in the centred log ratio.
    """
    scaler = transform.scaler
    if scaler.curve not in ("total", "log", "sign"):
        return None
    if scaler.offset is not None:
        logs = m.map_cells(m.fill_gaps(x, usual), lambda values: np.log1p(values.clip(min=0)))
        return np.exp(scaler.level - logs @ scaler.offset)
    due = usual.sum() - (0 if (gaps := m.gaps(x)) is None else gaps @ usual)
    return due * m.reciprocal(m.weighted_sums(x, np.zeros_like(usual), np.ones(len(usual))))


def is_logged(transform: ViewTransform) -> bool:
    """Whether the view holds counts that came normalised, and so as logarithms."""
    kind = KINDS[transform.kind]
    return transform.scaler.curve == kind.if_normalised and (kind.variable or kind.offset)
