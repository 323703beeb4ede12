"""Settle, without labels, which of several ways to prepare a view is best.

A good preparation puts rows side by side that are also alike in what it has not seen: the other
views, and the other half of its own columns.
"""

from collections.abc import Mapping

import numpy as np

from dccmvc import matrices as m
from dccmvc import parallel
from dccmvc.kinds import KINDS, Kind
from dccmvc.matrices import Matrix
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.views import Block, Schema

MAX_COLUMNS = 1500
COMPONENTS = 16
NEIGHBOURS = 10
OWN_SHARE = 0.5  # the say of a view's own columns, beside 1 for the other views
MARGIN = 0.4  # times 1/√cells: what chance may give
LEVEL_CREDIT = 0.6


def best_kinds(
    blocks: Mapping[str, Block], options: Mapping[str, list[str]], schemas: Mapping[str, Schema]
) -> dict[str, str]:
    """For each view, the best of its ``options``, of which the first is the likeliest."""
    chosen = {name: kinds[0] for name, kinds in options.items()}
    if all(len(kinds) == 1 for kinds in options.values()):
        return chosen
    names = [name for name, block in blocks.items() if block.values.shape[0] >= 2 * NEIGHBOURS]

    def described(name: str) -> tuple[Matrix, np.ndarray]:
        block, kind = blocks[name], chosen[name]
        x = block.values if kind == "mixed" else _by_spread(block.values)
        guide = np.zeros((len(block.present), min(COMPONENTS, x.shape[1])), np.float32)
        guide[block.present] = _points(m.dense(Scaler.fit(x, KINDS[kind], schemas[name])(x)))
        return x, guide

    def best(name: str) -> str:
        others = [own[1][blocks[name].present] for other, own in tables.items() if other != name]
        kinds = [KINDS[kind] for kind in options[name]]
        return options[name][
            _scores(tables[name][0], kinds, [g for g in others if g.any()]).argmax()
        ]

    tables = dict(zip(names, parallel.each(described, names), strict=True))
    names = [name for name in names if len(options[name]) > 1]
    return chosen | dict(zip(names, parallel.each(best, names), strict=True))


def _scores(x: Matrix, kinds: list[Kind], guides: list[np.ndarray]) -> np.ndarray:
    """Neighbours can follow a strong nuisance and the groups at once, which a partition cannot. So
    a kind that removes the rows' level gets credit as far as that level is a nuisance.
    """
    nuisance, (target, *guides) = _targets(x, kinds[0], guides)
    scores = np.zeros(len(kinds))
    halves = [slice(0, None, 2), slice(1, None, 2)] if x.shape[1] >= 4 else []
    for i, kind in enumerate(kinds):
        scaled = m.dense(Scaler.fit(x, kind)(x))
        for seen, unseen in zip(halves, halves[::-1], strict=True):
            scores[i] += OWN_SHARE / 2 * _likeness(_links(scaled[:, seen]), target[:, unseen])
        scores[i] *= 1 + LEVEL_CREDIT * nuisance**2 * kind.removes_level
        if guides:
            links = _links(scaled)
            scores[i] += np.mean([_likeness(links, guide) for guide in guides])
    width = COMPONENTS if guides else max(COMPONENTS, x.shape[1])
    # A tie goes to the first kind that keeps the level, which may then be all that there is.
    scores[np.argmin([kind.removes_level for kind in kinds])] += MARGIN / np.sqrt(
        width * x.shape[0]
    )
    return scores


def _by_spread(x: Matrix) -> np.ndarray:
    """Columns that vary, in an order that their values decide; of a wide table, the widest."""
    spread = m.column_deviations(x, means := m.column_means(x))
    order = np.lexsort((means, -spread))[: np.clip(np.count_nonzero(spread), 1, MAX_COLUMNS)]
    return np.ascontiguousarray(m.dense(m.to_float(x[:, order])))


def _targets(x: Matrix, first: Kind, guides: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
    """The share of the view's variance that is a nuisance level, and what neighbours should agree
    on: the view's standardised columns, and then the guides.

    A row's level counts in none of them, unless the levels themselves fall into groups.
    """
    neutral = KINDS["amounts" if np.nanmin(m.cells(x)) >= 0 else "continuous"]
    own = m.dense(Scaler.fit(x, neutral)(x))
    level = own.mean(axis=1)
    if x.shape[1] < 8 or not np.ptp(level) or _falls_into_groups(level):
        return 0.0, [own, *guides]
    nuisance = float(level.var() / own.var(axis=0).mean())
    if first.removes_level:  # in counts, the level also scales all that differs
        own = m.dense(Scaler.fit(x, first)(x))
        own = own * m.reciprocal(own.std(axis=0))
    trend = np.linalg.qr(np.vander(level / level.std(), 3))[0].astype(np.float32)
    return nuisance, [target - trend @ (trend.T @ target) for target in (own, *guides)]


def _falls_into_groups(values: np.ndarray) -> bool:
    """Whether a few centres leave far less of the variance than they would of an even spread."""
    values = values.clip(*np.quantile(values, [0.02, 0.98]))
    for k in (2, 3, 4, 6):
        centres = np.linspace(values.min(), values.max(), k)
        for _ in range(8):
            nearest = np.abs(values[:, None] - centres).argmin(axis=1)
            centres = np.bincount(nearest, values, k) / np.bincount(nearest, minlength=k).clip(1)
        if len(values) >= 20 * k and (values - centres[nearest]).var() * k**2 < 0.6 * values.var():
            return True
    return False


def _points(x: np.ndarray) -> np.ndarray:
    """The rows' directions in their leading components, roughly."""
    x = x - x.mean(axis=0)
    if x.shape[1] > COMPONENTS:
        basis = np.random.default_rng(0).standard_normal((x.shape[1], COMPONENTS), np.float32)
        for _ in range(3):
            basis = np.linalg.qr(x.T @ (x @ basis))[0]
        x = x @ basis
    return x / np.sqrt(m.row_norms(x) ** 2 + 0.5 * x.var(axis=0).sum() + 1e-30)[:, None]


def _links(x: np.ndarray) -> np.ndarray:
    """The matrix that averages over each row's nearest others."""
    points = _points(x)
    nearness = points @ points.T - 0.5 * np.square(points).sum(axis=1)
    np.fill_diagonal(nearness, -np.inf)
    count = min(NEIGHBOURS, len(x) // 8)
    is_near = nearness >= np.partition(nearness, -count, axis=1)[:, -count, None]
    return is_near / is_near.sum(axis=1, keepdims=True, dtype=np.float32)


def _likeness(links: np.ndarray, target: np.ndarray) -> float:
    """The correlation between rows' ``target`` and that of their neighbours."""
    target = target - target.mean(axis=0)
    return float(np.vdot(target, links @ target) / max(np.vdot(target, target), 1e-12))
