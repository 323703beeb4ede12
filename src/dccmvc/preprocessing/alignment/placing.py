"""Find where a batch belongs among the anchors, or that nothing tells."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.preprocessing.alignment.anchors import Anchors, Moments, distances
from dccmvc.preprocessing.alignment.effects import Effect
from dccmvc.preprocessing.prepared import Prepared

PROBE_ROWS = 96
CORES = 3
STEPS = 6
GOOD_FIT = 0.25  # the mean log misfit at which no better start is looked for
SHIFT_COST = 0.06  # on the log of a start's size, so that of two equal fits the nearer one wins
GAIN_COST = 0.15
ENOUGH = 0.15  # the share of the groups' variance that a batch must have in common with them
TRIES = 3


def place(data: Prepared, anchors: Anchors, allowance: float) -> tuple[Effect, float] | None:
    """One batch's effect and its ``size``, or None where there is no evidence for any.

    Any one group can be moved on to any other. So an effect counts if it lays several groups on
    their like at once, or else if its size is within the ``allowance``.
    """
    for effect in _starts(data[m.spaced(len(data), PROBE_ROWS)], anchors, allowance):
        for _ in range(STEPS):
            own, before = effect.moments(data, anchors), effect
            effect = effect.improved(own, anchors.moments, anchors)
            if np.square(effect.shifts - before.shifts).sum(axis=(0, 2)).mean() < 1e-3:
                break
        if _in_common(effect, data, anchors) > ENOUGH:
            return effect, size(effect, own)
        if size(effect, own) <= allowance:
            return effect, np.nan
    return None


def size(effect: Effect, own: Moments) -> float:
    """The rows' mean squared shift, summed over the views."""
    squares = np.square(effect.shifts).sum(axis=-1)
    return float(((own.counts * squares).sum(axis=1) / (own.counts.sum(axis=1) + 1e-9)).sum())


def between(anchors: Anchors) -> np.ndarray:
    """Each view's variance between the aligned groups."""
    return _variance(anchors.modes, anchors.moments.counts)


def _in_common(effect: Effect, data: Prepared, anchors: Anchors) -> float:
    """The variance of the batch's rows that the groups they are laid on explain, as a share of the
    variance between all groups. One cloud has all in common with another.
    """
    misfits = effect.misfits(data, anchors)
    nearest, says = misfits.argmin(axis=1), anchors.says(misfits.min(axis=1))
    counts = np.bincount(nearest, says) + 1e-9
    weights = says * (_tempered(counts) / counts)[nearest] * data.present
    x, floor = data.x / effect.gains[:, None, None], 0.02 * anchors.noise
    common = _variance(x, weights) - _variance(x - anchors.modes[:, nearest], weights) + floor
    return float(common[effect.seen].sum() / (between(anchors) + floor)[effect.seen].sum())


def _tempered(counts: np.ndarray) -> np.ndarray:
    """Weights by which a small group counts nearly as a large one does, and a stray row little."""
    return counts / np.sqrt(counts + 10)


def _variance(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights / (weights.sum(axis=-1, keepdims=True) + 1e-9)
    mean = (weights[..., None, :] @ points)[..., 0, :]
    return (weights * np.square(points).sum(axis=-1)).sum(axis=-1) - np.square(mean).sum(axis=-1)


def _starts(data: Prepared, anchors: Anchors, allowance: float) -> Iterator[Effect]:
    """The most promising single shifts and gains, and last of all none.

    They come from the difference of the means, with and without that of the spreads, and from
    laying each of the batch's densest parts on each anchor.
    """
    others, none = anchors.moments, Effect.none(anchors, data.seen)
    whole = Moments.whole(data)
    everyone = Moments(others.sums.sum(axis=1, keepdims=True))
    shifts = np.stack([0 * whole.means, whole.means - everyone.means])[:, :, 0]
    found = _settled(data, anchors, shifts, allowance)
    tried = [(cost, shift, none.gains) for cost, shift in found]
    if min(cost for cost, *_ in tried) > GOOD_FIT:
        shifts = (_cores(data)[:, :, None] - others.means).transpose(0, 2, 1, 3)
        found = _settled(data, anchors, np.vstack(list(shifts)), allowance)
        tried += [(cost, shift, none.gains) for cost, shift in found]
    ratios = np.sqrt((whole.spreads + 1e-6) / (everyone.spreads + 1e-6))[:, 0]
    gains = np.where(whole.counts[:, 0] > 4, ratios, 1).astype(np.float32)
    scaled = replace(data, x=data.x / gains[:, None, None])
    shifts = (whole.means / gains[:, None, None] - everyone.means)[None, :, 0]
    stretch = 2 * np.average(np.log(gains), weights=anchors.noise * none.seen + 1e-9) + GAIN_COST
    tried += [(c + stretch, s, gains) for c, s in _settled(scaled, anchors, shifts, allowance)]
    for cost, shift, gains in sorted(tried, key=lambda own: own[0])[:TRIES]:
        if np.isfinite(cost):
            shifts = none.shifts + (shift * none.seen[:, None]).astype(np.float32)[:, None]
            yield replace(none, shifts=shifts, gains=gains)
    yield none


def _settled(
    data: Prepared, anchors: Anchors, shifts: np.ndarray, allowance: float
) -> list[tuple[float, np.ndarray]]:
    """The cost of each of the ``(starts, views, columns)``, once moved towards the nearest anchors.

    It is infinite for a large shift that lays the batch on one group only.
    """
    has, centres, count = data.present[:, None, :, None], anchors.centres, len(shifts)
    present, seen = np.tile(data.present, count), data.seen
    usual = (anchors.noise @ data.present).clip(1e-9)
    shifts = shifts.transpose(1, 0, 2).astype(np.float32)
    for step in range(3):
        x = (data.x[:, None] - shifts[:, :, None]) * has
        table = distances(x.reshape(len(x), -1, x.shape[-1]), present, centres)
        nearest = table.argmin(axis=1).reshape(count, -1)
        least = table.min(axis=1).reshape(count, -1) / usual
        says = (anchors.says(least) * data.present[:, None]).astype(np.float32)
        members = (says[:, :, None] @ np.eye(centres.shape[1], dtype="f")[nearest])[:, :, 0]
        if step < 2:
            pulls = (says[:, :, None] @ x)[:, :, 0] - members @ centres
            shifts = shifts + pulls / (says.sum(axis=2, keepdims=True) + 1e-9)
    sizes = np.square(shifts).sum(axis=(0, 2))
    costs = np.log(least + 0.1).mean(axis=1) + SHIFT_COST * np.log1p(sizes / usual.mean())
    floor = 0.02 * anchors.noise[seen].sum()
    spread = _variance(anchors.modes[:, None], _tempered(members))[seen].sum(axis=0) + floor
    is_varied = spread > ENOUGH * (between(anchors)[seen].sum() + floor)
    costs[~is_varied & (sizes > allowance)] = np.inf
    return list(zip(costs.tolist(), shifts.transpose(1, 0, 2), strict=True))


def _cores(data: Prepared) -> np.ndarray:
    """The means of a few dense and distinct parts of the rows, ``(cores, views, columns)``."""
    table, cores = distances(data.x, data.present, data.x), []
    near = np.argsort(table, axis=0)[: max(1, len(data) // 10)]
    worth = 1 / (np.take_along_axis(table, near, 0).mean(axis=0) + 1e-9)
    apart = np.full(len(data), np.inf)
    for _ in range(min(CORES, len(data))):
        rows = near[:, (worth * apart.clip(max=table.max() + 1e-9)).argmax()]
        counts = data.present[:, rows].sum(axis=1).clip(1)
        cores.append(data.x[:, rows].sum(axis=1) / counts[:, None])
        apart = np.minimum(apart, table[rows].mean(axis=0))
    return np.array(cores)
