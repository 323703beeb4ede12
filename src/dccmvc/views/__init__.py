"""Named views, aligned by ID once and served in chunks. True labels never enter here."""

from dccmvc.views.aligned import Survey, Views
from dccmvc.views.coerce import as_views, holds_views
from dccmvc.views.view import KINDS, Block, Matrix, Schema, View

__all__ = [
    "KINDS",
    "Block",
    "Matrix",
    "Schema",
    "Survey",
    "View",
    "Views",
    "as_views",
    "holds_views",
]
