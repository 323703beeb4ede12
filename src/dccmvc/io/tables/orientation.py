"""Tell which way each table lies, and turn those that have their samples in columns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Table
from dccmvc.io.options import Options
from dccmvc.io.tables.axes import HINT, LIKELY, SURE, Names, are_words, leaning, style
from dccmvc.io.tables.identifiers import Axis, overlap, share
from dccmvc.views.cells import to_texts
from dccmvc.views.groups import matching
from dccmvc.views.links import MIN_OVERLAP
from dccmvc.views.names import (
    describes_features,
    names_features,
    names_genes,
    names_ids,
    names_samples,
    plain_words,
)
from dccmvc.views.schema import features

LEADING = 24  # the columns that may name or place a feature
_PLACE = (r"chr|chrom|chromosome|seqnames?", r"(chrom ?)?start|pos|position", r"(chrom ?)?end|stop")


def orient(tables: list[Table], samples: list[Axis], options: Options) -> None:
    """Turn the tables that need it.

    The user's word comes first, then a model's columns, then what the names are, and last what a
    table shares with the others.

    Args:
        samples: The IDs of inputs whose way is known.
    """
    sideways = {table: _by_itself(table, options) for table in tables}
    for _ in range(2):  # a table that the first round settles may settle another
        for table in tables:
            if sideways[table] is None:
                sideways[table] = _by_known(table, sideways, samples)
    for table in [table for table in tables if sideways[table] is None]:
        sideways[table] = _by_shared_header(table, tables)
        if not sideways[table]:
            _check_upright(table)
    for table in tables:
        if sideways[table]:
            turn(table, options)


def turn(table: Table, options: Options) -> None:
    """Swap a table's rows and columns, less the columns that describe its features."""
    if table.store is not None:
        raise InputError(f"{table.origin} is too large to transpose. Save it with samples in rows.")
    names, about = _feature_names(table), _about_features(table, options)
    for j, reason in about.items():
        table.origin.leave_out(table.labels[j], reason)
    table.remove(set(about))
    if not table.columns:
        raise InputError(
            f"{table.origin} has features in its rows, and no column of values. If the rows are "
            f"samples, pass {option('transpose', 'none')}."
        )
    header, table.header = table.header, names
    table.ids = None if header is None else pd.Index(header, dtype=object)
    table.n_rows, table.columns = len(table.columns), list(np.stack(table.columns, axis=1))
    table.origin.transposed = True
    notes = [note for note in table.origin.notes if not note.startswith(("IDs from", "no ID"))]
    table.origin.notes = notes + ["IDs from the header"] * (header is not None)


def _by_itself(table: Table, options: Options) -> bool | None:
    """Whether the samples are in columns, if the options or the table's own names tell."""
    if options.names(options.transpose, table.name):
        return True
    if "none" in options.transpose:
        return False
    if table.sideways is not None:
        return table.sideways
    down = [] if table.ids is None else table.ids
    if known := {name for schema in options.fitted for name in features(schema)}:
        in_rows, in_header = (len(known.intersection(own)) for own in (down, table.header or ()))
        if in_rows or in_header:
            return in_rows > in_header
    if table.header is None:
        return leaning(down) == SURE
    sideways = _by_names(table, down)
    if sideways and _lists_findings(table):
        raise InputError(
            f"{table.origin} has features in its rows, but its columns "
            f"({examples(table.labels, 6)}) seem to be facts about them and not samples. Give "
            "a table with a column for each sample, "
            f"or name the columns of a long one with {option('long')}. If the rows are "
            f"samples, pass {option('transpose', 'none')}."
        )
    return sideways


def _by_names(table: Table, down: Names) -> bool | None:
    corner, header = table.id_name, _own_header(table)
    rows, across = leaning(down), leaning(header)
    is_xena = corner == "sample"  # it heads genes with that
    if names_samples(corner) and not is_xena and across > -SURE:
        return False
    if len(_places(table)) > 1 and not names_samples(corner):
        return True
    if table.ids is None:
        return False
    if abs(rows) == SURE or abs(across) == SURE:
        if rows != across:
            return rows > across
        return None if not names_genes(corner) else True
    if names_genes(corner) or (names_features(corner) and not are_words(header)):
        return bool(across <= 0 <= rows) or None
    if across == -LIKELY and not (_may_be_samples(table) or (corner and names_ids(corner))):
        return True
    return False if rows == -LIKELY or is_xena else None


def _may_be_samples(table: Table) -> bool:
    """Whether the rows are numbered, or dated, as samples are."""
    down = [] if table.ids is None else table.ids
    rows, form = leaning(down), style(down)
    is_named = table.id_name and names_ids(table.id_name) and form and rows <= 0
    return bool(not len(down) or rows < 0 or is_named or form in ("#", "#-#-#"))


def _check_upright(table: Table) -> None:
    header, corner = _own_header(table), table.id_name
    is_hinted = style(header) == "S#" and not (corner and names_ids(corner))
    if (is_hinted or leaning(header) == -LIKELY) and not _may_be_samples(table):
        raise _unsettled(table, "its columns are named like samples")


def _own_header(table: Table) -> list[str]:
    """The header, less the first columns that would describe features."""
    labels = table.labels
    return [own for own in labels[:LEADING] if not describes_features(own)] + labels[LEADING:]


def _lists_findings(table: Table) -> bool:
    """Whether no column could be a sample, or one says which sample each line is of."""
    rest = [own for own in table.labels[: 4 * LEADING] if not describes_features(own)]
    by_line = any(re.search(r"sample (barcode|id|name)", plain_words(own)) for own in rest)
    return not rest or (are_words(rest) and by_line)


def _by_known(table: Table, sideways: dict[Table, bool | None], samples: list[Axis]) -> bool | None:
    """The same, if one of its axes is another input's samples or features."""
    axes = [
        (other.header, other.ids) if is_turned else (other.ids, other.header)
        for other, is_turned in sideways.items()
        if is_turned is not None
    ]
    known = [samples + [a for a, _ in axes if a is not None], [b for _, b in axes if b is not None]]
    down, across = (() if axis is None else axis for axis in (table.ids, table.header))
    if overlap(down, known[0]) >= MIN_OVERLAP:
        return False
    if _is_unnamed(table.labels):
        return None
    if overlap(across, known[0]) >= 0.5:
        return True
    as_features = overlap(down, known[1]), overlap(across, known[1])
    return as_features[0] > as_features[1] if max(as_features) >= 0.5 else None


def _by_shared_header(table: Table, tables: list[Table]) -> bool:
    """Tables that share a header and no first column are views on their side, or cohorts."""
    header, ids = table.labels, table.ids
    others = [t for t in tables if t is not table and t.header and t.ids is not None]
    twins = [other for other in others if overlap(header, [other.labels]) >= 0.5]
    if ids is None or not twins or _is_unnamed(header):
        return False
    if overlap(ids, [other.ids for other in others if other.ids is not None]) >= MIN_OVERLAP:
        return False
    rows: list[Any] = [own.ids for own in (table, *twins)]
    hint = np.mean([leaning(own) for own in rows]) - leaning(header)
    if hint := hint - HINT * any(own.id_name and names_ids(own.id_name) for own in (table, *twins)):
        return bool(hint > 0)
    styles = [style(own) for own in rows]
    if style(header) and (len(set(styles)) > 1 or not styles[0]):
        return True
    raise _unsettled(table, f"{twins[0].origin} has the same header and other rows", twins)


def _unsettled(table: Table, cause: str, twins: Sequence[Table] = ()) -> InputError:
    names = [own.name for own in (table, *twins)]
    return InputError(
        f"{table.origin} may have its samples in rows ({examples(np.asarray(table.ids))}) or in "
        f"columns ({examples(table.labels)}): {cause}. Pass {option('transpose', 'none')} for "
        f"rows, or {option('transpose', tuple(names) if twins else names[0])} for columns."
    )


def _is_unnamed(header: list[str]) -> bool:
    """Whether a header is too short to tell anything, or is pandas' or R's numbering."""
    numbered = all(name == str(j) for j, name in enumerate(header))
    return len(header) < 2 or numbered or all(re.fullmatch(r"V\d+", name) for name in header)


def _places(table: Table) -> list[np.ndarray]:
    """The columns of chromosomes, starts and ends, as far as the table begins with them."""
    words, found = [plain_words(label) for label in table.labels[:LEADING]], []
    for pattern in _PLACE:
        if not (at := [j for j, own in enumerate(words) if re.fullmatch(pattern, own)]):
            break
        found.append(table.columns[at[0]])
    return found


def _feature_names(table: Table) -> list[str] | None:
    """The IDs, where a blank one gives way to a second identifier or a number; or else places."""
    if table.ids is None:
        places = zip(*map(to_texts, _places(table)), strict=True)
        return [f"{chromosome}:{'-'.join(span)}" for chromosome, *span in places] or None
    names = table.ids.to_numpy(copy=True)
    for label, column in zip(table.labels[:LEADING], table.columns, strict=False):
        if (blank := names == "").any() and label and (names_features(label) or names_ids(label)):
            names[blank] = to_texts(column[blank])
    return [name or f"feature {i + 1}" for i, name in enumerate(names)]


def _about_features(table: Table, options: Options) -> dict[int, str]:
    """The columns that are no samples: those named so, those of text among numbers, and any that
    stand before one of these at the table's start without being named like the samples.
    """
    labels, about = table.labels, {}
    wordy = [
        j
        for j, column in enumerate(table.columns)
        if column.dtype == object and share(column, "word") > 9 * share(column, "number")
    ]
    if len(wordy) <= len(labels) / 2 or leaning(np.asarray(table.ids, object).ravel()) > HINT:
        about = dict.fromkeys(wordy, "text in a table of numbers")
    named = [j for j, label in enumerate(labels) if table.header and describes_features(label)]
    last = max((j for j in (*about, *named) if j < min(LEADING, len(labels) / 2)), default=0)
    usual = style(labels[last:])
    before = [j for j in range(last) if not usual or style([labels[j]]) != usual]
    about = dict.fromkeys([*before, *named], "it describes the features") | about
    kept = {j for pattern in options.keep for j in matching(labels, pattern)}
    dropped = [j for pattern in options.drop for j in matching(labels, pattern)]
    about |= dict.fromkeys(dropped, f"named by {option('drop')}")
    table.former_labels = labels
    return {j: about[j] for j in sorted(about) if j not in kept}
