"""Views of the same features and other samples, as one view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc import matrices as m
from dccmvc.errors import InputError, option
from dccmvc.views.schema import Schema, encoded_names, features
from dccmvc.views.view import View


def kept_apart(ids: pd.Index | None, count: int, source: str) -> pd.Index:
    """IDs that no other source's are like. Rows without any go by their positions."""
    return pd.Index([f"{source}_{own}" for own in (range(count) if ids is None else ids)], object)


def collide(views: Sequence[View]) -> bool:
    """Whether these views need ``kept_apart`` before they are stacked."""
    named = [view.ids for view in views if view.ids is not None]
    return len(named) < len(views) or not named[0].append(named[1:]).is_unique


def stack(name: str, views: Sequence[View]) -> View:
    """The rows of views whose IDs do not collide, in order.

    A column that some lack is NaN there. Sparse views keep only the columns that all have, as such
    a gap would have to be stored.
    """
    schema = _joint_schema(name, views)
    parts = [view.conform(schema) for view in views]
    rows = Stacked([replace(part, ids=None, words=None, order=None) for part in parts])
    in_memory = all(view.in_memory or view.schema.is_mixed for view in views)
    words = [part.words for part in parts if part.words is not None]
    kinds, (first, *rest) = {view.kind for view in views}, [view.ids for view in views]
    return View(
        name,
        rows[0 : rows.shape[0]] if in_memory else rows,
        pd.Index([] if first is None else first).append(rest),
        schema.columns,
        kinds.pop() if len(kinds) == 1 else None,
        schema.categories,
        pd.concat(words, ignore_index=True) if words else None,
        texts=schema.texts,
    )


@dataclass(frozen=True)
class Stacked:
    """Views with the same columns, one below the other, read as rows are asked for."""

    views: list[View]

    @property
    def shape(self) -> tuple[int, int]:
        return sum(view.shape[0] for view in self.views), self.views[0].shape[1]

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(*(view.data.dtype for view in self.views))

    @property
    def nnz(self) -> int:
        return sum(view.shape[0] * view.cells_per_row for view in self.views)

    def __getitem__(self, rows: slice) -> m.Matrix:
        (start, stop, _), parts = rows.indices(self.shape[0]), []
        for view in self.views:
            if len(own := np.arange(max(start, 0), min(stop, view.shape[0]))):
                parts.append(view.read(own))
            start, stop = start - view.shape[0], stop - view.shape[0]
        if any(map(sparse.issparse, parts)):
            return sparse.vstack(list(map(m.to_sparse, parts)), "csr", self.dtype)
        return np.concatenate(parts, dtype=self.dtype)


def _joint_schema(name: str, views: Sequence[View]) -> Schema:
    schemas = [replace(view.schema, name=name) for view in views]
    if all(own == schemas[0] for own in schemas):
        return schemas[0]
    if any(own.columns is None for own in schemas):
        raise InputError(
            f"The parts of view {name!r} differ in their columns, which have no names."
        )
    order = list(dict.fromkeys(column for own in schemas for column in features(own)))
    if any(not own.schema.is_mixed and sparse.issparse(own.read(np.arange(1))) for own in views):
        common = set(order).intersection(*map(features, schemas))
        order = [column for column in order if column in common]
    plain = [set(features(own)) - own.encoded.keys() for own in schemas]
    if unlike := {c for own in schemas for c in own.encoded} & set().union(*plain):
        raise InputError(
            f"Column {min(unlike)!r} holds numbers in one part of view {name!r} and words in "
            f"another. Spell it alike, or pass {option('drop', min(unlike))}."
        )
    texts = _joined([own.texts for own in schemas], order)
    categories = _joined([own.categories for own in schemas], [c for c in order if c not in texts])
    encoded = encoded_names(categories, texts)
    columns = [column for own in order for column in encoded.get(own, [own])]
    return Schema(name, len(columns), columns, categories, texts)


def _joined(terms: list[dict[str, list[str]]], order: list[str]) -> dict[str, list[str]]:
    coded = [column for column in order if any(column in own for own in terms)]
    return {c: sorted({term for own in terms for term in own.get(c, ())}) for c in coded}
