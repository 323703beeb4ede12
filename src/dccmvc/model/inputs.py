"""The estimator's ``X``, in any of its forms, as ``Views``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from dccmvc.errors import InputError, examples
from dccmvc.views import Views, as_views, holds_views


def to_views(estimator: BaseEstimator, X: Any, groups: Any, fitted: list[str] | None) -> Views:
    """Read ``X`` for a fit, or for a model with the ``fitted`` view names.

    One 2-D ``X`` is checked by scikit-learn, which records its width and column names at the fit.
    """
    if fitted is None:
        for stale in ("n_features_in_", "feature_names_in_"):
            vars(estimator).pop(stale, None)
    if holds_views(X):
        if groups is not None and fitted is None:
            raise InputError("views= names column groups of one table, but X is several tables.")
        return as_views(X, fitted)
    if fitted is not None and len(fitted) > 1 and groups is None:
        return as_views(X, fitted)  # refused there, with the views that were expected
    if isinstance(X, pd.DataFrame):
        names = getattr(estimator, "feature_names_in_", None)
        if fitted is None:
            validate_data(estimator, X, skip_check_array=True)
        elif groups is not None and names is not None and set(names) <= set(X.columns):
            X = X[names]
    elif not hasattr(X, "chunks") and not isinstance(X, np.ma.MaskedArray):
        X = _checked(estimator, X, reset=fitted is None)
    return as_views(X if groups is None else _split(X, groups), fitted)


def _checked(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise InputError(f"X is the path {str(X)!r}. Read files first: read_views({str(X)!r}).")
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
        )
    except ValueError as error:
        raise InputError(str(error)) from error


def column_groups(groups: Any) -> dict[str, Any] | None:
    """``views=`` in the plain form that a model file keeps: a slice becomes a dict."""
    if groups is None:
        return None
    if not isinstance(groups, Mapping | list | tuple):
        raise InputError(f"views must be a dict or a list of column groups, not {groups!r}.")
    if not isinstance(groups, Mapping):
        groups = {f"view{i + 1}": columns for i, columns in enumerate(groups)}
    return {
        str(name): {"slice": [own.start, own.stop, own.step]}
        if isinstance(own, slice)
        else own
        if isinstance(own, dict)
        else np.atleast_1d(own).tolist()
        for name, own in groups.items()
    }


def _split(X: Any, groups: Any) -> dict[str, Any]:
    views = {}
    for name, own in (column_groups(groups) or {}).items():
        columns: Any = slice(*own["slice"]) if isinstance(own, dict) else own
        by_name = any(isinstance(c, str) for c in (own["slice"] if isinstance(own, dict) else own))
        try:
            if isinstance(X, pd.DataFrame):
                views[name] = X.loc[:, columns] if by_name else X.iloc[:, columns]
            else:
                views[name] = (sparse.csr_array(X) if sparse.issparse(X) else X)[:, columns]
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"views[{name!r}] names columns that X, with {X.shape[1]} columns, does not have: "
                f"{examples([error])}"
            ) from error
    return views
