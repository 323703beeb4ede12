"""``--scheduler``: let a Dask cluster do the work on all rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dccmvc.errors import InputError

if TYPE_CHECKING:
    from dccmvc import Views

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://HOST:8786.")
]


@contextmanager
def on_cluster(address: str | None, views: Views) -> Iterator[None]:
    """Within the block, the cluster at this address reads and labels the views."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install "dask[array,distributed]"'
        ) from error
    try:
        client = Client(address, timeout="10s")
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        views.on_cluster = True
        try:
            yield
        finally:
            views.on_cluster = False
