"""Find a table's header among its first rows, and drop what surrounds the table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Origin, Table
from dccmvc.io.options import Options
from dccmvc.views.cells import number, sort_of, text_of
from dccmvc.views.names import names_ids, names_rows
from dccmvc.views.schema import features
from dccmvc.views.words import fold

HEAD_ROWS = 100
PROBED = 60  # the columns whose cells decide the layout
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """``start`` is the first row of values; ``as_text`` the columns that must be kept as typed."""

    header: list[str] | None
    start: int
    width: int
    as_text: list[int]

    def values(self, head: list[Row]) -> list[str]:
        """The first rows' cells in the columns that are not kept as typed."""
        rows = (row[:PROBED] for row in head[self.start :])
        return [cell for row in rows for j, cell in enumerate(row) if j not in self.as_text]


def find_layout(head: list[Row], origin: Origin, options: Options) -> Layout:
    """Work out a table's layout from its first rows."""
    used = [i for i, row in enumerate(head) if any(cell.strip() for cell in row)]
    if not used:
        raise InputError(f"{origin} is empty.")
    rows = [head[i] for i in used]
    top, has_header = _find_top(rows, options)
    if top:
        origin.notes.append(f"{top} title line(s) skipped")
    start = top + has_header
    if has_header and _is_units(*rows[start : start + 2]):
        origin.notes.append("a line of units skipped")
        start += 1
    body = rows[start:]
    if not body:
        raise InputError(f"{origin} has a header but no rows of values.")
    width = max(map(len, rows[top:]))
    header = None
    if has_header:
        header = _header(rows[top], body, width, origin, used[start:])
    else:
        origin.notes.append("no header")
    first = used[start - 1] + 1 if has_header else used[start]
    return Layout(header, first, width, _text_columns(header, body, options))


def trim(table: Table) -> None:
    """Drop empty rows and unnamed empty columns, comments, and totals or notes at the foot."""
    header = table.header or [""] * len(table.columns)
    table.remove({j for j, c in enumerate(table.columns) if not header[j] and _blank(c).all()})
    if not table.columns:
        raise InputError(f"{table.origin} has no values.")
    first = table.columns[0]
    bare = np.arange(table.n_rows)  # rows with nothing after their first cell
    for column in reversed(table.columns[1:]):
        if not len(bare := bare[_blank(column[bare])]):
            break
    gone = set(bare[_blank(first[bare])].tolist())
    table.empty_rows = np.array(sorted(gone), dtype=int)
    if len(table.columns) > 1 and first.dtype == object:
        remarks = _remarks(first, set(bare.tolist()) - gone, gone)
        for i in sorted(remarks):
            table.origin.leave_out(text_of(first[i]), "a row that is a note or a total")
        table.empty_rows -= np.searchsorted(sorted(remarks), table.empty_rows)
        gone |= remarks
    if gone:
        kept = np.delete(np.arange(table.n_rows), list(gone))
        table.columns, table.n_rows = [column[kept] for column in table.columns], len(kept)
    if not table.n_rows:
        raise InputError(f"{table.origin} has a header but no rows of values.")


def restore_gaps(tables: list[Table], lengths: set[int]) -> None:
    """Put empty rows back into tables without IDs, where they hold the places of absent samples.

    All are put back, or those between other rows, or none: the first that makes the tables, and
    other inputs of these ``lengths``, equally long. A table by itself gets only those between.
    """
    every = [table.empty_rows - np.arange(len(table.empty_rows)) for table in tables]
    inner = [at[(at > 0) & (at < t.n_rows)] for t, at in zip(tables, every, strict=True)]
    for gaps in (every, inner) if len(tables) + len(lengths) > 1 else (inner,):
        pairs = list(zip(tables, gaps, strict=True))
        if len(lengths | {table.n_rows + len(at) for table, at in pairs}) > 1:
            continue
        for table, at in pairs:
            if len(at):
                table.columns = [
                    np.insert(c + 0.0 if c.dtype != object else c, at, np.nan)
                    for c in table.columns
                ]
                table.n_rows += len(at)
        return


def _blank(column: np.ndarray) -> np.ndarray:
    if column.dtype != object:
        return pd.isna(column)
    return np.array([not text_of(cell) for cell in column], dtype=bool)


def _remarks(first: np.ndarray, bare: set[int], empty: set[int]) -> set[int]:
    """The rows that are comments, and the totals and sentences below the last sample."""
    full = (i for i in range(len(first)) if i not in bare and i not in empty)
    usual = text_of(first[next(full, 0)])
    # One word after a # may be the ID of a sample that has no values.
    remarks = {i for i in bare if re.match(r"#.*\s", text_of(first[i])) and usual[:1] != "#"}
    for i in range(len(first) - 1, 0, -1):
        text = text_of(first[i])
        is_prose = text.count(" ") > usual.count(" ") or not re.search(r"^[^!]*\w", text)
        if _SUMMARY.fullmatch(text) or (i in bare and is_prose):
            remarks.add(i)
        elif i not in empty and i not in remarks:
            break
    return remarks


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_units(*rows: Row) -> bool:
    """Whether the first of two rows lacks an ID, and has text where the second has numbers."""
    if len(rows) < 2 or rows[0][0].strip() or sort_of(rows[1][0]) != "word":
        return False
    above = [a for a, b in zip(*rows, strict=False) if sort_of(b) == "number"]
    return _filled(above) > 0 and "number" not in map(sort_of, above)


def _find_top(rows: list[Row], options: Options) -> tuple[int, bool]:
    """The first row of the table, below any titles, and whether it is a header."""
    late = rows[len(rows) // 2 :]
    width = Counter(map(len, late)).most_common(1)[0][0]
    filled = max(map(_filled, late))
    numeric = [
        j for j in range(min(width, PROBED)) if _mostly_numbers([r[j] for r in late if j < len(r)])
    ]

    def count(row: Row, sort: str) -> int:
        return sum(sort_of(row[j]) == sort for j in numeric if j < len(row))

    def is_title(row: Row, below: Row) -> bool:
        if row[0].startswith("#") and len(row) != width:
            return True
        if not count(below, "number") and count(below, "word"):  # the header is yet to come
            return len(set(below) - {""}) > len(set(row) - {""})
        if len(row) >= width and count(row, "number") and not row[0].endswith(":"):
            return False
        unnamed_first = len(row) == 2 and not row[0].strip()
        return _filled(row) <= filled / 2 and not unnamed_first

    top = next((i for i, pair in enumerate(pairwise(rows)) if not is_title(*pair)), len(rows) - 1)
    if options.header is not None:
        return top, options.header
    row, below = rows[top], rows[top + 1 :]
    known = {name for schema in options.fitted for name in features(schema)}
    if below and row[1:] and len(known & {cell.strip() for cell in row[1:]}) > 0.9 * len(row[1:]):
        return top, True
    if count(row, "word") > count(row, "number"):
        return top, True
    return top, _is_header(row, below, numeric, options)


def _is_header(row: Row, below: list[Row], numeric: list[int], options: Options) -> bool:
    """Whether a first row is a header, though it has no words above the columns of numbers."""
    if not below:
        return not numeric
    corner, firsts = row[0].strip(), [r[0].strip() for r in below]
    if corner and (names_rows(corner) or fold(corner) in map(fold, options.id_column)):
        return corner not in firsts
    if not corner and all(firsts) and not _mostly_fractions(firsts):
        return True
    if not numeric:  # a category is likely to come again in its column, and a name is not
        again = [cell in {r[j] for r in below if j < len(r)} for j, cell in enumerate(row[:PROBED])]
        return sum(again) < len(again) / 2
    if sort_of(corner) == "word" and all(re.search(r"\d", first) for first in firsts):
        return not re.search(r"\d", corner)
    cells = [row[j].strip() for j in numeric if j < len(row)]
    values = [r[j] for r in below for j in numeric if j < len(r)]
    if len(set(cells)) < len(cells) or len(cells) < 2:
        return False
    if all(len(r) == len(row) + 1 for r in below):  # R leaves out the name of the ID column
        return True
    if all(cell.isdecimal() for cell in cells):
        counted = int(cells[0]) < 2 and all(int(b) - int(a) == 1 for a, b in pairwise(cells))
        if _mostly_fractions(values) and (counted or len(cells) > 3):
            return True
        if counted and len(cells) > 5:
            return True
        if counted and len(cells) > 2:
            raise InputError(
                f"The first row, {examples(row)}, may be a header or a sample. Pass "
                f"{option('header', True)} or {option('header', False)}."
            )
    rising = [_rises([r[j] for j in numeric if j < len(r)]) for r in [row, *below]]
    return len(cells) > 7 and rising[0] and len(below) > 3 and not any(rising[1:])


def _rises(cells: list[str]) -> bool:
    values = [number(cell.replace(",", "."), ".") for cell in cells]
    return bool((np.diff(np.array(values, dtype=float)) > 0).all())


def _mostly_numbers(cells: list[str]) -> bool:
    sorts = Counter(map(sort_of, cells))
    return sorts["number"] > sorts["word"]


def _mostly_fractions(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if sort_of(cell) == "number"]
    return sum(bool(re.search(r"[.,]\d*[1-9]", cell)) for cell in numbers) > 0.9 * len(numbers) > 0


def _header(row: Row, body: list[Row], width: int, origin: Origin, lines: list[int]) -> list[str]:
    names = [text_of(cell) for cell in row]
    names[0] = names[0].removeprefix("# ")
    longer = [i for i, cells in enumerate(body) if _filled(cells[len(names) :])]
    if len(longer) > len(body) / 2 and width == len(names) + 1:
        return ["", *names]  # R leaves out the name of the ID column
    if longer:
        raise InputError(
            f"{origin}, line {lines[longer[0]] + 1} has {len(body[longer[0]])} cells, but the "
            f"header has {len(names)}. Put quotes around cells that hold the separator, or name "
            f"the right one, as in {option('separator', ';')}."
        )
    return names + [""] * (width - len(names))


def _text_columns(header: list[str] | None, body: list[Row], options: Options) -> list[int]:
    """The columns that hold words or may hold IDs, where ``007`` and ``NA`` must stay as typed."""
    asked = {*map(fold, options.id_column)}
    asked |= {fold(name) for schema in options.fitted for name in schema.encoded}
    labels = header or [str(j + 1) for j in range(len(body[0]))]
    chosen = {j for j, name in enumerate(labels) if fold(name) in asked or names_ids(name)}
    leading = True
    for j in range(min(PROBED, len(labels))):
        cells = [row[j] for row in body if j < len(row) and row[j].strip()]
        words = sum(sort_of(cell) == "word" for cell in cells)
        distinct = len(set(cells)) == len(cells) and not _mostly_fractions(cells)
        if cells and (words > len(cells) / 2 or (leading and distinct)):
            chosen.add(j)
        leading = leading and not cells
    return sorted(chosen)
