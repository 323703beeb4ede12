"""Cell Ranger's matrices, as a folder or as HDF5, split by feature type."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents, Origin, Part
from dccmvc.io.formats.arrays import load_mtx
from dccmvc.io.formats.stores import ContainerRows
from dccmvc.io.guards import check_fits, reading
from dccmvc.io.options import Options
from dccmvc.views import View
from dccmvc.views.cells import to_texts
from dccmvc.views.single_cell import split_by_type
from dccmvc.views.wrap import as_view


def is_10x_folder(folder: Path) -> bool:
    return bool(_files(folder, "matrix.mtx") and _files(folder, "barcodes.tsv", "features.tsv"))


def read_10x_folder(folder: Path, options: Options) -> Contents:
    matrix = _only(folder, "matrix.mtx")
    barcodes = _table(_only(folder, "barcodes.tsv"))
    features = _table(_only(folder, "features.tsv", "genes.tsv"))
    with reading(matrix, "Matrix Market"):
        counts = load_mtx(matrix).T
    types = features[2] if features.shape[1] > 2 else None
    names = features[min(1, features.shape[1] - 1)]
    return _split(folder, as_view("X", counts).data, barcodes[0], names, types)


def is_10x_group(root: Any) -> bool:
    return any(hasattr(node, "keys") and "barcodes" in node for node in root.values())


def read_10x_group(path: Path, root: Any, options: Options) -> Contents:
    """Version 3 has one group, ``matrix``; version 2 has one for each genome."""
    if len(keys := [key for key in root if "barcodes" in root[key]]) > 1:
        raise InputError(f"{path} holds several genomes ({', '.join(keys)}). Save one by itself.")
    group = root[keys[0]]
    width, n_rows = map(int, group["shape"][()])
    stored = group["data"]
    counts: Any = ContainerRows(path.resolve(), keys[0], (n_rows, width), stored.dtype, len(stored))
    if not options.streams(size := 24 * len(stored)):
        check_fits(path, size)
        counts = counts[:]
    features = group.get("features")
    names = group["gene_names"] if features is None else features["name"]
    types = None if features is None else to_texts(features["feature_type"][()])
    return _split(path, counts, group["barcodes"][()], names[()], types)


def _split(path: Path, counts: Any, barcodes: Any, names: Any, types: Any) -> Contents:
    if counts.shape != (len(barcodes), len(names)):
        raise InputError(
            f"{path} lists {len(barcodes)} barcodes and {len(names)} features, but its matrix is "
            f"for {counts.shape[0]} and {counts.shape[1]}. Its parts must come from one run."
        )
    ids = pd.Index(to_texts(np.asarray(barcodes)), dtype=object)
    whole = View("X", counts, ids, list(to_texts(np.asarray(names))))
    found = split_by_type(whole, ["Gene Expression"] * len(names) if types is None else types)
    return Contents([Part(m.view, Origin(path, m.view.name, True, m.held_back)) for m in found])


def _files(folder: Path, *endings: str) -> list[Path]:
    """Archives often put a sample's name before the usual file names."""
    return [path for path in folder.iterdir() if path.name.removesuffix(".gz").endswith(endings)]


def _only(folder: Path, *endings: str) -> Path:
    files = _files(folder, *endings)
    if len({path.name.removesuffix(".gz") for path in files}) != 1:
        raise InputError(f"{folder} has {len(files)} {endings[0]} files; a 10x folder needs one.")
    return min(files)


def _table(path: Path) -> pd.DataFrame:
    with reading(path, "a 10x list"):
        return pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False)
