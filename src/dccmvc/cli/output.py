"""Write a command's results together, or not at all."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dccmvc.errors import InputError


@contextmanager
def results(
    folder: Path, names: Iterable[str], force: bool, inputs: Iterable[Path] = ()
) -> Iterator[Callable[[str], Path]]:
    """Check that the named files may be written; then yield a function that gives each a path.

    The files take their places when the block ends. An earlier file with one of the names goes
    even if nothing replaces it, so that the folder never mixes two runs.
    """
    from dccmvc.io import replacing

    targets = [folder / name for name in names]
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder.")
    sources = [path for path in inputs if path.exists()]
    for target in filter(Path.exists, targets):
        if target.is_dir() or any(map(target.samefile, sources)):
            raise InputError(f"{target} is a folder or an input. Give -o another place.")
        if not force:
            raise InputError(f"{target} exists. Pass --force to overwrite it, or another -o.")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # fail now, not after training
        with ExitStack() as stack:

            def path_for(name: str) -> Path:
                targets.remove(folder / name)
                return stack.enter_context(replacing(folder / name))

            yield path_for
        for stale in targets:
            stale.unlink(missing_ok=True)
    except BaseException:
        for path in created:
            with suppress(OSError):  # a checkpoint keeps its folder
                path.rmdir()
        raise


def table_place(out: Path, name: str) -> tuple[Path, str]:
    """The folder and name of a command's one table: ``-o`` is a folder, or a ``.csv`` file."""
    return (out.parent, out.name) if out.suffix.lower() == ".csv" else (out, name)
