"""What the readers hand to the code that assembles it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.io.dataset import LeftOut
from dccmvc.views import View

LONGEST_ENDING = len(".parquet")
ON_DISK = np.empty(0)  # stands for a column of numbers that is read only as rows are asked for


@dataclass(eq=False)
class Origin:
    """Where a possible view comes from.

    Attributes:
        found: It is one of several in a file or folder, and was not passed by itself.
        held_back: Why it is left out unless the user selects it.
        source: The name of its samples, where the format says that other sources are more rows.
    """

    path: Path
    part: str | None = None
    found: bool = False
    held_back: str | None = None
    source: str | None = None
    transposed: bool = False
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def __str__(self) -> str:
        return str(self.path) if self.part is None else f"{self.path}:{self.part}"

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.append(LeftOut(str(self), name, reason))


@dataclass(eq=False)
class Table:
    """Cells by column, before it is known which are IDs, features or annotations.

    Attributes:
        columns: Arrays of numbers, or of objects where a column holds text or may hold IDs.
        empty_rows: Where rows with no value were dropped.
        index: The file says that the first column is the index.
        store: Given the names of ``ON_DISK`` columns, serves their rows.
        sideways: True if the format has its samples in columns.
        former_labels: The columns' names before the table was turned.
    """

    name: str
    origin: Origin
    header: list[str] | None
    columns: list[np.ndarray]
    n_rows: int
    decimal: str | None = None
    empty_rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    index: bool = False
    ids: pd.Index | None = None
    id_name: str = ""
    store: Callable[[list[str]], Any] | None = None
    sideways: bool | None = None
    former_labels: list[str] = field(default_factory=list)

    @property
    def labels(self) -> list[str]:
        """The columns' names; their numbers, from 1, in a table without a header."""
        return self.header or [str(j + 1) for j in range(len(self.columns))]

    def load(self, j: int) -> np.ndarray:
        """One column, from the disk if need be."""
        if self.columns[j] is ON_DISK and self.store:
            return self.store([self.labels[j]])[0 : self.n_rows][:, 0]
        return self.columns[j]

    def remove(self, positions: set[int]) -> None:
        if not positions:
            return
        self.columns = [c for j, c in enumerate(self.columns) if j not in positions]
        if self.header is not None:
            self.header = [h for j, h in enumerate(self.header) if j not in positions]


@dataclass(eq=False)
class Part:
    """A view and where it comes from."""

    view: View
    origin: Origin


@dataclass(eq=False)
class Annotation:
    """One value for each sample, which ``truth`` or ``batch`` may point to."""

    path: Path
    name: str
    values: np.ndarray
    ids: pd.Index | None = None
    is_label: bool = False


@dataclass
class Contents:
    """All that some files hold. ``sources`` say where the rows of stacked views are from."""

    items: list[Table | Part] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    sources: list[Annotation] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    def extend(self, other: "Contents") -> None:
        self.items += other.items
        self.annotations += other.annotations
        self.left_out += other.left_out


def stem(path: Path) -> str:
    """A file's name without its ending, which for ``rna.csv.gz`` is two."""
    name = Path(os.path.abspath(path))
    is_double = name.suffix.lower() == ".gz" and len(Path(name.stem).suffix) <= LONGEST_ENDING
    return Path(name.stem).stem if is_double else name.stem
