"""The estimator's methods for what comes after the labels."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from dccmvc.analysis import (
    annotation,
    associations,
    certainty,
    consensus,
    encoding,
    imputation,
    labelling,
    markers,
    retrieval,
)
from dccmvc.analysis.rivals import Against
from dccmvc.analysis.survival import Survival, survival
from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.model import cohort
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.settings import by_view
from dccmvc.training import threads
from dccmvc.views import Batch, Views, by_sample


class Questions(BaseEstimator, ABC):
    """Each takes new rows or the fitted ones, with any of the views missing."""

    model_: Model
    n_jobs: int | None
    n_clusters_: int

    @abstractmethod
    def _samples(self, X: Any, batch: Batch) -> Samples: ...

    @contextmanager
    def _working_on(self, X: Any, batch: Batch) -> Iterator[Samples]:
        with threads(self.n_jobs):
            yield self._samples(X, batch)

    def encode(self, X: Any, *, batch: Batch = None) -> dict[str, encoding.ViewCodes]:
        """Each given view's shared and private codes; NaN where a sample lacks the view."""
        with self._working_on(X, batch) as samples:
            return encoding.encode(self.model_, samples)

    def decode(
        self, view_codes: Mapping[str, Any], *, batch: Batch = None
    ) -> dict[str, np.ndarray]:
        """Rows in each view's own units, from ``(shared, private)`` codes as ``encode`` gives."""
        check_is_fitted(self)
        return encoding.decode(self.model_, view_codes, batch)

    def diagnose(self, X: Any, *, batch: Batch = None) -> pd.DataFrame:
        """Each sample's cluster and confidence, with flags, by ID.

        ``views_disagree`` marks a sample whose views seem to be of two different samples, and
        ``is_novel`` one that is unlike any cluster. ``concord`` and ``novelty`` are their measures.
        """
        with self._working_on(X, batch) as samples:
            return certainty.diagnose(self.model_, samples)

    def stability(self, X: Any, n_resamples: int = 10, *, batch: Batch = None) -> pd.DataFrame:
        """How well each cluster comes back, from 0 to 1, in new fits to 80 % of the rows."""
        _check_count("n_resamples", n_resamples)

        def refit(views: Views, own: Any, seed: int) -> np.ndarray:
            return self._refit(views, own, seed).labels_

        with self._working_on(X, batch) as samples:
            return certainty.stability(
                self.model_, samples, refit, n_resamples, np.random.default_rng(0)
            )

    def consensus(
        self,
        X: Any,
        ks: Sequence[int] | None = None,
        n_resamples: int = 20,
        *,
        batch: Batch = None,
    ) -> consensus.Consensus:
        """Stability across K: how often two samples share a cluster in fits to 80 % of the rows.

        ``ks`` are 2 to 10 by default, or to two more than the model has.
        """
        _check_count("n_resamples", n_resamples)
        check_is_fitted(self)
        usual = range(2, max(10, self.n_clusters_ + 2) + 1)
        wanted = list(usual) if ks is None else np.ravel(ks).tolist()
        for k in wanted:
            _check_count("Each of ks", k, least=2)

        def refit(views: Views, own: Any, seed: int) -> dict[int, np.ndarray]:
            fitted = self._refit(views, own, seed)
            most = fitted.model_.levels.tree.n_leaves
            return {k: fitted.cut(k).labels_ for k in wanted if k <= most}

        with self._working_on(X, batch) as samples:
            found = consensus.consensus(self.model_, samples, refit, n_resamples)
        if beyond := [k for k in wanted if k not in found.matrices]:
            message = f"Too few of the fits' trees reach K = {examples(beyond)}, which is left out."
            warnings.warn(message, DataWarning, stacklevel=2)
        return found

    def _like(self, views: Views, **changes: Any) -> Self:
        """An unfitted estimator with these settings, for some of the fitted views."""
        params: dict[str, Any] = {"views": None}
        for name in ("kinds", "view_weights"):
            given = by_view(name, getattr(self, name), list(self.model_.schemas))
            params[name] = {view: given[view] for view in views if view in given} or None
        weights = params["view_weights"] or {}
        if len(weights) == len(views) and not any(weights.values()):
            params["view_weights"] = None  # they were 0 beside a view that these rows lack
        return clone(self).set_params(**params | changes)

    def _refit(self, views: Views, batch: Any, seed: int) -> Any:
        """A fit to other rows, with this one's kinds and number of clusters."""
        transforms = self.model_.preparation.transforms
        kinds = {name: transforms[name].kind for name in views if transforms[name].axes is not None}
        again = self._like(
            views, n_clusters=self.n_clusters_, kinds=kinds or None, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return again.fit(views, batch=batch)

    def explain(
        self, X: Any, top: int | None = 10, against: Against = None, *, batch: Batch = None
    ) -> pd.DataFrame:
        """The ``top`` features of each view that mark each cluster, high ones first; None for all.

        Each cluster is set ``against`` all other rows, one cluster, or its ``"sibling"`` in the
        tree. ``mean`` and ``mean_elsewhere`` are in the feature's own units, counts at the usual
        depth, and ``effect`` is their difference in standard deviations. On the data that made the
        clusters, ``fdr`` only ranks: it is no evidence that they are real.
        """
        if top is not None:
            _check_count("top", top)
        with self._working_on(X, batch) as samples:
            return markers.markers(self.model_, samples, top, against)

    def associate(self, X: Any, table: Any, *, batch: Batch = None) -> pd.DataFrame:
        """Test the clusters against each column of a ``table`` that was not clustered.

        ``effect`` is epsilon squared for numbers and Cramér's V for categories. For a column that
        cannot be tested, ``test`` says why.
        """
        with self._working_on(X, batch) as samples:
            labels = samples.collect(self.model_.assign)[0]
            return associations.associations(labels, table, samples.views.rows)

    def survival(self, X: Any, time: Any, event: Any, *, batch: Batch = None) -> Survival:
        """The clusters' Kaplan-Meier ``curves``, and the ``p_value`` of the log-rank test.

        ``time`` may be several columns, of which the first known one counts. ``event`` says whether
        that time ended in the event (1, True, yes, Dead) or was censored (0, False, no, Alive).
        """
        with self._working_on(X, batch) as samples:
            return survival(samples.collect(self.model_.assign)[0], time, event, samples.views.rows)

    def explain_views(self, X: Any, *, batch: Batch = None) -> pd.DataFrame:
        """The shares of each view's variance that are ``shared``, ``private`` and ``unexplained``.

        Also its ``weight``, and its ``agreement``: the share of samples that it alone would put
        in their cluster.
        """
        with self._working_on(X, batch) as samples:
            return markers.view_shares(self.model_, samples)

    def impute(
        self, X: Any, views: Sequence[str] | None = None, *, batch: Batch = None
    ) -> dict[str, Any]:
        """All views, or the named ones, with gaps filled in the input's units.

        Known values stay as they are. A table is a DataFrame where rows or columns have names.
        """
        with self._working_on(X, batch) as samples:
            return imputation.impute(self.model_, samples, views)

    def retrieve(
        self,
        query: Any,
        gallery: Any,
        k: int = 10,
        *,
        batch: Batch = None,
        gallery_batch: Batch = None,
    ) -> retrieval.Matches:
        """The ``k`` rows of the gallery that best match each query. The two may have any views."""
        _check_count("k", k)
        with self._working_on(query, batch) as queries:
            return retrieval.retrieve(
                self.model_, queries, self._samples(gallery, gallery_batch), k
            )

    def annotate(
        self, X: Any, labels: Any = None, n_suggestions: int = 10, *, batch: Batch = None
    ) -> annotation.Annotation:
        """Name the clusters and samples from a few known ``labels``, and suggest the next to label.

        ``labels`` is a dict or Series by ID, or one value for each sample with None where unknown.
        Without any, the names are those that the model has. The model does not change.
        """
        _check_count("n_suggestions", n_suggestions, least=0)
        with self._working_on(X, batch) as samples:
            return annotation.annotate(self.model_, samples, labels, n_suggestions)

    def name_clusters(self, names: Mapping[Any, Any] | Sequence[Any]) -> Self:
        """Keep names for some or all clusters, which ``assign`` then gives as ``label``."""
        check_is_fitted(self)
        self.model_ = labelling.with_names(self.model_, names)
        return self

    def learn_labels(self, X: Any, labels: Any, *, batch: Batch = None) -> Self:
        """Learn the ``labels`` of some or all samples, which ``assign`` then gives to any row.

        They are given as to ``annotate``, and may be finer than the clusters, which do not change.
        """
        with self._working_on(X, batch) as samples:
            known = by_sample("labels", labels, samples.views.rows, few=True)
            cohort.check(self.model_, samples)
            self.model_ = labelling.with_labels(self.model_, samples, known)
        return self


def _check_count(name: str, value: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
