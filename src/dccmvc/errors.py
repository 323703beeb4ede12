"""The errors and warnings that users can act on."""

from collections.abc import Iterable
from itertools import islice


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
