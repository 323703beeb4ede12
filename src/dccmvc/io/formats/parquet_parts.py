"""The files that make one Parquet table: parts, and Hive's ``key=value`` folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dccmvc.errors import InputError
from dccmvc.io.guards import reading, require

_ENDINGS = (".parquet", ".pq", ".parq")
_PROSE = (".md", ".json", ".crc", ".log", ".yaml", ".yml")
_MARKS = ("_SUCCESS", "_metadata", "_common_metadata")
_PART = re.compile(r"part[-.]\d+([-.].*)?|[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}([-_.].*)?")
_COUNTED = re.compile(r"((?:data|part|chunk|shard|batch)[-_.]?|.+-(?=\d+-of-)|)(\d+)(-of-\d+)?")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Piece:
    """One file of a table. ``keys`` are what its folders' names say of all its rows."""

    path: Path
    n_rows: int
    types: dict[str, Any]
    index: list[Any]
    keys: dict[str, str | None]


def is_parquet_folder(folder: Path) -> bool:
    """Whether a folder holds the parts of one table, rather than several tables."""
    entries = [p for p in _listed(folder) if p.suffix.lower() not in _PROSE]
    if not (entries and all(p.is_dir() or _is_parquet(p) for p in entries)):
        return folder.suffix.lower() in _ENDINGS and any(_files(folder))
    if folder.suffix.lower() in _ENDINGS or all(p.is_dir() and "=" in p.name for p in entries):
        return any(_files(folder))
    if any(p.is_dir() for p in entries):
        return False
    if any((folder / mark).exists() for mark in _MARKS):
        return True
    return all(_PART.fullmatch(p.stem.lower()) for p in entries) or _are_counted(entries)


def open_parquet(path: Path) -> Any:
    return require("pyarrow.parquet", path).ParquetFile(path, buffer_size=2**16, pre_buffer=False)


def pieces_of(path: Path) -> list[Piece]:
    """The files of a table that have rows, in order."""
    if (path / "_delta_log").is_dir():
        raise InputError(
            f"{path} is a Delta table, whose files may hold deleted rows. Export it as Parquet."
        )
    files = [f for f in _files(path) if f.stat().st_size] if path.is_dir() else [path]
    pieces = [piece for file in files if (piece := _piece(file, path)).n_rows]
    if not pieces:
        raise InputError(f"{path} has a header but no rows of values.")
    for piece in pieces[1:]:
        if not _own_columns(piece) & _own_columns(pieces[0]):
            raise InputError(
                f"{pieces[0].path} and {piece.path} have no column in common, so they are not "
                "parts of one table. Pass the files themselves."
            )
    return pieces


def _piece(file: Path, root: Path) -> Piece:
    folders = (name.partition("=") for name in file.relative_to(root).parts[:-1])
    keys = {unquote(k): None if v == _NULL_KEY else unquote(v) for k, is_, v in folders if is_}
    with reading(file, "Parquet"), open_parquet(file) as opened:
        schema = opened.schema_arrow
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        return Piece(file, opened.metadata.num_rows, {f.name: f.type for f in schema}, index, keys)


def _own_columns(piece: Piece) -> set[str]:
    return {name for name in piece.types if name not in piece.index}


def _listed(folder: Path) -> list[Path]:
    """A folder's entries less the writers' own, with ``part.10`` after ``part.9``."""

    def natural(path: Path) -> list[str | int]:
        return [int(run) if i % 2 else run for i, run in enumerate(re.split(r"(\d+)", path.name))]

    shown = (p for p in folder.iterdir() if p.name[0] not in "._" or (p.is_dir() and "=" in p.name))
    return sorted(shown, key=natural)


def _files(folder: Path) -> Iterator[Path]:
    for path in _listed(folder):
        if path.is_dir():
            yield from _files(path)
        elif _is_parquet(path):
            yield path


def _is_parquet(file: Path) -> bool:
    if file.suffix:
        return file.suffix.lower() in _ENDINGS
    with reading(file, "Parquet"), file.open("rb") as opened:  # Hive gives its files no ending
        return opened.read(4) == b"PAR1"


def _are_counted(files: list[Path]) -> bool:
    """Names such as ``data_0`` or ``0`` may be of views too, which would differ in columns."""
    names = [found for file in files if (found := _COUNTED.fullmatch(file.stem.lower()))]
    if len(names) < len(files) or len({name[1] for name in names}) > 1:
        return False
    if int(names[0][2]) and not names[0][3]:
        return False
    pieces = (_piece(file, file.parent) for file in files)
    return len({frozenset(_own_columns(piece)) for piece in pieces if piece.n_rows}) == 1
