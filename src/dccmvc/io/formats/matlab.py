"""MATLAB files: v5 to v7 through SciPy, and v7.3 through h5py."""

import math
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat
from scipy.io.matlab import matfile_version

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.stores import checked
from dccmvc.io.formats.variables import sort_variables
from dccmvc.io.guards import check_fits, require
from dccmvc.io.options import Options

_MATRIX, _COMPRESSED = 14, 15  # the types of a v5 file's top-level elements
_HEADER = 128


def read_matlab(path: Path, options: Options) -> Contents:
    version = matfile_version(str(path), appendmat=False)[0]
    variables, stray = (_read_hdf5(path), 0) if version == 2 else _read_v5(path, version)
    contents = sort_variables(path, dict(_flatten(variables)), options, either_way=True)
    if stray:
        contents.left_out.append(LeftOut(str(path), f"last {stray} bytes", "not a variable"))
    return contents


def _flatten(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Name a struct's fields ``struct.field``."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif not name.startswith(("__", "#")):
            yield prefix + name, value


def _read_v5(path: Path, version: int) -> tuple[dict[str, Any], int]:
    """The variables, and the number of bytes after the last one."""
    size = path.stat().st_size
    end, needed = _measure(path, size) if version else (size, size)
    check_fits(path, end + 2 * needed)
    with path.open("rb") as file:
        loaded = loadmat(file if end == size else BytesIO(file.read(end)))
    return {name: _plain(value) for name, value in loaded.items()}, size - end


def _measure(path: Path, size: int) -> tuple[int, int]:
    """Where a v5 file's variables end, and their unpacked size, from their tags alone."""
    end, needed = _HEADER, 0
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(_HEADER)[-2:] == b"IM" else ">II")
        while end + tag.size <= size:
            file.seek(end)
            kind, length = tag.unpack(file.read(tag.size))
            if kind not in (_MATRIX, _COMPRESSED):
                break
            end += tag.size + length
            if end > size:
                raise InputError(f"{path} is cut short. Save or copy it again.")
            if kind == _COMPRESSED:
                length = tag.unpack(zlib.decompressobj().decompress(file.read(4096), tag.size))[1]
            needed += length
    return end, needed


def _plain(value: Any) -> Any:
    """SciPy's cells as lists, its structs as dicts and its strings as ``str``."""
    if sparse.issparse(value):
        return checked(value.tocsc())
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names:
        fields = value.dtype.names if value.size == 1 else ()
        return {name: _plain(value[name].item()) for name in fields} or None
    if value.dtype == object:
        return [_plain(cell) for cell in value.ravel(order="F")]
    if value.dtype.kind == "U":
        return "".join(value.ravel()) if value.size < 2 else value.ravel().tolist()
    return value


def _read_hdf5(path: Path) -> dict[str, Any]:
    h5py = require("h5py", path)
    sizes: list[int] = []

    def read(node: Any) -> Any:
        kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
        if "MATLAB_sparse" in node.attrs:
            shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
            if "data" not in node:
                return sparse.csc_array(shape)
            parts = node["data"][()], node["ir"][()], node["jc"][()]
            return checked(sparse.csc_array(parts, shape))
        if isinstance(node, h5py.Group):
            return {name: read(child) for name, child in node.items() if name[0] != "#"}
        if "MATLAB_empty" in node.attrs or "MATLAB_object_decode" in node.attrs:
            return "" if kind == "char" else None
        if node.dtype == h5py.ref_dtype:
            return [read(node.file[reference]) for reference in node[()].ravel()]
        values = node[()].T  # MATLAB stores columns first
        if kind == "char":
            lines = ["".join(map(chr, line)) for line in np.atleast_2d(values)]
            return lines[0] if len(lines) == 1 else lines
        return values

    def measure(_: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset):
            sizes.append(math.prod(node.shape or ()) * node.dtype.itemsize)

    with h5py.File(path, "r") as file:
        file.visititems(measure)
        check_fits(path, 2 * sum(sizes))
        return read(file)
