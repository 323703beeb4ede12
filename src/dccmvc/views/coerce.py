"""Turn the objects that users hold in memory into ``Views``."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dccmvc.errors import DataWarning, InputError, examples
from dccmvc.views.aligned import Views
from dccmvc.views.groups import named_columns, split_columns
from dccmvc.views.schema import Schema
from dccmvc.views.single_cell import UNKNOWN, is_single_cell, main_matrix, modalities
from dccmvc.views.view import View
from dccmvc.views.wrap import as_view

__all__ = ["as_view", "as_views", "holds_views"]


def holds_views(source: Any) -> bool:
    """Whether this is a collection of views, as opposed to one 2-D table."""
    if isinstance(source, list | tuple):
        return any(isinstance(item, View) or len(_shape(item)) >= 2 for item in source)
    return isinstance(source, Mapping) or is_single_cell(source)


def as_views(source: Any, fitted: Sequence[Schema] | None = None, groups: Any = None) -> Views:
    """Build ``Views`` from a dict or a list of tables, one table, a MuData or an AnnData.

    Args:
        source: The tables: arrays, sparse matrices or DataFrames. None is an absent view.
        fitted: A model's views, when these are new rows for it. A list takes their names by
            position, and a frame's columns take their roles.
        groups: The column groups that cut one table into views.
    """
    schemas = {schema.name: schema for schema in fitted or ()}
    names, keep = None if fitted is None else list(schemas), {}
    if groups is not None and not holds_views(source):
        source, keep = split_columns(source, groups), named_columns(groups)
    elif groups is not None and names is None:
        raise InputError("views= names column groups of one table, but X is several tables.")
    if isinstance(source, Views):
        return source
    if is_single_cell(source):
        return Views(_measured(source, schemas), require_overlap=names is None)
    if not holds_views(source):
        source = [source]
    if not isinstance(source, Mapping):
        if names is not None and len(source) != len(names):
            raise InputError(
                f"Got {len(source)} view(s), but the model has {len(names)}: {', '.join(names)}. "
                "Pass a dict by name, or a list with None for each absent view."
            )
        own = [t.name if isinstance(t, View) else f"view{i + 1}" for i, t in enumerate(source)]
        source = dict(zip(names or own, source, strict=True))
    tables = [
        _one_view(str(name), table, keep.get(name, ()), schemas.get(str(name)))
        for name, table in source.items()
        if table is not None
    ]
    views = [view for view in tables if view is not None]
    return Views(views, require_overlap=names is None, order_is_known=False)


def _measured(data: Any, fitted: Collection[str]) -> list[View]:
    """The views of an AnnData or MuData: those that a model has, or else the measured ones."""
    found = modalities(data)
    if known := [m.view for m in found if m.view.name in fitted]:
        return known
    if not fitted and (unknown := [m.view.name for m in found if m.held_back == UNKNOWN]):
        warnings.warn(
            f"Left out of obsm, as {UNKNOWN}: {examples(unknown)}. To use one, pass a dict of "
            "views with it, such as {'rna': adata, 'other': adata.obsm[KEY]}.",
            DataWarning,
            stacklevel=4,
        )
    if views := [m.view for m in found if not m.held_back]:
        return views
    raise InputError(
        f"The {type(data).__name__} has no measurements in X. Set X, or pass a dict of views such "
        "as {'rna': adata.layers[KEY]}."
    )


def _one_view(name: str, table: Any, keep: Collection[str], fitted: Schema | None) -> View | None:
    """One table of a dict or list. An AnnData stands for its ``X``, less hashtags and guides."""
    if not is_single_cell(table):
        return as_view(name, table, keep, fitted)
    found = list(main_matrix(table, name))
    if not found and getattr(table, "mod", None) is None:
        return None
    views = [m.view for m in found if not m.held_back] or [m.view for m in found]
    if len(views) != 1:
        raise InputError(
            f"View {name!r} is a single-cell object with {len(views)} assays in X. Pass it by "
            "itself, outside a dict or list."
        )
    return as_view(name, views[0])


def _shape(item: Any) -> tuple[int, ...]:
    if isinstance(item, list | tuple):
        return (len(item), *(_shape(item[0]) if item else ()))
    return tuple(getattr(item, "shape", ()))
