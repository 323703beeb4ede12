"""From rows to each view's two codes, and back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dccmvc.errors import InputError, examples
from dccmvc.model.fitted import Model, Samples
from dccmvc.preprocessing import Prepared
from dccmvc.views import Batch, Batches, Rows


class ViewCodes(NamedTuple):
    """One view's codes.

    Attributes:
        shared: ``q_v(s)``, the view's own probabilities of the clusters, ``(rows, K)``.
        private: The mean of ``q_v(p)``, ``(rows, P)``.
    """

    shared: np.ndarray
    private: np.ndarray


def encode(model: Model, samples: Samples) -> dict[str, ViewCodes]:
    def run(data: Prepared) -> list[np.ndarray]:
        return [np.where(data.present[..., None], c, np.nan) for c in model.network.encode(data)]

    shared, private = (np.concatenate(c, axis=1) for c in zip(*samples.map(run), strict=True))
    return {
        name: ViewCodes(shared[v], private[v])
        for v, name in enumerate(model.schemas)
        if name in samples.views
    }


def decode(model: Model, codes: Mapping[str, Any], batch: Batch) -> dict[str, np.ndarray]:
    """Without ``batch``, a model that has batches gives rows as its first batch would."""
    names, sizes = list(model.schemas), (model.network.n_clusters, model.network.private_size)
    if not isinstance(codes, Mapping) or not set(codes) <= set(names):
        raise InputError(f"decode takes a dict of codes by view name: {examples(names, 12)}.")
    decoded = {}
    for name, pair in codes.items():
        parts = [np.asarray(part, np.float32) for part in pair]
        n, v = len(parts[0]), names.index(name)
        if [part.shape for part in parts] != [(n, size) for size in sizes]:
            raise InputError(
                f"The codes of view {name!r} have shapes {[part.shape for part in parts]}; they "
                f"must be (rows, {sizes[0]}) for the shared and (rows, {sizes[1]}) for the private."
            )
        x = model.network.decode(*(np.repeat(part[None], len(names), axis=0) for part in parts))
        decoded[name] = model.preparation.invert(name, x[v], _known_batches(model, batch, n))
    return decoded


def _known_batches(model: Model, batch: Batch, n: int) -> np.ndarray:
    known = model.preparation.batch_names
    codes = np.zeros((n, len(known)), int)
    if batch is not None:
        batches = Batches.of(batch, Rows("the codes", n)).as_fitted(list(known))
        for c, (column, names) in enumerate(zip(batches.columns, batches.names, strict=True)):
            if unknown := [name for name in names if name not in known.get(column, ())]:
                raise InputError(f"The model was not fitted on batch {examples(unknown)}.")
            codes[:, c] = np.array(list(map(known[column].index, names)))[batches.codes[:, c]]
    return codes
