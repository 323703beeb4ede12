"""Keep two runs from writing the same file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dccmvc.errors import InputError

NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)  # on some network disks


@contextmanager
def claim(target: Path) -> Iterator[None]:
    """Hold the right to write a file. It ends with the process, even one that is killed."""
    from filelock import FileLock, Timeout

    marker = target.with_name(f".{target.name[-50:]}.lock")
    lock = FileLock(marker, timeout=0)
    busy = InputError(f"Another run is writing {target}. Wait for it, or give another -o.")
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    except NotImplementedError:
        pass
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
    if lock.is_locked and not marker.exists():  # its holder removed it as this run opened it
        lock.release()
        raise busy
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release
            marker.unlink()
        lock.release()
