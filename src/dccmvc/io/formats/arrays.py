"""NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market. None is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import io, sparse

from dccmvc.errors import InputError
from dccmvc.io.contents import Annotation, Contents, Origin, Part, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.stores import NpyRows, checked
from dccmvc.io.formats.variables import sort_variables
from dccmvc.io.guards import check_fits, open_bytes, unpacked_size
from dccmvc.io.options import Options
from dccmvc.views.wrap import as_view

_PICKLED = "holds Python objects, which are never unpickled"


def read_npy(path: Path, options: Options) -> Contents:
    with open_bytes(path) as file:
        shape, by_column, dtype = _header(file)
        offset, size = file.tell(), math.prod(shape) * dtype.itemsize
        if dtype.hasobject:
            raise InputError(f"{path} {_PICKLED}. Save an array of numbers or of str.")
        packed = unpacked_size(path) != path.stat().st_size
        if not packed and path.stat().st_size < offset + size:
            raise InputError(f"{path} is cut short. Save or copy it again.")
        turned = _is_sideways(path, shape, options)
        in_runs = len(shape) == 2 or (len(shape) > 2 and not (by_column or turned))
        if in_runs and not packed and options.streams(size):
            n = shape[-1] if turned else shape[0]
            flat = n, math.prod(shape) // max(1, n)
            store = NpyRows(path.resolve(), offset, flat, dtype, by_column != turned)
            return Contents([Part(as_view(stem(path), store), Origin(path, transposed=turned))])
        check_fits(path, size)
        file.seek(0)
        values = np.lib.format.read_array(file, allow_pickle=False)
    return one_matrix(path, values, options)


def read_npz(path: Path, options: Options) -> Contents:
    with zipfile.ZipFile(path) as archive:
        members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}
        check_fits(path, sum(member.file_size for member in members.values()))
        if {"format", "shape", "data"} <= members.keys():
            matrix = sparse.load_npz(path)
            matrix = checked(matrix if matrix.format in ("csr", "csc") else matrix.tocsr())
            return one_matrix(path, matrix, options)
        variables, pickled = {}, []
        for name, member in members.items():
            with archive.open(member) as file:
                if _header(file)[2].hasobject:
                    pickled.append(LeftOut(str(path), name, _PICKLED))
                    continue
                file.seek(0)
                variables[name] = np.lib.format.read_array(file, allow_pickle=False)
    contents = sort_variables(path, variables, options, either_way=False)
    contents.left_out += pickled
    return contents


def load_mtx(path: Path) -> Any:
    with open_bytes(path) as file:  # SciPy knows gzip only by a lower-case ending
        lines = (line for line in file if line.strip() and not line.startswith(b"%"))
        rows, columns, *stored = map(int, next(lines, b"").split())
        check_fits(path, 32 * (stored[0] if stored else rows * columns) + 8 * (rows + columns))
        file.seek(0)
        return io.mmread(file, spmatrix=False)


def one_matrix(path: Path, values: Any, options: Options) -> Contents:
    """A file's only array, as a view named after the file."""
    name = stem(path)
    if values.ndim == 1 and values.dtype.kind in "US":
        labels = Annotation(path, name, values.astype(object))
        return Contents([], [labels], [LeftOut(str(path), name, "text, taken for labels")])
    turned = _is_sideways(path, values.shape, options)
    if turned:
        values = values.T if values.ndim == 2 else np.moveaxis(values, -1, 0)
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    view = as_view(name, values.reshape(-1, 1) if values.ndim == 1 else values)
    return Contents([Part(view, Origin(path, transposed=turned))])


def _is_sideways(path: Path, shape: tuple[int, ...], options: Options) -> bool:
    if len(shape) < 2 or "none" in options.transpose:
        return False
    widths = {schema.width for schema in options.fitted}
    fits_turned = math.prod(shape[:-1]) in widths and math.prod(shape[1:]) not in widths
    return fits_turned or options.names(options.transpose, stem(path))


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    form = np.lib.format
    old = form.read_magic(file) == (1, 0)
    return form.read_array_header_1_0(file) if old else form.read_array_header_2_0(file)
