"""Send each file or folder to its reader."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents, Part
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.arrays import read_npy, read_npz
from dccmvc.io.formats.containers import read_container
from dccmvc.io.formats.delimited import read_delimited
from dccmvc.io.formats.matlab import read_matlab
from dccmvc.io.formats.parquet import read_parquet
from dccmvc.io.formats.parquet_parts import is_parquet_folder
from dccmvc.io.formats.tenx import read_list, read_mtx, read_sample
from dccmvc.io.formats.tenx_files import find_samples, is_run, triplet_of
from dccmvc.io.formats.workbook import read_workbook
from dccmvc.io.guards import reading
from dccmvc.io.options import Options
from dccmvc.views.names import names_annotations

Format = tuple[str, Callable[[Path, Options], Contents]]

_TEXT: Format = ("a text table", read_delimited)
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
_NO_TABLES = (".tar", ".soft")
_ENDING = re.compile(r"\.[a-z0-9]{1,6}")  # unlike the last part of TCGA.BRCA.sampleMap_HiSeqV2
FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".gct", ".xena", ".counts"), _TEXT),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), ("a workbook", read_workbook)),
    **dict.fromkeys((".parquet", ".pq"), ("Parquet", read_parquet)),
    ".npy": ("a NumPy array", read_npy),
    ".npz": ("a NumPy archive", read_npz),
    ".mtx": ("Matrix Market", read_mtx),
    ".mat": ("a MATLAB file", read_matlab),
    ".h5ad": ("AnnData", read_container),
    ".h5mu": ("MuData", read_container),
    ".h5": ("HDF5", read_container),
    ".zarr": ("Zarr", read_container),
}


def read_path(path: Path, options: Options) -> Contents:
    """Read all that a file or folder holds."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    sample = triplet_of(path)
    if sample and sample.barcodes and sample.features and path != sample.matrix:
        return read_list(path, sample)
    form = _format(path)
    if form is None and path.is_dir():
        return _read_folder(path, options)
    if form is None:
        raise InputError(
            f"{path} has an ending that names no known format. These are read: "
            f"{', '.join(FORMATS)}."
        )
    with reading(path, form[0]):
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        return form[1](path, options)


def _format(path: Path, found: bool = False) -> Format | None:
    """A gzipped file of no known format is text, unless it is found with an ending of its own."""
    packed = path.suffix.lower() == ".gz"
    own = Path(path.stem).suffix if packed else path.suffix
    ending = own.lower()
    if path.is_dir():
        if ending == ".zarr" or any((path / name).exists() for name in _ZARR_MARKS):
            return FORMATS[".zarr"]
        return FORMATS[".parquet"] if is_parquet_folder(path) else None
    if packed and ending not in _NO_TABLES and not (found and _ENDING.fullmatch(own)):
        return FORMATS.get(ending, _TEXT)
    return FORMATS.get(ending or ".txt")


def _unused(folder: Path, used: set[Path]) -> Iterator[Path]:
    """The files and folders below this one that are not used, and hold nothing that is."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path in used:  # hidden, or Office's lock files
            continue
        if any(path in own.parents for own in used):
            yield from _unused(path, used)
        else:
            yield path


def _read_folder(folder: Path, options: Options) -> Contents:
    contents = Contents()
    samples, others = find_samples(folder)
    for sample in samples:
        contents.extend(read_sample(sample, options))
    is_whole = bool(samples) and is_run(folder)
    again = {own for sample in others for path in sample.files for own in (path, path.parent)}
    for path in _unused(folder, {path for sample in samples for path in sample.files}):
        prose = path.stem.lower() in ("readme", "license", "licence", "notes", "changelog")
        if path in again or any(path in own.parents for own in again):
            reason = "another matrix of the same sample is used"
        elif _format(path, found=True) is None or prose or (path.is_file() and not path.suffix):
            reason = "not a data file"
        elif is_whole or path.parent != folder:
            reason = "beside a 10x matrix; pass the file itself to use it"
        else:
            contents.extend(read_path(path, options))
            continue
        contents.left_out.append(LeftOut(str(path.parent), path.name, reason))
    for item in contents.items:
        item.origin.found = True
        if not isinstance(item, Part) or item.origin.part is not None:
            continue
        if item.view.shape[1] == 1 or names_annotations(item.view.name):
            item.origin.held_back = "taken for labels or metadata"
    return contents
