"""Spell the library's options as the command line takes them."""

import shlex
from collections.abc import Mapping
from contextlib import AbstractContextManager

from dccmvc.errors import options_spelt

IRREGULAR = {"kinds": "--kind", "groups": "--group"}


def as_flags(**own: str) -> AbstractContextManager[None]:
    """Within the block, messages name flags. ``own`` gives a command's other flags for options.

    >>> from dccmvc.errors import option
    >>> with as_flags(truth="--labels"):
    ...     print(option("id_column", "my ID"), option("header", False), option("truth"))
    --id-column 'my ID' --no-header --labels
    """

    def spell(name: str, value: object) -> str:
        flag = (IRREGULAR | own).get(name, f"--{name.replace('_', '-')}")
        value = "all" if name == "raw" and value is True else value
        value = ",".join(value) if isinstance(value, list) else value
        if value is None or value is True:
            return flag
        if value is False:
            return flag.replace("--", "--no-", 1)
        words = [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else [value]
        words = list(value) if isinstance(value, tuple) else words
        return " ".join(f"{flag} {shlex.quote(str(word))}" for word in words)

    return options_spelt(spell)
