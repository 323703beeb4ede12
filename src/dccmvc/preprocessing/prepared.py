"""Rows of all views in one array, as the model takes them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dccmvc import matrices as m


@dataclass(frozen=True)
class Prepared:
    """Attributes:
    x: ``(views, rows, columns)`` in float32; zero in absent rows and past a view's width.
    present: ``(views, rows)``.
    widths: Each view's number of columns.
    rest: ``(views, rows)``: the squared length of what ``x`` leaves out of each row.
    known: ``(views, rows)``: the share of a view's signal that a row's cells tell; 1 for a row
        without gaps and 0 for an absent one.
    """

    x: np.ndarray
    present: np.ndarray
    widths: list[int]
    rest: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, present: np.ndarray, widths: list[int]) -> Prepared:
        """Rows that have no gaps and leave nothing out."""
        return cls(x, present, widths, np.zeros(present.shape, "f"), present.astype("f"))

    def __len__(self) -> int:
        return self.x.shape[1]

    def __getitem__(self, rows: np.ndarray) -> Prepared:
        x, present, rest, known = (own.take(rows, axis=1) for own in self._arrays)
        return Prepared(x, present, self.widths, rest, known)

    @property
    def views(self) -> list[np.ndarray]:
        return [x[:, :width] for x, width in zip(self.x, self.widths, strict=True)]

    @property
    def seen(self) -> np.ndarray:
        """Marks the views that any row has."""
        return np.asarray(self.present.any(axis=1))

    def only(self, present: np.ndarray) -> Prepared:
        """With just these of its rows present in each view."""
        if (present == self.present).all():
            return self
        x, _, rest, known = self._arrays
        return Prepared(
            x * present[..., None], present, self.widths, rest * present, known * present
        )

    def spaced(self, limit: int) -> np.ndarray:
        """The positions of about ``limit`` rows, with a fair number of each view's."""
        rows = [np.flatnonzero(has)[m.spaced(has.sum(), limit // 10)] for has in self.present]
        few = [own for own, has in zip(rows, self.present, strict=True) if has.mean() < 0.1]
        return np.unique(np.hstack([m.spaced(len(self), limit), *few]))

    @staticmethod
    def join(parts: list[Prepared]) -> Prepared:
        each = zip(*(part._arrays for part in parts), strict=True)
        x, present, rest, known = (np.concatenate(arrays, axis=1) for arrays in each)
        return Prepared(x, present, parts[0].widths, rest, known)

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.x, self.present, self.rest, self.known
