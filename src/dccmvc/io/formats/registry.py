"""Send each file or folder to its reader."""

from collections.abc import Callable
from pathlib import Path

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents, Part
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats.arrays import read_mtx, read_npy, read_npz
from dccmvc.io.formats.containers import read_container
from dccmvc.io.formats.delimited import read_delimited
from dccmvc.io.formats.matlab import read_matlab
from dccmvc.io.formats.parquet import read_parquet
from dccmvc.io.formats.tenx import is_10x_folder, read_10x_folder
from dccmvc.io.formats.workbook import read_workbook
from dccmvc.io.guards import reading
from dccmvc.io.options import Options
from dccmvc.views.names import names_annotations

Format = tuple[str, Callable[[Path, Options], Contents]]

_TEXT: Format = ("a text table", read_delimited)
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat"), _TEXT),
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


def _format(path: Path) -> Format | None:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        if ending == ".zarr" or any((path / name).exists() for name in _ZARR_MARKS):
            return FORMATS[".zarr"]
        return ("a 10x folder", read_10x_folder) if is_10x_folder(path) else None
    return FORMATS.get(ending or ".txt")


def _read_folder(folder: Path, options: Options) -> Contents:
    contents = Contents()
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):  # hidden files, and Office's lock files
            continue
        prose = path.stem.lower() in ("readme", "license", "licence", "notes", "changelog")
        if _format(path) is None or prose or (path.is_file() and not path.suffix):
            contents.left_out.append(LeftOut(str(folder), path.name, "not a data file"))
        else:
            contents.extend(read_path(path, options))
    for item in contents.items:
        item.origin.found = True
        if not isinstance(item, Part) or item.origin.part is not None:
            continue
        if item.view.shape[1] == 1 or names_annotations(item.view.name):
            item.origin.held_back = "taken for labels or metadata"
    return contents
