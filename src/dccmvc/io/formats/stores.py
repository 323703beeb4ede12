"""Matrices that stay on disk. Each reads only the rows asked for, and can be pickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from dccmvc.errors import InputError
from dccmvc.io.guards import reading, require
from dccmvc.views import Matrix


@dataclass(frozen=True)
class NpyRows:
    """A .npy file, read without a memory map so that it takes no address space."""

    path: Path
    offset: int
    shape: tuple[int, int]
    dtype: np.dtype
    by_column: bool

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self.shape[0])
        n, width = self.shape
        values = np.empty((stop - start, width), self.dtype, order="F" if self.by_column else "C")
        runs = (
            [(start * width, values.reshape(-1))]
            if not self.by_column
            else [(j * n + start, values[:, j]) for j in range(width)]
        )
        with reading(self.path, "a NumPy array"), self.path.open("rb") as file:
            for first, run in runs:
                file.seek(self.offset + first * self.dtype.itemsize)
                if file.readinto(run.view(np.uint8).data) != run.nbytes:
                    raise InputError(f"{self.path} is cut short. Save or copy it again.")
        return values.astype(self.dtype.newbyteorder("="), copy=False)


@contextmanager
def open_container(path: Path) -> Iterator[Any]:
    """The root of an HDF5 file or a Zarr folder, read-only."""
    if path.is_dir():
        yield require("zarr", path).open(str(path), mode="r")
    else:
        with require("h5py", path).File(path, "r") as file:
            yield file


@dataclass(frozen=True)
class ContainerRows:
    """An array, or with ``nnz`` a CSR group, inside an HDF5 file or a Zarr folder."""

    path: Path
    key: str
    shape: tuple[int, int]
    dtype: np.dtype
    nnz: int | None = None

    def __getitem__(self, rows: slice) -> Matrix:
        start, stop, _ = rows.indices(self.shape[0])
        with reading(self.path, "a matrix"), open_container(self.path) as root:
            node = root[self.key] if self.key else root
            if self.nnz is None:
                return np.asarray(node[start:stop]).reshape(stop - start, self.shape[1])
            ends = node["indptr"][start : stop + 1]
            cells = slice(int(ends[0]), int(ends[-1]))
            parts = node["data"][cells], node["indices"][cells], ends - ends[0]
            return checked(sparse.csr_array(parts, (stop - start, self.shape[1])))


def checked(matrix: Any) -> sparse.csr_array:
    """A CSR or CSC matrix from a file as canonical CSR. SciPy trusts indices unless told not to."""
    matrix.check_format(full_check=True)
    matrix = sparse.csr_array(matrix)
    matrix.sum_duplicates()
    return matrix
