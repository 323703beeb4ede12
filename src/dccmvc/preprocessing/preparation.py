"""Prepare all views at once: transform each, take the batches out, and stack them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dccmvc import matrices as m
from dccmvc import parallel
from dccmvc.errors import InputError
from dccmvc.preprocessing.alignment import Correction, Effect
from dccmvc.preprocessing.detection import tame
from dccmvc.preprocessing.prepared import Prepared
from dccmvc.preprocessing.transform import Scores, ViewTransform
from dccmvc.views import Batches, Block, Schema, Views

COLUMN_SPREAD = 0.55  # the usual deviation of a column, in views that keep their columns
SPARE_AXES = 0.2  # the share of axes that batches may take up; with more, they are fitted anew
BATCH_ROWS = 2000  # of a new batch, to estimate its effect from


@dataclass(frozen=True)
class Preparation:
    """The fitted way from raw rows to the model's input: ``(corrected scores - centre) / scale``.

    Attributes:
        scales: For each view, what gives its rows a mean square length of 1.
        lengths: The usual length that each view's rows are then given.
        corrections: One for each column of ``batch``, in the order in which they apply. A fit
            without batches has one that knows no batch yet.
        max_length: A row is cut back to this many times the usual length.
    """

    transforms: dict[str, ViewTransform]
    centres: np.ndarray
    scales: np.ndarray
    lengths: np.ndarray
    corrections: tuple[Correction, ...] = ()
    max_length: float = 5.0

    @classmethod
    def fit(
        cls,
        blocks: Mapping[str, Block],
        schemas: Mapping[str, Schema],
        kinds: Mapping[str, str],
        components: int | None,
        batches: Batches,
    ) -> tuple[Preparation, Prepared]:
        """Fit on a sample of rows, and return them prepared.

        Args:
            components: How many principal components a view keeps. With None, it keeps its
                columns.
        """
        if empty := [name for name, block in blocks.items() if not block.present.any()]:
            raise InputError(f"View {empty[0]!r} has no values: every cell is missing. Drop it.")
        tamed = dict(zip(blocks, parallel.each(tame, blocks.values()), strict=True))
        is_usual = np.array([block.present for block in tamed.values()])

        def one(name: str, groups: np.ndarray) -> tuple[ViewTransform, Scores]:
            usual = tamed[name]
            transform, scores = ViewTransform.fit(
                usual.values, kinds[name], components, groups[usual.present], schemas[name]
            )
            is_whole = usual is blocks[name]
            return transform, scores if is_whole else transform.scores(blocks[name].values)

        def attempt(groups: np.ndarray) -> tuple[dict[str, ViewTransform], Prepared]:
            fitted = parallel.each(partial(one, groups=groups), blocks)
            transforms, scores = (
                dict(zip(blocks, own, strict=True)) for own in zip(*fitted, strict=True)
            )
            return transforms, _stack(transforms, scores, blocks)

        transforms, raw = attempt(np.zeros(is_usual.shape[1], int))
        corrections, aligned = _aligned(raw, is_usual, batches)
        groups = _moved_groups(corrections, batches)
        if (
            components
            and groups.max() > SPARE_AXES * components
            and components <= max(raw.widths) + 1
        ):
            transforms, raw = attempt(groups)
            corrections, aligned = _aligned(raw, is_usual, batches)
        centres, scales = _moments(aligned.only(is_usual))
        lengths = np.ones_like(scales) if components else COLUMN_SPREAD * np.sqrt(raw.widths)
        self = cls(transforms, centres, scales, lengths.astype(np.float32), corrections)
        return self, self._standardise(aligned)

    def with_anchors(self, data: Prepared) -> Preparation:
        """Ready for new batches. Without any at the fit, they are laid on these prepared rows."""
        if self.corrections:
            return self
        x = data.x * (self.scales / self.lengths)[:, None, None] + self.centres[:, None]
        rest = data.rest * np.square(self.scales)[:, None]
        scores = replace(data, x=x * data.present[..., None], rest=rest)
        return replace(self, corrections=(Correction.empty(scores, self.scales),))

    @property
    def widths(self) -> list[int]:
        return [transform.width for transform in self.transforms.values()]

    @property
    def batch_names(self) -> dict[str, list[str]]:
        """The batches that it knows, by their column."""
        return {own.column: list(own.effects) for own in self.corrections if own.effects}

    def __call__(self, blocks: Mapping[str, Block], batch: np.ndarray) -> Prepared:
        """Prepare rows of any of the views.

        Args:
            batch: Positions in ``batch_names``, ``(rows, columns)``. With fewer columns, the later
                corrections are left out.
        """
        return self._standardise(self._corrected(blocks, batch))

    def uncorrected(self, blocks: Mapping[str, Block]) -> Prepared:
        """Rows on the model's scale, with their batches left in."""
        whole = replace(self, max_length=np.inf)
        return whole(blocks, np.zeros((0, 0), int))

    def invert(self, name: str, x: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """One view's prepared rows, back in its own units."""
        v, transform = list(self.transforms).index(name), self.transforms[name]
        present = np.outer(np.arange(len(self.scales)) == v, np.ones(len(x), bool))
        scores = x * (self.scales[v] / self.lengths[v]) + self.centres[v]
        data = Prepared.of(scores * present[..., None], present, self.widths)
        for correction, codes in reversed(list(zip(self.corrections, batch.T, strict=False))):
            data = correction.invert(data, codes)
        return transform.invert(data.views[v])

    def covering(self, views: Views, batches: Batches) -> tuple[Preparation, np.ndarray]:
        """A preparation that knows these samples' batches too, and their positions in it.

        An effect that is not known yet is estimated from the batch's own rows.
        """
        given = np.array([name in views for name in self.transforms])
        corrections, codes = list(self.corrections), batches.codes.copy()
        for c, (column, names) in enumerate(zip(batches.columns, batches.names, strict=True)):
            if c == len(corrections):
                corrections.append(replace(corrections[0], effects={}))
            own = replace(corrections[c], column=column)
            for b, rows in m.members(batches.codes[:, c]):
                effect: Effect | None = own.effects.get(names[b])
                if effect is None or (given & ~effect.seen).any():
                    rows = rows[m.spaced(len(rows), BATCH_ROWS)]
                    so_far = replace(self, corrections=tuple(corrections))
                    own = own.knowing(
                        names[b], so_far._corrected(views.take(rows), codes[rows, :c])
                    )
            positions = {name: b for b, name in enumerate(own.effects)}
            codes[:, c] = np.array([positions.get(name, -1) for name in names])[codes[:, c]]
            corrections[c] = own
        return replace(self, corrections=tuple(corrections)), codes

    def _corrected(self, blocks: Mapping[str, Block], batch: np.ndarray) -> Prepared:
        given = {name: block for name, block in blocks.items() if block.values.shape[0]}
        scores = {name: self.transforms[name].scores(b.values) for name, b in given.items()}
        data = _stack(self.transforms, scores, blocks)
        for correction, codes in zip(self.corrections, batch.T, strict=False):
            data = correction(data, codes)
        return data

    def _standardise(self, data: Prepared) -> Prepared:
        x = data.x - self.centres[:, None]
        length = np.sqrt(np.einsum("vij,vij->vi", x, x))
        scales = np.maximum(self.scales[:, None], length / self.max_length)
        x *= (data.present * self.lengths[:, None] / scales)[..., None]
        return replace(data, x=x, rest=data.rest / np.square(self.scales)[:, None])


def _stack(
    transforms: Mapping[str, ViewTransform],
    scores: Mapping[str, Scores],
    blocks: Mapping[str, Block],
) -> Prepared:
    n, widths = len(next(iter(blocks.values())).present), [t.width for t in transforms.values()]
    x = np.zeros((len(widths), n, max(widths)), np.float32)
    present, (rest, known) = np.zeros(x.shape[:2], bool), np.zeros((2, *x.shape[:2]), np.float32)
    for v, name in enumerate(transforms):
        if name in scores:
            present[v] = blocks[name].present
            rows = slice(None) if len(scores[name].x) == n else present[v]
            x[v, rows, : widths[v]], rest[v, rows], known[v, rows] = scores[name]
    return Prepared(x, present, widths, rest, known)


def _aligned(
    data: Prepared, is_usual: np.ndarray, batches: Batches
) -> tuple[tuple[Correction, ...], Prepared]:
    """Each grouping's correction, fitted on what those before it leave, and what is left."""
    corrections = []
    for column, names, codes in zip(batches.columns, batches.names, batches.codes.T, strict=True):
        corrections.append(Correction.fit(column, data.only(is_usual), codes, names))
        data = corrections[-1](data, codes)
    return tuple(corrections), data


def _moved_groups(corrections: tuple[Correction, ...], batches: Batches) -> np.ndarray:
    """A number for each batch that has an effect, in the finest grouping with any; else 0."""
    groups = np.zeros(len(batches.codes), int)
    for correction, codes in zip(corrections, batches.codes.T, strict=True):
        is_moved = np.array([not effect.is_none for effect in correction.effects.values()])
        groups = (is_moved.cumsum() * is_moved)[codes] if is_moved.any() else groups
    return groups


def _moments(data: Prepared) -> tuple[np.ndarray, np.ndarray]:
    """Each view's mean, and its spread about that."""
    means = np.array([x[has].mean(axis=0) for x, has in zip(data.x, data.present, strict=True)])
    squares = (np.square(data.x - means[:, None]).sum(axis=2) * data.present).sum(1, float)
    squares /= data.present.sum(axis=1)
    return means, np.sqrt(np.where(squares > 1e-10, squares, 1)).astype(np.float32)
