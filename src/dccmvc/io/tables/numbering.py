"""Tables whose rows only have numbers, by the rule that ``views.matching`` has for frames."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Contents, Table
from dccmvc.io.options import Options
from dccmvc.views.words import fold

INDEX = "index"  # what an index of whole numbers without a name is called
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")


@dataclass(eq=False)
class SavedFrame(Table):
    """A table that may have been saved with more than its columns.

    Attributes:
        numbered: It had pandas' default index, which holds IDs only beside other integer IDs.
        partitions: The keys and the number of rows of each partition, if it has several.
    """

    numbered: bool = False
    partitions: list[tuple[object, int]] = field(default_factory=list)


def number_rows(contents: Contents, options: Options) -> None:
    """Give default indexes their IDs, where the other inputs call for it."""
    if "none" in map(fold, options.id_column):
        return
    frames = [t for t in contents.tables if isinstance(t, SavedFrame) and t.ids is None]
    for frame in frames:
        _check_order(frame, contents)
    numbered = [frame for frame in frames if frame.numbered and not frame.origin.transposed]
    if len({frame.n_rows for frame in numbered}) != 1:
        return
    if not [other for other in contents.tables if _continues(numbered[0], other)]:
        return
    ids = pd.Index(list(map(str, range(numbered[0].n_rows))), dtype=object)
    for frame in numbered:
        frame.ids, notes = ids, frame.origin.notes
        notes[:] = ["IDs from the index" if note == "no ID column" else note for note in notes]
    paths = {frame.origin.path for frame in numbered}
    for annotation in contents.annotations:
        if annotation.path in paths:
            annotation.ids = ids


def _continues(frame: SavedFrame, other: Table) -> bool:
    """Whether another table's IDs are numbers of the same rows, or of more of them."""
    if other.ids is None or not all(map(_INTEGER.fullmatch, other.ids)):
        return False
    numbers, n = other.ids.to_numpy().astype(np.int64), frame.n_rows
    beyond = numbers[(numbers < 0) | (numbers >= n)]
    if len(numbers) != n or not len(beyond):
        return True
    is_index = other.index or not other.id_name
    if is_index and 1 < numbers[0] < n and (np.diff(numbers) == 1).all():  # a slice of a longer one
        return True
    if other.index:
        raise InputError(
            f"Rows could be matched by position or by ID: {frame.origin} has the default index, 0 "
            f"to {n - 1}, and {other.origin} has as many rows under other IDs, such as "
            f"{examples(beyond)}. Pass {option('id_column', 'none')} to match by position, or "
            f"{option('id_column', INDEX)} to match by ID."
        )
    return False


def _check_order(frame: SavedFrame, contents: Contents) -> None:
    """Partitioning sorts rows by their keys, so their positions fit only what is sorted alike."""
    for other in contents.items if frame.partitions else ():
        n_rows = other.n_rows if isinstance(other, Table) else other.view.shape[0]
        if n_rows == frame.n_rows and getattr(other, "partitions", None) != frame.partitions:
            raise InputError(
                f"{frame.origin.path} has no IDs, and its rows are sorted into partitions, so they "
                f"need not be in the order of {other.origin}. Save it with an ID column, or pass "
                f"{option('id_column', 'none')} to match by position all the same."
            )
