"""Clusters against a table that was not clustered: associations, survival, and reading it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dccmvc import InputError
from dccmvc.analysis.associations import associations
from dccmvc.analysis.survival import survival
from dccmvc.io import read_table
from dccmvc.views import Rows
from tests.planted import base

VIEWS, TRUTH = base()
IDS = VIEWS["a"].index


def associated(labels, **columns):
    return associations(np.array(labels), pd.DataFrame(columns), Rows("samples", len(labels)))


def survived(labels, time, event):
    return survival(np.array(labels), time, event, Rows("samples", len(labels)))


class TestAssociate:
    def test_numbers_by_hand(self):
        """The rank sums are 3, 7 and 11, so H = 12 / 42 × 179 / 2 - 21 = 32 / 7."""
        row = associated([0, 0, 1, 1, 2, 2, 2, -1], x=[1, 2, 3, 4, 5, 60, None, 0]).loc["x"]
        assert row["test"] == "Kruskal-Wallis"
        assert row.iloc[1:].tolist() == pytest.approx([32 / 35, *[np.exp(-16 / 7)] * 2, 6])

    @pytest.mark.parametrize("levels", [["f", "m"], [0, 1], [False, True]])
    def test_flags_by_hand(self, levels):
        """15, 5 against 5, 15: chi-square is 4 × 25 / 10, and V the root of 10 / 40."""
        row = associated([0] * 20 + [1] * 20, x=np.repeat(levels * 2, [15, 5, 5, 15])).loc["x"]
        assert row["test"] == "chi-square"
        assert [row["effect"], row["p_value"]] == pytest.approx([0.5, stats.chi2.sf(10, 1)])

    def test_small_counts_by_hand(self):
        """2 of the 20 ways to share out 3 + 3 are as extreme, and 6 of the 90 for 2 + 2 + 2."""
        row = associated([0, 0, 0, 1, 1, 1], x=list("aAabbb")).loc["x"]
        assert (row["test"], row["p_value"]) == ("Fisher's exact", pytest.approx(0.1))
        row, again = (associated([0, 0, 1, 1, 2, 2], x=list("aabbcc")).loc["x"] for _ in range(2))
        assert (row["test"], row["effect"]) == ("chi-square, Monte Carlo", pytest.approx(1))
        assert row["p_value"] == again["p_value"] == pytest.approx(6 / 90, abs=0.01)

    def test_each_column_gets_its_test_or_a_reason(self):
        i = np.arange(60)
        columns = {
            "age": (pd.array([None, *i[1:]], "Int64"), "Kruskal-Wallis"),
            "typed": (["NA", *map(str, i[1:])], "Kruskal-Wallis"),
            "visit": (pd.date_range("2020", periods=60), "Kruskal-Wallis"),
            "site": (pd.Categorical(i % 3), "chi-square"),
            "batch": (i % 3, "chi-square"),
            "donor_id": (i % 3, "chi-square"),
            "name": ([f"p{n}" for n in i], "not tested: an identifier"),
            "patient_id": (7 * i, "not tested: an identifier"),
            "same": (["x"] * 60, "not tested: one value"),
            "blank": ([None] * 60, "not tested: empty"),
            "partial": (np.where(i % 2, i, np.nan), "not tested: known in one cluster only"),
            "old": ([">89", *i[1:]], "not tested: the word '>89' among numbers"),
            "lists": ([[n] for n in i], "not tested: lists or records, not single values"),
        }
        found = associated(i % 2, **{name: own for name, (own, _) in columns.items()})
        assert found["test"].to_dict() == {name: test for name, (_, test) in columns.items()}
        assert found["n"].tolist()[:3] == [59, 59, 60]
        assert found["fdr"][:6].tolist() == list(
            stats.false_discovery_control(found["p_value"][:6])
        )
        assert found[6:][["effect", "p_value", "fdr"]].isna().all(axis=None)
        assert associated(i % 2, same=i * 0)["fdr"].isna().all()

    def test_rows_are_matched_by_id(self, fitted):
        table = pd.DataFrame({"group": list("abc")}).iloc[TRUTH].set_axis(IDS)[:9:-1]
        table.loc["stranger"] = "a"
        row = fitted.associate(VIEWS, table).loc["group"]
        assert (row["effect"], row["n"]) == (pytest.approx(1), 290)
        with pytest.raises(InputError, match="None of the labelled IDs of table"):
            fitted.associate(VIEWS, table.add_prefix("x", axis=0))
        with pytest.raises(InputError, match="read_table"):
            fitted.associate(VIEWS, "clinical.csv")


class TestSurvival:
    def test_by_hand(self):
        """Cluster 0 expects 2/4 + 1/3 + 1/2 events and has 2; the variance is 1/4 + 2/9 + 1/4."""
        found = survived([0, 0, 1, 1, 1, 0, -1], [1, 3, 2, 4, None, 9, 1], [1, 1, 1, 0, 1, None, 1])
        assert found.p_value == pytest.approx(stats.chi2.sf((2 / 3) ** 2 / (13 / 18), 1))
        np.testing.assert_allclose(found.table, [[2, 2, 4 / 3, 1], [2, 1, 5 / 3, 2]])
        steps = [[0, 0, 1, 2], [0, 1, 0.5, 2], [0, 3, 0, 1], [1, 0, 1, 2], [1, 2, 0.5, 2]]
        curves = found.curves[["cluster", "time", "survival", "at_risk"]]
        assert curves.to_numpy().tolist() == [*steps, [1, 4, 0.5, 1]]
        reach = np.exp(stats.norm.isf(0.025) * np.sqrt(1 / 2) / np.log(2))
        bounds = found.curves.loc[1, ["lower", "upper"]].tolist()
        assert bounds == pytest.approx([0.5**reach, 0.5 ** (1 / reach)])

    def test_three_clusters_by_hand(self):
        """The first two have an excess of 2/3 and 1/6, with covariance [[8, -4], [-4, 17]] / 36."""
        assert survived([0, 1, 2], [1, 2, 3], [1, 1, 1]).p_value == pytest.approx(np.exp(-2.6 / 2))

    @pytest.mark.parametrize("seed", range(10))
    def test_any_two_clusters_are_as_in_scipy(self, seed):
        rng = np.random.default_rng(seed)
        labels, time, event = np.arange(40) % 2, rng.integers(0, 12, 40), rng.random(40) < 0.6
        sides = [stats.CensoredData.right_censored(time[c::2], ~event[c::2]) for c in (0, 1)]
        found = survived(labels, time, event)
        assert found.p_value == pytest.approx(stats.logrank(*sides).pvalue)
        assert found.table["expected"].sum() == pytest.approx(event.sum())
        assert found.curves.eval("0 <= lower <= survival <= upper <= 1").all()

    def test_nothing_to_compare(self):
        assert np.isnan(survived([0, 0], [1, 2], [1, 1]).p_value)
        found = survived([0, 1], [1, 2], [0, 0])
        assert np.isnan([found.p_value, *found.table["median"]]).all()

    @pytest.mark.parametrize(
        "spelt", [(True, False), ("1.0", "0"), ("Dead", " alive"), ("1:DECEASED", "0:LIVING")]
    )
    def test_spellings_of_events(self, spelt):
        found = survived([0, 1, 1], [1, 2, 3], [*spelt, "NA"])
        assert found.table[["n", "events"]].to_numpy().tolist() == [[1, 1], [1, 0]]

    @pytest.mark.parametrize(
        ("time", "event", "message"),
        [
            ([1, 2], [1, 2], "holds '1', '2', which does not tell"),
            ([1, 2], ["0:DECEASED", "1:LIVING"], "does not tell"),
            ([1, 2], ["Dead", "Lost"], "does not tell"),
            ([1, -2], [1, 0], "cannot be negative"),
            (["2020-01-31", 2], [1, 0], "must be a number"),
            ([None, 2], [1, None], "No sample has both"),
            ([1, 2, 3], [1, 0], "3 values for 2 samples"),
        ],
    )
    def test_mistakes(self, time, event, message):
        with pytest.raises(InputError, match=message):
            survived([0, 1], time, event)

    def test_the_first_known_time_counts(self, fitted):
        time, event = pd.Series(np.arange(300.0), IDS), pd.Series(np.arange(300) % 3 > 0, IDS)
        both = pd.DataFrame({"death": time[event], "seen": time - event}).iloc[::-1]
        for given in (both, [both["death"].dropna(), both["seen"]]):
            found = fitted.survival(VIEWS, given, event[::-1])
            assert found.curves.equals(survived(fitted.labels_, [*time], [*event]).curves)


class TestReadTable:
    TABLE = pd.DataFrame(
        {"age": [61.5, np.nan, 40], "stage": ["ii", "1", None]}, pd.Index(list("pqr"), name="id")
    )

    def test_text(self, tmp_path):
        (path := tmp_path / "t.txt").write_text("age;key;stage\n61,5;p;ii\n-9;q;1\n40;r;NA\n")
        pd.testing.assert_frame_equal(read_table(path, id_column="key", missing="-9"), self.TABLE)
        with pytest.raises(InputError, match="no such column"):
            read_table(path, id_column="patient")

    def test_parquet(self, tmp_path):
        self.TABLE.to_parquet(path := tmp_path / "t.parquet")
        pd.testing.assert_frame_equal(read_table(path), self.TABLE)

    def test_sheets_are_joined(self, tmp_path):
        with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
            self.TABLE[["age"]].to_excel(book, sheet_name="one")
            self.TABLE[["stage"]][1::-1].to_excel(book, sheet_name="two")
        pd.testing.assert_frame_equal(read_table(path).fillna(0), self.TABLE.fillna(0))

    def test_repeated_ids_are_refused(self, tmp_path):
        (path := tmp_path / "t.csv").write_text("id,age\np,1\np,2\n")
        with pytest.raises(InputError, match="more than once"):
            read_table(path)
