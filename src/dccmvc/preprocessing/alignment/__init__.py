"""Take batches out of the views' scores, as far as the groups that they share give evidence."""

from dccmvc.preprocessing.alignment.anchors import Anchors
from dccmvc.preprocessing.alignment.correction import Correction
from dccmvc.preprocessing.alignment.effects import Effect

__all__ = ["Anchors", "Correction", "Effect"]
