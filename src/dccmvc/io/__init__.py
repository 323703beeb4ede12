"""Files in and out. Libraries for single formats are imported when such a file is met."""

from dccmvc.io.annotate import add_to_obs, write_annotated_copy
from dccmvc.io.atomic import replacing
from dccmvc.io.dataset import read_dataset, read_views
from dccmvc.io.records import Dataset, LeftOut, Reading
from dccmvc.io.writers import write_table

__all__ = [
    "Dataset",
    "LeftOut",
    "Reading",
    "add_to_obs",
    "read_dataset",
    "read_views",
    "replacing",
    "write_annotated_copy",
    "write_table",
]
