"""The errors and warnings that users can act on, and the wording that their messages share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

Spelling = Callable[[str, object], str]  # of an option's Python name and its value, or None


class InputError(ValueError):
    """A mistake in the user's data or settings. The message names the place and the fix."""


class ModelFileError(InputError):
    """A model file that is damaged, of another kind, or from a newer release."""


class DataWarning(UserWarning):
    """Something about the data that limits the result, such as samples with no view."""


def examples(items: Iterable[object], limit: int = 3) -> str:
    """Quote the first few items for a message: ``'a', 'b', 'c', ...``."""
    first = [repr(str(item)) for item in islice(items, limit + 1)]
    return ", ".join(first[:limit] + ["..."] * (len(first) > limit))


def _as_keyword(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def option(name: str, value: object = None) -> str:
    """An option, given by its Python name and value, as the user would type it.

    Every error, warning and note names options through this, so each interface has its own
    spelling and no finished text is ever rewritten.

    >>> option("transpose", "rna"), option("header", False), option("encoding")
    ("transpose='rna'", 'header=False', 'encoding=')
    """
    return _spelling.get()(name, value)


@contextmanager
def options_spelt(spelling: Spelling) -> Iterator[None]:
    """Within the block, and in this thread only, ``option`` uses an interface's own spelling."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
