"""Fill absent views and cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples
from dccmvc.io.guards import available_memory
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.imputer import Filling
from dccmvc.views import Schema


def impute(model: Model, samples: Samples, wanted: Sequence[str] | None) -> dict[str, Any]:
    names = (
        [wanted] if isinstance(wanted, str) else list(model.schemas if wanted is None else wanted)
    )
    if unknown := [name for name in names if name not in model.schemas]:
        raise InputError(
            f"The model has no view named {examples(unknown)}; its views are "
            f"{examples(model.schemas, 12)}."
        )
    n, width = samples.views.n_rows, sum(model.schemas[name].width for name in names)
    if 8 * n * width > 2**27 and 8 * n * width > available_memory():
        raise InputError(
            f"{n:,} filled rows of {width:,} columns need {8e-9 * n * width:,.1f} GB of memory, "
            "which is more than is free. Impute fewer rows or views at a time."
        )
    tables = [np.empty((n, model.schemas[name].width)) for name in names]
    fill = Filling(model.imputer, model.network)
    for rows in samples.views.chunks(extra_cells=width + len(model.imputer.owner)):
        blocks, batch = samples.views.take(rows), samples.batch[rows]
        for table, part in zip(
            tables, fill(blocks, samples.preparation(blocks, batch), batch, names), strict=True
        ):
            table[rows[0] : rows[-1] + 1] = part
    return {
        name: _named(table, model.schemas[name], samples)
        for name, table in zip(names, tables, strict=True)
    }


def _named(table: np.ndarray, schema: Schema, samples: Samples) -> Any:
    """A DataFrame if rows or columns have names. A category's flags become its likeliest level."""
    if schema.columns is None and samples.views.ids is None:
        return table
    frame = pd.DataFrame(table, samples.ids, schema.columns, copy=False)
    view = samples.views.get(schema.name)
    for column, levels in schema.categories.items():
        flags = [f"{column}={level}" for level in levels]
        words = np.array(levels, object)[frame[flags].to_numpy().argmax(axis=1)]
        if view is not None and view.words is not None and column in view.words:
            rows = samples.views.positions(schema.name, np.arange(len(frame)))
            typed = view.words[column].reset_index(drop=True).reindex(rows).astype(object)
            spelling = {str(word).strip().casefold(): word for word in typed.dropna().unique()}
            words = np.where(typed.isna(), [spelling.get(word, word) for word in words], typed)
        frame.insert(list(frame).index(flags[0]), column, words)
        frame = frame.drop(columns=flags)
    return frame
