"""Write tables as CSV that spreadsheets open safely and that ``read_views`` reads back."""

import os

import pandas as pd
from pandas.api.types import is_numeric_dtype

from dccmvc.io.write.atomic import replacing
from dccmvc.views.cells import escape


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame as UTF-8 CSV, whole or not at all; gzipped if the path ends in ``.gz``.

    The index becomes the first column, ``id`` if it has no name, unless it is an unnamed
    ``RangeIndex``. Text that begins like a formula gets an apostrophe before it.
    """
    if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
        names = [name or "id" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    safe = frame.copy(deep=False)
    for j, dtype in enumerate(frame.dtypes):
        if not is_numeric_dtype(dtype):
            cells = frame.iloc[:, j].tolist()
            safe.isetitem(
                j, pd.array([escape(c) if isinstance(c, str) else c for c in cells], object)
            )
    safe.columns = pd.Index([escape(str(name)) for name in frame.columns])
    with replacing(path) as temporary:
        safe.to_csv(temporary, index=False, encoding="utf-8", lineterminator="\n")
