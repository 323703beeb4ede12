"""Files in and out. Libraries for single formats are imported when such a file is met."""

from dccmvc.io.clinical import read_table
from dccmvc.io.dataset import Dataset, LeftOut, Reading
from dccmvc.io.read import read_dataset, read_views
from dccmvc.io.write.atomic import replacing
from dccmvc.io.write.csv_files import write_table
from dccmvc.io.write.obs import add_to_obs, write_annotated_copy

__all__ = [
    "Dataset",
    "LeftOut",
    "Reading",
    "add_to_obs",
    "read_dataset",
    "read_table",
    "read_views",
    "replacing",
    "write_annotated_copy",
    "write_table",
]
