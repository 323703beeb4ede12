"""Spread discrete values out, so that the gaps between them are not taken for valleys."""

from dataclasses import replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.views import Block, Schema

MAX_WIDTH = 1000  # in a wider table, so many columns add up that no single gap shows


def blurred(block: Block, schema: Schema, rng: np.random.Generator) -> Block:
    """Each value drawn evenly from within half its column's smallest step.

    A column of flags, ratings or small counts with one mode then has a density with one mode. A
    block with no coarse column comes back as it is.
    """
    n, width = block.values.shape
    if n < 2:
        return block
    probe = np.sort(m.dense(block.values[m.spaced(n, 300)]).astype(float), axis=0)
    gaps = np.diff(probe, axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0)
    steps[~(steps > (np.fmax.reduce(probe) - probe[0]) / 60) | np.isinf(steps)] = 0
    for words in schema.blocks()[2]:
        steps[words] = 0
    if not steps.any():
        return block
    x = m.dense(block.values) + steps * (rng.random((n, width), np.float32) - 0.5)
    return replace(block, values=np.where(probe[0] >= 0, x + steps / 2, x))
