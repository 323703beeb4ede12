"""The effects of all batches of one grouping: fitted together, and extended to new batches."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.preprocessing.alignment import placing
from dccmvc.preprocessing.alignment.anchors import Anchors, Moments
from dccmvc.preprocessing.alignment.effects import Effect
from dccmvc.preprocessing.prepared import Prepared

SWEEPS = 4
LIKE_OTHERS = 4.0  # times the usual size of the effects that several groups bore out
NEAR = 1.0  # times the variance between groups: a shift that leaves a group nearest to its like
FAR = 6.0  # and one after which the nearest group is a matter of chance


@dataclass(frozen=True)
class Correction:
    """Attributes:
    column: The grouping's name.
    effects: By the batch's name.
    units: What each view's scores are divided by, for the anchors and effects.
    allowance: The size of effect that a batch gets without evidence from several groups.
    """

    column: str
    effects: dict[str, Effect]
    units: np.ndarray
    anchors: Anchors
    allowance: float = 0.0

    @classmethod
    def empty(cls, data: Prepared, units: np.ndarray) -> Correction:
        """For rows without batches, so that new batches can be laid on them."""
        return cls("batch", {}, units, Anchors.fit(_in_units(data, units)))

    @classmethod
    def fit(cls, column: str, data: Prepared, codes: np.ndarray, names: list[str]) -> Correction:
        """Lay the batches on each other one by one, and then each on all the others in turn."""
        units = _spread_within(data, codes) / _says(data, codes)
        parts = {b: _in_units(data[rows], units) for b, rows in m.members(codes)}
        parts = {b: part for b, part in parts.items() if part.present.any()}
        aligned, strays, allowance = _one_by_one(parts)
        anchors = Anchors.fit(Prepared.join(list(aligned.values())))
        effects = _in_turn(parts, aligned, strays, anchors)
        aligned = {b: effects[b].undone(part, anchors) for b, part in parts.items()}
        sums = sum(_moments(part, anchors) for part in aligned.values())
        unseen = Effect.none(anchors, np.zeros(len(units), bool))
        named = {name: effects.get(b, unseen) for b, name in enumerate(names)}
        return cls(column, named, units, replace(anchors, sums=np.asarray(sums)), allowance)

    def __call__(self, data: Prepared, codes: np.ndarray) -> Prepared:
        """The rows with their batches taken out. ``codes`` holds positions in ``effects``."""
        effects, x, rest = list(self.effects.values()), data.x.copy(), data.rest.copy()
        for b, rows in m.members(codes):
            part = effects[b].undone(_in_units(data[rows], self.units), self.anchors)
            rest[:, rows] = part.rest
            if not effects[b].is_none:
                x[:, rows] = part.x * self.units[:, None, None]
        return replace(data, x=x, rest=rest)

    def invert(self, data: Prepared, codes: np.ndarray) -> Prepared:
        effects, x = list(self.effects.values()), data.x.copy()
        for b, rows in m.members(codes):
            own = effects[b].done(_in_units(data[rows], self.units), self.anchors)
            x[:, rows] = own * self.units[:, None, None]
        return replace(data, x=x)

    def knowing(self, name: str, data: Prepared) -> Correction:
        """With the effect of one more batch, or of more of its views, from some of its rows.

        The anchors and what was known stay as they are.
        """
        data = _in_units(data[np.flatnonzero(data.present.any(axis=0))], self.units)
        effect = Effect.none(self.anchors, data.seen)
        near = _near(self.anchors, effect.seen)
        allowance = float(np.clip(self.allowance, near, FAR / NEAR * near))
        if len(data) and (found := placing.place(data, self.anchors, allowance)):
            effect = found[0]
        if old := self.effects.get(name):
            effect = Effect(
                np.where(old.seen[:, None, None], old.shifts, effect.shifts),
                np.where(old.seen, old.gains, effect.gains),
                np.where(old.seen, old.rests, effect.rests),
                old.seen | effect.seen,
            )
        return replace(self, effects=self.effects | {name: effect})


def _one_by_one(parts: dict[int, Prepared]) -> tuple[dict[int, Prepared], set[int], float]:
    """Each batch's aligned rows, the batches that nothing places, and the allowance.

    The reference is at first the batch that holds the most, and is summed up anew whenever it has
    doubled. Batches without evidence of their own wait until the others have shown what is usual.
    """
    first, *waiting = sorted(parts, key=lambda b: -_richness(parts[b]))
    aligned, sizes, allowance = {first: parts[first]}, list[float](), 0.0
    anchors, summed = Anchors.fit(parts[first]), len(parts[first])
    for is_last in (False, False, True):
        for b in list(waiting):
            if sum(map(len, aligned.values())) >= (1.001 if sizes and is_last else 2) * summed:
                joined = Prepared.join(list(aligned.values()))
                anchors, summed = Anchors.fit(joined), len(joined)
            if is_last:
                seen = parts[b].seen
                allowance = LIKE_OTHERS * float(np.median(sizes)) if sizes else _near(anchors, seen)
            if found := placing.place(parts[b], anchors, allowance):
                aligned[b] = found[0].undone(parts[b], anchors)
                sizes += [found[1]] * (not np.isnan(found[1]))
                waiting.remove(b)
        if waiting and len(joined := Prepared.join(list(aligned.values()))) > summed:
            anchors, summed = Anchors.fit(joined), len(joined)
    allowance = LIKE_OTHERS * float(np.median(sizes)) if sizes else 0.0
    return aligned | {b: parts[b] for b in waiting}, set(waiting), allowance


def _in_turn(
    parts: dict[int, Prepared], aligned: dict[int, Prepared], strays: set[int], anchors: Anchors
) -> dict[int, Effect]:
    """The batches' effects, each improved against all the others, the reference's last."""
    effects = {b: Effect.none(anchors, part.seen) for b, part in parts.items()}
    order = [b for b in reversed(aligned) if b not in strays]
    sums = {b: _moments(aligned[b], anchors) for b in order}
    total = np.sum(list(sums.values()), axis=0)
    for _ in range(SWEEPS if len(order) > 1 else 0):
        for b in order:
            total -= sums[b]
            own = Moments.of(parts[b], anchors.weights(anchors.misfits(aligned[b])))
            effects[b] = effects[b].improved(own, Moments(total), anchors)
            aligned[b] = effects[b].undone(parts[b], anchors)
            sums[b] = _moments(aligned[b], anchors)
            total = total + sums[b]
    return effects


def _moments(data: Prepared, anchors: Anchors) -> np.ndarray:
    return Moments.of(data, anchors.weights(anchors.misfits(data))).sums


def _near(anchors: Anchors, seen: np.ndarray) -> float:
    return NEAR * float(placing.between(anchors)[seen].sum())


def _richness(data: Prepared) -> float:
    """More for more rows, and far more for more views and for varied rows."""
    whole = Moments.whole(data)
    return float((np.sqrt(whole.counts) * whole.spreads.clip(max=1)).sum())


def _in_units(data: Prepared, units: np.ndarray) -> Prepared:
    return replace(data, x=data.x / units[:, None, None])


def _spread_within(data: Prepared, codes: np.ndarray) -> np.ndarray:
    """Each view's root mean square distance of rows from their batch's mean."""
    squares = np.zeros(len(data.x))
    for _, rows in m.members(codes):
        whole = Moments.whole(data[rows])
        squares += (whole.counts * whole.spreads)[:, 0]
    spread = np.sqrt(squares / data.present.sum(axis=1).clip(1))
    return np.where(spread > 1e-5, spread, 1).astype(np.float32)


def _says(data: Prepared, codes: np.ndarray) -> np.ndarray:
    """Less for a view that whole batches lack, as it would sort only the others' rows."""
    has = np.array([np.bincount(codes, own)[codes] > 0 for own in data.present]).mean(axis=1)
    return np.square(has / has.max()).clip(0.2).astype(np.float32)
