"""CSV, TSV and other delimited text, plain or gzipped."""

import csv
import io
import re
import warnings
from collections import Counter, deque
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Annotation, Contents, Origin, Table, stem
from dccmvc.io.formats import blocks
from dccmvc.io.formats.preamble import Preamble, read_preamble
from dccmvc.io.formats.text import UTF_8, TextFile, not_text, scan
from dccmvc.io.guards import check_fits, unpacked_size
from dccmvc.io.options import Options
from dccmvc.io.tables.header import HEAD_ROWS, PROBED, Layout, Row, find_layout, trim
from dccmvc.views.cells import NO_NUMBER, decimal_mark, sort_of, to_texts

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LARGE = 2**23  # cells, from which a table is read in blocks
BLOCK_CELLS = 2**21
VERY_WIDE = 5000  # columns, from which it is read line by line
HEAD_SIZE, LEAST_HEAD = 2**21, 6  # the characters that decide the layout, in so many lines or more
WIDE = 500  # with more columns, pandas' small chunks of rows cost more time than they save
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+\s*")
_NO_NUMBER = sorted({spelt for text in NO_NUMBER for spelt in (text, text.upper())} | {"NaN"})


def read_delimited(path: Path, options: Options) -> Contents:
    origin = Origin(path)
    check_fits(path, unpacked_size(path) / 2)
    file = scan(path, options.encoding)
    if file.encoding not in UTF_8:
        origin.notes.append(f"encoding {file.encoding}")
    try:
        with file.open() as text:
            preamble = read_preamble(text)
            table = _parse(text, file, preamble.lines, origin, options)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {file.encoding} text ({error}). Name its encoding, as in "
            f"{option('encoding', 'cp1251')}."
        ) from error
    trim(table)
    return Contents([table], _apply(preamble, table))


def _apply(preamble: Preamble, table: Table) -> list[Annotation]:
    """Take what the format says is no measurement out of a table, and give what is of samples."""
    table.sideways, facts, n = preamble.sideways, dict(preamble.facts), preamble.n_described
    if not preamble.sideways:
        return []
    for label in table.labels[1 : (about := 1 + preamble.n_about)]:
        table.origin.leave_out(label, "it describes the features")
    table.remove(set(range(1, about)))
    table.index = True
    for name, *cells in zip(*(to_texts(column[:n]) for column in table.columns), strict=True):
        facts[name] = cells
    table.columns, table.n_rows = [column[n:] for column in table.columns], table.n_rows - n
    ids = pd.Index(table.labels[1:], dtype=object)
    return [
        Annotation(table.origin.path, name, np.array(cells, object), ids)
        for name, cells in facts.items()
        if len(cells) == len(ids)
    ]


def _parse(
    text: io.TextIOWrapper, file: TextFile, skipped: int, origin: Origin, options: Options
) -> Table:
    text.seek(0)
    if skipped:
        origin.notes.append(f"{skipped} line(s) before the table skipped")
    lines, size = list[str](), 0
    for line in islice(text, skipped, skipped + HEAD_ROWS):
        lines.append(line)
        if (size := size + len(line)) > HEAD_SIZE and len(lines) >= LEAST_HEAD:
            break
    if any("\0" in line for line in lines):
        raise not_text(file.path)
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        separator, lines[0] = hint[1], "\n"
    else:
        separator = options.separator or _separator(lines)
    origin.notes.append(f"separated by {SEPARATORS.get(separator, repr(separator))}")
    head = _split(lines, separator)
    layout = find_layout(head, origin, options)
    usual = None if separator == ";" else "."
    decimal = options.decimal or decimal_mark(layout.values(head), origin, usual)
    if decimal == ",":
        origin.notes.append("decimal commas")
    shortest = min((len(row) for row in head[layout.start : -1] if len(row) > 1), default=0)
    del head, lines
    body = _Body(text, skipped, file.line_ends + 1, separator, decimal, origin)
    columns = body.read(layout)
    ends_in_gap = pd.isna(columns[-1][-1])
    wordy = {j for j, c in enumerate(columns) if c.dtype == object and pd.isna(c).any()}
    if wordy.difference(layout.as_text):  # among words, "none" is a level, not a missing number
        layout = replace(layout, as_text=sorted(wordy.union(layout.as_text)))
        del columns
        columns = body.read(layout)
    if file.tail and ends_in_gap:
        _check_last_line(_split([file.tail], separator)[0], shortest, origin)
    return Table(stem(origin.path), origin, layout.header, columns, len(columns[0]), decimal)


def _split(lines: list[str], separator: str) -> list[Row]:
    if separator == " ":
        lines = [line.strip() for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """The mark that cuts the lines into the most numbers, and then into the most even rows."""
    lines = [line[:2000] for line in lines if line.strip()]
    if lines[1:] and "," not in lines[0] and all(map(_DECIMAL_COMMA.fullmatch, lines[1:])):
        return ";"  # one column of numbers under its name
    scores: dict[str, tuple[float, int]] = {}
    for mark in SEPARATORS:
        rows = [row for line in lines for row in _split([line], mark)]
        late = rows[len(rows) // 2 :]
        if sum(len(row) > 1 for row in late) > len(late) / 2:
            cells = [cell for row in late[:20] for cell in row[:PROBED] if cell.strip()]
            numbers = sum(sort_of(cell) != "word" for cell in cells) / max(1, len(cells))
            if mark != " " or (not scores and (numbers >= 0.5 or '" "' in lines[-1])):
                scores[mark] = (round(numbers, 1), max(Counter(map(len, rows)).values()))
    is_even = {mark for mark, (_, even) in scores.items() if even == len(lines)}
    if is_even & {";", "\t"} and "," not in is_even:  # the commas are decimal marks, or in texts
        scores.pop(",", None)
    return max(scores, key=scores.__getitem__, default=",")


@dataclass(frozen=True)
class _Body:
    """The rows below a table's header. The file has at most ``n_lines``."""

    text: io.TextIOWrapper
    skipped: int
    n_lines: int
    separator: str
    decimal: str | None
    origin: Origin

    def read(self, layout: Layout) -> list[np.ndarray]:
        self.text.seek(0)
        deque(islice(self.text, self.skipped), 0)
        rows = csv.reader(self.text, delimiter=self.separator, skipinitialspace=True)
        deque(islice(rows, layout.start), 0)
        width, cells = layout.width, layout.width * self.n_lines
        check_fits(self.origin, 8 * cells + 64 * self.n_lines * len(layout.as_text))
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                if cells < LARGE and width < VERY_WIDE:
                    return [column.to_numpy() for _, column in self._frames(layout, None).items()]
                if width < VERY_WIDE:
                    parts = blocks.from_frames(self._frames(layout, BLOCK_CELLS // width))
                else:
                    spelling = self.separator, self.decimal
                    parts = blocks.from_lines(self.text, *spelling, width, layout.as_text)
                return blocks.gather(parts, self.n_lines, width)
        except pd.errors.ParserError as error:
            if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise InputError(
                    f"{self.origin}, line {int(long[1]) + self.skipped + layout.start} has "
                    f"{long[2]} cells, but the table has {width} columns. Put quotes around cells "
                    "that hold the separator."
                ) from error
            raise

    def _frames(self, layout: Layout, rows: int | None) -> Any:
        """One frame, or an iterator over frames of so many rows."""
        return pd.read_csv(
            self.text,
            sep=r"\s+" if self.separator == " " else self.separator,
            header=None,
            names=range(layout.width),
            # The space, stripped later, keeps pandas 3 from taking the ID "NA" as missing.
            converters=dict.fromkeys(layout.as_text, " ".__add__),
            decimal=self.decimal or ".",
            na_values=_NO_NUMBER,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=layout.width < WIDE and rows is None,
            chunksize=rows,
        )


def _check_last_line(last: Row, width: int, origin: Origin) -> None:
    """Refuse a file that stops in the middle of a row."""
    if len(last) < width and any(sort_of(cell) == "number" for cell in last):
        raise InputError(
            f"{origin} seems cut short: its last line has {len(last)} of {width} cells. Save or "
            "copy it again."
        )
