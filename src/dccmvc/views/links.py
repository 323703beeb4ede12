"""Refuse samples that have too little in common to be clustered together."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples
from dccmvc.views.view import Block

MIN_OVERLAP = 0.05  # of the smaller side's samples
LEAST_LINKS = 10  # samples that join a view to the others, or else half the smaller side's
PROBE_ROWS = 300


def check_views(names: list[str], present: np.ndarray) -> None:
    """Only samples that have two views say which group of one is which of the other."""
    has = {name: own for name, own in zip(names, present, strict=True) if own.any()}
    if loose := loosest(has, LEAST_LINKS):
        name, shared, linked = loose
        raise InputError(
            f"View {name!r} has values for {has[name].sum():,} samples, and only {shared:,} of "
            f"them are among the {np.any([has[own] for own in linked], axis=0).sum():,} that "
            f"have {examples(linked, 8)}. That is too few to tell which group of one is which "
            f"of the other: at least {LEAST_LINKS} and {MIN_OVERLAP:.0%} of the smaller side "
            "must have both. Check the IDs, or cluster the views apart."
        )


def check_panels(blocks: Mapping[str, Block]) -> None:
    """Likewise, only columns that two sites both measured say which of their groups are alike."""
    if all(block.missing_cells == 0 for block in blocks.values()):
        return
    rows = m.spaced(len(next(iter(blocks.values())).present), PROBE_ROWS)
    shared = np.zeros((len(rows), len(rows)), bool)
    for block in blocks.values():
        has = block.present[rows]
        at = (block.present.cumsum() - 1)[rows[has]]
        shared[np.ix_(has, has)] |= m.summed(partial(_share_columns, at), block.values)
    shares = np.sort(np.bincount(connected_components(shared)[1]))[::-1] / len(rows)
    if len(shares) > 1 and shares[1] >= MIN_OVERLAP:
        raise InputError(
            f"About {shares[0]:.0%} of the samples and another {shares[1]:.0%} have values in 0 "
            "common columns, so nothing tells which of their groups are alike. Spell the columns "
            "that they share alike, or cluster them apart."
        )


def _share_columns(rows: np.ndarray, x: m.Matrix) -> np.ndarray:
    gaps = m.map_cells(x[rows], lambda own: np.isnan(own).astype(np.float32))
    lost = gaps.sum(axis=1)
    return lost[:, None] + lost - m.dense(gaps @ gaps.T) < gaps.shape[1]


def loosest(has: dict[str, np.ndarray], least: int) -> tuple[str, int, list[str]] | None:
    """Grow a group of linked views from the largest. If one stays outside: its name, how many
    samples it shares with the group, and the group.
    """
    group = [max(has, key=lambda name: has[name].sum())]
    linked = has[group[0]]
    while rest := [name for name in has if name not in group]:
        shared = {name: int((has[name] & linked).sum()) for name in rest}
        sides = {name: min(has[name].sum(), linked.sum()) for name in rest}
        needed = {name: max(MIN_OVERLAP * n, min(least, n / 2)) for name, n in sides.items()}
        name = max(rest, key=lambda own: shared[own] / needed[own])
        if shared[name] < needed[name]:
            return name, shared[name], group
        group, linked = [*group, name], linked | has[name]
    return None
