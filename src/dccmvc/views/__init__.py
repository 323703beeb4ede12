"""Named views, aligned by ID once and served in chunks. True labels never enter here."""

from dccmvc.views.aligned import Survey, Views
from dccmvc.views.batches import Batch, Batches, batch_values, take_batches
from dccmvc.views.coerce import as_views, holds_views
from dccmvc.views.matching import Rows, as_columns, by_sample, locate
from dccmvc.views.schema import Schema
from dccmvc.views.view import Block, Matrix, View

__all__ = [
    "Batch",
    "Batches",
    "Block",
    "Matrix",
    "Rows",
    "Schema",
    "Survey",
    "View",
    "Views",
    "as_columns",
    "as_views",
    "batch_values",
    "by_sample",
    "holds_views",
    "locate",
    "take_batches",
]
