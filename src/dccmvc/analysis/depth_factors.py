"""How counts are brought to one depth before they are compared."""

import numpy as np

from dccmvc import matrices as m
from dccmvc.kinds import KINDS
from dccmvc.preprocessing.transform import ViewTransform
from dccmvc.views import Matrix


def depth_factors(x: Matrix, transform: ViewTransform, usual: np.ndarray) -> np.ndarray | None:
    """What brings each row to the depth of the ``usual`` row; None if the view holds no counts.

    A bag's depth is its total. A few antibodies would swamp their total, so theirs is the geometric
    mean, as in the centred log ratio. A row with gaps is judged by the columns that it has.
    """
    scaler = transform.scaler
    if scaler.curve not in ("total", "log", "sign"):
        return None
    if (gaps := m.gaps(x)) is not None:
        x = m.fill_gaps(x, np.zeros_like(usual))

    def known(shares: np.ndarray) -> np.ndarray:
        lost = np.zeros(x.shape[0]) if gaps is None else gaps @ shares
        return 1 - lost / max(shares.sum(), 1e-12)

    if (offset := scaler.offset) is None:
        totals = m.summed(lambda part: part.sum(axis=1, dtype=float), x)
        return usual.sum() * known(usual) * m.reciprocal(totals)
    logs = m.map_cells(x, lambda values: np.log1p(values.clip(min=0))) @ offset
    due = scaler.level * known(offset * np.log1p(usual.clip(min=0)))
    return np.exp((due - logs) / known(offset).clip(min=1e-6))


def is_logged(transform: ViewTransform) -> bool:
    """Whether the view holds counts that came normalised, and so as logarithms."""
    kind = KINDS[transform.kind]
    return transform.scaler.curve == kind.if_normalised and (kind.variable or kind.offset)
