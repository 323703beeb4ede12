"""Find the groups in several tables about the same things.

Names are imported on first use, so that ``dccmvc --help`` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dccmvc import io as io
    from dccmvc import metrics as metrics
    from dccmvc import report as report
    from dccmvc import study as study
    from dccmvc.datasets import load_digits as load_digits
    from dccmvc.drafting import Drafting as Drafting
    from dccmvc.errors import DataWarning as DataWarning
    from dccmvc.errors import InputError as InputError
    from dccmvc.errors import ModelFileError as ModelFileError
    from dccmvc.estimator import DCCMVC as DCCMVC
    from dccmvc.io import Dataset as Dataset
    from dccmvc.io import add_to_obs as add_to_obs
    from dccmvc.io import read_dataset as read_dataset
    from dccmvc.io import read_views as read_views
    from dccmvc.preprocessing import plan_preparation as plan_preparation
    from dccmvc.report import write_report as write_report
    from dccmvc.summary import describe_input as describe_input
    from dccmvc.summary import summarise as summarise
    from dccmvc.training import Preset as Preset
    from dccmvc.training import Progress as Progress
    from dccmvc.training import Stage as Stage
    from dccmvc.views import View as View
    from dccmvc.views import Views as Views

_HOMES = {
    "DCCMVC": "estimator",
    "DataWarning": "errors",
    "Drafting": "drafting",
    "InputError": "errors",
    "load_digits": "datasets",
    "describe_input": "summary",
    "summarise": "summary",
    "ModelFileError": "errors",
    "Preset": "training",
    "Progress": "training",
    "Stage": "training",
    "plan_preparation": "preprocessing",
    "write_report": "report",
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
    if name in ("io", "metrics", "nn", "report", "study"):
        return import_module(f"dccmvc.{name}")
    raise AttributeError(f"module 'dccmvc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
