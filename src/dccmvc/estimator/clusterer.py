"""The estimator: its parameters, and how it fits, labels, saves and loads."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import fields, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dccmvc.analysis import cutting
from dccmvc.analysis.quality import silhouette
from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.estimator.inputs import to_views
from dccmvc.estimator.questions import Questions
from dccmvc.model import cohort, fitting
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.mixing import describe_alone
from dccmvc.model.settings import settings_from
from dccmvc.persistence import model_file
from dccmvc.persistence.checkpoints import Checkpoint
from dccmvc.preprocessing import Plan, Prepared
from dccmvc.training import Callback, Preset, choose_device, threads
from dccmvc.views import Batch, Schema, Views
from dccmvc.views.groups import column_groups

FEW_ROWS = 8  # for which setting up threads would take longer than the work


class DCCMVC(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, Questions):
    """Cluster samples that are described by several tables (views).

    Wherever a method takes ``X``, it may be a dict or a list of arrays, sparse matrices or
    DataFrames; ``Views``; a MuData or AnnData; or one 2-D table. After fitting, any subset of the
    views will do. Results follow the samples' order of first appearance. docs/api.md describes the
    fitted attributes.

    Args:
        n_clusters: A number, or ``"auto"`` to choose it from the data.
        preset: ``"default"``, ``"paper"`` for the published recipe, or a ``Preset`` of your own.
        views: The column groups of one 2-D ``X``: a dict or a list of slices, positions, names,
            ranges such as ``"age:bmi"`` or patterns such as ``"rna_*"``.
        kinds: A view's kind, by its name, where detection should not decide.
        view_weights: A view's weight, by its name, in place of the learned one.
        n_components: Principal components kept of each view. This and the parameters up to
            ``batch_size`` take the preset's value when None.
        private_size: The size of each view's private code.
        alpha: The weight of R.
        beta: The weight of P, S and SI.
        gamma: The weight of CL.
        terms: The loss terms to train with, such as ``("R", "S")`` or ``"R+S"``.
        learning_rate: Adam's step size.
        batch_size: Rows in a training step.
        duration: A factor on the length of every training stage.
        device: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"cuda:N"``.
        n_jobs: Threads to use; -1 for all cores, None for the usual thread settings.
        random_state: Fixes the result. Global random state is neither read nor changed.

    >>> rng = np.random.default_rng(0)
    >>> groups = np.repeat([0, 1, 2], 50)
    >>> a, b = (5 * np.eye(3, d)[groups] + rng.normal(size=(150, d)) for d in (8, 4))
    >>> model = DCCMVC(3, random_state=0).fit({"a": a, "b": b})
    >>> np.bincount(model.labels_)
    array([50, 50, 50])
    """

    sample_ids_: pd.Index
    labels_: np.ndarray
    confidence_: np.ndarray
    is_novel_: np.ndarray
    levels_: pd.DataFrame
    missing_: pd.DataFrame
    history_: pd.DataFrame
    has_clear_groups_: bool | None
    k_evidence_: pd.DataFrame | None
    batch_mixing_: pd.DataFrame | None

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        preset: str | Preset = "default",
        views: Mapping[str, Any] | Sequence[Any] | None = None,
        kinds: Mapping[str, str] | Sequence[str] | None = None,
        view_weights: Mapping[str, float] | Sequence[float] | None = None,
        n_components: int | None = None,
        private_size: int | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        gamma: float | None = None,
        terms: Sequence[str] | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        duration: float = 1.0,
        device: str = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.preset = preset
        self.views = views
        self.kinds = kinds
        self.view_weights = view_weights
        self.n_components = n_components
        self.private_size = private_size
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.terms = terms
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.duration = duration
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        batch: Batch = None,
        callbacks: Callback | Sequence[Callback] = (),
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Find the clusters. ``y`` is ignored.

        Args:
            batch: Each sample's lab, plate or day: a grouping that the clusters should not follow.
                A table gives several at once.
            callbacks: Functions that are given the fit's ``Progress``.
            checkpoint: A file for a long fit's state. If it exists, the fit resumes from it; it is
                removed at the end.
        """
        views = to_views(self, X, self.views, None)
        store = None if checkpoint is None else Checkpoint(checkpoint)
        settings = settings_from(self.get_params(), list(views), self._seed(store))
        listeners = [callbacks] if callable(callbacks) else callbacks
        with threads(self.n_jobs):
            self._adopt(*fitting.fit(views, batch, settings, listeners, store))
        self._warn_of_unlabelled(self.labels_, self.sample_ids_)
        if self.has_clear_groups_ is False:
            message = (
                "The data has no clear groups: no valley parts the clusters, which may be a way "
                "to cut one cloud or gradient."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
        if self.batch_mixing_ is not None and (alone := describe_alone(self.batch_mixing_)):
            warnings.warn(alone, DataWarning, stacklevel=2)
        found, wanted = np.unique(self.labels_[self.labels_ >= 0]).size, settings.n_clusters
        if found < (wanted or self.n_clusters_):
            message = f"Only {found} of the {wanted or self.n_clusters_} clusters have samples."
            warnings.warn(f"{message} The data may hold fewer groups.", DataWarning, stacklevel=2)
        return self

    def fit_transform(self, X: Any, y: object = None, **params: Any) -> Any:
        """``fit``, then ``transform`` of the same samples."""
        return self.fit(X, **params).transform(X, batch=params.get("batch"))

    def predict(self, X: Any, *, batch: Batch = None) -> np.ndarray:
        """Each sample's cluster, or -1 if it has no view."""
        samples = self._samples(X, batch)
        model = self.model_
        labels = self._apply(lambda data: model.assign(data)[0], samples)
        if not samples.views.on_cluster:
            self._warn_of_unlabelled(labels, samples.views.ids)
        return labels

    def assign(
        self, X: Any, *, batch: Batch = None, callbacks: Sequence[Callback] = ()
    ) -> pd.DataFrame:
        """Each sample's ``cluster``, ``confidence``, ``is_novel`` and levels, by ID.

        A model that has names also gives ``label`` and ``label_confidence``. A novel row has none.
        """
        samples, model = self._samples(X, batch), self.model_
        with threads(self.n_jobs):
            cohort.check(self.model_, samples)
            arrays = samples.collect(
                lambda data: model.results(data) + model.labelled(data), callbacks
            )
        labels, confidence, is_novel, *tree = arrays[: -2 if model.naming else None]
        self._warn_of_unlabelled(labels, samples.views.ids)
        table = {"cluster": labels, "confidence": confidence, "is_novel": is_novel}
        if model.naming:
            table["label"] = model.naming.spelt(np.where(is_novel, -1, arrays[-2]))
            table["label_confidence"] = np.where(is_novel, np.nan, arrays[-1])
        table |= cutting.level_columns(model, labels, tree[0] if tree else None)
        return pd.DataFrame(table, samples.index)

    def predict_proba(self, X: Any, *, batch: Batch = None) -> np.ndarray:
        """Each sample's probability of each cluster. A row's largest value is its confidence."""
        samples = self._samples(X, batch)
        return self._apply(self.model_.posterior, samples)

    def transform(self, X: Any, *, batch: Batch = None) -> np.ndarray:
        """One embedding of the views, for plots and neighbours. The clusters have no say in it."""
        samples = self._samples(X, batch)
        return self._apply(self.model_.embedding, samples)

    def score(self, X: Any, y: object = None, *, batch: Batch = None) -> float:
        """The silhouette of the predicted clusters in the prepared views. ``y`` is ignored."""
        samples = self._samples(X, batch)
        return silhouette(self.model_, samples)

    def cut(self, k: int) -> Self:
        """A fitted estimator with ``k`` clusters, from the same tree. It needs no data."""
        check_is_fitted(self)
        samples = self._gather(fitting.SampleResults) if hasattr(self, "labels_") else None
        model, samples = cutting.cut(self.model_, samples, k)
        other = copy(self).set_params(n_clusters=model.n_clusters)
        other._adopt(model, self._gather(fitting.Record), samples)
        return other

    def subcluster(
        self,
        X: Any,
        cluster: int,
        n_clusters: int | str = "auto",
        *,
        batch: Batch = None,
    ) -> Self:
        """A new fit to the samples of ``X`` that are in one cluster, with its own preparation."""
        with self._working_on(X, batch) as samples:
            views, own = cutting.within(self.model_, samples, cluster)
        inner = self._like(views, n_clusters=n_clusters).fit(views, batch=own)
        if len(views) == len(self.view_names_):  # it takes its input in the same form
            for name in vars(self).keys() & {"views", "n_features_in_", "feature_names_in_"}:
                setattr(inner, name, getattr(self, name))
        return inner

    def match_views(self, X: Any) -> Views:
        """``X`` as ``Views`` under the fitted names, as every method here reads it."""
        check_is_fitted(self)
        return to_views(self, X, self.views, self.view_names_)

    def save(self, path: str | os.PathLike[str], *, samples: bool = False) -> None:
        """Write the model to one file, whole or not at all.

        Args:
            samples: Also keep the fitted samples' IDs, labels and confidence.
        """
        check_is_fitted(self)
        if samples and not hasattr(self, "labels_"):
            raise InputError("This model was loaded from a file without samples: it has none.")
        params = self.get_params() | {"views": column_groups(self.views), "device": "auto"}
        if not isinstance(self.random_state, Integral):
            params["random_state"] = None
        names = getattr(self, "feature_names_in_", None)
        front = {
            "params": params,
            "n_features_in_": getattr(self, "n_features_in_", None),
            "feature_names_in_": None if names is None else list(names),
        }
        own = self._gather(fitting.SampleResults) if samples else None
        record = self._gather(fitting.Record)
        model_file.save(path, model_file.Saved(front, self.model_, record, own))

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str = "auto") -> Self:
        """Read a saved model. No code in the file can run."""
        saved = model_file.load(path)
        model, front = saved.model, saved.estimator
        self = cls(**front["params"] | {"device": device})
        model = replace(model, network=model.network.to(choose_device(device)))
        self._adopt(model, saved.record, saved.samples)
        if front["n_features_in_"] is not None:
            self.n_features_in_ = front["n_features_in_"]
        if front["feature_names_in_"] is not None:
            self.feature_names_in_ = np.array(front["feature_names_in_"], dtype=object)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if "model_" in vars(self) and name[:-1] in (
                "levels",
                *fitting.SampleResults.__annotations__,
            ):
                raise AttributeError(
                    f"This model was saved without its samples, so it has no {name}. Call "
                    "assign(X) for their results, or save with samples=True."
                )
            return object.__getattribute__(self, name)

    def _gather(self, record: Any) -> Any:
        return record(**{field.name: getattr(self, f"{field.name}_") for field in fields(record)})

    def _adopt(
        self, model: Model, record: fitting.Record, samples: fitting.SampleResults | None
    ) -> None:
        for name, value in (vars(record) | (vars(samples) if samples else {})).items():
            setattr(self, f"{name}_", value)
        self.model_ = model
        self.n_clusters_ = model.n_clusters
        self.tree_ = None if model.levels is None else model.levels.nodes()
        if samples:
            table = cutting.level_columns(model, samples.labels, samples.leaves)
            self.levels_ = pd.DataFrame(table, samples.sample_ids)
        self.view_names_ = list(model.schemas)
        self.schemas_: list[Schema] = list(model.schemas.values())
        self.view_weights_ = dict(zip(model.schemas, model.network.view_weights, strict=True))
        transforms = model.preparation.transforms
        self.preparation_ = {name: Plan(own.kind, own.steps) for name, own in transforms.items()}
        self._n_features_out = model.embedding_width

    def _seed(self, checkpoint: Checkpoint | None) -> int:
        state = self.random_state
        if state is None and checkpoint and checkpoint.saved:
            return int(checkpoint.saved["random_seed"])
        if isinstance(state, np.random.RandomState):
            return int(state.randint(2**31))
        try:
            return int(np.random.default_rng(state).integers(2**31))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"random_state must be None, a whole number from 0 or a generator, not {state!r}."
            ) from error

    def _samples(self, X: Any, batch: Batch) -> Samples:
        views = self.match_views(X)
        return self.model_.samples(views, batch)

    def _apply(self, function: Callable[[Prepared], np.ndarray], samples: Samples) -> np.ndarray:
        """A function's result for all samples: a lazy array where the views are on a cluster."""
        with threads(self.n_jobs) if samples.views.n_rows > FEW_ROWS else nullcontext():
            if samples.views.on_cluster:
                array = samples.lazy(lambda data: [function(data)])[0]
                return cohort.checked(self.model_, samples, array)
            cohort.check(self.model_, samples)
            return samples.collect(lambda data: [function(data)])[0]

    @staticmethod
    def _warn_of_unlabelled(labels: np.ndarray, ids: Any) -> None:
        if len(empty := np.flatnonzero(labels < 0)):
            which = examples(empty if ids is None else ids[empty])
            message = (
                f"{len(empty)} sample(s) have no value in any view and get the label -1: {which}."
            )
            warnings.warn(message, DataWarning, stacklevel=3)
