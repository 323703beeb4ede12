"""One fitted, saveable transform for each view, with a way back to the input's units."""

from dccmvc.preprocessing.detection import Plan, plan_preparation
from dccmvc.preprocessing.preparation import Preparation
from dccmvc.preprocessing.prepared import Prepared
from dccmvc.preprocessing.transform import ViewTransform

__all__ = ["Plan", "Preparation", "Prepared", "ViewTransform", "plan_preparation"]
