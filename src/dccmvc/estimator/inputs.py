"""The estimator's ``X``, in any of its forms, as ``Views``."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from dccmvc.errors import InputError
from dccmvc.views import Views, as_views, holds_views
from dccmvc.views.backends import to_pandas
from dccmvc.views.groups import as_fitted


def to_views(estimator: BaseEstimator, X: Any, groups: Any, names: list[str] | None) -> Views:
    """Read ``X`` for a fit, or for a model that was fitted on views of these ``names``.

    One 2-D ``X`` is checked by scikit-learn, which records its width and column names at the fit.
    """
    fitted = None if names is None else estimator.schemas_
    if fitted is None:
        for stale in ("n_features_in_", "feature_names_in_"):
            vars(estimator).pop(stale, None)
    if holds_views(X):
        return as_views(X, fitted, groups)
    if fitted is not None and len(fitted) > 1 and groups is None:
        return as_views(X, fitted)  # refused there, with the views that were expected
    X = to_pandas(X)
    if isinstance(X, pd.DataFrame):
        columns = getattr(estimator, "feature_names_in_", None)
        if fitted is None:
            validate_data(estimator, X, skip_check_array=True)
        elif groups is not None and columns is not None:
            groups = as_fitted(groups, fitted, pd.Index(columns), X.columns)
            if set(columns) <= set(X.columns):
                X = X[columns]
    elif not hasattr(X, "chunks") and not isinstance(X, np.ma.MaskedArray):
        X = _checked(estimator, X, reset=fitted is None)
    return as_views(X, fitted, groups)


def _checked(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise InputError(f"X is the path {str(X)!r}. Read files first: read_views({str(X)!r}).")
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
        )
    except ValueError as error:
        raise InputError(str(error)) from error
