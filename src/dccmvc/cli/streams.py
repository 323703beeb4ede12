"""Standard output and error that cannot stop a command, whatever becomes of their reader."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

# A closed pipe, a terminal that hung up, a closed descriptor, and a closed pipe on Windows.
NO_READER = (errno.EPIPE, errno.EIO, errno.EBADF, errno.EINVAL)


class _Forgiving:
    """A stream that drops its text after a failure, and remembers the failure."""

    def __init__(self, stream: TextIO | None) -> None:
        self.stream = stream or io.StringIO()
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        with self._guard():
            self.stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self.stream.flush()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error
            # Python flushes once more as it exits, and would fail again.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self.stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Printing never fails in the block. Output that a file did not take is reported after it."""
    out, errors = _Forgiving(sys.stdout), _Forgiving(sys.stderr)
    with redirect_stdout(out), redirect_stderr(errors):
        try:
            yield
        except SystemExit as end:
            out.flush()
            if end.code or out.failure is None or out.failure.errno in NO_READER:
                raise
            print(f"Error: Cannot print the output: {out.failure.strerror}.", file=sys.stderr)
            raise SystemExit(2) from None
        finally:
            errors.flush()
