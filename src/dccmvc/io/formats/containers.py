"""HDF5 files and Zarr folders: AnnData, MuData, 10x matrices and plain arrays."""

from pathlib import Path
from typing import Any

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents, Origin, Part, stem
from dccmvc.io.formats.arrays import one_matrix
from dccmvc.io.formats.elements import read_dense
from dccmvc.io.formats.scverse import read_single_cell
from dccmvc.io.formats.stores import ContainerRows, open_container
from dccmvc.io.formats.tenx import read_10x_group
from dccmvc.io.formats.tenx_files import is_10x_group, sample_of
from dccmvc.io.formats.variables import sort_variables
from dccmvc.io.options import Options
from dccmvc.views.wrap import as_view


def read_container(path: Path, options: Options) -> Contents:
    with open_container(path) as root:
        if hasattr(root, "dtype"):
            return _read_array(path, root, options)
        if "obs" in root:
            return read_single_cell(path, root, options)
        if path.is_file() and is_10x_group(root):
            return read_10x_group(sample_of(path), root, options)
        if path.suffix.lower() in (".h5ad", ".h5mu"):
            raise InputError(f"{path} has no obs table, so it is neither AnnData nor MuData.")
        return _read_arrays(path, root, options)


def _read_array(path: Path, node: Any, options: Options) -> Contents:
    turned = options.names(options.transpose, stem(path))
    values = read_dense(path, "", node, options, streams=not turned)
    if isinstance(values, ContainerRows):
        return Contents([Part(as_view(stem(path), values), Origin(path))])
    return one_matrix(path, values, options)


def _read_arrays(path: Path, root: Any, options: Options) -> Contents:
    variables = {}
    for key in root:
        if hasattr(node := root[key], "dtype"):
            turned = options.names(options.transpose, key)
            values = read_dense(path, key, node, options, streams=not turned)
            variables[key] = values.astype(object) if values.dtype.kind == "T" else values
    return sort_variables(path, variables, options, either_way=False)
