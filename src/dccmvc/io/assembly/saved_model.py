"""Tell which of a saved model's views each new table is."""

import re
from collections.abc import Callable
from dataclasses import replace

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Part, Table
from dccmvc.io.options import Options
from dccmvc.views import Schema, View
from dccmvc.views.schema import features
from dccmvc.views.words import fold

LIKE = 0.1  # the share of a fitted view's columns from which a table may be that view


def schemas_in(table: Table, names: set[str], options: Options) -> list[Schema]:
    """The fitted views whose columns a table holds: several if the fit split a wide table.

    Args:
        names: The names of all the new tables.
    """
    own, name = set(table.header or ()), options.rename.get(table.name, table.name)
    wanted = {s.name: set(features(s)) for s in options.fitted if s.columns}
    if table.header is None:  # categories and texts go by their columns' numbers
        mixed = [s for s in options.fitted if s.is_mixed and wanted[s.name] <= set(table.labels)]
        return [s for s in mixed if s.name == name or len(options.fitted) == 1]
    held = [
        s
        for s in options.fitted
        if s.columns and len(wanted[s.name] & own) >= LIKE * len(wanted[s.name])
        if s.name == name or s.name not in names
    ]
    columns = [column for s in held for column in wanted[s.name]]
    if len(columns) == len(set(columns)):
        return held
    for test in (lambda s: s.name == name, lambda s: wanted[s.name] == own):
        if len(best := [s for s in held if test(s)]) == 1:
            return best
    return [s for s in held if mentions(name, s.name)][:1]


def name_as_fitted(parts: list[Part], options: Options) -> list[Part]:
    """Give views their fitted names: by name, else by columns, else by width.

    Returns:
        The parts that match a fitted view, in the model's order. The others are held back.
    """
    matched: dict[str, Part] = {}
    tests: list[Callable[[View, Schema], bool]] = [
        lambda view, schema: view.name == schema.name,
        lambda view, schema: _shared(view, schema) == 1 and view.shape[1] == schema.width,
        lambda view, schema: _could_be(view, schema) and mentions(view.name, schema.name),
        lambda view, schema: _shared(view, schema) >= 0.5,
        _could_be,
    ]
    for test in tests:
        pairs = [
            (part, schema.name)
            for part in parts
            for schema in options.fitted
            if schema.name not in matched and part not in matched.values()
            if test(part.view, schema) and not (test is _could_be and part.origin.held_back)
        ]
        for part, name in pairs:
            if sum(other is part or theirs == name for other, theirs in pairs) == 1:
                matched[name] = part
    rest = [p for p in parts if p not in matched.values() and not p.origin.held_back]
    free = [schema for schema in options.fitted if schema.name not in matched]
    in_order = list(zip(rest, free, strict=False))  # the views of one file keep their order
    one_file = len(rest) == len(free) and len({part.origin.path for part in rest}) == 1
    if one_file and all(_could_be(part.view, schema) for part, schema in in_order):
        matched |= {schema.name: part for part, schema in in_order}
        rest = []
    for part in rest:
        view = part.view
        if not (matched and part.origin.found) or any(_could_be(view, s) for s in free):
            known = ", ".join(f"{s.name!r} ({s.width} columns)" for s in options.fitted)
            like = f", such as {examples(view.columns)}" if view.columns else ""
            raise InputError(
                f"{part.origin} ({view.shape[1]} columns{like}) does not match exactly one of the "
                f"model's views: {known}. Say which it is with "
                f"{option('rename', {view.name: 'VIEW'})}."
            )
        part.origin.held_back = "not a view of the model"
    for name, part in matched.items():
        part.view, part.origin.held_back = replace(part.view, name=name), None
    return [matched[schema.name] for schema in options.fitted if schema.name in matched]


def mentions(name: str, fitted: str) -> bool:
    """Whether a name such as ``mrna_march`` has the fitted one as a word."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(fold(fitted))}(?![^\W_])", fold(name)))


def _shared(view: View, schema: Schema) -> float:
    wanted = set(features(schema))
    return len(wanted.intersection(features(view.schema))) / max(1, len(wanted))


def _could_be(view: View, schema: Schema) -> bool:
    if view.columns and schema.columns:
        return _shared(view, schema) >= LIKE
    return view.shape[1] == schema.width
