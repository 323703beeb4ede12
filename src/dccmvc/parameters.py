"""Check the numbers in a record of settings."""

from numbers import Integral, Real
from typing import Any

from dccmvc.errors import InputError


def check_numbers(settings: Any, *positive: str) -> None:
    """Refuse a dataclass whose numbers are not of their declared type, finite and from 0.

    The fields named in ``positive`` must be above 0.
    """
    for name, declared in type(settings).__annotations__.items():
        kind = Integral if "int" in str(declared) else Real if "float" in str(declared) else None
        value = getattr(settings, name)
        if kind is None or (value is None and "None" in str(declared)):
            continue
        for number in value if isinstance(value, tuple) else [value]:
            size = float(number) if isinstance(number, kind) else -1
            if not 0 <= size < float("inf") or (name in positive and not size):
                raise InputError(
                    f"{name} must be a {'whole ' * (kind is Integral)}number "
                    f"{'above' if name in positive else 'from'} 0, not {value!r}."
                )
