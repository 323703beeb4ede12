"""Work side by side, in pieces that are the same for any number of threads.

A library that splits one sum among its threads rounds it differently for each count of them, and
a fit turns that into other labels. So each piece here runs on one thread, and only their order in
time depends on how many there are. Outside ``workers``, all runs in the caller's thread.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE = (None, 1)
_pool: ContextVar[tuple[ThreadPoolExecutor | None, int]] = ContextVar("pool", default=_IDLE)


@contextmanager
def workers(size: int, prepare: Callable[[], Any]) -> Iterator[None]:
    """Within the block, ``size`` threads work, the caller's among them. New ones ``prepare``."""
    pool = ThreadPoolExecutor(size - 1, "dccmvc", prepare) if size > 1 else None
    token = _pool.set((pool, size))
    try:
        yield
    finally:
        _pool.reset(token)
        if pool:
            pool.shutdown(cancel_futures=True)


def is_working() -> bool:
    return _pool.get() is not _IDLE


def count() -> int:
    return _pool.get()[1]


def later(function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
    """Offer a call to the other threads. What comes back gives its result, and makes the call
    itself if none has begun it, so that nested work cannot wait for itself.
    """
    call, (pool, _) = partial(function, *arguments), _pool.get()
    if pool is None:
        return cache(call)
    future = pool.submit(copy_context().run, call)
    return cache(lambda: call() if future.cancel() else future.result())


def each(function: Callable[..., T], *iterables: Iterable[Any]) -> list[T]:
    """``map``, side by side. Other threads take from the front, and the caller from the back."""
    calls = list(zip(*iterables, strict=True))
    if len(calls) < 2 or _pool.get()[0] is None:
        return [function(*arguments) for arguments in calls]
    results = [later(function, *arguments) for arguments in calls[:-1]]
    last = function(*calls[-1])
    return [*reversed([result() for result in reversed(results)]), last]


def in_turn(function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """``each`` for a stream: the caller draws the items in order, and only a few are held."""
    size, pending = count(), deque[Callable[[], T]]()
    for i, item in enumerate(items, 1):
        if i % size:
            pending.append(later(function, item))
            continue
        own = function(item)
        while pending:
            yield pending.popleft()()
        yield own
    yield from (result() for result in pending)
