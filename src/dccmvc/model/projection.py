"""One embedding of all views, in which no label has a say."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc.drafting import Lenses
from dccmvc.preprocessing import Prepared, ViewTransform

COMPONENTS = 40
FIT_ROWS = 3000
# A view's weight is at most its share of the rows to this power: those that lack it are spread less
# about their groups than the others, and would be each other's neighbours for that alone.
FAIRNESS = 4


@dataclass(frozen=True)
class Projection:
    """The principal components of the views side by side. An absent view is a gap like any other.

    Attributes:
        maps: Each view's lens times the root of its weight, ``(views, columns, columns)``.
    """

    maps: np.ndarray
    transform: ViewTransform

    @classmethod
    def fit(cls, data: Prepared, lenses: Lenses) -> Projection:
        maps = np.eye(data.x.shape[2]) if lenses.maps is None else lenses.maps
        shares = (data.present.sum(axis=1) / data.present.sum(axis=1).max()) ** FAIRNESS
        weights = np.minimum(lenses.weights, shares * (lenses.weights * shares).max())
        maps = (np.sqrt(weights)[:, None, None] * maps).astype(np.float32)
        joined = _joined(data[data.spaced(FIT_ROWS)], maps)
        return cls(maps, ViewTransform.fit(joined, "embedding", COMPONENTS)[0])

    def __call__(self, data: Prepared) -> np.ndarray:
        return self.transform(_joined(data, self.maps))


def _joined(data: Prepared, maps: np.ndarray) -> np.ndarray:
    x = data.x @ maps
    x[~data.present] = np.nan
    return np.hstack([own[:, :width] for own, width in zip(x, data.widths, strict=True)])
