"""Join a table's numbers, categories and texts into the columns of one view."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError, examples
from dccmvc.matrices import Matrix, dense, to_sparse
from dccmvc.views.schema import encoded_names
from dccmvc.views.words import Coded

DENSE_CELLS = 2**22  # a table up to this size is dense, however thin
STORED_GAPS = 2**24  # with more NaN flags and counts, rows are encoded as they are read


def join(where: object, order: list[str], numbers: Any, coded: Mapping[str, Coded]) -> dict:
    """The fields of the ``View`` of a table that has categories or texts.

    Args:
        where: What messages call the table.
        order: The names of its columns.
        numbers: Those that are not ``coded``, in that order: an array, a store, or None.
    """
    categories = {name: own.terms for name, own in coded.items() if not own.is_text}
    texts = {name: own.terms for name, own in coded.items() if own.is_text}
    encoded = encoded_names(categories, texts)
    columns = [column for name in order for column in encoded.get(name, [name])]
    for names in (order, columns):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{where} has two columns named {examples(repeated)}. Rename one.")
    joined = [name for name in order if name not in coded]
    joined += [column for name in coded for column in encoded[name]]
    rows = MixedRows(numbers, list(coded.values()), pd.Index(joined).get_indexer(columns))
    words = pd.DataFrame({name: own.typed[own.codes] for name, own in coded.items()}, dtype=object)
    return {
        "data": rows[:] if rows.in_memory and rows.n_gaps <= STORED_GAPS else rows,
        "columns": columns,
        "categories": categories,
        "texts": texts,
        "words": words,
    }


class MixedRows:
    """Encodes rows as they are asked for.

    A missing category is NaN in all its flags. A missing text has no words, unless the whole row
    is missing: then it is NaN too, which marks the sample as absent.

    Args:
        order: Where each column is among the numbers followed by the ``coded`` columns' terms.
    """

    dtype = np.dtype(float)

    def __init__(self, numbers: Any, coded: list[Coded], order: np.ndarray) -> None:
        self.numbers, self.coded, self.order = numbers, coded, order
        self.shape = n, width = len(coded[0].codes), len(order)
        self.in_memory = numbers is None or isinstance(numbers, np.ndarray)
        gaps = self._gaps(slice(None), numbers if self.in_memory else None)
        self.n_gaps = sum(int(g.sum()) * len(c.terms) for g, c in zip(gaps, coded, strict=True))
        filled = sum(int(np.diff(own.values.indptr)[own.codes].sum()) for own in coded)
        stored = filled + self.n_gaps + (0 if numbers is None else n * numbers.shape[1])
        self.is_sparse = n * width > max(DENSE_CELLS, 3 * stored)
        self.nnz = stored if self.is_sparse else n * width

    def __getitem__(self, rows: slice | np.ndarray) -> Matrix:
        numbers = None if self.numbers is None else dense(self.numbers[rows])
        parts = [] if numbers is None else [to_sparse(numbers) if self.is_sparse else numbers]
        for own, gaps in zip(self.coded, self._gaps(rows, numbers), strict=True):
            part = own.values[own.codes[rows]]
            if gaps.any():
                blank = sparse.csr_array(np.outer([0, 1], np.ones(len(own.terms)))) * np.nan
                part = part + blank[gaps.astype(np.intp)]
            parts.append(part if self.is_sparse else part.toarray())
        if not self.is_sparse:
            return np.hstack(parts, dtype=float).take(self.order, axis=1)
        values = sparse.hstack(parts, "csr", float)[:, self.order]
        values.sort_indices()
        return values

    def _gaps(self, rows: slice | np.ndarray, numbers: np.ndarray | None) -> list[np.ndarray]:
        """The rows in which each coded column is NaN."""
        gaps = [own.gaps[own.codes[rows]] for own in self.coded]
        absent = np.all(gaps, axis=0)
        if numbers is not None:
            absent[absent] = np.isnan(numbers[absent]).all(axis=1)
        return [absent if own.is_text else g for own, g in zip(self.coded, gaps, strict=True)]
