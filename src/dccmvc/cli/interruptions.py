"""What signals do to a command."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

Handler = Callable[[int, FrameType | None], object] | signal.Handlers
HANG_UP = [signal.SIGHUP] if hasattr(signal, "SIGHUP") else []  # Windows has none


@contextmanager
def orderly_signals() -> Iterator[None]:
    """Outlive the terminal, and let SIGTERM unwind like Ctrl-C, so that files are tidied up."""

    def stop(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    with _handling(HANG_UP, signal.SIG_IGN), _handling([signal.SIGTERM], stop):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until the block ends."""
    caught: list[int] = []
    try:
        with _handling([signal.SIGINT, signal.SIGTERM], lambda number, _: caught.append(number)):
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])


@contextmanager
def _handling(numbers: Iterable[int], handler: Handler) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other thread gets signals
            for number in numbers:
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
