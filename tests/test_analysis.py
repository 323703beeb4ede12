"""What comes after the labels: how sure, why, what is missing, and how many groups."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import RidgeCV

from dccmvc import DCCMVC, DataWarning, InputError
from tests.planted import base, blobs, frame, groups, recovers

VIEWS, TRUTH = base()
A, B = VIEWS["a"], VIEWS["b"]
TRAIN, TEST = np.arange(600) % 3 > 0, np.arange(600) % 3 == 0


def without(table, rows):
    table = table.copy()
    table.iloc[rows] = np.nan
    return table


def error(found, true):
    return np.mean(np.square(np.asarray(found) - np.asarray(true)))


@pytest.fixture(scope="module")
def linked():
    """A model, and held-out rows, of views that also share three factors within the groups."""
    rng, truth = np.random.default_rng(1), groups(200, 200, 200)
    factors = rng.normal(size=(600, 3))
    a, b = (blobs(truth, w, spread=5) + factors @ rng.normal(size=(3, w)) for w in (20, 10))
    a, b = frame(a, "a"), frame(1000 + 50 * b, "b")
    return DCCMVC(3, random_state=0).fit({"a": a[TRAIN], "b": b[TRAIN]}), a, b


@pytest.fixture(scope="module")
def batched():
    """A model of two labs. The second shifts ``a0`` and all of ``b``, and is rarer in group 0."""
    lab = np.where(np.arange(300) % np.where(TRUTH == 0, 3, 2) == 0, "two", "one")
    noise = np.random.default_rng(0).normal(size=300)
    views = {"a": A.assign(a0=noise + 20 * (lab == "two")), "b": B + 10 * (lab == "two")[:, None]}
    return DCCMVC(3, random_state=0).fit(views, batch=lab), views, lab


class TestDiagnose:
    def test_only_swapped_samples_are_flagged(self, fitted):
        swapped = B.rename({"s0": "s299", "s299": "s0"})
        table = fitted.diagnose({"a": A, "b": swapped})
        assert table.index[table["views_disagree"]].tolist() == ["s0", "s299"]
        assert table["confidence"].nsmallest(2).index.sort_values().tolist() == ["s0", "s299"]

    def test_one_view_cannot_disagree(self, fitted):
        one = fitted.diagnose({"b": B})
        assert set(one["n_views"]) == {1}
        assert not one["views_disagree"].any()

    @pytest.mark.parametrize("names", ["ab", "a", "b"])
    def test_a_new_group_is_novel(self, fitted, names):
        table = fitted.diagnose({v: base(groups(50), seed=7)[0][v] for v in names})
        assert table["is_novel"].mean() > 0.9

    def test_new_rows_of_known_groups_raise_few_alarms(self, linked):
        model, a, b = linked
        table = model.diagnose({"a": a[TEST], "b": without(b[TEST], slice(0, None, 4))})
        assert table[["views_disagree", "is_novel"]].mean().max() <= 0.02

    def test_a_row_with_no_view(self, fitted):
        row = fitted.diagnose({"a": without(A, 0)}).iloc[0]
        assert row[["cluster", "n_views", "views_disagree", "is_novel"]].tolist() == [-1, 0, 0, 0]


class TestStability:
    def test_real_clusters_return(self, fitted):
        table = fitted.stability({"a": without(A, [0, 1]), "b": without(B, slice(1, 300, 5))}, 2)
        assert table["size"].sum() == 299
        assert table["worst"].tolist() == [1, 1, 1]

    def test_cuts_through_one_cloud_do_not(self):
        x = blobs(groups(200), 10)
        model = DCCMVC(4, duration=0.2, random_state=0).fit(x)
        assert model.stability(x, 2)["stability"].mean() < 0.7

    def test_batches(self, batched):
        model, views, lab = batched
        assert model.stability(views, 1, batch=lab)["stability"].min() > 0.95


class TestExplain:
    def test_by_hand(self, fitted):
        """``a0`` is 1, 3 in one cluster and 5, 7, 9 elsewhere: the pooled variance is 10 / 3."""
        rows = [0, 1, 100, 101, 102]
        views = {"a": A.iloc[rows].assign(a0=[1.0, 3, 5, 7, 9]), "b": B.iloc[rows]}
        table = fitted.explain(views, None).set_index(["cluster", "feature"])
        row = table.loc[fitted.labels_[0], "a0"]
        assert row["view"] == "a"
        assert [row["mean"], row["mean_elsewhere"]] == pytest.approx([2, 7])
        assert row["effect"] == pytest.approx(-5 / np.sqrt(10 / 3))

    def test_known_cells_in_their_own_units(self, fitted):
        b = without(B, slice(0, None, 7)).mask(np.random.default_rng(0).random(B.shape) < 0.1)
        table = fitted.explain({"a": A, "b": b}, 3)
        assert table.groupby(["cluster", "view"]).size().tolist() == [3] * 6
        for row in table[table["view"] == "b"].itertuples():
            inside = fitted.labels_ == row.cluster
            assert row.mean == pytest.approx(b[row.feature][inside].mean(), abs=1e-4)
            assert row.mean_elsewhere == pytest.approx(b[row.feature][~inside].mean(), abs=1e-4)

    def test_sparse_is_like_dense(self, fitted):
        a = np.where(A > 4, A, 0)
        a[3, 3] = np.nan
        tables = [fitted.explain([x, B.to_numpy()], None) for x in (a, sparse.csr_array(a))]
        pd.testing.assert_frame_equal(*tables, atol=1e-4)

    def test_a_feature_that_follows_the_batch_marks_nothing(self, batched):
        model, views, lab = batched
        table = model.explain(views, None, batch=lab)
        own = table[table["feature"] == "a0"]
        assert own["effect"].abs().max() < 0.3
        assert own["auc"].between(0.4, 0.6).all()

    def test_shares_of_variance(self):
        """Groups hold about 9 / 10 of a signal view's variance, and none of a noise view's."""
        views = {"a": A, "b": B, "noise": frame(blobs(groups(300), 6), "n")}
        model = DCCMVC(3, random_state=0).fit(views)
        table = model.explain_views(views)
        assert table[["shared", "private", "unexplained"]].sum(axis=1).tolist() == (
            pytest.approx([1, 1, 1])
        )
        assert table.loc["noise", "shared"] < 0.05 < 0.6 < table.loc["a", "shared"]
        assert table.loc["noise", "agreement"] < 0.7 < table.loc["a", "agreement"]
        assert model.explain_views({"b": without(B, [0])}).index.tolist() == ["b"]


class TestImpute:
    def test_a_view_rivals_ridge(self, linked):
        model, a, b = linked
        found = model.impute({"a": a[TEST]})["b"]
        ridge = RidgeCV(np.logspace(-2, 3)).fit(a[TRAIN], b[TRAIN]).predict(a[TEST])
        assert found.index.equals(b.index[TEST])
        assert found.columns.equals(b.columns)
        assert error(found, b[TEST]) < 1.03 * error(ridge, b[TEST])
        assert error(found, b[TEST]) < 0.2 * error(b[TRAIN].mean(), b[TEST])

    def test_cells_use_their_row_and_known_values_stay(self, linked):
        model, _, b = linked
        true = b[TEST].to_numpy()
        gaps = np.random.default_rng(0).random(true.shape) < 0.1
        found = model.impute({"b": b[TEST].mask(gaps)}, ["b"])["b"].to_numpy()
        cluster_means = b[TEST].groupby(groups(200, 200, 200)[TEST]).transform("mean").to_numpy()
        assert (found[~gaps] == true[~gaps]).all()
        assert error(found[gaps], true[gaps]) < 0.7 * error(cluster_means[gaps], true[gaps])

    def test_after_loading(self, linked, tmp_path):
        model, a, _ = linked
        model.save(tmp_path / "m")
        found = [own.impute({"a": a})["b"] for own in (model, DCCMVC.load(tmp_path / "m"))]
        pd.testing.assert_frame_equal(*found)

    def test_batches_keep_their_level(self, batched):
        model, views, lab = batched
        assert error(model.impute({"a": views["a"]}, batch=lab)["b"], views["b"]) < 1.5

    def test_categories_and_sparse_counts(self):
        rates = np.where(np.arange(90) % 3 == TRUTH[:, None], 0.4, 0.01)
        counts = sparse.csr_array(np.random.default_rng(0).poisson(rates))
        answers = pd.DataFrame(
            {"colour": np.array(["Red", "Green", "Blue"])[TRUTH], "smokes": TRUTH > 0}
        ).replace({True: "Yes", False: "No"})
        model = DCCMVC(3, random_state=0).fit({"a": A.to_numpy(), "n": counts, "q": answers})
        found = model.impute({"a": A.to_numpy(), "q": without(answers, slice(0, None, 4))})
        assert found["q"].to_dict() == answers.to_dict()
        assert found["n"].min() >= 0
        assert error(found["n"], rates) < 0.3 * error(counts.mean(axis=0), rates)
        assert (model.impute({"n": counts})["n"] == counts.toarray()).all()


class TestRetrieve:
    def test_across_views(self, linked):
        model, a, b = linked
        positions, scores = model.retrieve({"a": a[TEST]}, {"b": b[TEST]}, k=10)
        truth = groups(200, 200, 200)[TEST]
        assert (truth[positions] == truth[:, None]).all()
        assert (np.diff(scores) <= 0).all()
        # By chance within a cluster, 10 in 67 queries would find their own sample.
        assert (positions == np.arange(200)[:, None]).any(axis=1).mean() > 0.3

    def test_rows_with_no_view_match_nothing(self, fitted):
        positions, scores = fitted.retrieve({"a": without(A, 0)}, {"b": without(B[:4], 1)})
        assert positions[0].tolist() == [-1] * 3
        assert np.isnan(scores[0]).all()
        assert sorted(positions[1]) == [0, 2, 3]


class TestAnnotate:
    NAMES = np.array(["T", "B", "NK"], object)[TRUTH]

    @pytest.mark.parametrize("views", [VIEWS, {"b": B}])
    def test_one_label_names_a_cluster(self, fitted, views):
        found = fitted.annotate(views, {"s0": "T", "s100": "B"}, 3)
        assert found.rows["label"][:200].tolist() == self.NAMES[:200].tolist()
        assert found.rows["label"][200:].isna().all()
        assert found.rows["is_known"].sum() == 2
        assert found.clusters.loc[fitted.labels_[[0, 100, 200]], "n_known"].tolist() == [1, 1, 0]
        assert found.to_label[0] in A.index[200:]

    def test_known_labels_stay_and_disagreement_shows(self, fitted):
        known = np.full(300, None)
        known[:4] = "T", "T", "T", "B"
        found = fitted.annotate(VIEWS, known)
        assert found.rows["label"].iloc[3] == "B"
        assert found.clusters.loc[fitted.labels_[0]].tolist() == ["T", 100, 4, 0.75]

    def test_suggestions_cover_the_clusters(self, fitted):
        found = fitted.annotate({"a": without(A, 0)}, {}, 3)
        assert sorted(found.rows.loc[found.to_label, "cluster"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.impute(VIEWS, ["c"]), "no view named 'c'"),
        (lambda model: model.explain(VIEWS, 0), "top must"),
        (lambda model: model.explain(VIEWS, 2.5), "top must"),
        (lambda model: model.stability(VIEWS, 0), "n_resamples must"),
        (lambda model: model.retrieve(VIEWS, VIEWS, 0), "k must"),
        (lambda model: model.annotate(VIEWS, {"x": "T"}), "None of the labelled IDs"),
        (lambda model: model.annotate(VIEWS, ["T"]), "each of the 300"),
        (lambda model: model.annotate(VIEWS, {}, -1), "n_suggestions must"),
    ],
)
def test_mistakes(fitted, ask, message):
    with pytest.raises(InputError, match=message):
        ask(fitted)


class TestAutomaticK:
    @staticmethod
    def fit(views):
        return DCCMVC(duration=0.05, random_state=0).fit(views)

    @pytest.mark.parametrize("sizes", [(150, 150), (60,) * 7, (30,) * 20, (400, 100, 25)])
    def test_planted(self, sizes):
        model = self.fit(base(groups(*sizes))[0])
        assert (model.n_clusters_, model.has_clear_groups_) == (len(sizes), True)
        assert model.k_evidence_["score"].idxmax() == len(sizes)

    def test_missing_views(self):
        views, truth = base(groups(*[80] * 5))
        views = {"a": without(views["a"], slice(0, None, 4)), "b": views["b"].iloc[::2]}
        model = DCCMVC(random_state=0).fit(views)
        assert (model.n_clusters_, model.has_clear_groups_) == (5, True)
        assert recovers(truth, model.labels_)

    def test_a_nearly_constant_view_adds_no_groups(self):
        flags = np.zeros((300, 4))
        flags[[5, 150]] = 1
        assert self.fit({"a": A, "b": B, "flags": flags}).n_clusters_ == 3

    def test_ten_digits_are_clear_groups(self, shared):
        from benchmarks.data import load

        assert self.fit(load("MNIST_USPS", seed=1).views).has_clear_groups_

    def test_complementary_views(self):
        truth = groups(*[80] * 4)
        model = self.fit([blobs(truth // 2, 12), blobs(truth % 2, 10)])
        assert (model.n_clusters_, model.has_clear_groups_) == (4, True)

    @pytest.mark.parametrize("draw", ["normal", "uniform"])
    @pytest.mark.parametrize(
        ("n", "widths", "lost"),
        [
            (60, (5, 5), 0),
            (300, (2,), 0),
            (300, (20, 10), 0),
            (300, (20, 10), 100),
            (400, (2, 3), 130),
            (200, (300, 100), 60),
            (1000, (3, 2), 0),
        ],
    )
    @pytest.mark.filterwarnings("ignore:Only")
    def test_noise_has_no_clear_groups(self, draw, n, widths, lost):
        rng = np.random.default_rng(0)
        views = [getattr(rng, draw)(size=(n, width)) for width in widths]
        for v, view in enumerate(views):
            view[v * lost : (v + 1) * lost] = np.nan
        with pytest.warns(DataWarning, match="no clear groups"):
            assert self.fit(views).has_clear_groups_ is False


def test_ids_in_several_levels(fitted):
    ids = pd.MultiIndex.from_product([list("xyz"), range(100)], names=["lab", "tube"])
    views = {"a": A.set_axis(ids)}
    for table in fitted.assign(views), fitted.diagnose(views), fitted.annotate(views).rows:
        assert table.index.equals(ids)
