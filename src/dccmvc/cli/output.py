"""Write a command's results together, or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dccmvc.cli.claims import claim
from dccmvc.cli.interruptions import uninterrupted
from dccmvc.errors import InputError

FIT = ["clusters.csv", "model.dccmvc", "summary.json", "report.html"]
FIGURES = "figures.zip"
COPIES = ["annotated.h5ad", "annotated.h5mu", FIGURES]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def results(
    folder: Path, names: Sequence[str], force: bool, inputs: Iterable[Path] = ()
) -> Iterator[Callable[[str], Path]]:
    """Claim the named files for this run; then yield a function that gives each a path.

    The files take their places when the block ends. An earlier file with one of the names goes
    even if nothing replaces it, so that the folder never mixes two runs.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder.")
    staged: dict[str, Path] = {}
    undo = ExitStack()

    def path_for(name: str) -> Path:
        with uninterrupted():
            hidden = Path(tempfile.mkdtemp(prefix=".dccmvc-", dir=folder))
            undo.callback(shutil.rmtree, hidden, ignore_errors=True)
        staged[name] = hidden / name
        return staged[name]

    try:
        with uninterrupted():
            undo.enter_context(_folder(folder))
            for name in names:
                undo.enter_context(claim(folder / name))
        earlier = _earlier(folder, names, force, [path for path in inputs if path.exists()])
        yield path_for
        _put_in_place(staged, folder, earlier)
    except OSError as error:
        if not staged and error.errno not in NO_ROOM:
            raise
        cause = error.strerror or " ".join(str(error).split())
        raise InputError(
            f"Cannot write the results in {folder} ({cause}). Make room, or give another -o."
        ) from error
    finally:
        with uninterrupted():
            undo.close()


def table_place(out: Path, name: str) -> tuple[Path, str]:
    """The folder and name of a command's one table: ``-o`` is a folder, or a ``.csv`` file."""
    return (out.parent, out.name) if out.suffix.lower() == ".csv" else (out, name)


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    """Make a folder for the block, and remove what was made if it stays empty."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for path in created:
            with suppress(OSError):  # results or a checkpoint keep their folder
                path.rmdir()


def _earlier(folder: Path, names: Sequence[str], force: bool, inputs: list[Path]) -> list[Path]:
    """The files that this run replaces, if it may."""

    def present(chosen: Iterable[str]) -> list[Path]:
        return [folder / name for name in dict.fromkeys(chosen) if (folder / name).exists()]

    def is_input(path: Path) -> bool:
        return any(map(path.samefile, inputs))

    copies = COPIES if present(FIT) else []  # by itself, such a file is the user's own
    if set(FIT) <= set(names):
        names = [*names, *copies]
    elif FIT[0] in map(str.casefold, names):
        # A model that is being applied is the source of the new table, and may lie beside it.
        others = [path for path in present(FIT[1:]) if not is_input(path)]
        if rest := others + present(copies):
            raise InputError(
                f"{folder} holds another run's {', '.join(path.name for path in rest)}, which a "
                f"new {FIT[0]} would not match. Give -o another folder, or a NAME.csv."
            )
    earlier = present(names)
    for target in earlier:
        if target.is_dir() or is_input(target):
            raise InputError(f"{target} is a folder or an input. Give -o another place.")
    if earlier and not force:
        raise InputError(f"{earlier[0]} exists. Pass --force to overwrite it, or another -o.")
    return earlier


def _put_in_place(staged: dict[str, Path], folder: Path, earlier: list[Path]) -> None:
    """The old files go before the new ones come, so even a crash cannot mix them."""
    for path in staged.values():
        with path.open("rb+") as file:
            os.fsync(file.fileno())  # some disks tell only now that they are full
    with uninterrupted():
        for path in earlier:
            if path.name != next(iter(staged), None):  # that one is replaced in one step
                path.unlink(missing_ok=True)
        for name, path in staged.items():
            path.replace(folder / name)
