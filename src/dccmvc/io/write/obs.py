"""Put clusters into an AnnData or MuData, where scanpy's plots find them."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError
from dccmvc.io.formats.elements import is_records, read_frame
from dccmvc.io.formats.scverse import outline
from dccmvc.io.formats.stores import open_container
from dccmvc.io.guards import reading, require
from dccmvc.io.write.atomic import replacing
from dccmvc.views import Rows, locate
from dccmvc.views.single_cell import cell_ids

HEADERS = 2**20  # bytes, ample for HDF5's own records of the new entries


def add_to_obs(
    data: Any,
    ids: Any,
    labels: Any,
    confidence: Any,
    embedding: Any,
    key: str = "dccmvc",
    levels: pd.DataFrame | None = None,
) -> None:
    """Write ``obs[key]``, ``obs[key + "_confidence"]`` and ``obsm["X_" + key]`` into ``data``.

    Results are matched to ``data.obs_names`` by ID, or by position if ``ids`` is None. A cell
    without a result, or with the label -1, gets missing values.

    Args:
        data: An AnnData or MuData. It is changed in memory only.
        labels: Cluster numbers, shape (n,). They become the categories ``"0"``, ``"1"``, ...
        confidence: Shape (n,).
        embedding: Shape (n, d).
        levels: A model's ``levels_``. Each becomes a column such as ``obs[key + "_level_1"]``.
    """
    labels = np.asarray(labels)
    cells = cell_ids(data).astype(str)
    own = cells if ids is None else pd.Index(ids).astype(str)
    given = [labels, confidence, embedding] + ([] if levels is None else [levels])
    if any(len(values) != len(own) for values in given):
        raise InputError(
            f"Got {len(labels)} labels, {len(confidence)} confidences and {len(embedding)} "
            f"embedded rows for {len(own)} samples. They must be of the same samples."
        )
    at = locate(Rows("the results", len(own), own), Rows("obs_names", len(cells), cells))
    known = (at >= 0) & (labels[at] >= 0)
    others = {} if levels is None else {f"{key}_{n}": own.to_numpy() for n, own in levels.items()}
    for name, own in {key: labels, **others}.items():
        categories = np.arange(own.max() + 1).astype(str).astype(object)
        clusters = pd.Categorical.from_codes(np.where(known, own[at], -1), categories)
        data.obs[name] = clusters.remove_unused_categories()
    data.obs[f"{key}_confidence"] = np.where(known, np.asarray(confidence)[at], np.nan)
    data.obsm[f"X_{key}"] = np.where(known[:, None], np.asarray(embedding)[at], np.nan)


def write_annotated_copy(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    ids: Any,
    labels: Any,
    confidence: Any,
    embedding: Any,
    key: str = "dccmvc",
    levels: pd.DataFrame | None = None,
) -> None:
    """Copy an .h5ad or .h5mu file, with what ``add_to_obs`` adds. Its matrices are not loaded.

    Tables in an old layout, which cannot hold the new columns, are written in the current one.
    """
    source, target = Path(source), Path(target)
    if source.suffix.lower() not in (".h5ad", ".h5mu"):
        raise InputError(f"{source} is not an .h5ad or .h5mu file, so it has no annotated copy.")
    if target.exists() and target.samefile(source):
        raise InputError(f"{target} is the input, which is never changed. Name another file.")
    write = require("anndata.io", source).write_elem
    with reading(source, "AnnData or MuData"), open_container(source) as root:
        cells, renewed = cell_ids(outline(source, root)), _old_tables(source, root)
    data = SimpleNamespace(obs_names=cells, obs={}, obsm={})
    add_to_obs(data, ids, labels, confidence, embedding, key, levels)
    with replacing(target) as temporary:
        shutil.copyfile(source, temporary)
        added = [*data.obs.values(), *data.obsm.values()]
        _reserve(temporary, sum(map(_size, [*added, *renewed.values()])) + HEADERS)
        with require("h5py", source).File(temporary, "r+") as file:
            for name, table in renewed.items():
                write(file, name, table)
            for group in ("obs", "obsm"):
                for name, values in getattr(data, group).items():
                    write(file[group], name, values)
            order = [*file["obs"].attrs["column-order"], *data.obs]
            file["obs"].attrs["column-order"] = list(dict.fromkeys(order))


def _old_tables(path: Path, root: Any) -> dict[str, Any]:
    """What must be written anew before results are added, by its key."""
    tables: dict[str, Any] = {}
    if root["obs"].attrs.get("encoding-version") != "0.2.0":
        tables["obs"] = read_frame(path, root, "obs")
    if is_records(root.get("var")):  # anndata looks up its categories only beside such an obs
        tables["var"] = read_frame(path, root, "var")
    if "obsm" not in root or is_records(root["obsm"]):
        names = root["obsm"].dtype.names if "obsm" in root else ()
        tables["obsm"] = {name: root["obsm"][name] for name in names}
    return tables


def _size(values: Any) -> int:
    if isinstance(values, pd.DataFrame):
        return int(values.memory_usage(deep=True).sum()) + HEADERS
    return sum(map(_size, values.values())) if isinstance(values, dict) else int(values.nbytes)


def _reserve(path: Path, size: int) -> None:
    """Take room at a file's end, since HDF5 crashes on a full disk. It gives back what is spare."""
    with path.open("ab") as file:
        file.write(bytes(size))
        file.flush()
        os.fsync(file.fileno())
