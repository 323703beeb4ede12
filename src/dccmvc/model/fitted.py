"""A fitted model, and samples that have been matched to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc.errors import InputError, examples, option
from dccmvc.model.imputer import Imputer
from dccmvc.model.levels import Levels
from dccmvc.model.novelty import Extents
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.preprocessing.batches import batch_codes
from dccmvc.training import Callback, Progress, TrainedNetwork, serial_numpy
from dccmvc.views import Schema, Views, distributed

T = TypeVar("T")


@dataclass(frozen=True)
class Samples:
    """Views with the fitted columns, and a preparation that knows their batches.

    Attributes:
        batch: Each sample's position in the preparation's batches.
    """

    views: Views
    preparation: Preparation
    batch: np.ndarray

    def prepared(self, rows: np.ndarray) -> Prepared:
        return self.preparation(self.views.take(rows), self.batch[rows])

    def batch_names(self, rows: np.ndarray) -> np.ndarray | None:
        """The batches of the samples at these positions, as a new fit takes them."""
        names = self.preparation.batch_names
        return None if names is None else np.array(names)[self.batch[rows]]

    def map(self, function: Callable[[Prepared], T], rows: np.ndarray | None = None) -> Iterator[T]:
        """Apply a function to all samples, or to those at ``rows``, a chunk at a time."""
        for chunk in self.views.chunks(rows):
            yield function(self.prepared(chunk))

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
        with serial_numpy:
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

        nothing = Prepared(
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


def _collect(
    function: Callable[[Prepared], Sequence[np.ndarray]],
    preparation: Preparation,
    views: Views,
    batch: np.ndarray,
) -> list[np.ndarray]:
    return Samples(views, preparation, batch).collect(function)


@dataclass(frozen=True)
class Model:
    """All that is needed to go from raw rows to results.

    Attributes:
        levels: None for a model of format 1.
        n_clusters: Where the tree is cut: at the shared code's clusters, unless ``cut`` moved it.
    """

    schemas: dict[str, Schema]
    preparation: Preparation
    network: TrainedNetwork
    extents: Extents
    imputer: Imputer
    levels: Levels | None
    n_clusters: int

    def samples(self, views: Views, batch: ArrayLike | None) -> Samples:
        """Check new rows against the fit."""
        if unknown := [name for name in views if name not in self.schemas]:
            raise InputError(
                f"The model has no view named {examples(unknown)}; its views are "
                f"{examples(self.schemas, 12)}."
            )
        views = views.conform(self.schemas)
        if self.preparation.batch_names is None:
            if batch is not None:
                raise InputError("A batch was given, but the model was fitted without batches.")
            return Samples(views, self.preparation, np.zeros(views.n_rows, np.int8))
        if batch is None:
            raise InputError(
                f"The model was fitted with batches ({examples(self.preparation.batch_names)}), so "
                f"new rows need theirs too. Pass {option('batch')}."
            )
        codes, names = batch_codes(batch, views.rows)
        return Samples(views, *self.preparation.covering(views, codes, names))

    def posterior(self, data: Prepared) -> np.ndarray:
        """Each row's probability of each cluster."""
        if self.levels is None or self.n_clusters == self.network.n_clusters:
            return self.network.posterior(data)
        return self.levels.posterior(data, self.network, self.n_clusters)

    def assign(self, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster and confidence; -1 and NaN for a row with no view."""
        return _decided(self.posterior(data), data)

    def results(self, data: Prepared) -> list[np.ndarray]:
        """What ``assign`` gives, whether each row is novel, and what ``Levels.likeliest`` gives."""
        is_novel = self.extents.novelty(data) > 1
        if self.levels is None:
            return [*self.assign(data), is_novel]
        posterior = self.network.posterior(data)
        is_cut = self.n_clusters != self.network.n_clusters
        decided = self.assign(data) if is_cut else _decided(posterior, data)
        return [*decided, is_novel, *self.levels.likeliest(data, self.network, posterior)]


def _decided(posterior: np.ndarray, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
    labels, seen = posterior.argmax(axis=1), data.present.any(axis=0)
    confidence = posterior[np.arange(len(labels)), labels]
    return np.where(seen, labels, -1), np.where(seen, confidence, np.nan)
