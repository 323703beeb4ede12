"""``DCCMVC``: the scikit-learn contract. It assembles the layers below and holds no maths."""

from dccmvc.estimator.clusterer import DCCMVC

__all__ = ["DCCMVC"]
