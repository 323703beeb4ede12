"""Cut one 2-D table into views, by the column groups that ``views=`` names."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError, examples
from dccmvc.views.backends import to_pandas, with_known_shape
from dccmvc.views.schema import Schema, features
from dccmvc.views.words import fold


def matching(labels: list[str], pattern: str) -> list[int]:
    """The columns that a name, a ``FIRST:LAST`` range or a wildcard pattern stands for."""
    if pattern in labels:
        return [j for j, label in enumerate(labels) if label == pattern]
    folded = [fold(label) for label in labels]
    first, _, last = map(fold, pattern.partition(":"))
    if last and first in folded and last in folded:
        return list(range(folded.index(first), folded.index(last) + 1))
    pattern = fold(pattern)
    return [j for j, label in enumerate(folded) if label == pattern or fnmatchcase(label, pattern)]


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


def named_columns(groups: Any) -> dict[str, list[str]]:
    """The columns that each group lists by name, rather than by position or in a slice."""
    return {
        name: [column for column in own if isinstance(column, str)]
        for name, own in (column_groups(groups) or {}).items()
        if not isinstance(own, dict)
    }


def as_fitted(groups: Any, fitted: Sequence[Schema], at_fit: pd.Index, now: pd.Index) -> Any:
    """The groups for new rows: ranges and patterns stand for the columns that they gave the fit."""
    groups = column_groups(groups) or {}
    for schema in fitted:
        if _has_patterns(groups.get(schema.name), at_fit):
            found = [name for name in features(schema) if name in now]
            groups[schema.name] = found or groups[schema.name]
    return groups


def split_columns(X: Any, groups: Any) -> dict[str, Any]:
    """Each group's columns of ``X``, by the group's name."""
    views, X = {}, with_known_shape(to_pandas(X))
    for name, own in (column_groups(groups) or {}).items():
        columns: Any = slice(*own["slice"]) if isinstance(own, dict) else own
        by_name = any(isinstance(c, str) for c in (own["slice"] if isinstance(own, dict) else own))
        if by_name and isinstance(X, pd.DataFrame) and _has_patterns(own, X.columns):
            columns, by_name = _positions(name, own, X.columns), False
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


def _has_patterns(group: Any, columns: pd.Index) -> bool:
    return isinstance(group, list) and any(isinstance(c, str) and c not in columns for c in group)


def _positions(name: str, patterns: list[Any], columns: pd.Index) -> list[int]:
    labels = [str(label) for label in columns]
    found = {pattern: matching(labels, str(pattern)) for pattern in patterns}
    if absent := [pattern for pattern, own in found.items() if not own]:
        raise InputError(
            f"views[{name!r}] names columns that X, with {len(labels)} columns, does not have: "
            f"{examples(absent)}. Its own are {examples(labels, 8)}."
        )
    return list(dict.fromkeys(j for own in found.values() for j in own))
