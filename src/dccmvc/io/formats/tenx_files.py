"""Find 10x matrices by their names: the lists that go with each, and the sample that it is of."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dccmvc.errors import InputError
from dccmvc.io.formats.stores import open_container

_LISTS = (
    "barcodes",
    "features",
    "genes",
    "peaks",
    "motifs",
)  # of features, the first that is there
_TOOL = re.compile(
    r"((^sample_)?(raw|filtered)|^sample)?[._-]?(feature|gene|peak|tf|probe)_bc_matri(x|ces)"
    r"(_h5|_mex)?|cell_feature_matrix",
    re.IGNORECASE,
)
_STAGE = re.compile(r"(?<![^._-])(raw|filtered)[._-]*$|^(outs|count|per_sample_outs)$")
_PARENTS = re.compile(r"_bc_matrices(_mex)?$|^per_sample_outs$")  # of genomes, and of samples
_RUN = re.compile(
    r"metrics_summary\.csv|web_summary\.html|molecule_info\.h5|singlecell\.csv|"
    r"per_barcode_metrics\.csv|experiment\.xenium|cell_feature_matrix(\.h5)?"
)


@dataclass(frozen=True)
class Sample:
    """A matrix of one sample: HDF5, or Matrix Market with its lists of barcodes and features.

    Attributes:
        place: The sample's name within its folder. The raw and the filtered matrix share it.
        label: The names of the file, and of the folders that only say which matrix it is.
    """

    matrix: Path
    place: Path
    name: str
    label: str
    barcodes: Path | None = None
    features: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.matrix, self.barcodes, self.features) if path is not None]

    @property
    def is_raw(self) -> bool:
        return bool(re.search(r"(?<![a-z])raw(?![a-z0-9])", self.label))


def is_10x_group(root: Any) -> bool:
    return bool(matrix_groups(root))


def matrix_groups(root: Any) -> list[str]:
    """Version 3 has one group, ``matrix``; version 2 has one for each genome."""
    groups = {key: node for key, node in root.items() if hasattr(node, "keys")}
    return [key for key, node in groups.items() if "barcodes" in node and "indptr" in node]


def sample_of(matrix: Path) -> Sample:
    """The sample that a matrix is of, by its own name or else by its folders'."""
    folder = Path(os.path.abspath(matrix)).parent
    labels = [_split(matrix)[0]]
    name = _own(_without("matrix", _own(labels[0])))
    if "_bc_matrices" in folder.parent.name:  # version 2's folder for each genome
        folder = folder.parent
    while folder.name and not (name and _own(folder.name)):
        labels.append(folder.name)
        name, folder = name or _own(folder.name), folder.parent
    return Sample(matrix, folder / name, name or labels[0], "/".join(labels))


def triplets(folder: Path) -> list[Sample]:
    """The Matrix Market files of a folder that have a list of barcodes or of features.

    A list goes with the matrix whose name is otherwise the same. One that goes with none serves
    those that lack theirs, as where a series has one list of features for all its samples.
    """
    files = [path for path in _entries(folder) if path.is_file()]
    lists = {path: role for path in files if (role := _role(path))}
    keys = {path: _key(_without(role, _split(path)[0])) for path, role in lists.items()}
    matrices = {path: _matrix_keys(path) for path in files if _split(path)[1] == ".mtx"}
    spare = [path for path in lists if not any(keys[path] in own for own in matrices.values())]
    found = []
    for matrix, names in matrices.items():
        own = [path for path in lists if keys[path] in names]
        own.sort(key=lambda path: (_LISTS.index(lists[path]), names.index(keys[path])))
        alone = len({tuple(names) for names in matrices.values()}) == 1
        borrows = alone or bool(own)
        pair: list[Path | None] = []
        for of_cells in True, False:
            mine, shared = (
                [path for path in paths if (lists[path] == "barcodes") == of_cells]
                for paths in (own, spare)
            )
            lends = borrows and len(shared) == 1 and (alone or not of_cells)
            pair.append(mine[0] if mine else shared[0] if lends else None)
        if all(pair) or own:
            found.append(replace(sample_of(matrix), barcodes=pair[0], features=pair[1]))
    return found


def triplet_of(path: Path) -> Sample | None:
    """The matrix that this file is, or is a list of."""
    if _split(path)[1] != ".mtx" and not _role(path):
        return None
    return next((sample for sample in triplets(path.parent) if path in sample.files), None)


def is_run(folder: Path) -> bool:
    """Whether a pipeline or an archive filled this folder, so that its tables are no views."""
    marked = any(_RUN.fullmatch(path.name) for path in _entries(folder))
    return marked or Path(os.path.abspath(folder)).name == "outs" or bool(triplets(folder))


def find_samples(folder: Path) -> tuple[list[Sample], list[Sample]]:
    """The best matrix of each sample in a folder or its sub-folders, and the other matrices."""
    by_place: dict[Path, list[Sample]] = {}
    for sample in _walk(folder, 1):
        by_place.setdefault(sample.place, []).append(sample)
    best, others = [], []
    for group in by_place.values():
        first, *rest = sorted(group, key=_rank)
        if rest and _rank(rest[0]) == _rank(first):
            raise InputError(
                f"{first.matrix} and {rest[0].matrix} are two matrices of one sample, such as for "
                "two genomes. Pass the one to use."
            )
        best.append(first)
        others += rest
    counts = Counter(sample.name for sample in best)
    for i, sample in enumerate(best):
        if counts[sample.name] > 1:
            parts = Path(os.path.relpath(sample.place, folder)).parts
            best[i] = replace(sample, name="_".join(parts))
    return best, others


def _walk(folder: Path, depth: int) -> Iterator[Sample]:
    """Go down ``depth`` folders that the user named, and any number that a pipeline did."""
    if (each := folder / "per_sample_outs").is_dir() and (found := list(_walk(each, 0))):
        yield from found  # the matrices beside it hold the same cells again
        return
    yield from triplets(folder)
    depth = 0 if is_run(folder) else depth
    free = bool(_PARENTS.search(Path(os.path.abspath(folder)).name))
    for path in _entries(folder):
        if path.is_dir() and path.resolve() not in (folder.resolve(), *folder.resolve().parents):
            if free or not _own(path.name):
                yield from _walk(path, 0 if free else depth)
            elif depth:
                yield from _walk(path, depth - 1)
        elif path.suffix.lower() == ".h5" and (_TOOL.search(path.name) or _is_10x_h5(path)):
            yield sample_of(path)


def _rank(sample: Sample) -> tuple[bool, bool, int, bool]:
    """Counts of genes or peaks, then of called cells, then HDF5, which is read in pieces."""
    is_h5 = sample.matrix.suffix.lower() == ".h5"
    form = (0 if _is_10x_h5(sample.matrix) else 2) if is_h5 else 1
    derived = bool(re.search("(tf|probe)_bc_matrix", sample.label))
    return derived, sample.is_raw, form, sample.matrix.suffix.lower() == ".gz"


def _is_10x_h5(path: Path) -> bool:
    with (
        suppress(InputError, OSError),
        open_container(path) as root,
    ):  # its reader says what is amiss
        return is_10x_group(root)
    return False


def _entries(folder: Path) -> list[Path]:
    with suppress(PermissionError):
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return []


def _split(path: Path) -> tuple[str, str]:
    """A file's name and its ending, less any ``.gz``."""
    bare = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
    return bare.stem, bare.suffix.lower()


def _role(path: Path) -> str | None:
    """What a file lists, by the last such word in its name."""
    name, ending = _split(path)
    words = re.findall("|".join(_LISTS), name.lower())
    if not words or ending not in (".tsv", ".txt", ".csv", ".bed"):
        return None
    return words[-1]


def _matrix_keys(path: Path) -> list[str]:
    """What may be left of the names of this matrix's lists, without the word for what they list."""
    name = _split(path)[0]
    bare = _without("matrix", name)
    return [_key(own) for own in (bare, name, _without("counts?|peaks|genes", bare))]


def _without(word: str, name: str) -> str:
    """A name less the last occurrence of a word and the mark before it."""
    found = list(re.finditer(rf"[._-]?({word})", name, re.IGNORECASE))
    return name[: found[-1].start()] + name[found[-1].end() :] if found else name


def _key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _own(name: str) -> str:
    """A name less the words that a pipeline put there."""
    return _STAGE.sub("", _TOOL.sub("", name)).strip("._- ")
