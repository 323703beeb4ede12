import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, InputError
from dccmvc.metrics import accuracy, ari
from tests.planted import base, blobs


def shifted(shares, seed=0, rows=150):
    """A batch for each row of cluster ``shares``, shifted three times the clusters' spacing."""
    rng = np.random.default_rng(seed)
    truth = np.concatenate([rng.choice(len(own), rows, p=own) for own in shares])
    batch = np.repeat(np.arange(len(shares)), rows)
    views, _ = base(truth, seed, spread=2)
    views = {
        v: x + blobs(batch, x.shape[1], seed + 1, spread=1000) * 0.006 for v, x in views.items()
    }
    return views, truth, np.array(list("pqrs"))[batch]


EVEN = [[1 / 3] * 3] * 3
SKEWED = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
PARTIAL = [[0.4, 0.3, 0.3, 0], [0, 0.3, 0.3, 0.4], [0.25] * 4]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shares", [EVEN, SKEWED, PARTIAL], ids=["even", "skewed", "partial"])
def test_batch_shift_is_taken_out(shares, seed):
    views, truth, batch = shifted(shares, seed)
    model = DCCMVC(len(shares[0]), random_state=seed).fit(views, batch=batch)
    assert ari(truth, model.labels_) >= 0.95
    np.testing.assert_array_equal(model.predict(views, batch=batch), model.labels_)


def test_without_batch_the_clusters_follow_it():
    views, _, batch = shifted(EVEN)
    assert ari(batch, DCCMVC(3, random_state=0).fit_predict(views)) > 0.9


def test_new_batches(tmp_path):
    views, truth, batch = shifted([*EVEN, [0.7, 0.2, 0.1]])
    old = batch != "s"
    by_id = pd.Series(batch, views["a"].index).sample(frac=1, random_state=0)
    DCCMVC(3, random_state=0).fit({v: x[old] for v, x in views.items()}, batch=by_id).save(
        tmp_path / "m", samples=True
    )
    model = DCCMVC.load(tmp_path / "m")
    assert ari(truth, model.predict(views, batch=batch)) >= 0.95
    assert ari(truth, model.predict({"b": views["b"]}, batch=batch)) >= 0.95
    assert model.predict({"a": views["a"][:1]}, batch=["p"]) == model.labels_[0]
    with pytest.raises(InputError, match=r"'s' has 3 row.*at least 10"):
        model.predict({"a": views["a"][-3:]}, batch="s")
    with pytest.raises(InputError, match="fitted with batches"):
        model.predict(views)


def test_a_small_batch_among_many_rows():
    views, truth, batch = shifted(EVEN[:2], rows=30_000)
    rows = np.arange(30_015)
    model = DCCMVC(3, duration=0.3, random_state=0)
    labels = model.fit_predict({v: x.iloc[rows] for v, x in views.items()}, batch=batch[rows])
    assert accuracy(truth[rows], labels) == 1


def test_batches_with_missing_views():
    views, truth, batch = shifted(EVEN)
    views["b"] = views["b"][batch != "p"].iloc[::2]
    assert ari(truth, DCCMVC(3, random_state=0).fit_predict(views, batch=batch)) >= 0.95


@pytest.mark.parametrize(
    ("batch", "message"),
    [(["p"] * 7, "7 values for 300"), ([None] + ["p"] * 299, "'s0'"), (range(300), "too few")],
)
def test_bad_batches(batch, message):
    with pytest.raises(InputError, match=message):
        DCCMVC(3).fit(base()[0], batch=batch)
