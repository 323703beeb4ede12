"""Why the clusters are what they are."""

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import matrices as m
from dccmvc.model.fitted import Model, Samples
from dccmvc.views import Matrix

MAX_STRATA = 256
MAX_ROWS = 20_000  # for the shares of variance


def markers(model: Model, samples: Samples, top: int | None) -> pd.DataFrame:
    """Each cluster against all others, feature by feature, over the known cells.

    ``effect`` is Cohen's d. Where there are batches, the two means and the deviation are taken
    within them, so that a feature which only follows the batch marks nothing.
    """
    k, views, strata = model.n_clusters, samples.views, _strata(samples.batch)
    groups = (int(strata.max()) + 1) * k
    origins = {name: model.imputer.features[name].mean for name in views}
    moments = {name: np.zeros((3, groups, len(origin))) for name, origin in origins.items()}
    for rows in views.chunks():
        blocks = views.take(rows)
        group = strata[rows] * k + model.assign(samples.preparation(blocks, samples.batch[rows]))[0]
        for name, block in blocks.items():
            for x, origin, own in m.column_blocks(
                m.compact(block.values), origins[name], moments[name]
            ):
                _add_moments(own, x, origin, group[block.present])
    names = [name for name in model.schemas if name in views]
    found = {name: _contrasts(moments.pop(name), k, origins[name]) for name in names}
    columns = {
        name: np.array(model.schemas[name].columns or range(len(origins[name])), dtype=object)
        for name in names
    }
    picks = [(c, name, _strongest(found[name][0, c], top)) for c in range(k) for name in names]
    sizes = [len(best) for _, _, best in picks]
    table = {
        "cluster": np.repeat([c for c, _, _ in picks], sizes),
        "view": np.repeat(np.array(names * k, dtype=object), sizes),
        "feature": np.hstack([columns[name][best] for _, name, best in picks]),
    }
    for i, key in enumerate(["effect", "mean", "mean_elsewhere"]):
        table[key] = np.hstack([found[name][i, c, best] for c, name, best in picks])
    return pd.DataFrame(table, copy=False)


def _strongest(effect: np.ndarray, top: int | None) -> np.ndarray:
    best = np.argsort(-np.abs(np.nan_to_num(effect)), kind="stable")[:top]
    return best[~np.isnan(effect[best])]


def _strata(batch: np.ndarray) -> np.ndarray:
    """Each row's combination of batches, in as many of the groupings as give few enough."""
    strata = np.zeros(len(batch), np.intp)
    for codes in batch.T:
        finer = pd.factorize(strata * (int(codes.max()) + 1) + codes)[0]
        if finer.max() < MAX_STRATA or not strata.any():
            strata = finer
    return strata


def _add_moments(moments: np.ndarray, x: Matrix, origin: np.ndarray, group: np.ndarray) -> None:
    """Add to each group's count, sum and sum of squares of the known cells, less ``origin``."""
    seen, group = np.unique(group, return_inverse=True)
    members = sparse.csr_array(
        (np.ones(len(group)), (group, np.arange(len(group)))), (len(seen), len(group))
    )
    is_sparse = isinstance(x, sparse.csr_array)
    x = x.astype(float) if is_sparse else np.subtract(x, origin, order="C")
    count = np.repeat(members.sum(axis=1)[:, None], len(origin), axis=1)
    if (gaps := m.gaps(x)) is not None:
        count -= m.dense(members @ gaps)
        m.cells(x)[m.cells(gaps)] = 0
    total, squares = m.dense(members @ x), m.dense(members @ m.map_cells(x, np.square))
    if is_sparse:
        total, squares = total - count * origin, squares - 2 * origin * total + count * origin**2
    for sums, own in zip(moments, (count, total, squares), strict=True):
        for at, row in zip(seen, own, strict=True):
            sums[at] += row


def _contrasts(moments: np.ndarray, k: int, origin: np.ndarray) -> np.ndarray:
    """Each cluster's d, and the means in and outside it: ``(3, clusters, features)``."""
    found = np.empty((3, k, len(origin)))
    for part in m.spans(len(origin), 3 * moments.shape[1]):
        own = moments[..., part]
        inside, outside, effect = _contrast(own.reshape(3, -1, k, own.shape[2]))
        found[..., part] = effect, inside + origin[part], outside + origin[part]
    return found


def _contrast(inside: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The means in and outside each cluster, and d, from ``(3, batches, clusters, features)``.

    Both means weigh the batches alike, by how well each can tell the two apart. A cluster that has
    its batches to itself is set against all other rows.
    """
    outside = inside.sum(axis=2, keepdims=True) - inside
    is_alone = ~(inside[0] * outside[0]).any(axis=0)
    for own in (inside, outside):
        pooled = own.sum(axis=1)
        own *= ~is_alone
        own[:, 0] += pooled * is_alone
    (n1, s1, q1), (n0, s0, q0) = inside, outside
    mean1, mean0 = s1 * m.reciprocal(n1), s0 * m.reciprocal(n0)
    weight = n1 * n0 * m.reciprocal(n1 + n0)
    scatter = (q1 - s1 * mean1 + q0 - s0 * mean0).sum(axis=0).clip(min=0)
    freedom = ((n1 - 1).clip(min=0) + (n0 - 1).clip(min=0)).sum(axis=0)
    squares = (q1 + q0).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean1, mean0 = ((weight * own).sum(axis=0) / weight.sum(axis=0) for own in (mean1, mean0))
        # The floor keeps d finite, at 100, for a feature that parts the cluster perfectly.
        deviation = np.maximum(np.sqrt(scatter * m.reciprocal(freedom)), abs(mean1 - mean0) / 100)
        varies = squares - (s1 + s0).sum(axis=0) ** 2 / (n1 + n0).sum(axis=0) > 1e-9 * squares
        return mean1, mean0, np.where(varies, (mean1 - mean0) / deviation, np.nan)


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
