"""A fitted model, and samples that have been matched to it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from dccmvc import parallel
from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.model.imputer import Imputer
from dccmvc.model.levels import Levels, likeliest
from dccmvc.model.naming import Naming
from dccmvc.model.novelty import Extents
from dccmvc.model.projection import Projection
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.training import Callback, Progress, TrainedNetwork, threads
from dccmvc.views import Batch, Batches, Schema, Views, distributed

T = TypeVar("T")
LEAST_SHARED = 0.15  # of a view's signal, that new rows' columns must carry


@dataclass(frozen=True)
class Samples:
    """Views with the fitted columns, and a preparation that knows their batches.

    Attributes:
        batch: Each sample's positions in the preparation's batches, ``(samples, columns)``.
        extra_cells: Those that a model makes of each row, which bound a chunk too.
    """

    views: Views
    preparation: Preparation
    batch: np.ndarray
    extra_cells: int = 0

    def prepared(self, rows: np.ndarray) -> Prepared:
        parts = list(self.map(lambda part: part, rows))
        return parts[0] if len(parts) == 1 else Prepared.join(parts)

    @property
    def batches(self) -> Batches:
        names = self.preparation.batch_names
        return Batches(list(names), list(names.values()), self.batch)

    def map(self, function: Callable[[Prepared], T], rows: np.ndarray | None = None) -> Iterator[T]:
        """Apply a function to all samples, or to those at ``rows``, a chunk at a time."""
        chunks = self.views.chunks(rows, self.extra_cells)
        parts = ((self.views.take(chunk), self.batch[chunk]) for chunk in chunks)
        return parallel.in_turn(lambda part: function(self.preparation(*part)), parts)

    def collect(
        self,
        function: Callable[[Prepared], Sequence[np.ndarray]],
        callbacks: Sequence[Callback] = (),
    ) -> list[np.ndarray]:
        """The arrays that a function gives for all samples, with progress reported."""
        if self.views.on_cluster:
            from dask import compute

            return list(compute(*self.lazy(function)))
        n, done, arrays = self.views.n_rows, 0, list[np.ndarray]()
        for parts in self.map(function):
            arrays = arrays or [np.empty((n, *part.shape[1:]), part.dtype) for part in parts]
            for array, part in zip(arrays, parts, strict=True):
                array[done : done + len(part)] = part
            done += len(parts[0])
            for callback in callbacks:
                callback(Progress("label", done, n))
        return arrays

    def lazy(self, function: Callable[[Prepared], Sequence[np.ndarray]]) -> list[Any]:
        """What ``collect`` gives, as Dask arrays. Each worker runs ``collect`` on its own range."""
        from dask import array

        nothing = Prepared.of(
            np.zeros((len(widths := self.preparation.widths), 1, max(widths)), np.float32),
            np.zeros((len(widths), 1), bool),
            widths,
        )
        work = partial(_collect, function, self.preparation)
        parts = list(distributed.tasks(self.views, work, self.batch))
        return [
            array.concatenate(
                [array.from_delayed(task[i], (n, *like.shape[1:]), like.dtype) for task, n in parts]
            )
            for i, like in enumerate(function(nothing))
        ]

    @property
    def ids(self) -> pd.Index:
        """The samples' IDs, or their positions where they have none."""
        return pd.RangeIndex(self.views.n_rows) if self.views.ids is None else self.views.ids

    @property
    def index(self) -> pd.Index:
        """The same for a table of results: named ``id``, unless they have several levels."""
        return self.ids if self.ids.nlevels > 1 else self.ids.rename("id")


def _collect(
    function: Callable[[Prepared], Sequence[np.ndarray]],
    preparation: Preparation,
    views: Views,
    batch: np.ndarray,
) -> list[np.ndarray]:
    with threads(1):
        return Samples(views, preparation, batch).collect(function)


@dataclass(frozen=True)
class Model:
    """All that is needed to go from raw rows to results.

    Attributes:
        levels: None for a model of format 1.
        n_clusters: Where the tree is cut: at the shared code's clusters, unless ``cut`` moved it.
        projection: None where the embedding is the network's: without a draft, and in old files.
        naming: The names that it has been given or has learnt, if any.
    """

    schemas: dict[str, Schema]
    preparation: Preparation
    network: TrainedNetwork
    extents: Extents
    imputer: Imputer
    levels: Levels | None
    n_clusters: int
    projection: Projection | None = None
    naming: Naming | None = None

    def samples(self, views: Views, batch: Batch) -> Samples:
        """Check new rows against the fit."""
        if unknown := [name for name in views if name not in self.schemas]:
            raise InputError(
                f"The model has no view named {examples(unknown)}; its views are "
                f"{examples(self.schemas, 12)}."
            )
        for name, view in views.items():
            self._check_shared(name, view.lacking(self.schemas[name]))
        views = views.conform(self.schemas)
        batches = Batches.of(batch, views.rows).as_fitted(list(self.preparation.batch_names))
        if batches.columns and not self.preparation.corrections:
            raise InputError(
                "This model was saved in an older format and without batches, so it has nothing to "
                "lay a new batch on. Fit it again."
            )
        return Samples(views, *self.preparation.covering(views, batches), self.cells_per_row)

    @property
    def cells_per_row(self) -> int:
        return self.network.n_clusters + (self.levels.tree.n_leaves if self.levels else 0)

    def posterior(self, data: Prepared) -> np.ndarray:
        """Each row's probability of each cluster."""
        if self.levels is None or self.n_clusters == self.network.n_clusters:
            return self.network.posterior(data)
        return self.levels.posterior(data, self.network, self.n_clusters)

    def embedding(self, data: Prepared) -> np.ndarray:
        return self.projection(data) if self.projection else self.network.embedding(data)

    @property
    def embedding_width(self) -> int:
        return self.projection.transform.width if self.projection else self.network.embedding_width

    def assign(self, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster and confidence; -1 and NaN for a row with no view."""
        return _decided(self.posterior(data), data)

    def results(self, data: Prepared, with_rivals: bool = False) -> list[np.ndarray]:
        """What ``assign`` gives, whether each row is novel, its leaf, and perhaps ``likeliest``."""
        is_novel = self.extents.novelty(data) > 1
        if self.levels is None:
            return [*self.assign(data), is_novel]
        posterior, leaves, shares = self.levels.leaves(data, self.network)
        is_cut = self.n_clusters != self.network.n_clusters
        decided = self.assign(data) if is_cut else _decided(posterior, data)
        rivals = likeliest(shares) if with_rivals else []
        return [*decided, is_novel, leaves.astype(np.int16), *rivals]

    def labelled(self, data: Prepared) -> list[np.ndarray]:
        """Each row's position among the model's names, and its confidence, if it has any."""
        if self.naming is None:
            return []
        posterior = replace(self, n_clusters=self.naming.n_clusters).posterior(data)
        return list(self.naming(data, posterior, self.network))

    def _check_shared(self, name: str, lacking: np.ndarray) -> None:
        """Say how much of a view is left without the marked columns, and refuse too little."""
        if not lacking.any():
            return
        share = self.preparation.transforms[name].importance[~lacking].sum()
        names = np.array(self.schemas[name].columns)[lacking]
        facts = (
            f"View {name!r} lacks {len(names):,} of the {len(lacking):,} columns that the model "
            f"was fitted on: {examples(names)}. The other {(~lacking).sum():,} carry {share:.0%} "
            "of what the model uses"
        )
        if share < LEAST_SHARED:
            raise InputError(
                f"{facts}, and it needs {LEAST_SHARED:.0%}. Spell the columns as at the fit, leave "
                "the view out, or fit a model on the columns that both have."
            )
        warnings.warn(f"{facts}, and confidence is lowered to match.", DataWarning, stacklevel=4)


def _decided(posterior: np.ndarray, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
    labels, seen = posterior.argmax(axis=1), data.present.any(axis=0)
    confidence = posterior[np.arange(len(labels)), labels]
    return np.where(seen, labels, -1), np.where(seen, confidence, np.nan)
