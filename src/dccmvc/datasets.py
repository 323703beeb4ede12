"""Real data to try the package on."""

from sklearn.datasets import load_digits as _load_digits

from dccmvc.io import Dataset, Reading
from dccmvc.views import View, Views


def load_digits() -> Dataset:
    """scikit-learn's 1,797 handwritten digits, with each 8 × 8 image cut into two views.

    The views are the top and the bottom half. The images and their labels are by E. Alpaydin and
    C. Kaynak (UCI Machine Learning Repository).
    """
    digits, source = _load_digits(), "scikit-learn's digits"
    views = [
        View(name, digits.data[:, half], columns=digits.feature_names[half])
        for name, half in (("top", slice(32)), ("bottom", slice(32, None)))
    ]
    readings = {view.name: Reading(view.name, source, False, False, (), ()) for view in views}
    return Dataset(Views(views), digits.target, None, readings, (), source, None)
