"""What a Parquet table says of its rows outside its columns: pandas' index and partition keys."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from dccmvc.io.formats.parquet_parts import Piece
from dccmvc.views.cells import to_texts

_UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class Index:
    """One ID for each row. ``name`` is empty if it has none."""

    name: str
    cells: np.ndarray
    is_default: bool = False

    @property
    def numbers_rows(self) -> bool:
        return not self.name and self.cells.dtype.kind in "iu"


def level_names(pieces: list[Piece]) -> list[str]:
    """The columns that hold the index."""
    return list(dict.fromkeys(own for p in pieces for own in p.index if isinstance(own, str)))


def is_unnamed(level: str) -> bool:
    return bool(_UNNAMED.fullmatch(level))


def partition_keys(pieces: list[Piece]) -> dict[str, np.ndarray]:
    counts = [piece.n_rows for piece in pieces]
    names = dict.fromkeys(key for piece in pieces for key in piece.keys)
    return {k: np.array([p.keys.get(k) for p in pieces], object).repeat(counts) for k in names}


def partitions(pieces: list[Piece]) -> list[tuple[object, int]]:
    runs = groupby(pieces, lambda piece: piece.keys)
    found: list[tuple[object, int]] = [(keys, sum(p.n_rows for p in run)) for keys, run in runs]
    return found if found[1:] else []


def index_of(pieces: list[Piece], levels: dict[str, np.ndarray]) -> Index | None:
    """The index of the whole table. Parts that each number their own rows give the default one."""
    if len(levels) > 1:
        name = "_".join(level for level in levels if not is_unnamed(level))
        ids = map("_".join, zip(*map(to_texts, levels.values()), strict=True))
        return Index(name, np.array(list(ids), object))
    (name, stored), runs, start = next(iter(levels.items()), ("", None)), [], 0
    for piece in pieces:
        own = piece.index[0] if piece.index else None
        if isinstance(own, dict) and len(span := _range(own)) == piece.n_rows:
            name = name or ("" if own["name"] is None else str(own["name"]))
            runs.append(np.arange(span.start, span.stop, span.step))
        elif isinstance(own, str) and stored is not None:
            runs.append(stored[start : start + piece.n_rows])
        else:  # pyarrow gives each partition the range of the whole frame
            return None
        start += piece.n_rows
    index = Index("" if is_unnamed(name) else name, np.concatenate(runs))
    if not index.name and index.cells.dtype.kind == "f" and not (index.cells % 1).any():
        index = Index("", index.cells.astype(np.int64))  # from ranges beside stored numbers
    if not index.numbers_rows:
        return index
    counted = np.arange(start)
    if not name.startswith("__index") and (index.cells == counted).all():
        return Index("", counted, is_default=True)
    if (pieces[1:] or name.startswith("__null")) and not pd.Index(index.cells).is_unique:
        return None if partitions(pieces) else Index("", counted, is_default=True)
    return index


def _range(written: dict[str, int]) -> range:
    return range(written["start"], written["stop"], written["step"])
