"""From what the files hold to the views that the user asked for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from dccmvc.errors import InputError, examples, option
from dccmvc.io.assembly.cohorts import stacked
from dccmvc.io.assembly.saved_model import name_as_fitted, schemas_in
from dccmvc.io.contents import Contents, Part, Table, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.options import Options
from dccmvc.io.tables.columns import table_parts, why_annotations
from dccmvc.io.tables.header import restore_gaps
from dccmvc.io.tables.identifiers import take_ids
from dccmvc.io.tables.long import widen
from dccmvc.io.tables.numbering import number_rows
from dccmvc.io.tables.orientation import orient
from dccmvc.views.groups import matching
from dccmvc.views.words import fold


def arrange(contents: Contents, aside: Contents, options: Options) -> None:
    """Give every table its IDs, and widen or turn it so that each sample has a row.

    Args:
        aside: Files that hold only ``truth`` or ``batch``.
    """
    widen(contents, options)
    tables = contents.tables + aside.tables
    for name in options.id_column:
        if fold(name) not in {"none", *(fold(own) for table in tables for own in table.labels)}:
            first = f" The first is {examples(tables[0].labels, 1)}." if tables else ""
            raise InputError(f"{option('id_column', name)}: no table has such a column.{first}")
    for table in contents.tables:
        take_ids(table, tables, options)
    named = [name for name in options.id_column if fold(name) != "none"]
    for table in aside.tables:
        take_ids(table, tables, Options(id_column=named, annotations=options.annotations))
    items = contents.items + aside.items
    known = [item.view.ids for item in items if isinstance(item, Part)]
    known += [table.ids for table in aside.tables] + [own.ids for own in contents.annotations]
    orient(
        contents.tables, list({id(ids): ids for ids in known if ids is not None}.values()), options
    )
    number_rows(Contents(items, contents.annotations + aside.annotations), options)
    bare = [table for table in tables if table.ids is None and not table.origin.transposed]
    lengths = {
        i.n_rows if isinstance(i, Table) else i.view.shape[0] for i in items if i not in bare
    }
    restore_gaps(bare, lengths)


def choose(contents: Contents, kinds: Mapping[str, str], options: Options) -> list[Part]:
    """Make the views, under their final names. What is not used joins ``contents.left_out``."""
    _check_columns(contents.tables, options)
    known = [_name(item) for item in contents.items] + list(options.groups)
    parts = stacked(_parts(contents, options), contents, options)
    _tell_apart(parts)
    own = {part: part.view.name for part in parts}
    for part in parts:
        if options.select:
            wanted = options.names(options.select, part.view.name)
            part.origin.held_back = None if wanted else part.origin.held_back or "not selected"
        part.view = replace(part.view, name=options.rename.get(own[part], own[part]))
    if options.fitted:
        fitted = {schema.name for schema in options.fitted}
        by_file_name = options.select and not fitted.issuperset(options.select)
        chosen = [p for p in parts if not (by_file_name and p.origin.held_back)]
        chosen = name_as_fitted(chosen, options)
        if options.select and not by_file_name:
            chosen = [part for part in chosen if part.view.name in options.select]
    else:
        chosen = [part for part in parts if not part.origin.held_back]
    known += [name for part in parts for name in (own[part], part.view.name)]
    asked = {"select": options.select, "rename": options.rename, "kinds": kinds}
    asked["transpose"] = [name for name in options.transpose if name != "none"]
    for key, names in asked.items():
        if unknown := [name for name in names if name not in known]:
            first = unknown[0]
            given = {first: names[first]} if isinstance(names, Mapping) else first
            raise InputError(
                f"{option(key, given)}: no view is named {examples(unknown)}. The views are "
                f"{examples(dict.fromkeys(known), 20)}."
            )
    for part in parts:
        if part not in chosen:
            reason = part.origin.held_back or "not selected"
            contents.left_out.append(LeftOut(str(part.origin), own[part], reason))
        elif kind := kinds.get(part.view.name, kinds.get(own[part])):
            part.view = replace(part.view, kind=kind)
    return chosen


def _name(item: Table | Part) -> str:
    return item.name if isinstance(item, Table) else item.view.name


def _parts(contents: Contents, options: Options) -> list[Part]:
    names = {options.rename.get(name, name) for name in map(_name, contents.items)}
    parts = []
    for item in contents.items:
        if isinstance(item, Part):
            parts.append(item)
            continue
        schemas = schemas_in(item, names, options)
        grouped = any(matching(item.labels, p) for own in options.groups.values() for p in own)
        reason = None
        if not (schemas or grouped or options.names(options.select, item.name)):
            reason = why_annotations(item, options) if item.origin.found else None
            if reason:
                reason += f"; {option('select', item.name)} makes it a view"
            elif options.select and not options.fitted:
                reason = "not selected"
        if reason:
            contents.left_out.append(LeftOut(str(item.origin), item.name, reason))
        else:
            parts += table_parts(item, schemas, options)
    return parts


def _tell_apart(parts: list[Part]) -> None:
    """Put the file's or the folder's name before view names that several inputs share."""
    for prefix in (lambda path: stem(path), lambda path: path.resolve().parent.name):
        counts = Counter(part.view.name for part in parts)
        for part in parts:
            name, first = part.view.name, prefix(part.origin.path)
            if counts[name] > 1 and first != name:
                part.view = replace(part.view, name=f"{first}_{name}")


def _check_columns(tables: list[Table], options: Options) -> None:
    asked = [(option("keep", pattern), pattern) for pattern in options.keep]
    asked += [(option("drop", pattern), pattern) for pattern in options.drop]
    for name, patterns in options.groups.items():
        asked += [(option("groups", {name: pattern}), pattern) for pattern in patterns]
    for given, pattern in asked:
        if not any(matching(table.labels + table.former_labels, pattern) for table in tables):
            labels = (label for table in tables for label in table.labels)
            raise InputError(
                f"{given}: no column matches {pattern!r}. The tables' columns are "
                f"{examples(labels, 8) or 'none'}."
            )
