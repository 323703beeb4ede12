import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, DataWarning, InputError
from dccmvc.metrics import accuracy, ari
from tests.planted import base, blobs, in_batches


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
    lone = model.assign({"a": views["a"][-1:]}, batch="s")  # so far off, it could be of any group
    assert lone["is_novel"].all()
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
    [
        (["p"] * 7, "7 values for 300"),
        ([None] + ["p"] * 299, "'s0'"),
        (range(300), "too few"),
        ({"plate": ["p"] * 7}, "'plate' has 7"),
    ],
)
def test_bad_batches(batch, message):
    with pytest.raises(InputError, match=message):
        DCCMVC(3).fit(base()[0], batch=batch)


ALL = range(6)
CASES = {
    "other groups": ([range(4), range(2, 6)], {}),
    "other groups, shifted": ([range(4), range(2, 6)], {"shift": 3}),
    "no group in common": ([range(3), range(3, 6)], {}),
    "a chain": ([range(3), range(1, 5), range(3, 6)], {"shift": 3}),
    "a sorted type": ([ALL, ALL, [0]], {"shift": 0.7}),
    "a batch of a new type": ([range(5), range(5), [5]], {}),
    "gains": ([ALL, range(4), range(2, 6)], {"shift": 2, "gain": 0.7}),
    "effects by group": ([ALL] * 3, {"shift": 1, "local": 0.6}),
    "tiny batches": ([ALL] * 6, {"shift": 1, "rows": [300, 200, 9, 5, 2, 1]}),
    "many batches": ([ALL] * 30, {"shift": 2, "rows": 25}),
}


@pytest.mark.filterwarnings("ignore:One batch alone")
@pytest.mark.parametrize("name", CASES)
def test_groups_come_through(name):
    holds, effects = CASES[name]
    views, truth, batch = in_batches(holds, **effects)
    assert ari(truth, DCCMVC(random_state=0).fit_predict(views, batch=batch)) >= 0.95


def test_a_batch_without_an_effect_changes_nothing():
    views, _, batch = in_batches([ALL] * 3)
    plain, told = (DCCMVC(random_state=0).fit(views, batch=own) for own in (None, batch))
    np.testing.assert_array_equal(told.transform(views, batch=batch), plain.transform(views))
    assert plain.batch_mixing_ is None


def test_mixing_is_reported_and_a_lone_cluster_named():
    views, truth, batch = in_batches([range(3), range(4)], shift=2)
    with pytest.warns(DataWarning, match=r"alone holds cluster \d \(batch '1'\)\."):
        model = DCCMVC(4, random_state=0).fit(views, batch=batch)
    table = model.batch_mixing_.loc["batch"]
    assert table.index[table["is_one_batch"]].tolist() == [model.labels_[truth == 3][0]]
    shared = table[~table["is_one_batch"]]
    assert (shared["before"] < 0.1).all()
    assert shared["after"].between(0.8, 1.2).all()


def test_several_groupings(tmp_path):
    views, truth, donor = in_batches([range(4)] * 6, 100, shift=2)
    plate = np.arange(600) % 3
    views = {v: x + blobs(plate, x.shape[1], 5, 2000) / 1000 for v, x in views.items()}
    table = pd.DataFrame({"donor": donor, "plate": plate}, views["a"].index)
    DCCMVC(random_state=0).fit(views, batch=table).save(tmp_path / "m", samples=True)
    model = DCCMVC.load(tmp_path / "m")
    assert ari(truth, model.labels_) >= 0.95
    assert model.batch_mixing_.groupby("batch")["after"].mean().gt(0.85).tolist() == [True] * 2
    for form in table.iloc[::-1, ::-1], {"plate": plate, "donor": donor}:
        np.testing.assert_array_equal(model.predict(views, batch=form), model.labels_)
    rows = (donor == 0) & (plate == 0)
    new = model.predict({v: x[rows] + 1 for v, x in views.items()}, batch="another")
    np.testing.assert_array_equal(new, model.labels_[rows])
    with pytest.raises(InputError, match="'plate', 'donor'"):
        model.predict(views, batch=donor)


def test_markers_agree_with_their_means():
    views, _, batch = shifted(SKEWED)
    model = DCCMVC(3, random_state=0).fit(views, batch=batch)
    table = model.explain(views, None, batch=batch)
    assert ((table["mean"] > table["mean_elsewhere"]) == (table["effect"] > 0)).all()
    assert len(table) == 3 * 30


def test_decoding_puts_the_batch_back():
    views, _, batch = in_batches([range(3)] * 2, shift=5, gain=0.5)
    model = DCCMVC(3, random_state=0).fit(views, batch=batch)
    decoded = model.decode(model.encode(views, batch=batch), batch=batch)["a"]
    assert np.square(decoded - views["a"].to_numpy()).mean() < 0.25 * views["a"].var().mean()
