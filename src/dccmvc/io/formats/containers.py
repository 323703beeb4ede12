"""HDF5 files and Zarr folders: AnnData, MuData, 10x matrices and plain arrays."""

import math
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Annotation, Contents, Origin, Part, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.arrays import one_matrix
from dccmvc.io.formats.stores import ContainerRows, checked, open_container
from dccmvc.io.formats.tenx import is_10x_group, read_10x_group
from dccmvc.io.formats.variables import sort_variables
from dccmvc.io.guards import check_fits, require
from dccmvc.io.options import Options
from dccmvc.views.single_cell import modalities
from dccmvc.views.wrap import as_view


def read_container(path: Path, options: Options) -> Contents:
    with open_container(path) as root:
        if hasattr(root, "dtype"):
            return _read_array(path, root, options)
        if "obs" in root:
            return _read_single_cell(path, root, options)
        if path.is_file() and is_10x_group(root):
            return read_10x_group(path, root, options)
        if path.suffix.lower() in (".h5ad", ".h5mu"):
            raise InputError(f"{path} has no obs table, so it is neither AnnData nor MuData.")
        return _read_arrays(path, root, options)


def read_element(path: Path, node: Any) -> Any:
    """Read one part of an AnnData or MuData, in any of the layouts that they have had."""
    read = require("anndata.io", path).read_elem
    with warnings.catch_warnings(action="ignore"):  # about layouts that are old but well defined
        return read(node)


def _size(node: Any) -> int:
    if hasattr(node, "dtype"):
        return math.prod(node.shape) * node.dtype.itemsize
    return sum(_size(node[key]) for key in node)


def _dense(path: Path, key: str, node: Any, options: Options, streams: bool = True) -> Any:
    if streams and len(node.shape) > 1 and options.streams(_size(node)):
        shape = node.shape[0], math.prod(node.shape[1:])
        return ContainerRows(path.resolve(), key, shape, node.dtype)
    check_fits(f"{path}:{key}" if key else path, _size(node))
    return np.asarray(node[...])


def _read_array(path: Path, node: Any, options: Options) -> Contents:
    turned = options.names(options.transpose, stem(path))
    values = _dense(path, "", node, options, streams=not turned)
    if isinstance(values, ContainerRows):
        return Contents([Part(as_view(stem(path), values), Origin(path))])
    return one_matrix(path, values, options)


def _read_arrays(path: Path, root: Any, options: Options) -> Contents:
    variables = {}
    for key in root:
        if hasattr(node := root[key], "dtype"):
            turned = options.names(options.transpose, key)
            values = _dense(path, key, node, options, streams=not turned)
            variables[key] = values.astype(object) if values.dtype.kind == "T" else values
    return sort_variables(path, variables, options, either_way=False)


def _read_single_cell(path: Path, root: Any, options: Options) -> Contents:
    contents = Contents()
    data = _load(path, root, "", contents, options)
    for found in modalities(data):
        origin = Origin(path, found.view.name, True, found.held_back)
        contents.items.append(Part(found.view, origin))
        if found.view.name in options.transpose:
            raise InputError(
                f"{option('transpose', found.view.name)}: {origin} has cells in rows by its format."
            )
    return contents


def _load(path: Path, root: Any, prefix: str, contents: Contents, options: Options) -> Any:
    """The parts of an AnnData or MuData that views are made from. Its ``obs`` joins contents."""
    group = root[prefix.rstrip("/")] if prefix else root
    obs, var = (_frame(path, group, key) for key in ("obs", "var"))
    data = SimpleNamespace(obs_names=obs.index, var=var, var_names=var.index, X=None)
    ids = pd.Index(obs.index, dtype=object)
    for name, column in obs.items():
        modality = prefix.removeprefix("mod/").rstrip("/")
        values = column.to_numpy() if column.dtype.kind in "fiu" else column.to_numpy(object)
        for alias in [name, f"{modality}:{name}"] if modality else [name]:
            contents.annotations.append(Annotation(path, str(alias), values, ids))
    if "mod" in group:
        order = [name for name in group["mod"].attrs.get("mod-order", []) if name in group["mod"]]
        data.mod = {
            str(name): _load(path, root, f"{prefix}mod/{name}/", contents, options)
            for name in dict.fromkeys([*order, *group["mod"]])
        }
    elif "X" in group:
        data.X = _matrix(path, f"{prefix}X", group["X"], options)
    data.obsm = {
        key: _matrix(path, f"{prefix}obsm/{key}", group["obsm"][key], options)
        for key in _keys(group, "obsm")
    }
    names = [key for key in _keys(group, "uns") if key.endswith("_names")]
    data.uns = {key: read_element(path, group["uns"][key]) for key in names}
    for key in _keys(group, "layers"):
        contents.left_out.append(LeftOut(str(path), f"{prefix}layers/{key}", "X is used instead"))
    return data


def _keys(group: Any, key: str) -> list[str]:
    return list(group[key].keys()) if key in group and hasattr(group[key], "keys") else []


def _frame(path: Path, group: Any, key: str) -> pd.DataFrame:
    if key not in group:
        return pd.DataFrame()
    check_fits(f"{path}:{key}", _size(group[key]))
    frame = read_element(path, group[key])
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{path} has AnnData's oldest layout. Save it again with anndata.")
    return frame


def _matrix(path: Path, key: str, node: Any, options: Options) -> Any:
    if hasattr(node, "dtype"):
        return _dense(path, key, node, options)
    form = node.attrs.get("encoding-type")
    if form == "csr_matrix" and options.streams(_size(node)):
        n_rows, width = map(int, node.attrs["shape"])
        cells = node["data"]
        return ContainerRows(path.resolve(), key, (n_rows, width), cells.dtype, cells.shape[0])
    check_fits(f"{path}:{key}", _size(node) * (2 if form == "csc_matrix" else 1))
    values = read_element(path, node)
    return checked(values) if form in ("csr_matrix", "csc_matrix") else values
