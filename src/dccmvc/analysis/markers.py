"""Why the clusters are what they are."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import matrices as m
from dccmvc.analysis.associations import adjusted
from dccmvc.analysis.depth_factors import depth_factors, is_logged
from dccmvc.analysis.ranks import rank_tests
from dccmvc.analysis.rivals import Against, rival_clusters
from dccmvc.model.fitted import Model, Samples
from dccmvc.views import Matrix, Views

MOMENTS = "effect", "mean", "mean_elsewhere", "share_nonzero", "share_nonzero_elsewhere"
COLUMNS = "cluster", "view", "feature", *MOMENTS[:3], "auc", "log2_fold_change", *MOMENTS[3:], "fdr"
MAX_STRATA = 256
MAX_DOUBLINGS = 10  # the fold change of what is absent on one side
RANKED_ROWS, RANKED_CELLS = 20_000, 50_000_000  # of a view, at most, ...
LEAST_RANKED = 200  # ... but so many rows of each cluster
MAX_ROWS = 20_000  # for the shares of variance


def markers(model: Model, samples: Samples, top: int | None, against: Against) -> pd.DataFrame:
    """Each cluster against its rivals, feature by feature, over the known cells.

    ``effect`` is Cohen's d. Where there are batches, all is taken within them, so that a feature
    which only follows the batch marks nothing.
    """
    k, views, strata = model.n_clusters, samples.views, _strata(samples.batch)
    rivals, groups = rival_clusters(model, against), (int(strata.max()) + 1) * k
    origins = {name: model.imputer.features[name].mean for name in model.schemas if name in views}
    transforms = model.preparation.transforms
    moments = {name: np.zeros((4, groups, len(origin))) for name, origin in origins.items()}
    is_signed = {name: np.zeros(len(origin), bool) for name, origin in origins.items()}
    labels = {name: np.full(views.n_rows, -1, np.int32) for name in views}
    for rows in views.chunks():
        blocks = views.take(rows)
        found = model.assign(samples.preparation(blocks, samples.batch[rows]))[0]
        for name, block in blocks.items():
            labels[name][at := rows[block.present]] = found[block.present]
            x, group = m.compact(block.values), strata[at] * k + labels[name][at]
            factors = depth_factors(x, transforms[name], origins[name])
            for part, origin, own, signed in m.column_blocks(
                x, origins[name], moments[name], is_signed[name]
            ):
                signed |= (part < 0).sum(axis=0) > 0
                part = part if factors is None else m.scale_rows(part, factors)
                _add_moments(own, part, origin, group)
    tables = []
    for name, origin in origins.items():
        table = _contrasts(moments.pop(name), rivals, origin)
        table["auc"], table["fdr"] = _ranked(model, views, name, labels[name], strata, rivals)
        clusters, features = _best(table["effect"], table["auc"], top)
        for fdr, effect in zip(table["fdr"], table["effect"], strict=True):
            fdr[:] = adjusted(np.where(np.isnan(effect), np.nan, fdr))
        table = {key: values[clusters, features] for key, values in table.items()}
        change = _fold_change(table["mean"], table["mean_elsewhere"], is_logged(transforms[name]))
        table["log2_fold_change"] = np.where(is_signed[name][features], np.nan, change)
        names = np.array(model.schemas[name].columns or range(len(origin)), dtype=object)
        table |= {"cluster": clusters, "view": np.full(len(clusters), name, object)}
        tables.append(table | {"feature": names[features]})
    order = np.argsort(np.hstack([table["cluster"] for table in tables]), kind="stable")
    joined = {key: np.hstack([table.pop(key) for table in tables])[order] for key in COLUMNS}
    return pd.DataFrame(joined, copy=False)


def _best(effect: np.ndarray, auc: np.ndarray, top: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The clusters and features to list: what is high first, by AUC and then by effect."""
    picks = []
    for own, area in zip(effect, auc, strict=True):
        at = np.flatnonzero(~np.isnan(own))
        merit = (own[at] > 0) * 2 + np.nan_to_num(area[at], nan=0.5).round(9)
        picks.append(at[np.lexsort((-own[at], -merit))[:top]])
    return np.repeat(np.arange(len(picks)), list(map(len, picks))), np.hstack(picks)


def _fold_change(mean: np.ndarray, elsewhere: np.ndarray, are_logs: bool) -> np.ndarray:
    mean, elsewhere = (np.expm1(own.clip(0, 80)) if are_logs else own for own in (mean, elsewhere))
    least = np.maximum(mean, elsewhere) / 2**MAX_DOUBLINGS
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.log2(np.maximum(mean, least) / np.maximum(elsewhere, least))


def _ranked(
    model: Model,
    views: Views,
    name: str,
    labels: np.ndarray,
    strata: np.ndarray,
    rivals: np.ndarray,
) -> np.ndarray:
    """What ``rank_tests`` gives for one view, from a sample of the rows that have it."""
    view, k, origin = views[name], len(rivals), model.imputer.features[name].mean
    found, has = np.full((2, k, len(origin)), np.nan), np.flatnonzero(labels >= 0)
    if not len(has):
        return found
    share = min(RANKED_ROWS, RANKED_CELLS / max(view.cells_per_row, 1)) / len(has)
    parts = [
        has[own[m.spaced(len(own), max(LEAST_RANKED, round(share * len(own))))]]
        for _, own in m.members(labels[has])
    ]
    rows = np.sort(np.hstack(parts))
    weights = np.bincount(labels[has], minlength=k) * m.reciprocal(
        np.bincount(labels[rows], minlength=k)
    )
    x = view.read(views.positions(name, rows))
    factors = depth_factors(x, model.preparation.transforms[name], origin)
    factors = np.ones(len(rows)) if factors is None else factors
    pools, labels, strata = rivals | np.eye(k, dtype=bool), labels[rows], strata[rows]
    for pool in np.unique(pools[rivals.any(axis=1)], axis=0):
        if (at := pool[labels]).any():
            own = rank_tests(x if at.all() else x[at], factors[at], labels[at], strata[at], weights)
            served = (pools == pool).all(axis=1)
            found[:, served] = own[:, served]
    return found


def _strata(batch: np.ndarray) -> np.ndarray:
    """Each row's combination of batches, in as many of the groupings as give few enough."""
    strata = np.zeros(len(batch), np.intp)
    for codes in batch.T:
        finer = pd.factorize(strata * (int(codes.max()) + 1) + codes)[0]
        if finer.max() < MAX_STRATA or not strata.any():
            strata = finer
    return strata


def _add_moments(moments: np.ndarray, x: Matrix, origin: np.ndarray, group: np.ndarray) -> None:
    """Add to each group's count, sum and sum of squares of the known cells, less ``origin``, and to
    its count of those that are not zero.
    """
    seen, group = np.unique(group, return_inverse=True)
    members = sparse.csr_array(
        (np.ones(len(group)), (group, np.arange(len(group)))), (len(seen), len(group))
    )
    is_sparse = isinstance(x, sparse.csr_array)
    nonzero = m.dense(members @ m.map_cells(x, lambda values: abs(values) > 0))
    x = x.astype(float) if is_sparse else np.subtract(x, origin, order="C")
    count = np.repeat(members.sum(axis=1)[:, None], len(origin), axis=1)
    if (gaps := m.gaps(x)) is not None:
        count -= m.dense(members @ gaps)
        m.cells(x)[m.cells(gaps)] = 0
    total, squares = m.dense(members @ x), m.dense(members @ m.map_cells(x, np.square))
    if is_sparse:
        total, squares = total - count * origin, squares - 2 * origin * total + count * origin**2
    for sums, own in zip(moments, (count, total, squares, nonzero), strict=True):
        for at, row in zip(seen, own, strict=True):
            sums[at] += row


def _contrasts(moments: np.ndarray, rivals: np.ndarray, origin: np.ndarray) -> dict[str, Any]:
    """The ``MOMENTS``, each as ``(clusters, features)``."""
    found = np.empty((len(MOMENTS), k := len(rivals), len(origin)))
    for part in m.spans(len(origin), 8 * moments.shape[1]):
        own = moments[..., part]
        own = own.reshape(len(own), -1, k, own.shape[2])
        found[..., part] = _contrast(own, rivals.astype(float) @ own)
    found[1:3] += origin
    found[1:3][found[3:] == 0] = 0  # and not the rounding error of the way there and back
    return dict(zip(MOMENTS, found, strict=True))


def _contrast(inside: np.ndarray, outside: np.ndarray) -> list[np.ndarray]:
    """The ``MOMENTS``, from the sums of the two sides, ``(4, batches, clusters, features)``.

    Both sides weigh the batches alike, by how well each can tell the two apart. A cluster that has
    its batches to itself is set against all its rivals' rows.
    """
    is_alone = ~(inside[0] * outside[0]).any(axis=0)
    for own in (inside, outside):
        pooled = own.sum(axis=1)
        own *= ~is_alone
        own[:, 0] += pooled * is_alone
    (n1, s1, q1, z1), (n0, s0, q0, z0) = inside, outside
    mean1, mean0 = s1 * m.reciprocal(n1), s0 * m.reciprocal(n0)
    weight = n1 * n0 * m.reciprocal(n1 + n0)
    scatter = (q1 - s1 * mean1 + q0 - s0 * mean0).sum(axis=0).clip(min=0)
    freedom = ((n1 - 1).clip(min=0) + (n0 - 1).clip(min=0)).sum(axis=0)
    squares = (q1 + q0).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean1, mean0, *shares = (
            (weight * own).sum(axis=0) / weight.sum(axis=0)
            for own in (mean1, mean0, z1 * m.reciprocal(n1), z0 * m.reciprocal(n0))
        )
        # The floor keeps d finite, at 100, for a feature that parts the cluster perfectly.
        deviation = np.maximum(np.sqrt(scatter * m.reciprocal(freedom)), abs(mean1 - mean0) / 100)
        varies = squares - (s1 + s0).sum(axis=0) ** 2 / (n1 + n0).sum(axis=0) > 1e-9 * squares
        varies &= shares[0] + shares[1] > 0
        return [np.where(varies, (mean1 - mean0) / deviation, np.nan), mean1, mean0, *shares]


def view_shares(model: Model, samples: Samples) -> pd.DataFrame:
    """How the decoders account for each view's variance, and how far it backs the clusters."""
    data = samples.prepared(m.spaced(samples.views.n_rows, MAX_ROWS))
    posterior, (shared, private) = model.network.posterior(data), model.network.encode(data)
    labels = posterior.argmax(axis=1)
    joint = np.repeat(posterior[None], len(shared), axis=0)
    from_shared = model.network.decode(joint, np.zeros_like(private))
    from_both = model.network.decode(joint, private)
    rows = {}
    for v, (name, transform) in enumerate(model.preparation.transforms.items()):
        if (has := data.present[v]).any():
            x = data.x[v, has]
            total = max(float(np.square(x).sum()), 1e-12)
            first, both = (
                transform.retained * max(0, 1 - float(np.square(x - own[v, has]).sum()) / total)
                for own in (from_shared, from_both)
            )
            both = max(first, both)
            agreement = (shared[v, has].argmax(axis=1) == labels[has]).mean()
            rows[name] = first, both - first, 1 - both, model.network.view_weights[v], agreement
    columns = ["shared", "private", "unexplained", "weight", "agreement"]
    return pd.DataFrame.from_dict(rows, "index", float, columns).rename_axis("view")
