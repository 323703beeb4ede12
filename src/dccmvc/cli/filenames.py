"""File names for views, whose own names may hold anything."""

import re
from collections.abc import Iterable
from itertools import chain, count

MAX_BYTES = 100
DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # reserved on Windows


def table_names(views: Iterable[str]) -> list[str]:
    """A CSV file's name for each view: never a path, and distinct even if case is ignored.

    >>> table_names(["rna", "../RNA", "..", "nul"])
    ['rna.csv', 'RNA-2.csv', 'view.csv', 'nul_.csv']
    """
    names: dict[str, str] = {}
    for view in views:
        stem = re.sub(r"[^\w-]+", "_", view).strip("_-") or "view"
        stem = stem.encode()[:MAX_BYTES].decode(errors="ignore")
        stem += "_" if DEVICE.fullmatch(stem) else ""
        choices = chain([stem], map(f"{stem}-{{}}".format, count(2)))
        free = next(choice for choice in choices if choice.casefold() not in names)
        names[free.casefold()] = f"{free}.csv"
    return list(names.values())
