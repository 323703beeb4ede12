"""Put clusters into an AnnData or MuData, where scanpy's plots find them."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import InputError
from dccmvc.io.formats.containers import read_element
from dccmvc.io.formats.stores import open_container
from dccmvc.io.guards import reading, require
from dccmvc.io.write.atomic import replacing
from dccmvc.views import Rows, locate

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
    cells = pd.Index(data.obs_names).astype(str)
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
    """Copy an .h5ad or .h5mu file, with what ``add_to_obs`` adds. Its matrices are not loaded."""
    source, target = Path(source), Path(target)
    if source.suffix.lower() not in (".h5ad", ".h5mu"):
        raise InputError(f"{source} is not an .h5ad or .h5mu file, so it has no annotated copy.")
    if target.exists() and target.samefile(source):
        raise InputError(f"{target} is the input, which is never changed. Name another file.")
    write = require("anndata.io", source).write_elem
    with reading(source, "AnnData or MuData"), open_container(source) as root:
        index = root["obs"].attrs["_index"]
        cells = pd.Index(read_element(source, root["obs"][index]))
    data = SimpleNamespace(obs_names=cells, obs={}, obsm={})
    add_to_obs(data, ids, labels, confidence, embedding, key, levels)
    with replacing(target) as temporary:
        shutil.copyfile(source, temporary)
        added = [*data.obs.values(), *data.obsm.values()]
        _reserve(temporary, sum(values.nbytes for values in added) + HEADERS)
        with require("h5py", source).File(temporary, "r+") as file:
            if "obsm" not in file:
                write(file, "obsm", {})
            for group in ("obs", "obsm"):
                for name, values in getattr(data, group).items():
                    write(file[group], name, values)
            order = [*file["obs"].attrs["column-order"], *data.obs]
            file["obs"].attrs["column-order"] = list(dict.fromkeys(order))


def _reserve(path: Path, size: int) -> None:
    """Take room at a file's end, since HDF5 crashes on a full disk. It gives back what is spare."""
    with path.open("ab") as file:
        file.write(bytes(size))
        file.flush()
        os.fsync(file.fileno())
