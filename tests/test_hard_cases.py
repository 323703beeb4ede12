"""Inputs that break other tools. Every fit here has the default settings."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from dccmvc import DCCMVC, DataWarning, InputError
from tests.planted import base, blobs, frame, groups, recovers


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def check(views, truth, rows=slice(None), seed=0):
    model = DCCMVC(truth.max() + 1, random_state=seed).fit(views)
    assert recovers(truth[rows], model.labels_[rows])
    return model


@pytest.mark.parametrize("seed", range(4))
def test_unequal_sizes(seed):
    views, truth = base(groups(540, 45, 15), seed, spread=2)
    assert np.bincount(check(views, truth).labels_).tolist() == [540, 45, 15]


@pytest.mark.parametrize(("k", "size"), [(20, 30), (20, 8), (7, 8), (3, 4)])
def test_many_small_clusters(k, size):
    assert len(set(check(*base(groups(*[size] * k))).labels_)) == k


def test_wide_and_narrow_views_hold_different_splits():
    truth = groups(75, 75, 75, 75)
    check([blobs(truth // 2, 2000, spread=1), blobs(truth % 2, 10)], truth)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_three_views_hold_one_split_each(order):
    truth = groups(*[40] * 8)
    check([blobs(truth >> bit & 1, 10, seed=bit) for bit in order], truth)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("width", [1, 2, 10, 500])
def test_noise_view_gets_a_low_weight(rng, scale, width):
    views, truth = base()
    model = check(views | {"b": frame(scale * rng.normal(size=(300, width)), "b")}, truth)
    assert model.view_weights_["b"] < 0.25 * model.view_weights_["a"]


def test_noise_views_do_not_outvote_a_weak_signal(rng):
    truth = groups(100, 100, 100)
    check([blobs(truth, 20, spread=1), *rng.normal(size=(4, 300, 3))], truth)


def test_copies_of_a_view_share_one_weight():
    truth = groups(75, 75, 75, 75)
    first, second = blobs(truth // 2, 10), blobs(truth % 2, 12)
    weights = check([first, first, first, second], truth).view_weights_
    assert list(weights.values()) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1], abs=0.01)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_narrow_view(width):
    views, truth = base()
    check(views | {"b": views["b"].iloc[:, :width]}, truth)


def test_view_is_a_linear_copy_or_alone(rng):
    views, truth = base()
    check({"a": views["a"], "b": views["a"] @ rng.normal(size=(20, 20))}, truth)
    check({"a": views["a"]}, truth)


def test_zeros_are_data():
    truth = groups(100, 100, 100)
    b = blobs(truth, 10) * (truth != 2)[:, None]
    check([blobs(truth.clip(max=1), 20), b], truth)


@pytest.mark.parametrize("noise", ["normal", "poisson"])
def test_groups_differ_only_in_level(rng, noise):
    truth = groups(100, 100, 100)
    levels = np.array([4, 10, 20])[truth, None] * np.ones(20)
    check(getattr(rng, noise)(levels), truth)


def test_ratings_are_not_counts(rng):
    truth = groups(100, 100, 100)
    check(
        [
            rng.normal(1.5 + 1.5 * truth[:, None], 0.7, (300, w)).round().clip(1, 5)
            for w in (20, 10)
        ],
        truth,
    )


@pytest.mark.parametrize("order", [1, -1])
def test_informative_columns_in_tiny_units(rng, order):
    truth = groups(100, 100, 100)
    check(np.hstack([1e-4 * blobs(truth, 8), rng.normal(size=(300, 12))][::order]), truth)


@pytest.mark.parametrize("seed", range(10))
def test_every_seed_and_row_order(seed):
    views, truth = base(groups(*[30] * 10))
    check(views, truth, seed=seed)
    order = np.random.default_rng(seed).permutation(300)
    check({name: view.iloc[order] for name, view in views.items()}, truth[order], seed=seed)


def test_one_seed_gives_identical_output(fitted):
    views, _ = base()
    again = DCCMVC(3, random_state=0).fit(views)
    np.testing.assert_array_equal(again.predict_proba(views), fitted.predict_proba(views))


@pytest.mark.parametrize("cells", [1, 1200])
def test_missing_cells_are_counted(rng, cells):
    views, truth = base()
    a = views["a"].to_numpy(copy=True)
    a.flat[rng.choice(a.size, cells, replace=False)] = np.nan
    assert check(views | {"a": frame(a, "a")}, truth).missing_.loc["a", "missing_cells"] == cells


def test_wild_rows():
    views, truth = base()
    for view in views.values():
        view.iloc[:5] *= 5000
    check(views, truth, rows=slice(5, None))


@pytest.mark.parametrize(("offset", "scale"), [(1e12, 1), (0, 1e-60), (0, 1e60)])
def test_offset_and_scale(offset, scale):
    views, truth = base()
    check(views["a"] * scale + offset, truth)


def test_infinite_value_is_refused_before_training():
    views, _ = base()
    views["b"].loc["s7", "b3"] = -np.inf
    stages = []
    with pytest.raises(InputError, match=r"'b'.*'s7'.*'b3'"):
        DCCMVC(3).fit(views, callbacks=lambda progress: stages.append(progress.stage))
    assert stages == ["prepare"]


def test_constant_columns_and_views():
    views, truth = base()
    views["a"] = views["a"].assign(zero=0.0, seven=7.0)
    model = check(views | {"c": views["b"] * 0 + 0.1}, truth)
    row = views["a"].iloc[:1]
    np.testing.assert_allclose(*(model.predict_proba({"a": r}) for r in (row, row.assign(seven=8))))


def test_ties_and_copies():
    views, truth = base()
    views["b"].iloc[np.arange(0, 280, 7)] = views["b"].iloc[0]
    views = {v: pd.concat([x, x.iloc[::15].add_prefix("copy", axis=0)]) for v, x in views.items()}
    labels = check(views, np.r_[truth, truth[::15]]).labels_
    np.testing.assert_array_equal(labels[300:], labels[:300:15])


@pytest.mark.parametrize("n", [54, 129, 257])
def test_awkward_sizes_and_single_rows(n):
    views, truth = base(np.arange(n) % 3)
    model = check(views, truth)
    alone = [model.predict({v: x.iloc[[i]] for v, x in views.items()})[0] for i in range(n)]
    assert alone == model.labels_.tolist()


@pytest.mark.parametrize(
    ("k", "n", "message"), [(3, 2, "3 clusters in 2 sample"), (0, 9, "not 0"), (3, 0, r"\(0, 20\)")]
)
def test_impossible_sizes(k, n, message):
    with pytest.raises(InputError, match=message):
        DCCMVC(k).fit({name: view.iloc[:n] for name, view in base()[0].items()})


def test_numpy_integer_k():
    assert DCCMVC(np.int32(3), random_state=np.int64(0)).fit(base()[0]).n_clusters_ == 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sparse_view_is_never_made_dense():
    program = """
import numpy as np, pathlib, re, scipy.sparse as sp
from dccmvc import DCCMVC, metrics
rng, truth = np.random.default_rng(0), np.arange(20_000) % 3
columns = rng.integers(50_000, size=(20_000, 50))
columns[:, :20] = 1000 * truth[:, None] + rng.integers(1000, size=(20_000, 20))
x = sp.csr_array((np.ones(10**6), columns.ravel(), 50 * np.arange(20_001)), (20_000, 50_000))
labels = DCCMVC(3, random_state=0, device="cpu").fit(x).labels_
status = pathlib.Path("/proc/self/status").read_text()
print(metrics.ari(truth, labels), re.search(r"VmHWM:\\s+(\\d+)", status)[1])
"""
    ari, peak_kb = map(float, subprocess.check_output([sys.executable, "-c", program]).split())
    assert ari >= 0.95
    assert peak_kb < 1.5e6


def test_shuffled_rows_are_matched_by_id(fitted):
    views, _ = base()
    views["b"] = views["b"].sample(frac=1, random_state=0)
    np.testing.assert_array_equal(DCCMVC(3, random_state=0).fit(views).labels_, fitted.labels_)


def test_partly_overlapping_ids():
    views, truth = base()
    model = check({"a": views["a"].iloc[:250], "b": views["b"].iloc[50:]}, truth)
    assert model.sample_ids_.equals(views["a"].index)
    assert model.missing_["missing_rows"].to_dict() == {"a": 50, "b": 50}


def test_sample_without_any_view():
    views, truth = base()
    for view in views.values():
        view.loc["s3"] = np.nan
    with pytest.warns(DataWarning, match="'s3'"):
        model = check(views, truth, rows=slice(4, None))
    assert model.labels_[3] == -1


def test_unmatchable_rows_are_refused():
    views, _ = base()
    a, b = views.values()
    with pytest.raises(InputError, match=r"'b'.*'s0'"):
        DCCMVC(3).fit({"a": a, "b": b.rename(index={"s1": "s0"})})
    with pytest.raises(InputError, match=r"'xs0'.*'s0'"):
        DCCMVC(3).fit({"a": a, "b": b.add_prefix("x", axis=0)})
    with pytest.raises(InputError, match=r"300.*299"):
        DCCMVC(3).fit([a.to_numpy(), b.to_numpy()[1:]])


def test_new_rows_are_matched_by_column_name(fitted):
    views, _ = base()
    reversed_ = views | {"a": views["a"].iloc[:, ::-1]}
    np.testing.assert_array_equal(fitted.predict(reversed_), fitted.labels_)
    with pytest.warns(DataWarning, match="'a7'"):
        labels = fitted.predict(views | {"a": views["a"].drop(columns="a7")})
    np.testing.assert_array_equal(labels, fitted.labels_)


def test_new_rows_with_one_view(fitted, rng):
    new = base()[0]["a"] + rng.normal(0, 0.5, (300, 20))
    np.testing.assert_array_equal(fitted.predict({"a": new}), fitted.labels_)
    np.testing.assert_array_equal(fitted.predict([new, None]), fitted.labels_)


@pytest.mark.parametrize(
    "option",
    [
        {"n_clusters": 4},
        {"preset": "paper", "duration": 0.01},
        {"kinds": {"a": "embedding"}},
        {"view_weights": {"b": 0.3}},
        {"n_components": 5},
        {"private_size": 3},
        {"alpha": 1},
        {"beta": 1},
        {"gamma": 1},
        {"terms": "R+S"},
        {"learning_rate": 0.01},
        {"batch_size": 64},
        {"duration": 0.5},
        {"random_state": 1},
    ],
    ids=lambda option: next(iter(option)),
)
def test_no_option_is_ignored(fitted, option):
    views, _ = base()
    changed = DCCMVC(**{"n_clusters": 3, "random_state": 0} | option).fit(views)
    assert not np.array_equal(changed.predict_proba(views), fitted.predict_proba(views))


def test_watching_changes_nothing(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr("dccmvc.persistence.checkpoints.INTERVAL", 0)
    views, _ = base()
    seen = []
    model = DCCMVC(3, random_state=0).fit(
        views, callbacks=lambda p: seen.append(p.labels and p.labels()), checkpoint=tmp_path / "c"
    )
    assert len(seen) > 10
    np.testing.assert_array_equal(model.confidence_, fitted.confidence_)
