"""The tables and matrices of an AnnData or MuData on disk, in the layouts that they have had."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.io.formats.stores import ContainerRows, checked
from dccmvc.io.guards import check_fits, require
from dccmvc.io.options import Options
from dccmvc.views.cells import to_texts


def read_element(path: Path, node: Any) -> Any:
    read = require("anndata.io", path).read_elem
    with warnings.catch_warnings(action="ignore"):  # about layouts that are old but well defined
        return read(node)


def keys_of(group: Any, key: str) -> list[str]:
    return list(group[key].keys()) if key in group and hasattr(group[key], "keys") else []


def is_records(node: Any) -> bool:
    """Whether this is one array with named fields, as anndata before 0.7 stored tables."""
    return bool(getattr(getattr(node, "dtype", None), "names", None))


def read_frame(path: Path, group: Any, key: str) -> pd.DataFrame:
    """A table such as ``obs``. In the oldest layout, its categories are in ``uns``."""
    if key not in group:
        return pd.DataFrame()
    check_fits(f"{path}:{key}", _size(group[key]))
    if not is_records(group[key]):
        return pd.DataFrame(read_element(path, group[key]))
    records, columns = group[key][...], {}
    for name in records.dtype.names:
        columns[name] = values = _decoded(records[name])
        if values.dtype.kind == "i" and f"{name}_categories" in keys_of(group, "uns"):
            levels = _decoded(np.atleast_1d(group["uns"][f"{name}_categories"][...]))
            if values.max(initial=0) < len(levels):
                columns[name] = pd.Categorical.from_codes(values, levels)
    index = columns.pop(records.dtype.names[0])
    return pd.DataFrame(columns, pd.Index(index).astype(str))


def shape_of(node: Any) -> tuple[int, ...]:
    """A dense or sparse matrix's shape; () for anything else, such as a stored None."""
    if hasattr(node, "dtype"):
        return () if node.attrs.get("encoding-type") == "null" else tuple(node.shape or ())
    return tuple(map(int, node.attrs.get("shape", node.attrs.get("h5sparse_shape", ()))))


def read_dense(path: Path, key: str, node: Any, options: Options, streams: bool = True) -> Any:
    if streams and len(node.shape) > 1 and options.streams(_size(node)):
        shape = node.shape[0], math.prod(node.shape[1:])
        return ContainerRows(path.resolve(), key, shape, node.dtype)
    check_fits(f"{path}:{key}" if key else path, _size(node))
    return np.asarray(node[...])


def read_matrix(path: Path, key: str, node: Any, options: Options) -> Any:
    """An array, a sparse matrix or a table. Dense and CSR ones may stay on disk."""
    if hasattr(node, "dtype"):
        return read_dense(path, key, node, options)
    form = node.attrs.get("encoding-type", node.attrs.get("h5sparse_format", ""))
    form = (form.decode() if isinstance(form, bytes) else form).removesuffix("_matrix")
    if form == "csr" and options.streams(_size(node)):
        (n_rows, width), cells = shape_of(node), node["data"]
        return ContainerRows(path.resolve(), key, (n_rows, width), cells.dtype, cells.shape[0])
    check_fits(f"{path}:{key}", _size(node) * (2 if form == "csc" else 1))
    values = read_element(path, node)
    return checked(values) if form in ("csr", "csc") else values


def _decoded(values: np.ndarray) -> Any:
    return to_texts(values) if values.dtype.kind in "SO" else values


def _size(node: Any) -> int:
    if hasattr(node, "dtype"):
        return math.prod(node.shape or ()) * node.dtype.itemsize
    return sum(_size(node[key]) for key in node)
