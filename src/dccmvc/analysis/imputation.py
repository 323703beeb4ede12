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
from dccmvc.views.cells import text_of
from dccmvc.views.schema import features
from dccmvc.views.words import fold


def impute(model: Model, samples: Samples, wanted: Sequence[str] | None) -> dict[str, Any]:
    names = (
        [wanted] if isinstance(wanted, str) else list(model.schemas if wanted is None else wanted)
    )
    if unknown := [name for name in names if name not in model.schemas]:
        raise InputError(
            f"The model has no view named {examples(unknown)}; its views are "
            f"{examples(model.schemas, 12)}."
        )
    schemas = [model.schemas[name] for name in names]
    blocks_of = [schema.blocks() for schema in schemas]
    widths = [len(numbers) + len(categories) for numbers, categories, _ in blocks_of]
    n, width = samples.views.n_rows, sum(widths)
    if 8 * n * width > 2**27 and 8 * n * width > available_memory():
        raise InputError(
            f"{n:,} filled rows of {width:,} columns need {8e-9 * n * width:,.1f} GB of memory, "
            "which is more than is free. Impute fewer rows or views at a time."
        )
    tables = [np.empty((n, own)) for own in widths]
    fill = Filling(model.imputer, model.network)
    extra_cells = sum(schema.width for schema in schemas) + len(model.imputer.owner)
    for rows in samples.views.chunks(extra_cells=extra_cells):
        blocks, batch = samples.views.take(rows), samples.batch[rows]
        parts = fill(blocks, samples.preparation(blocks, batch), batch, names)
        for table, part, (numbers, categories, texts) in zip(tables, parts, blocks_of, strict=True):
            if categories or texts:
                likeliest = [part[:, flags].argmax(axis=1) for flags in categories]
                part = np.column_stack([part[:, numbers], *likeliest])
            table[rows[0] : rows[-1] + 1] = part
    return {
        schema.name: _named(table, schema, samples)
        for schema, table in zip(schemas, tables, strict=True)
    }


def _named(table: np.ndarray, schema: Schema, samples: Samples) -> Any:
    """A DataFrame if rows or columns have names, with categories and texts as they were typed.

    Args:
        table: The numbers, and then the position of each category's likeliest level.
    """
    if schema.columns is None and samples.views.ids is None:
        return table
    if not schema.is_mixed:
        return pd.DataFrame(table, samples.ids, schema.columns, copy=False)
    order, encoded = features(schema), schema.encoded
    plain = [column for column in order if column not in encoded]
    words = {column: _typed(column, schema, samples) for column in encoded}
    for (column, levels), at in zip(schema.categories.items(), table.T[len(plain) :], strict=True):
        gaps = pd.isna(words[column])
        spelling = {fold(text_of(word)): word for word in pd.unique(words[column][~gaps])}
        spelt = np.array([spelling.get(level, level) for level in levels], object)
        words[column][gaps] = spelt[at[gaps].astype(np.intp)]
    numbers = pd.DataFrame(table[:, : len(plain)], samples.ids, plain)
    return pd.concat([numbers, pd.DataFrame(words, samples.ids)], axis=1)[order]


def _typed(column: str, schema: Schema, samples: Samples) -> np.ndarray:
    """Each sample's cell of a category or text, None where it has none."""
    views = samples.views
    view = views.get(schema.name)
    if view is None or view.words is None or column not in view.words:
        return np.full(views.n_rows, None, object)
    cells = np.append(view.words[column].to_numpy(object), np.array([None]))
    return cells[views.positions(schema.name, np.arange(views.n_rows))]
