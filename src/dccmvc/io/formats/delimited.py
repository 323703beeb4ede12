"""CSV, TSV and other delimited text, plain or gzipped."""

import csv
import io
import re
import warnings
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Contents, Origin, Table, stem
from dccmvc.io.formats.text import UTF_8, TextFile, not_text, scan
from dccmvc.io.guards import check_fits, unpacked_size
from dccmvc.io.options import Options
from dccmvc.io.tables.header import HEAD_ROWS, PROBED, Layout, Row, find_layout, trim
from dccmvc.views.cells import NO_NUMBER, decimal_mark, sort_of

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
WIDE = 500  # with more columns, pandas' small chunks of rows cost more time than they save
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+\s*")
_NO_NUMBER = sorted({spelt for text in NO_NUMBER for spelt in (text, text.upper())} | {"NaN"})


def read_delimited(path: Path, options: Options) -> Contents:
    origin = Origin(path)
    check_fits(path, 1.5 * unpacked_size(path))
    file = scan(path, options.encoding)
    if file.encoding not in UTF_8:
        origin.notes.append(f"encoding {file.encoding}")
    try:
        with file.open() as text:
            table = _parse(text, file, origin, options)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {file.encoding} text ({error}). Name its encoding, as in "
            f"{option('encoding', 'cp1251')}."
        ) from error
    trim(table)
    return Contents([table])


def _parse(text: io.TextIOWrapper, file: TextFile, origin: Origin, options: Options) -> Table:
    lines = list(islice(text, HEAD_ROWS))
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
    n_lines = file.line_feeds or file.size * len(lines) / sum(map(len, lines))
    check_fits(origin, layout.width * n_lines * (16 if layout.width < WIDE else 40))

    columns = _read_columns(text, separator, decimal, layout, origin)
    ends_in_gap = pd.isna(columns[-1][-1])
    wordy = {j for j, c in enumerate(columns) if c.dtype == object and pd.isna(c).any()}
    if wordy.difference(layout.as_text):  # among words, "none" is a level, not a missing number
        layout = replace(layout, as_text=sorted(wordy.union(layout.as_text)))
        columns = _read_columns(text, separator, decimal, layout, origin)
    if file.tail and ends_in_gap:
        _check_last_line(_split([file.tail], separator)[0], head[layout.start :], origin)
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
    return max(scores, key=scores.__getitem__, default=",")


def _read_columns(
    text: io.TextIOWrapper, separator: str, decimal: str | None, layout: Layout, origin: Origin
) -> list[np.ndarray]:
    text.seek(0)
    list(islice(csv.reader(text, delimiter=separator, skipinitialspace=True), layout.start))
    frame = _read_body(text, separator, decimal, layout, origin)
    return [column.to_numpy() for _, column in frame.items()]


def _read_body(
    text: io.TextIOWrapper, separator: str, decimal: str | None, layout: Layout, origin: Origin
) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                header=None,
                names=range(layout.width),
                # The space, stripped later, keeps pandas 3 from taking the ID "NA" as missing.
                converters=dict.fromkeys(layout.as_text, " ".__add__),
                decimal=decimal or ".",
                na_values=_NO_NUMBER,
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=layout.width < WIDE,
            )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise InputError(
                f"{origin}, line {int(long[1]) + layout.start} has {long[2]} cells, but the table "
                f"has {layout.width} columns. Put quotes around cells that hold the separator."
            ) from error
        raise


def _check_last_line(last: Row, body: list[Row], origin: Origin) -> None:
    """Refuse a file that stops in the middle of a row."""
    width = min((len(row) for row in body[:-1] if len(row) > 1), default=0)
    if len(last) < width and any(sort_of(cell) == "number" for cell in last):
        raise InputError(
            f"{origin} seems cut short: its last line has {len(last)} of {width} cells. Save or "
            "copy it again."
        )
