"""Find the labels that ``truth`` or ``batch`` points to, and match them to the samples."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Annotation, Contents, Part, Table
from dccmvc.io.dataset import LeftOut
from dccmvc.io.options import Options
from dccmvc.io.tables.identifiers import check_ids
from dccmvc.views import Rows, Views, locate
from dccmvc.views.cells import to_labels
from dccmvc.views.names import names_labels
from dccmvc.views.words import fold

Role = Literal["truth", "batch"]


@dataclass(frozen=True)
class Pointer:
    """A ``FILE``, ``FILE:COLUMN`` or ``COLUMN``, and what its values are for."""

    role: Role
    path: Path | None
    column: str | None

    def __str__(self) -> str:
        parts = [str(part) for part in (self.path, self.column) if part is not None]
        return option(self.role, ":".join(parts))

    @classmethod
    def parse(cls, role: Role, given: str | os.PathLike[str]) -> "Pointer":
        text = os.fspath(given)
        if os.path.isfile(text) or not isinstance(given, str):
            return cls(role, Path(text), None)
        for at in (i for i, mark in enumerate(text) if mark == ":"):
            if os.path.exists(text[:at]):
                return cls(role, Path(text[:at]), text[at + 1 :])
        return cls(role, None, text)

    def covers(self, path: Path) -> bool:
        return self.path is None or self.path.resolve() in (path.resolve(), path.resolve().parent)


def find(pointer: Pointer, contents: Contents) -> list[Annotation]:
    """The columns that a pointer names. Several tables may each hold a copy."""
    every = [a for a in contents.annotations if pointer.covers(a.path)]
    tables: dict[Annotation, Table] = {}
    for item in contents.items:
        if pointer.covers(item.origin.path):
            own = _columns(item, pointer)
            every += own
            tables |= {annotation: item for annotation in own if isinstance(item, Table)}
    names = list(dict.fromkeys(a.name for a in every))
    if pointer.column is not None:
        found = [a for a in every if a.name == pointer.column]
        found = found or [a for a in every if fold(a.name) == fold(pointer.column)]
        if not found:
            what = "no file, and no column of the inputs," if pointer.path is None else "no column"
            where = "" if pointer.path is None else f" of {pointer.path}"
            choice = f" The columns are {examples(names, 12)}." if names else ""
            raise InputError(f"{pointer}: {what}{where} is named {pointer.column!r}.{choice}")
    else:
        found = every if len(every) == 1 else [a for a in every if _fits_role(a, pointer)]
        if len(found) != 1:
            raise InputError(
                f"{pointer}: {pointer.path} has {len(every)} columns ({examples(names, 12)}). "
                f"Name one, as in {Pointer(pointer.role, pointer.path, 'COLUMN')}."
            )
    for annotation in found:
        if annotation in tables:
            check_ids(tables[annotation])
    return found


def is_column(pointer: Pointer, contents: Contents) -> bool:
    names = [own.name for own in contents.annotations]
    names += [label for table in contents.tables for label in table.labels]
    return fold(pointer.column or "") in map(fold, names)


def withhold(pointer: Pointer, found: list[Annotation], contents: Contents) -> None:
    """Take what a pointer names out of the features, with any copy under the same name."""
    reason = f"used as {pointer}"
    names = {fold(a.name) for a in found if not a.name.isdigit()}
    arrays = {id(a.values) for a in found}
    for item in list(contents.items):
        origin = item.origin
        if isinstance(item, Table):
            gone = {
                j
                for j, label in enumerate(item.labels)
                if id(item.columns[j]) in arrays
                or (fold(label) in names and pointer.role == "truth" and _repeats(item, j))
            }
            for j in sorted(gone):
                origin.leave_out(item.labels[j], reason)
            item.remove(gone)
            spent = bool(gone) and not item.columns
        else:
            spent = item.view.shape[1] == 1 and item.view.name in {a.name for a in found}
        if spent:
            contents.items.remove(item)
            contents.left_out.append(LeftOut(str(origin), found[0].name, reason))


def align(found: list[Annotation], views: Views, role: Role, options: Options) -> np.ndarray:
    """One value for each sample, None where it has none."""
    merged = np.full(views.n_rows, None, dtype=object)
    for annotation in found:
        values = _in_order(annotation, to_labels(annotation.values, options.missing), views, role)
        clash = pd.notna(merged) & pd.notna(values)
        if (merged[clash].astype(str) != values[clash].astype(str)).any():
            raise InputError(
                f"{annotation.name!r} differs between {found[0].path} and {annotation.path}. Name "
                f"one, as in {Pointer(role, found[0].path, found[0].name)}."
            )
        merged = np.where(pd.notna(merged), merged, values)
    if len({type(value) for value in pd.unique(merged) if value is not None}) > 1:
        return to_labels(merged)
    return merged


def _repeats(table: Table, j: int) -> bool:
    """Whether a column's values come again and again, as labels do and measurements do not."""
    return 0 < len(pd.unique(table.columns[j])) <= table.n_rows / 2


def _columns(item: Table | Part, pointer: Pointer) -> list[Annotation]:
    path = item.origin.path
    if isinstance(item, Table):
        pairs = zip(item.labels, item.columns, strict=True)
        return [Annotation(path, label, column, item.ids) for label, column in pairs]
    view = item.view
    if view.shape[1] == 1 and (pointer.path or pointer.column == view.name):
        return [Annotation(path, view.name, np.asarray(view.data[:]).ravel(), view.ids)]
    return []


def _fits_role(annotation: Annotation, pointer: Pointer) -> bool:
    if pointer.role == "batch":
        return fold(annotation.name) == "batch"
    return annotation.is_label or names_labels(annotation.name)


def _in_order(annotation: Annotation, values: np.ndarray, views: Views, role: Role) -> np.ndarray:
    source = Pointer(role, annotation.path, annotation.name)
    samples = replace(views.rows, one_order=views.orders_agree)
    try:
        at = locate(Rows(str(source), len(values), annotation.ids), samples)
    except InputError as error:
        raise InputError(
            f"{error} Check {option('header')} and {option('transpose', 'VIEW')} for each file."
        ) from None
    return np.append(values, np.array([None]))[at]
