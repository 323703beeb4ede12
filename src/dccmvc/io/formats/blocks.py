"""Read the body of a large text table a block of rows at a time, into single precision."""

import csv
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from dccmvc.errors import InputError
from dccmvc.views.cells import NO_NUMBER

EXACT_FROM = 1e4  # a column with larger values that single precision would round stays double

Block = tuple[np.ndarray, dict[int, np.ndarray]]  # numbers, and the columns that hold anything else


def gather(blocks: Iterable[Block], most_rows: int, width: int) -> list[np.ndarray]:
    """The columns of the blocks, of which those of plain numbers share one array."""
    matrix, own, at = np.empty((most_rows, width), np.float32), dict[int, np.ndarray](), 0
    for numbers, texts in blocks:
        rows = slice(at, at := at + len(numbers))
        with np.errstate(over="ignore"):
            matrix[rows] = numbers
        large = np.flatnonzero((np.abs(numbers) >= EXACT_FROM).any(axis=0))
        rounded = large[(np.abs(matrix[rows, large] - numbers[:, large]) > 0).any(axis=0)]
        for j in {*rounded.tolist(), *texts, *own}:
            cells = texts.get(j, numbers[:, j])
            if j not in own or np.result_type(own[j], cells) != own[j].dtype:
                own[j] = own.get(j, matrix[:, j]).astype(cells.dtype)
            own[j][rows] = cells
    return [own[j][:at] if j in own else column for j, column in enumerate(matrix[:at].T)]


def from_frames(frames: Iterable[pd.DataFrame]) -> Iterator[Block]:
    for frame in frames:
        wordy = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
        texts = {j: frame[j].to_numpy(object) for j in wordy}
        frame[wordy] = 0.0
        yield frame.to_numpy(float), texts


def from_lines(
    lines: Iterable[str], separator: str, decimal: str | None, width: int, as_text: list[int]
) -> Iterator[Block]:
    """A block for each line, for tables too wide for pandas, which holds a kilobyte a column."""
    lines = map(str.strip, lines) if separator == " " else lines
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        if len(row) > width:
            raise InputError(
                f"A line has {len(row)} cells, but the table has {width} columns. Put quotes "
                "around cells that hold the separator."
            )
        if not row:
            continue
        row += [""] * (width - len(row))
        texts = {j: np.array([row[j]], object) for j in as_text}
        for j in as_text:
            row[j] = "nan"
        cells = row if decimal != "," else [c.replace(".", "_.").replace(",", ".") for c in row]
        try:
            numbers = np.array(cells, float)
        except ValueError:
            numbers = np.full(width, np.nan)
            for j, cell in enumerate(cells):
                try:
                    numbers[j] = float(cell)
                except ValueError:
                    if cell.strip().lower() not in NO_NUMBER:
                        texts[j] = np.array([row[j]], object)
        yield numbers[None], texts
