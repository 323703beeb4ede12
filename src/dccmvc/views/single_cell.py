"""The views of an AnnData or MuData, which are known by their attributes and never imported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.views.view import View
from dccmvc.views.wrap import as_view

TAGS = {"hashtags": "hashtags mark samples", "guides": "guides mark perturbations"}
FEATURE_TYPES = {
    "Gene Expression": "rna",
    "Antibody Capture": "protein",
    "Peaks": "atac",
    "Multiplexing Capture": "hashtags",
    "CRISPR Guide Capture": "guides",
    "GEX": "rna",
    "ADT": "protein",
    "ATAC": "atac",
}
_ROLES = {
    "hashtags": r"hto|cmo|hash(tag|ing)?s?|multiplexing",
    "guides": r"gdo|crispr|guides?|s?grna",
    "rna": r"rna|gex",
    "antibody": r"prot|proteins?|adt|antibody|cite",
    "peaks": r"atac|peaks?",
}
_HASHTAG = re.compile(r"hashtag|(?<![a-z])(hto|cmo|hash)(?![a-z]{2})", re.IGNORECASE)
_DERIVED = (
    r"pca|pcs|umap|tsne|lsi|svd|nmf|diffmap|phate|mde|harmony|scvi|totalvi|mofa|wnn|latent|"
    r"emb(ed(ding)?)?|spatial|dccmvc"
)


@dataclass(frozen=True)
class Modality:
    """A matrix of a single-cell object. ``held_back`` says why it is no view unless asked for."""

    view: View
    held_back: str | None = None


def is_single_cell(source: Any) -> bool:
    return hasattr(type(source), "obs_names") and hasattr(type(source), "obsm")


def modalities(data: Any, name: str = "X") -> Iterator[Modality]:
    """Each modality's ``X``, split by feature type, and the matrices in ``obsm``."""
    order = None if getattr(data, "mod", None) is None else pd.Index(data.obs_names, dtype=object)
    for found in _matrices(data, name):
        yield replace(found, view=replace(found.view, order=order))


def _matrices(data: Any, name: str) -> Iterator[Modality]:
    members = getattr(data, "mod", None)
    if members is not None:
        for key, member in members.items():
            yield from _matrices(member, key)
    else:
        yield from main_matrix(data, name)
    for key, table in data.obsm.items():
        if members is not None and key in members:  # MuData's mask of the cells in a modality
            continue
        label = key if name == "X" else f"{name}_{key}"
        every = [str(column) for column in getattr(table, "columns", ())]
        try:
            view = _named(as_view(label, table, every), data.obs_names, _columns(data, key, table))
        except InputError:
            continue  # such as a table of complex numbers, which could be no view
        if view.schema.is_mixed:
            yield Modality(view, "annotations")
        elif members is not None or _has(key, _DERIVED) or (key[:2] == "X_" and not role_of(key)):
            yield Modality(view, "derived from the measurements")
        elif key.startswith("_"):
            yield Modality(view, "kept by another tool")
        else:
            yield from split_by_type(view, None, key)


def main_matrix(data: Any, name: str) -> Iterator[Modality]:
    """An AnnData's ``X``, split by feature type."""
    if getattr(data, "X", None) is not None:
        view = _named(as_view(name, data.X), data.obs_names, data.var_names)
        keys = [key for key in ("feature_types", "feature_type") if key in data.var]
        yield from split_by_type(view, data.var[keys[0]] if keys else None)


def split_by_type(view: View, types: Any, key: str | None = None) -> Iterator[Modality]:
    """Split a matrix by its columns' 10x feature types, and take hashtags out of antibodies.

    Args:
        key: What says which assay the matrix holds, if not the view's name.
    """
    names = np.full(view.shape[1], key or view.name, dtype=object)
    if types is not None and FEATURE_TYPES.keys() & set(types):
        spelt = {t: FEATURE_TYPES.get(t, re.sub(r"\W+", "_", str(t).lower())) for t in set(types)}
        names[:] = [spelt[kind] for kind in types]
    for name in pd.unique(names):
        if role_of(name) == "antibody" and view.columns:
            tagged = np.array([bool(_HASHTAG.search(column)) for column in view.columns])
            names[tagged & (names == name)] = "hashtags"
    groups = list(pd.unique(names))
    measured = [name for name in groups if name not in TAGS]
    for name in groups:
        part = view if len(groups) == 1 else view.subset(np.flatnonzero(names == name))
        keeps_name = measured == [name] and view.name != "X"
        role = view.name if keeps_name and role_of(view.name) in TAGS else name
        yield _modality(replace(part, name=view.name if keeps_name else name), role)


def _modality(view: View, name: str) -> Modality:
    role = role_of(name)
    if role in TAGS:
        return Modality(view, TAGS[role])
    return Modality(replace(view, kind=role) if role and _holds_counts(view) else view)


def _has(name: str, words: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", name.lower()))


def role_of(name: str) -> str | None:
    """The assay that a name such as ``adt`` or ``rna_counts`` stands for."""
    return next((role for role, words in _ROLES.items() if _has(name, words)), None)


def _holds_counts(view: View) -> bool:
    values = view.block(np.arange(min(view.shape[0], 200))).values
    cells = values.data if isinstance(values, sparse.csr_array) else values
    cells = cells[cells == cells].astype(float)
    return bool(cells.size and (cells >= 0).all() and (cells % 1 == 0).all())


def _named(view: View, ids: Any, columns: Any) -> View:
    names = view.columns if columns is None else [str(column) for column in columns]
    return replace(view, ids=pd.Index(ids, dtype=object), columns=names)


def _columns(data: Any, key: str, table: Any) -> Any:
    """The names that scvi-tools keeps in ``uns`` for a plain array in ``obsm``."""
    names = data.uns.get(f"{key.partition('_')[0]}_names")
    plain = not isinstance(table, pd.DataFrame) and np.shape(names) == table.shape[1:]
    return names if plain else None
