"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside ``path``, and rename it into place if the block succeeds.

    The temporary file exists, is empty and ends like ``path``, for writers that go by the ending.
    The result has the permissions of any new file, whatever the writer gave it.
    """
    target = Path(path)
    temporary = target.with_name(f".{secrets.token_hex(6)}.{target.name[-100:]}")
    try:
        temporary.touch()
        mode = temporary.stat().st_mode  # os.umask can only be read by setting it, process-wide
        yield temporary
        temporary.chmod(mode)
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
