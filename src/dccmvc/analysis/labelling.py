"""Give a model names to keep: for its clusters, or learnt from labelled samples."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.naming import Naming

LEARN_ROWS = 20_000
LABEL_ROWS = 100  # of each label are learnt from, if it has as many
MAX_LABELS = 1000


def with_names(model: Model, names: Any) -> Model:
    """The new names join those given before to the same clusters; None takes one away."""
    k = model.n_clusters
    if isinstance(names, list | tuple | np.ndarray) and len(names) == k:
        names = dict(enumerate(names))
    if not isinstance(names, Mapping | pd.Series):
        raise InputError(f"Give a dict of names by cluster, such as {{0: 'B'}}, or a list of {k}.")
    if wrong := [c for c in dict(names) if not isinstance(c, Integral) or int(c) not in range(k)]:
        raise InputError(f"The clusters are the numbers 0 to {k - 1}; there is no {wrong[0]!r}.")
    merged = {}
    if (old := model.naming) and old.readout is None and old.n_clusters == k:
        merged = dict(enumerate(old.spelt(old.of_cluster)))
    merged |= {int(c): name for c, name in names.items()}
    merged = {c: _plain(name) for c, name in merged.items() if not _is_blank(name)}
    return replace(model, naming=Naming.of_clusters(merged, k) if merged else None)


def with_labels(model: Model, samples: Samples, labels: np.ndarray) -> Model:
    """``labels`` has one for each sample, None where it is not known."""
    codes, names = pd.factorize(labels)
    codes[np.isin(codes, np.flatnonzero([_is_blank(name) for name in names]))] = -1
    if len(names) > MAX_LABELS:
        raise InputError(
            f"There are {len(names):,} different labels, such as {examples(names)}, and the limit "
            f"is {MAX_LABELS:,}. Give classes, not IDs or measurements."
        )
    known = np.flatnonzero(codes >= 0)
    few = [own[m.spaced(len(own), LABEL_ROWS)] for _, own in m.members(codes[known])]
    rows = known[np.unique(np.hstack([m.spaced(len(known), LEARN_ROWS), *few]))]
    if not len(rows) or not (data := samples.prepared(rows)).present.any():
        raise InputError("No sample with values has a label, so there is nothing to learn from.")
    usable = np.flatnonzero(data.present.any(axis=0))
    used, codes = np.unique(codes[rows[usable]], return_inverse=True)
    data, spelt = data[usable], [_plain(name) for name in names[used]]
    naming = Naming.learn(spelt, codes, data, model.posterior(data), model.network)
    return replace(model, naming=naming)


def _is_blank(name: Any) -> bool:
    return pd.isna(name) is True or (isinstance(name, str) and not name.strip())


def _plain(name: Any) -> Any:
    """As a model file can hold it."""
    name = name.item() if isinstance(name, np.generic) else name
    return name if isinstance(name, str | int | float) else str(name)
