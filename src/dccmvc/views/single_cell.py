"""The views of an AnnData or MuData, which are known by their attributes and never imported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.views.stacking import collide, kept_apart, stack
from dccmvc.views.view import View
from dccmvc.views.wrap import as_view

TAGS = {"hashtags": "hashtags mark samples", "guides": "guides mark perturbations"}
UNKNOWN = "not known to be measured"
FEATURE_TYPES = {
    "Gene Expression": "rna",
    "Antibody Capture": "protein",
    "Protein Expression": "protein",
    "Peaks": "atac",
    "Motifs": "motifs",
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
_CONTROL_TYPE = r"controls?|codewords?|blanks?"
_CONTROL = re.compile(
    r"neg(ative)?_?(control|prb|probe)|(unassigned|deprecated)codeword|"
    r"(blank[_-]|systemcontrol|falsecode)\d",
    re.IGNORECASE,
)
_MEASURED = "|".join(  # the words that the name of a measured entry of obsm is made of
    [*_ROLES.values(), r"x|seq|raw|counts?|umis?|exp(r|ression)?|capture|data|matrix"]
)
_SCALED = r"clr|dsb|log|log1p|norm|normali[sz]ed"
_DERIVED = (
    r"pca|pcs|umap|tsne|lsi|svd|nmf|diffmap|phate|mde|harmony|scvi|totalvi|mofa|wnn|latent|"
    r"emb(ed(ding)?)?|spatial|dccmvc"
)


@dataclass(frozen=True)
class Modality:
    """A matrix of a single-cell object.

    Attributes:
        held_back: Why it is no view unless asked for.
        source: The modality that it is of, where the others are more cells.
    """

    view: View
    held_back: str | None = None
    source: str | None = None


@dataclass(frozen=True, eq=False)
class Member:
    """An AnnData or MuData, or one within a MuData, and what its views take from that.

    Attributes:
        ids: Its cells' IDs, where these differ from its ``obs_names``.
        order: The MuData's cells.
    """

    data: Any
    name: str = "X"
    source: str | None = None
    ids: pd.Index | None = None
    order: pd.Index | None = None


def is_single_cell(source: Any) -> bool:
    return hasattr(type(source), "obs_names") and hasattr(type(source), "obsm")


def modalities(data: Any) -> list[Modality]:
    """Each modality's ``X``, split by feature type, and the matrices in ``obsm``.

    The modalities of a MuData with ``axis=1`` are stacked.
    """
    groups: dict[object, list[Modality]] = {}
    for member in members(data):
        for found in (
            *main_matrix(member.data, member.name),
            *obsm_entries(member.data, member.name),
        ):
            key = found.view.name if member.source and not found.held_back else len(groups)
            groups.setdefault(key, []).append(placed(found, member))
    return [
        replace(first, view=stack(first.view.name, [own.view for own in (first, *rest)]))
        if rest
        else first
        for first, *rest in groups.values()
    ]


def members(data: Any, name: str = "X") -> Iterator[Member]:
    """A MuData's modalities and then itself; or an AnnData."""
    if getattr(data, "mod", None) is None:
        yield Member(data, name)
        return
    more_rows, apart = getattr(data, "axis", 0) == 1, _apart(data)
    order = None if more_rows else cell_ids(data)
    for key, own in data.mod.items():
        for member in members(own, name if more_rows else key):
            if more_rows:
                yield replace(member, source=key, ids=apart.get(key), order=None)
            else:
                yield replace(member, order=order)
    yield Member(data, name, order=order)


def placed(found: Modality, member: Member) -> Modality:
    """A member's matrix as a part of the whole."""
    ids = found.view.ids if member.ids is None else member.ids
    return replace(
        found, view=replace(found.view, ids=ids, order=member.order), source=member.source
    )


def cell_ids(data: Any) -> pd.Index:
    """The ``obs_names``. Those that collide in a MuData with ``axis=1`` follow their modality's."""
    ids = np.array(data.obs_names, dtype=object)
    for key, own in _apart(data).items():
        at = np.asarray(data.obsmap[key]).ravel().astype(int)  # counted from 1; 0 where absent
        ids[at > 0] = own[at[at > 0] - 1]
    return pd.Index(ids, dtype=object)


def _apart(data: Any) -> dict[str, pd.Index]:
    if getattr(data, "axis", 0) != 1:
        return {}
    ids = {key: pd.Index(own.obs_names) for key, own in data.mod.items() if len(own.obs_names)}
    if not collide([View(key, np.empty((len(own), 1)), own) for key, own in ids.items()]):
        return {}
    return {key: kept_apart(own, len(own), key) for key, own in ids.items()}


def obsm_entries(data: Any, name: str) -> Iterator[Modality]:
    """The matrices in ``obsm``. Tools keep their results there, so most are held back."""
    modal = getattr(data, "mod", None)
    plain = {role_of(key) for key in data.obsm if _is_made_of(key, _MEASURED)}
    for key, table in data.obsm.items():
        if modal is not None and key in modal:  # MuData's mask of the cells in a modality
            continue
        label = key if name == "X" else f"{name}_{key}"
        every = [str(column) for column in getattr(table, "columns", ())]
        try:
            view = _named(as_view(label, table, every), cell_ids(data), _columns(data, key, table))
        except InputError:
            continue  # such as a table of complex numbers, which could be no view
        words = _MEASURED if role_of(key) in plain else f"{_MEASURED}|{_SCALED}"
        embedded = key[:2] == "X_" and not (role_of(key) and (view.columns or _holds_counts(view)))
        if view.schema.is_mixed:
            yield Modality(view, "annotations")
        elif modal is not None or embedded or _has(key, _DERIVED):
            yield Modality(view, "derived from the measurements")
        elif key.startswith("_"):
            yield Modality(view, "kept by another tool")
        elif role_of(key) and _is_made_of(key, words):
            yield from split_by_type(view, None, key)
        else:
            yield Modality(view, UNKNOWN)


def main_matrix(data: Any, name: str) -> Iterator[Modality]:
    """An AnnData's ``X``, split by feature type; nothing if it has no values."""
    values = getattr(data, "X", None) if getattr(data, "mod", None) is None else None
    if values is not None and 0 not in values.shape:
        view = _named(as_view(name, values), data.obs_names, data.var_names)
        keys = [key for key in ("feature_types", "feature_type") if key in data.var]
        yield from split_by_type(view, data.var[keys[0]] if keys else None)


def split_by_type(view: View, types: Any, key: str | None = None) -> Iterator[Modality]:
    """Split a matrix by its columns' 10x feature types, and take out hashtags and control probes.

    Args:
        key: What says which assay the matrix holds, if not the view's name.
    """
    names = np.full(view.shape[1], key or view.name, dtype=object)
    controls = set()
    if types is not None and FEATURE_TYPES.keys() & set(types):
        spelt = {t: FEATURE_TYPES.get(t, re.sub(r"\W+", "_", str(t).lower())) for t in set(types)}
        names[:] = [spelt[kind] for kind in types]
        controls = {name for name in spelt.values() if _has(name, _CONTROL_TYPE)}
    probes = np.array([bool(_CONTROL.match(column)) for column in view.columns or ()], bool)
    if probes.any() and not controls and not probes.all():
        genes = np.array([role_of(name) not in (*TAGS, "antibody") for name in names[probes]])
        names[np.flatnonzero(probes)[genes]], controls = "controls", {"controls"}
    for name in pd.unique(names):
        if role_of(name) == "antibody" and view.columns:
            tagged = np.array([bool(_HASHTAG.search(column)) for column in view.columns])
            names[tagged & (names == name)] = "hashtags"
    groups = list(pd.unique(names))
    measured = [name for name in groups if name not in TAGS and name not in controls]
    for name in groups:
        part = view if len(groups) == 1 else view.subset(np.flatnonzero(names == name))
        if name in controls:
            yield Modality(replace(part, name=name), "control probes measure no gene")
            continue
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


def _is_made_of(name: str, words: str) -> bool:
    return bool(re.fullmatch(rf"([\W_]*({words}))+[\W_\d]*", name.lower()))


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
    plain = not isinstance(table, pd.DataFrame) and np.shape(names) == np.shape(table)[1:]
    return names if plain else None
