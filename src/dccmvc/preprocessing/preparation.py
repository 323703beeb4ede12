"""Prepare all views at once: transform each, take the batches out, and stack them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples
from dccmvc.preprocessing import batches
from dccmvc.preprocessing.detection import tame
from dccmvc.preprocessing.transform import Scores, ViewTransform
from dccmvc.views import Block, Schema, Views

COLUMN_SPREAD = 0.55  # the usual deviation of a column, in views that keep their columns


@dataclass(frozen=True)
class Prepared:
    """Rows as the model takes them.

    Attributes:
        x: ``(views, rows, columns)`` in float32; zero in absent rows and past a view's width.
        present: ``(views, rows)``.
        widths: Each view's number of columns.
        rest: ``(views, rows)``: the squared length of what ``x`` leaves out of each row. None with
            batches, whose shifts it would hold.
    """

    x: np.ndarray
    present: np.ndarray
    widths: list[int]
    rest: np.ndarray | None = None

    def __len__(self) -> int:
        return self.x.shape[1]

    def __getitem__(self, rows: np.ndarray) -> Prepared:
        x, present = self.x.take(rows, axis=1), self.present.take(rows, axis=1)
        return Prepared(x, present, self.widths, None if self.rest is None else self.rest[:, rows])

    @property
    def views(self) -> list[np.ndarray]:
        return [x[:, :width] for x, width in zip(self.x, self.widths, strict=True)]

    def spaced(self, limit: int) -> np.ndarray:
        """The positions of about ``limit`` rows, with a fair number of each view's."""
        rows = [np.flatnonzero(has)[m.spaced(has.sum(), limit // 10)] for has in self.present]
        few = [own for own, has in zip(rows, self.present, strict=True) if has.mean() < 0.1]
        return np.unique(np.hstack([m.spaced(len(self), limit), *few]))

    @staticmethod
    def join(parts: list[Prepared]) -> Prepared:
        x = np.concatenate([part.x for part in parts], axis=1)
        rests = [part.rest for part in parts if part.rest is not None]
        present = np.hstack([part.present for part in parts])
        return Prepared(x, present, parts[0].widths, np.hstack(rests) if rests else None)


@dataclass(frozen=True)
class Preparation:
    """The fitted way from raw rows to the model's input: ``(scores - shift) / scale``.

    Attributes:
        scales: For each view, what gives its rows a mean square length of 1.
        shifts: ``(views, batches, columns)``: each batch's centre, or the one centre of all rows.
            NaN where a batch has had no rows of a view.
        lengths: The usual length that each view's rows are then given.
        batch_names: None for a fit without batches.
        anchors: Centres of the aligned rows, on which a new batch is laid.
        max_length: A row is cut back to this many times the usual length.
    """

    transforms: dict[str, ViewTransform]
    scales: np.ndarray
    shifts: np.ndarray
    lengths: np.ndarray
    batch_names: list[str] | None = None
    anchors: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    max_length: float = 5.0

    @classmethod
    def fit(
        cls,
        blocks: Mapping[str, Block],
        schemas: Mapping[str, Schema],
        kinds: Mapping[str, str],
        components: int | None,
        batch: np.ndarray,
        batch_names: list[str] | None,
        seed: int,
    ) -> tuple[Preparation, Prepared]:
        """Fit on a sample of rows, and return them prepared.

        Args:
            components: How many principal components a view keeps. With None, it keeps its
                columns.
            batch: Each row's position in ``batch_names``; zeros where there are none.
        """
        transforms, scores, usable_rows = {}, {}, []
        for name, block in blocks.items():
            if not block.present.any():
                raise InputError(f"View {name!r} has no values: every cell is missing. Drop it.")
            usual = tame(block)
            transforms[name], own = ViewTransform.fit(
                usual.values, kinds[name], components, batch[usual.present], schemas[name]
            )
            scores[name] = own if usual is block else transforms[name].with_rest(block.values)
            usable_rows.append(usual.present)
        width = max(transform.width for transform in transforms.values())
        ones = np.ones(len(blocks), np.float32)
        self = cls(transforms, ones, np.zeros((len(blocks), 1, width)), ones)
        raw = self._stack(scores, blocks)
        usable = replace(raw, present=np.array(usable_rows))
        shifts, scales = _moments(usable, batch, len(batch_names or [""]))
        lengths = np.ones_like(scales) if components else COLUMN_SPREAD * np.sqrt(self.widths)
        self = replace(
            self,
            scales=scales,
            shifts=shifts,
            batch_names=batch_names,
            lengths=lengths.astype(np.float32),
        )
        if batch_names:
            moved, anchors = batches.align(*self._side_by_side(usable), batch, seed)
            shifts[:, : len(moved)] = np.where(
                np.isnan(shifts[:, : len(moved)]), np.nan, self._by_view(moved)
            )
            self = replace(self, anchors=anchors)
        return self, self._standardise(raw, batch)

    @property
    def widths(self) -> list[int]:
        return [transform.width for transform in self.transforms.values()]

    def __call__(self, blocks: Mapping[str, Block], batch: np.ndarray) -> Prepared:
        """Prepare rows of any of the views. ``batch`` holds positions in ``batch_names``."""
        return self._standardise(self._scores(blocks), batch)

    def invert(self, name: str, x: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """One view's prepared rows, back in its own units."""
        v, transform = list(self.transforms).index(name), self.transforms[name]
        scores = x * (self.scales[v] / self.lengths[v]) + np.nan_to_num(self.shifts[v, batch])
        return transform.invert(scores[:, : transform.width])

    def covering(
        self, views: Views, batch: np.ndarray, names: list[str]
    ) -> tuple[Preparation, np.ndarray]:
        """A preparation that knows these samples' batches too, and their numbers in it.

        A shift that is not known yet is estimated from the batch's own rows.
        """
        known = list(dict.fromkeys([*(self.batch_names or ()), *names]))
        extra = ((0, 0), (0, len(known) - self.shifts.shape[1]), (0, 0))
        shifts = np.pad(self.shifts, extra, constant_values=np.nan)
        batch = np.array([known.index(name) for name in names])[batch]
        given = np.array([name in views for name in self.transforms])
        for b in np.unique(batch):
            unknown = np.isnan(shifts[:, b, 0])
            if not (unknown & given).any():
                continue
            rows = np.flatnonzero(batch == b)
            raw = self._scores(views.take(rows[m.spaced(len(rows), 2000)]))
            counts = raw.present.sum(axis=1)
            if (few := unknown & (counts > 0) & (counts < batches.MIN_ROWS)).any():
                name, others = list(self.transforms)[few.argmax()], known[:b] + known[b + 1 :]
                raise InputError(
                    f"Batch {known[b]!r} has {counts[few.argmax()]} row(s) in view {name!r}: too "
                    f"few to estimate its shift from. Give at least {batches.MIN_ROWS} of its "
                    f"rows, or count them to another batch: {examples(others)}."
                )
            if (new := unknown & (counts > 0)).any():
                moved = batches.slide(*self._side_by_side(raw), self.anchors)
                shifts[new, b] = self._by_view(moved[None])[new, 0]
        return replace(self, shifts=shifts, batch_names=known), batch

    def _scores(self, blocks: Mapping[str, Block]) -> Prepared:
        given = {name: block for name, block in blocks.items() if block.values.shape[0]}
        scores = {name: self.transforms[name].with_rest(b.values) for name, b in given.items()}
        return self._stack(scores, blocks)

    def _stack(self, scores: Mapping[str, Scores], blocks: Mapping[str, Block]) -> Prepared:
        n = len(next(iter(blocks.values())).present)
        x = np.zeros((len(self.transforms), n, self.shifts.shape[2]), np.float32)
        present, rest = np.zeros(x.shape[:2], bool), np.zeros(x.shape[:2], np.float32)
        for v, name in enumerate(self.transforms):
            if name in scores:
                present[v] = blocks[name].present
                own, left = scores[name]
                rows = slice(None) if len(own) == n else present[v]
                x[v, rows, : own.shape[1]], rest[v, rows] = own, left
        return Prepared(x, present, self.widths, rest)

    def _standardise(self, raw: Prepared, batch: np.ndarray) -> Prepared:
        shifts = np.where(np.isnan(self.shifts), 0, self.shifts).astype(np.float32)
        x = raw.x - (shifts if shifts.shape[1] == 1 else shifts[:, batch])
        length = np.sqrt(np.einsum("vij,vij->vi", x, x))
        scales = np.maximum(self.scales[:, None], length / self.max_length)
        x *= (raw.present * self.lengths[:, None] / scales)[..., None]
        if self.batch_names or raw.rest is None:
            return replace(raw, x=x, rest=None)
        return replace(raw, x=x, rest=raw.rest / np.square(self.scales)[:, None])

    def _side_by_side(self, raw: Prepared) -> tuple[np.ndarray, np.ndarray]:
        x = np.hstack([z / scale for z, scale in zip(raw.views, self.scales, strict=True)])
        return x, np.repeat(raw.present, raw.widths, axis=0).T.astype(np.float32)

    def _by_view(self, joined: np.ndarray) -> np.ndarray:
        shifts = np.zeros((len(self.scales), len(joined), self.shifts.shape[2]), np.float32)
        for v, part in enumerate(np.split(joined, np.cumsum(self.widths)[:-1], axis=1)):
            shifts[v, :, : part.shape[1]] = part * self.scales[v]
        return shifts


def _moments(raw: Prepared, batch: np.ndarray, n_batches: int) -> tuple[np.ndarray, np.ndarray]:
    """Each view's mean in each batch that has enough rows, and its spread about those means."""
    means = np.full((len(raw.x), n_batches, raw.x.shape[2]), np.nan, np.float32)
    scales = np.ones(len(raw.x), np.float32)
    for v, (x, present) in enumerate(zip(raw.x, raw.present, strict=True)):
        squares = 0.0
        for b in np.unique(batch[present]):
            own = x[present & (batch == b)]
            mean = own.mean(axis=0)
            squares += float(np.square(own - mean).sum())
            if n_batches == 1 or len(own) >= batches.MIN_ROWS:
                means[v, b] = mean
        scales[v] = np.sqrt(squares / present.sum()) if squares > 1e-10 * present.sum() else 1
    return means, scales
