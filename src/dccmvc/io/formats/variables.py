"""Sort the named arrays of a .mat or .npz file into views, labels and the rest."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Annotation, Contents, Origin, Part
from dccmvc.io.dataset import LeftOut
from dccmvc.io.options import Options
from dccmvc.views.cells import to_texts
from dccmvc.views.names import names_ids, names_labels
from dccmvc.views.wrap import as_view


def sort_variables(
    path: Path, variables: dict[str, Any], options: Options, *, either_way: bool
) -> Contents:
    """Find the views among arrays, sparse matrices and lists (cell arrays) of them.

    Args:
        either_way: The format commonly has samples in columns, so matching widths say that it has.
    """
    contents = Contents()
    matrices: dict[str, Any] = {}
    vectors: dict[str, np.ndarray] = {}
    in_cells = set()
    for name, value in sorted(variables.items(), key=lambda item: _natural(item[0])):
        if isinstance(value, list) and not _is_label(name) and any(map(_is_numeric, value)):
            cells = {f"{name}{i + 1}": cell for i, cell in enumerate(value) if _is_numeric(cell)}
            matrices |= cells
            in_cells |= set(cells)
        elif (vector := _vector(name, value)) is not None:
            vectors[name] = vector
        elif _is_matrix(value):
            matrices[name] = value
        else:
            contents.left_out.append(LeftOut(str(path), name, "not a matrix of numbers"))
    families = {_natural(name)[0] for name in matrices if _natural(name)[1] >= 0}
    for name in list(vectors):  # X3 beside X1 and X2 is a view of one column
        if _natural(name)[0] in families and _is_numeric(vectors[name]) and not _is_label(name):
            matrices[name] = vectors.pop(name)[:, None]
    labels = sorted((name for name in vectors if _is_label(name)), key=len)
    label_matrices = {name for name in matrices if _holds_labels(name, matrices[name])}
    main = [name for name in matrices if name in in_cells]
    main = main or [name for name in matrices if name not in label_matrices]
    n = _count_samples(
        [matrices[name].shape for name in main],
        [len(vectors[name]) for name in labels],
        options,
        either_way,
    )
    named = (v for name, v in vectors.items() if names_ids(name) and v.dtype == object)
    ids = next((pd.Index(to_texts(v), dtype=object) for v in named if len(v) == n), None)
    label = next((name for name in labels if len(vectors[name]) == n), None)
    for name, vector in vectors.items():
        per_sample = n in (None, len(vector))
        if per_sample:
            contents.annotations.append(Annotation(path, name, vector, ids, name == label))
        if matrices:
            reason = "labels" if name in labels else "not a matrix of numbers"
            contents.left_out.append(LeftOut(str(path), name, reason))
    for name, matrix in matrices.items():
        origin = Origin(path, name, found=len(matrices) > 1)
        if name in label_matrices:
            origin.held_back = "named like labels"
        elif name not in main:
            origin.held_back = "a matrix beside the cell array of views"
        elif n not in (None, matrix.shape[0], matrix.shape[-1]):
            origin.held_back = f"its shape {matrix.shape} does not fit the {n} samples"
        sideways = matrix.shape[0] != n == matrix.shape[-1]
        origin.transposed = sideways or options.names(options.transpose, name)
        if origin.transposed and not hasattr(matrix, "T"):
            raise InputError(f"{origin} has samples in columns. Pass {option('transpose', name)}.")
        if origin.transposed:
            matrix = matrix.T if matrix.ndim == 2 else np.moveaxis(matrix, -1, 0)
        if len(matrix.shape) > 2:
            origin.notes.append(f"{' × '.join(map(str, matrix.shape[1:]))} images, flattened")
        view = as_view(name, matrix)
        if ids is not None and len(ids) == view.shape[0]:
            view = replace(view, ids=ids)
        contents.items.append(Part(view, origin))
    return contents


def _natural(name: str) -> tuple[str, int]:
    """Order X2 before X10."""
    prefix = name.rstrip("0123456789")
    return prefix, int(name[len(prefix) :] or -1)


def _is_label(name: str) -> bool:
    last = _natural(name.rpartition(".")[2])[0]
    return last.lower() == "y" or names_labels(last)


def _holds_labels(name: str, matrix: Any) -> bool:
    """``Y`` beside ``X`` may be a second view; it is labels if it has only two values."""
    if name.lower() != "y":
        return _is_label(name)
    return isinstance(matrix, np.ndarray) and len(np.unique(matrix)) <= 2


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biufc" and math.prod(value.shape) > 1


def _is_matrix(value: Any) -> bool:
    return _is_numeric(value) and len(value.shape) > 1 and math.prod(value.shape) > max(value.shape)


def _vector(name: str, value: Any) -> np.ndarray | None:
    """A variable as one value for each sample, if it has that form."""
    if isinstance(value, list):
        if value and all(isinstance(cell, str) for cell in value):
            return np.array(value, dtype=object)
        if value and all(isinstance(cell, np.ndarray) and cell.size == 1 for cell in value):
            return np.array([cell.item() for cell in value])
        return _vector(name, value[0]) if value and _is_label(name) else None  # a copy per view
    if sparse.issparse(value) and (_is_label(name) or 1 in value.shape):
        value = value.toarray() if min(value.shape) <= 1000 else None
    if not isinstance(value, np.ndarray) or not value.ndim or not value.size:
        return None
    if value.size == max(value.shape):
        return value.ravel().astype(object) if value.dtype.kind in "US" else value.ravel()
    if _is_label(name) and value.ndim == 2 and _is_numeric(value):
        for hot in (value == 1, value.T == 1):
            if (hot.sum(axis=1) == 1).all() and len(np.unique(value)) == 2:
                return hot.argmax(axis=1)
    return None


def _count_samples(
    shapes: list[tuple[int, ...]], labels: list[int], options: Options, either_way: bool
) -> int | None:
    """The length that the views share along their first or last axis."""
    if not shapes:
        return None
    ends = [(shape[0], shape[-1]) for shape in shapes]
    for n in labels:
        if any(n in pair for pair in ends):
            return n
    if "none" in options.transpose:
        return None
    widths = {schema.width for schema in options.fitted}
    shared = [n for n in dict.fromkeys(ends[0]) if all(n in pair for pair in ends)]
    for n in shared:
        if all(math.prod(shape) // n in widths for shape in shapes):
            return n
    if not either_way or not shared:
        return None
    if len(shared) > 1 and len(shapes[0]) > 2:
        return max(shared)  # a stack has more images than an image has lines
    return shared[0]
