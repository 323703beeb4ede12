"""The shared code holds the cluster, and a private code its own view's factors and no more."""

from functools import cache, partial
from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score

from dccmvc import DCCMVC, InputError
from tests.planted import recovers

# The seed, the rows to fit, the clusters, the views' widths, and the factors of each view.
CASES = [
    (0, 600, 3, (20, 12), 2),
    (1, 1000, 4, (30, 60), 3),
    (2, 1500, 6, (100, 40, 25), 4),
    (3, 400, 2, (50, 50), 2),
]
HELD_OUT = 600
TEACH, CHECK = slice(None, HELD_OUT // 2), slice(HELD_OUT // 2, None)  # a probe's rows among those


class Planted:
    """Each view is its cluster's centre, plus a mix of its own factors, plus noise.

    The attributes are of rows that the model was not fitted on.
    """

    def __init__(self, seed, n, k, widths, n_factors):
        rng = np.random.default_rng(seed)
        truth, fitted = rng.integers(k, size=HELD_OUT + n), {}
        self.truth, self.centres, self.factors, self.views = truth[:HELD_OUT], {}, {}, {}
        for name, width in zip("abc", widths, strict=False):
            self.centres[name] = 2 * rng.normal(size=(k, width))
            factors = rng.normal(size=(len(truth), n_factors))
            own = factors @ rng.normal(size=(n_factors, width)) / n_factors**0.5
            view = self.centres[name][truth] + own + 0.2 * rng.normal(size=own.shape)
            self.views[name], fitted[name] = np.split(view, [HELD_OUT])
            self.factors[name] = factors[:HELD_OUT]
        self.model = DCCMVC(k, random_state=seed).fit(fitted)
        self.codes = self.model.encode(self.views)


planted = cache(Planted)
explained = partial(r2_score, multioutput="variance_weighted")


@pytest.fixture(params=CASES, ids=str)
def case(request):
    return planted(*request.param)


def probe(learner, code, target):
    """R², or accuracy, on rows that neither the model nor the probe has seen."""
    return learner.fit(code[TEACH], target[TEACH]).score(code[CHECK], target[CHECK])


def test_the_shared_code_gives_the_cluster(case):
    for codes in case.codes.values():
        assert recovers(case.truth, codes.shared.argmax(axis=1))


def test_a_private_code_gives_its_views_factors(case):
    for name, codes in case.codes.items():
        assert probe(LinearRegression(), codes.private, case.factors[name]) >= 0.8


def test_a_private_code_hardly_gives_the_cluster(case):
    chance = np.bincount(case.truth).max() / HELD_OUT
    for codes in case.codes.values():
        accuracy = probe(LogisticRegression(max_iter=1000), codes.private, case.truth)
        assert accuracy <= chance + 0.1


def test_a_private_code_hardly_gives_another_views_factors(case):
    for name, other in permutations(case.views, 2):
        assert probe(LinearRegression(), case.codes[name].private, case.factors[other]) <= 0.05


def test_decode_gives_rows_back_in_their_own_units(case):
    decoded = case.model.decode(case.codes)
    assert np.mean([explained(case.views[name], own) for name, own in decoded.items()]) >= 0.9


def test_swapping_the_shared_code_moves_a_row_to_the_other_cluster(case):
    other = np.roll(np.arange(HELD_OUT), 1)
    swapped = {name: (codes.shared[other], codes.private) for name, codes in case.codes.items()}
    shares = []
    for name, decoded in case.model.decode(swapped).items():
        centres = case.centres[name]
        own = case.views[name] - centres[case.truth]
        kept = decoded - centres[case.truth[other]]
        shares.append(explained(own, kept))
    assert np.mean(shares) >= 0.6


def test_decode_refuses_wrong_codes():
    case = planted(*CASES[0])
    with pytest.raises(InputError, match="by view name"):
        case.model.decode({"z": case.codes["a"]})
    with pytest.raises(InputError, match=r"must be \(rows, 3\) for the shared"):
        case.model.decode({"a": case.codes["a"][::-1]})
