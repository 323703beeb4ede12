"""Real data to try the package on."""

import numpy as np
from sklearn.datasets import load_digits as _load_digits

from dccmvc.io import Dataset, Reading
from dccmvc.views import View, Views


def load_digits() -> Dataset:
    """scikit-learn's 1,797 handwritten digits, with each 8 × 8 image cut into two views.

    The views are the black and the white squares of a chessboard laid over the image. The images
    and their labels are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository).
    """
    digits, source = _load_digits(), "scikit-learn's digits"
    row, column = np.divmod(np.arange(64), 8)
    views = [
        View(name, digits.data[:, own], columns=np.array(digits.feature_names)[own].tolist())
        for name, own in (("black", (row + column) % 2 == 0), ("white", (row + column) % 2 == 1))
    ]
    readings = {view.name: Reading(view.name, source, False, False, (), ()) for view in views}
    return Dataset(Views(views), digits.target, None, readings, (), source, None)
