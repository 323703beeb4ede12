"""Cell Ranger's matrices, as Matrix Market or as HDF5, split by feature type."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Contents, Origin, Part, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.arrays import load_mtx, one_matrix
from dccmvc.io.formats.stores import ContainerRows, open_container
from dccmvc.io.formats.tenx_files import Sample, matrix_groups, sample_of, triplet_of
from dccmvc.io.guards import check_fits, open_bytes, reading
from dccmvc.io.options import Options
from dccmvc.views import View
from dccmvc.views.cells import to_texts
from dccmvc.views.single_cell import role_of, split_by_type
from dccmvc.views.wrap import as_view

_HEADER = re.compile(
    r"x|v1|0|#?chr(om)?|(cell|barcode|gene|feature|peak)s?[ ._]?(id|name|symbol|barcode)?s?",
    re.IGNORECASE,
)
_PEAK = re.compile(r"\w+[:_-]\d+[_-]\d+")
_TYPES = {"antibody": "Antibody Capture", "hashtags": "Multiplexing Capture", "peaks": "Peaks"}


def read_mtx(path: Path, options: Options) -> Contents:
    """A 10x matrix if its lists lie beside it, else a plain one."""
    sample = triplet_of(path)
    if sample is not None:
        return read_sample(sample, options)
    with open_bytes(path) as file:  # Cell Ranger signs its matrices
        by_10x = b"%metadata_json" in file.read(200)
    return read_sample(sample_of(path), options) if by_10x else _plain(path, options)


def read_list(path: Path, sample: Sample) -> Contents:
    """A list of barcodes or features, which is no view."""
    reason = f"a list that is read with {sample.matrix}"
    return Contents(left_out=[LeftOut(str(path.parent), path.name, reason)])


def read_sample(sample: Sample, options: Options) -> Contents:
    path = sample.matrix
    if path.suffix.lower() == ".h5":
        with reading(path, "HDF5"), open_container(path) as root:
            return read_10x_group(sample, root, options)
    with reading(path, "Matrix Market"):
        if options.names(options.transpose, stem(path)):
            return _plain(path, options)
        if sample.barcodes is not None and sample.features is not None:
            return _read_triplet(sample, sample.barcodes, sample.features)
        if "none" in options.transpose:
            return _plain(path, options)
    lacks = {"barcodes.tsv": sample.barcodes, "features.tsv": sample.features}
    raise InputError(
        f"{path} has no {' or '.join(name for name, own in lacks.items() if own is None)} beside "
        "it. Put a 10x matrix's three files in one folder, with the same prefix. To read it "
        f"without names, pass {option('transpose', stem(path))} if its columns are the cells, as "
        f"10x writes them, or else {option('transpose', 'none')}."
    )


def read_10x_group(sample: Sample, root: Any, options: Options) -> Contents:
    path, keys = sample.matrix, matrix_groups(root)
    if not keys:
        raise InputError(f"{path} is named like a 10x matrix, but holds none. Rename it.")
    if len(keys) > 1:
        raise InputError(f"{path} holds several genomes ({', '.join(keys)}). Save one by itself.")
    group = root[keys[0]]
    width, n_rows = map(int, group["shape"][()])
    stored, features = group["data"], group.get("features", {})
    if len(group["indptr"]) != n_rows + 1:
        raise InputError(
            f"{path} states {n_rows} barcodes, but holds counts of {len(group['indptr']) - 1}. "
            "A 10x matrix has a column for each barcode."
        )
    counts: Any = ContainerRows(path.resolve(), keys[0], (n_rows, width), stored.dtype, len(stored))
    if not options.streams(size := 24 * len(stored)):
        check_fits(path, size)
        counts = counts[:]
    names = features["name"] if features else group["gene_names"]
    types = to_texts(features["feature_type"][()]) if "feature_type" in features else None
    return _split(sample, path, counts, group["barcodes"][()], names[()], types)


def _plain(path: Path, options: Options) -> Contents:
    return one_matrix(path, load_mtx(path), options)


def _read_triplet(sample: Sample, cells: Path, about: Path) -> Contents:
    counts = load_mtx(sample.matrix).T
    barcodes, features = (_table(path, counts.shape) for path in (cells, about))
    if counts.shape != (len(barcodes), len(features)) == counts.shape[::-1]:
        counts = counts.T  # other tools write the cells in rows
    names = features.iloc[:, min(1, features.shape[1] - 1)]
    types = features.iloc[:, 2] if features.shape[1] > 2 else None
    if types is not None and names.str.isdigit().all() and types.str.isdigit().all():  # BED
        names, types = features.iloc[:, 0] + ":" + names + "-" + types, ["Peaks"] * len(names)
    path = sample.matrix.parent if stem(sample.matrix) == "matrix" else sample.matrix
    return _split(sample, path, as_view("X", counts).data, barcodes.iloc[:, 0], names, types)


def _split(
    sample: Sample, path: Path, counts: Any, barcodes: Any, names: Any, types: Any
) -> Contents:
    if counts.shape != (len(barcodes), len(names)):
        raise InputError(
            f"{sample.matrix} is for {counts.shape[0]} barcodes and {counts.shape[1]} features, "
            f"but {len(barcodes)} and {len(names)} are listed with it. Its parts must come from "
            "one run."
        )
    ids = pd.Index(to_texts(np.asarray(barcodes)), dtype=object)
    columns = list(to_texts(np.asarray(names)))
    if types is None:
        types = [_type(sample, columns)] * len(columns)
    contents = Contents()
    for found in split_by_type(View("X", counts, ids, columns), types):
        origin = Origin(path, found.view.name, True, found.held_back, sample.name)
        if sample.is_raw and "_bc_matri" in sample.label:
            origin.notes.append("the raw matrix, which has empty droplets too")
        contents.items.append(Part(found.view, origin))
    return contents


def _type(sample: Sample, names: list[str]) -> str:
    """The type of features that are listed without one."""
    if all(map(_PEAK.fullmatch, names)):
        return "Peaks"
    if "tf_bc_matrix" in sample.label:
        return "Motifs"
    role = role_of(sample.name) if len(names) < 1000 else None  # a CITE-seq sample's genes are more
    return _TYPES.get(role or "", "Gene Expression")


def _table(path: Path, lengths: tuple[int, int]) -> pd.DataFrame:
    """A list, less comments, and less the header and row numbers that R and pandas add."""
    with reading(path, "a 10x list"), open_bytes(path) as file:
        comments = next((i for i, line in enumerate(file) if not line.startswith(b"#")), 0)
        file.seek(0)
        mark = "," if ".csv" in path.name.lower() else "\t"
        table = pd.read_csv(
            file, sep=mark, header=None, dtype=str, keep_default_na=False, skiprows=comments
        )
    first = table.iloc[0]
    if len(table) - 1 in lengths and any(map(_HEADER.fullmatch, first[:2])):
        numbered = first[0] == "" and table[0][1:].str.isdigit().all()
        return table.iloc[1:, int(numbered) :]
    return table
