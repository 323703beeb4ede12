"""The command line that repeats a run."""

import os
from pathlib import Path

from typer import Context

from dccmvc.cli.arguments import file_of

PATHS = "files", "model_file", "table"
POINTERS = "truth", "batch"


def repeatable(context: Context) -> list[str]:
    """Its words. Where an input was given by an absolute path, which may be private, all go from
    the folder that holds them all.
    """
    given: list[tuple[str | None, str, str]] = []  # a flag, a path, and what follows it
    values = dict(context.params)
    if values.get("preset") == "paper" and values.get("jobs") in (None, -1):
        values["jobs"] = _threads(values.get("jobs"))  # only that preset's result depends on them
    for option in context.command.params:
        value, flag = values.get(str(option.name)), option.opts[0]
        is_default = value is None or (value == option.default and option.name != "seed")
        if is_default or option.name in ("out", "force", "scheduler"):
            continue
        if isinstance(value, bool):
            given.append((flag if value else option.secondary_opts[0], "", ""))
            continue
        for text in map(str, value if isinstance(value, list | tuple) else [value]):
            path = text if option.name in PATHS else file_of(text) * (option.name in POINTERS)
            given.append((flag if flag[0] == "-" else None, path, text[len(path) :]))
    paths = [os.path.abspath(path) for _, path, _ in given if path]
    is_private = any(os.path.isabs(path) for _, path, _ in given)
    base = os.path.commonpath(list(map(os.path.dirname, paths))) if is_private else os.curdir
    words = ["dccmvc", str(context.info_name)]
    for own, path, rest in given:
        value = (path and Path(os.path.relpath(path, base)).as_posix()) + rest
        words += filter(None, (own, value))
    return words


def _threads(jobs: int | None) -> int:
    import torch
    from joblib import effective_n_jobs

    return torch.get_num_threads() if jobs is None else int(effective_n_jobs(jobs))
