from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dccmvc import InputError, metrics


def test_scores_solved_by_hand():
    found = metrics.scores(["x", "x", "x", "x", "y", "y"], [0, 0, 1, 1, 2, 2])
    entropy = log(3) - 2 / 3 * log(2)
    nmi = 2 * entropy / (entropy + log(3))
    assert found == pytest.approx({"ACC": 4 / 6, "purity": 1, "NMI": nmi, "ARI": 1.6 / 3.6})


def test_missing_classes_are_left_out():
    assert metrics.accuracy(["x", None, "y", np.nan], [0, 0, 1, 0]) == 1
    with pytest.raises(InputError, match="3 true labels for 2"):
        metrics.accuracy([0, 1, 1], [0, 1])


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2), st.permutations(range(4))
)
def test_scores_ignore_the_numbering(pairs, order):
    truth, labels = np.array(pairs).T
    found = metrics.scores(truth, labels)
    assert metrics.scores(truth, np.array(order)[labels]) == pytest.approx(found)
    assert found["ACC"] <= found["purity"]
