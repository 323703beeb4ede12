"""Read files into views: the entry point of this package."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.assembly.cohorts import INPUT, SOURCE, source_of_rows
from dccmvc.io.assembly.labels import Pointer, Role, align, find, is_column, withhold
from dccmvc.io.assembly.parts import arrange, choose
from dccmvc.io.contents import Annotation, Contents, Part
from dccmvc.io.dataset import Dataset, Reading
from dccmvc.io.formats.layers import check_layers
from dccmvc.io.formats.registry import read_path
from dccmvc.io.options import EVERY, Options
from dccmvc.io.tables.identifiers import check_spelling
from dccmvc.views import Schema, Views
from dccmvc.views.batches import BatchValues

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str] | None


def read_views(*paths: PathLike | Iterable[PathLike], **options: Any) -> Views:
    """Read files as views for ``DCCMVC``. The options are those of ``read_dataset``."""
    return read_dataset(*paths, **options).views


def read_dataset(
    *paths: PathLike | Iterable[PathLike],
    truth: PathLike | None = None,
    batch: PathLike | Sequence[PathLike] | None = None,
    batch_name: str | None = None,
    select: Names = (),
    rename: Mapping[str, str] | None = None,
    transpose: Names = (),
    kinds: Mapping[str, str] | None = None,
    groups: Mapping[str, str | Sequence[str]] | None = None,
    keep: Names = (),
    drop: Names = (),
    id_column: Names = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Names = (),
    layer: str | Mapping[str, str] | None = None,
    raw: bool | Names = False,
    long: Names = (),
    stack: bool | None = None,
    stream: bool | None = None,
    fitted: Sequence[Schema] | None = None,
) -> Dataset:
    """Read files and folders as views, with their labels and a record of how they were read.

    Args:
        paths: Files or folders, or one list of them.
        truth: True labels, as ``FILE``, ``FILE:COLUMN`` or ``COLUMN``. They are never features.
        batch: A known nuisance grouping, in the same form; or a list of them. ``"source"`` is the
            input that each stacked row is from.
        batch_name: In its place, the one batch that all rows are of.
        select: The only views to use. It may name ones that are otherwise left out.
        rename: New names of views, by their old ones.
        transpose: Views that have samples in columns; ``"none"`` stops tables being turned unasked.
        kinds: The kind of a view, by its name, where detection should not decide.
        groups: The views of one wide table, each a list of column names, ``FIRST:LAST`` ranges
            or patterns such as ``rna_*``.
        keep: Columns to use as features, though they look like annotations.
        drop: Columns to leave out.
        id_column: The name of the ID column, or one for each table that spells it differently;
            ``"none"`` to match rows by position.
        header: Whether text tables and sheets have a header. Detected when None, as are the
            ``separator``, the ``decimal`` mark and the ``encoding``.
        missing: More spellings of a missing value, such as ``"-999"``.
        layer: The layer of an AnnData or MuData to use in place of ``X``, or one by view's name.
        raw: Use their ``raw`` instead: for all views, or the named ones.
        long: The columns of a long table that hold the sample, the feature, the value and perhaps
            the view; ``"none"`` for no table to be read as one.
        stack: Whether inputs with the same features are more rows, or else more views. By default
            their IDs tell.
        stream: Leave values on disk where the format allows. By default, large inputs do.
        fitted: A saved model's views, when the files hold new rows for it.

    Raises:
        InputError: A file is missing, damaged, ambiguous or too large.
    """
    files = [Path(p) for given in paths for p in _each(given)]
    if not files:
        raise InputError("No file was given. Pass at least one.")
    if batch_name is not None and _each(batch):
        raise InputError(f"Give {option('batch')} or {option('batch_name')}, not both.")
    given: list[tuple[Role, PathLike]] = [("truth", to) for to in _each(truth)[:1]]
    given += [("batch", to) for to in _each(batch)]
    pointers = list(dict.fromkeys(Pointer.parse(role, to) for role, to in given))
    options = Options(
        select=_each(select),
        rename=rename or {},
        transpose=_each(transpose),
        groups={name: _each(columns) for name, columns in (groups or {}).items()},
        keep=_each(keep),
        drop=_each(drop),
        id_column=_each(id_column),
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        missing=[str(text) for text in _each(missing)],
        layer={EVERY: layer} if isinstance(layer, str) else layer or {},
        raw=[EVERY] if raw is True else _each(raw or None),
        long=_each(long),
        stack=stack,
        stream=stream,
        total_size=sum(map(_size, files)),
        fitted=fitted or (),
        annotations=[pointer.column for pointer in pointers if pointer.column],
    )
    contents, aside = _read(files, pointers, options)
    check_layers(contents, options)
    arrange(contents, aside, options)
    named = [Pointer("batch", None, name) for name in (SOURCE, INPUT)]
    by_source = [p for p in pointers if p in named and not is_column(p, contents)]
    pointers = [pointer for pointer in pointers if pointer not in by_source]
    everything = Contents(contents.items + aside.items, contents.annotations + aside.annotations)
    found = {p: find(p, everything if p.path else contents) for p in pointers}
    for pointer in pointers:
        withhold(pointer, found[pointer], contents)
    parts = choose(contents, kinds or {}, options)
    if not parts:
        reasons = "".join(f" Left out: {item}." for item in contents.left_out[:5])
        raise InputError(f"No view was found in {', '.join(map(str, files))}.{reasons}")
    if not fitted:
        check_spelling([part.view for part in parts])
    views = Views([part.view for part in parts], require_overlap=not fitted)
    own = [a for a in contents.annotations if a.is_label and len(a.values) == views.n_rows]
    truths = [columns for p, columns in found.items() if p.role == "truth"]
    batches = [columns for p, columns in found.items() if p.role == "batch"]
    if by_source:
        sources = source_of_rows(contents, parts, views)
        batches.append([Annotation(Path("the inputs"), SOURCE, sources, views.ids)])
    elif contents.sources and named[0] in found:
        path = found[named[0]][0].path
        if pd.Series(align(found[named[0]], views, "batch", options)).nunique() < 2:
            raise InputError(
                f"{named[0]} is a column of {path}, which tells no rows apart. For the input that "
                f"each row is from, pass {named[1]}."
            )
    if truth is None and own and not any(own[0] in columns for columns in batches):
        truths = [own[:1]]
    return Dataset(
        views,
        align(truths[0], views, "truth", options) if truths else None,
        _batch(batches, views, options)
        if batch_name is None
        else np.full(views.n_rows, batch_name, object),
        {part.view.name: _reading(part) for part in parts},
        tuple(contents.left_out),
        *(", ".join(f"{a.path}:{a.name}" for a, *_ in own) or None for own in (truths, batches)),
    )


def _batch(found: list[list[Annotation]], views: Views, options: Options) -> BatchValues | None:
    """Several columns go by their names, or by their files' where those are alike."""
    values = [align(columns, views, "batch", options) for columns in found]
    if len(values) < 2:
        return values[0] if values else None
    names = [columns[0].name for columns in found]
    if len(set(names)) < len(names):
        names = [f"{columns[0].path.stem}:{columns[0].name}" for columns in found]
    return dict(zip(names, values, strict=True))


def _each(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _size(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def _read(
    files: list[Path], pointers: list[Pointer], options: Options
) -> tuple[Contents, Contents]:
    """What the inputs hold, and what the files hold that only ``truth`` or ``batch`` names."""
    contents, aside = Contents(), Contents()
    for i, path in enumerate(files):
        if path.resolve() in map(Path.resolve, files[:i]):
            raise InputError(f"{path} is given twice. Pass each file once.")
        contents.extend(read_path(path, options))
    seen = {item.origin.path.resolve() for item in contents.items}
    seen |= {path.resolve() for path in files} | {a.path.resolve() for a in contents.annotations}
    for pointer in pointers:
        if pointer.path is not None and pointer.path.resolve() not in seen:
            seen.add(pointer.path.resolve())
            aside.extend(
                read_path(pointer.path, replace(options, fitted=(), transpose=(), layer={}, raw=()))
            )
    return contents, aside


def _reading(part: Part) -> Reading:
    view, origin = part.view, part.origin
    notes, left_out = tuple(origin.notes), tuple(origin.left_out)
    return Reading(view.name, str(origin), origin.transposed, not view.in_memory, notes, left_out)
