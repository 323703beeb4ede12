"""Find the groups in several tables about the same things.

Names are imported on first use, so that ``dccmvc --help`` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dccmvc.errors import InputError as InputError
    from dccmvc.io import Dataset as Dataset
    from dccmvc.io import add_to_obs as add_to_obs
    from dccmvc.io import read_dataset as read_dataset
    from dccmvc.io import read_views as read_views
    from dccmvc.views import View as View
    from dccmvc.views import Views as Views

_HOMES = {
    "InputError": "errors",
    "View": "views",
    "Views": "views",
    "Dataset": "io",
    "add_to_obs": "io",
    "read_dataset": "io",
    "read_views": "io",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("dccmvc")
    if name in _HOMES:
        return getattr(import_module(f"dccmvc.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'dccmvc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
