"""Checks that every reader shares: libraries, memory and damaged files."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

import psutil

from dccmvc.errors import InputError

SMALL = 2**20  # bytes that are always loaded
STREAM_BYTES = 2**30
CGROUP = Path("/sys/fs/cgroup")


def require(module: str, path: Path) -> Any:
    """Import the optional library that this file needs."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0].replace("_", "-")
        raise InputError(
            f"{path} needs the {package} library. Install it with: pip install {package}"
        ) from error


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into one message that names it."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory ({error}).") from error
    except PermissionError as error:
        raise InputError(f"{path} cannot be opened: permission denied.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path} cannot be read as {form} ({cause}). It may be cut short, damaged or of "
            "another format; save or copy it again."
        ) from error


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, unpacking it if it is gzipped."""
    return cast(IO[bytes], gzip.open(path)) if _is_gzip(path) else path.open("rb")


def unpacked_size(path: Path) -> int:
    """A file's size in bytes; for gzip, the least that agrees with its 32-bit size field."""
    size = path.stat().st_size
    if not _is_gzip(path):
        return size
    with path.open("rb") as file:
        file.seek(max(0, size - 4))
        stated = int.from_bytes(file.read(), "little")
    if stated > 1100 * size:  # beyond what deflate can do: the file is cut short
        return size
    return stated + 2**32 * max(0, (size - stated - 2**20) // 2**32 + 1)


def available_memory() -> int:
    """The bytes this process can still take, within its container's and its own limits."""
    room = [psutil.virtual_memory().available]
    process = psutil.Process()
    used = process.memory_info()
    if hasattr(process, "rlimit"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - used.vms)
    room += [limit - used.rss for limit in _cgroup_limits()]
    return max(0, min(room))


def is_large(size: float) -> bool:
    """Whether this many bytes are better left on disk."""
    return size > min(STREAM_BYTES, available_memory() // 4)


def check_fits(source: object, size: float) -> None:
    """Refuse to load something that needs about ``size`` bytes if they are not there."""
    if size > SMALL and size > (room := available_memory()):
        raise InputError(
            f"{source} needs about {size / 1e9:,.2f} GB of memory to load, and {room / 1e9:,.2f} "
            "GB is available. Save it with samples in rows as .npy, Parquet, .h5ad or Zarr, which "
            "are read from disk in pieces."
        )


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _cgroup_limits() -> list[int]:
    """The memory limits on this process's control group and those above it, version 1 or 2."""
    files = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if controllers in ("", "memory"):
                group = Path(own.lstrip("/"))
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                files += [CGROUP / controllers / above / name for above in (group, *group.parents)]
    limits = []
    for file in files:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return limits
