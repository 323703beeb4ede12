"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dccmvc.errors import InputError

Files = Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders with the views.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.dccmvc from `dccmvc cluster`.")]
Clusters = Annotated[
    str, Option("-k", "--clusters", metavar="K", help="The number of clusters, or auto.")
]
Out = Annotated[Path, Option("-o", "--out", metavar="DIR", help="The folder for the results.")]
Force = Annotated[bool, Option("--force", help="Overwrite earlier results.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Fixes the result.")]
PresetName = Annotated[str, Option("--preset", metavar="NAME", help="default, or paper.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Threads to use; -1 for all.")]


TEXT_READING = "id_column", "header", "separator", "decimal", "encoding", "missing"


def _one(flag: str, metavar: str, text: str) -> Any:
    return Annotated[str | None, Option(flag, metavar=metavar, help=text)]


def _many(flag: str, metavar: str, text: str) -> Any:
    return Annotated[list[str] | None, Option(flag, metavar=metavar, help=f"{text} Repeatable.")]


_READING = {
    "truth": _one("--truth", "FILE|COLUMN", "True labels. They only score."),
    "batch": _many("--batch", "FILE|COLUMN", "A grouping that the clusters should not follow."),
    "batch_name": _one("--batch-name", "NAME", "All rows are of this one batch, known or new."),
    "select": _many("--select", "VIEW", "Use only this view."),
    "rename": _many("--rename", "OLD=NEW", "Rename a view."),
    "transpose": _many("--transpose", "VIEW", "This view has samples in columns; or none."),
    "kinds": _many("--kind", "VIEW=KIND", "A view's kind, in place of the detected one."),
    "groups": _many("--group", "VIEW=COLUMNS", "Columns of a wide table: a,b or a:z or rna_*."),
    "keep": _many("--keep", "COLUMN", "Use a column that would be left out."),
    "drop": _many("--drop", "COLUMN", "Leave a column out."),
    "id_column": _many("--id-column", "COLUMN", "The column with the IDs; or none."),
    "layer": _many("--layer", "[VIEW=]LAYER", "Use this layer of an AnnData in place of X."),
    "raw": _many("--raw", "VIEW", "Use this view's raw in place of X; or all."),
    "long": _one("--long", "COLUMNS", "A long table's SAMPLE,FEATURE,VALUE[,VIEW]; or none."),
    "stack": Annotated[
        bool | None,
        Option("--stack/--no-stack", help="Files with the same features are more rows."),
    ],
    "header": Annotated[bool | None, Option("--header/--no-header", help="Tables have a header.")],
    "separator": _one("--separator", "TEXT", "The character between cells; or tab."),
    "decimal": _one("--decimal", "TEXT", "The decimal mark."),
    "encoding": _one("--encoding", "NAME", "The encoding of text files."),
    "missing": _many("--missing", "TEXT", "Another spelling of a missing value."),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of ``read_dataset``. It gets them as one dict, ``reading``."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _READING}
        reading["rename"] = pairs("--rename", reading["rename"])
        reading["kinds"] = pairs("--kind", reading["kinds"])
        layers = [text if "=" in text else f"*={text}" for text in reading["layer"] or ()]
        reading["layer"] = pairs("--layer", layers)
        reading["raw"] = "all" in (reading["raw"] or ()) or reading["raw"]
        reading["long"] = reading["long"] and reading["long"].split(",")
        groups = pairs("--group", reading["groups"])
        reading["groups"] = {name: columns.split(",") for name, columns in groups.items()}
        command(**arguments, reading=reading)

    own = [
        p
        for p in inspect.signature(command, eval_str=True).parameters.values()
        if p.name != "reading"
    ]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in own + added}
    return run


def sources(files: list[Path], reading: dict[str, Any]) -> list[Path]:
    """Every path that a command may read: in folders, and in FILE or FILE:COLUMN options too."""
    named = [text for text in (reading["truth"], *(reading["batch"] or ())) if text]
    paths = [*files, *map(Path, filter(None, map(file_of, named)))]
    return paths + [inner for path in paths for inner in path.glob("*")]


def file_of(text: str) -> str:
    """The FILE of a FILE or FILE:COLUMN option; empty for a COLUMN."""
    ends = [len(text), *(at for at in range(1, len(text)) if text[at] == ":")]
    return next((text[:at] for at in ends if os.path.exists(text[:at])), "")


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if not all(text.partition("=")):
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
    return {text.partition("=")[0]: text.partition("=")[2] for text in given or ()}


def number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} takes a number, not {text!r}.") from None


def cluster_count(text: str) -> int | str:
    if text.lower() == "auto":
        return "auto"
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"-k takes a whole number from 1, or auto, not {text!r}.")
    return int(text)
