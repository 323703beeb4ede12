"""Tables of numbers, categories and free text, as frames and as files."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from dccmvc import DCCMVC, DataWarning, read_dataset, read_views
from dccmvc.matrices import dense
from dccmvc.views import Schema, as_views, mixed, words
from dccmvc.views.schema import features

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")

TOPICS = ["laptop screen battery usb", "shirt sleeve collar wash", "pan lid oven steel"]
FEATURES = ["weight", "stock", "brand", "damage", "rhesus", "description"]


def products(seed=0, n=60):
    rng = np.random.default_rng(seed)
    groups = np.arange(n) % 3
    texts = [" ".join([*rng.choice(TOPICS[g].split(), 4), f"x{i}"]) for i, g in enumerate(groups)]
    table = pd.DataFrame(
        {
            "weight": (5 * groups + rng.normal(size=n)).round(3),
            "stock": rng.integers(9, size=n),
            "brand": np.array(["Acme", "Bolt", "Cook"])[groups],
            "damage": rng.choice(["none", "dent"], n, p=[0.8, 0.2]),
            "rhesus": rng.choice(["+", "-"], n, p=[0.3, 0.7]),
            "description": texts,
        }
    )
    table.loc[[4, 9], "brand"] = [None, "?"]
    table.loc[7, "description"] = None
    return table


def cluttered(seed):
    """The products in any order of columns, among columns that are no features."""
    table, rng = products(seed), np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=60), "D")
    table = table.assign(
        sku=[f"K-{i:03d}" for i in range(60)],
        added=days,
        sold=days.strftime("%d/%m/%Y %H:%M"),
        label=rng.choice(["a", "b"], 60),
        Batch=rng.integers(3, size=60),
        plate_id=rng.integers(3, size=60),
        blank=np.nan,
    )
    return table[["weight", *rng.permutation(table.columns[1:])]]


def save(table, path):
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    elif path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    else:
        table.to_parquet(path)
    return path


def view_of(table, **options):
    return next(iter(as_views(table, **options).values()))


def cells(view):
    return dense(view.read(np.arange(view.shape[0])))


def assert_same(found, expected):
    assert found.columns == expected.columns
    assert (found.categories, found.texts) == (expected.categories, expected.texts)
    assert_array_equal(cells(found), cells(expected))


@pytest.fixture(params=["frame", "file"])
def read(request, tmp_path):
    """A table's view, by either way."""

    def by_way(table, fitted=None):
        if request.param == "frame":
            return view_of(table, fitted=fitted)
        return next(iter(read_views(save(table, tmp_path / "a.csv"), fitted=fitted).values()))

    return by_way


def test_a_table_solved_by_hand(read):
    notes = ["Red red big apple", "a big RED bus here", None, "one small green pear"]
    view = read(pd.DataFrame({"age": 1.5, "sex": ["M", "f", "N/A", "m "], "note": notes}))
    assert view.columns == ["age", "sex=f", "sex=m", "note: big", "note: red"]
    expected = [[0, 1, 1, 2], [1, 0, 1, 1], [np.nan, np.nan, 0, 0], [0, 1, 0, 0]]
    assert_array_equal(cells(view)[:, 1:], expected)
    numbers, categories, texts = view.schema.blocks()
    assert [list(at) for at in (numbers, *categories, *texts)] == [[0], [1, 2], [3, 4]]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("seed", range(6))
def test_a_frame_and_its_file_give_one_view(tmp_path, seed, ending):
    table = cluttered(seed)
    with pytest.warns(DataWarning, match=r"7 column\(s\) are left out"):
        view = view_of(table)
    data = read_dataset(save(table, tmp_path / f"a.{ending}"))
    assert_same(data.views["a"], view)
    assert set(features(view.schema)) == set(FEATURES)
    assert view.categories["damage"] == ["dent", "none"]
    assert view.categories["rhesus"] == ["+", "-"]
    assert view.texts == {"description": sorted(" ".join(TOPICS).split())}
    assert list(data.views.ids) == list(table["sku"])
    left_out = {item.name for item in data.readings["a"].left_out}
    assert left_out == {"added", "sold", "label", "Batch", "plate_id", "blank"}


def test_parquet_keeps_its_numbers_on_disk(tmp_path):
    view = read_views(save(cluttered(0), tmp_path / "a.parquet"), stream=True, drop="blank")["a"]
    assert not view.in_memory
    assert_same(view, view_of(cluttered(0)))


def test_free_text_is_no_id_unless_another_table_has_it(tmp_path):
    table = products().dropna()[["description", "weight"]]
    first = save(table, tmp_path / "a.csv")
    assert list(read_views(first)["a"].texts) == ["description"]
    views = read_views(first, save(table[::-1], tmp_path / "b.csv"))
    assert list(views.ids) == list(table["description"])
    assert views["b"].columns == ["weight"]


def test_the_commonest_terms_are_kept_in_any_order_of_rows(monkeypatch):
    monkeypatch.setattr(words, "MAX_LEVELS", 2)
    monkeypatch.setattr(words, "MAX_WORDS", 5)
    table = products().assign(brand=[*"dcba" * 14, *"dddd"])
    view, turned = view_of(table), view_of(table[::-1])
    assert view.categories["brand"] == ["a", "d"]
    assert len(view.texts["description"]) == 5
    assert turned.schema == view.schema
    assert_array_equal(cells(turned), cells(view)[::-1])


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%b %Y", "%Y-%m",
     "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f+01:00", "%I:%M %p", "%Y%m%d"],
)  # fmt: skip
def test_dates_stay_out(read, spelling):
    days = pd.date_range("2024-01-31", periods=10, freq="100h").strftime(spelling)
    assert read(pd.DataFrame({"age": 1.5, "visit_date": [*days, *days]})).columns == ["age"]


@pytest.mark.parametrize("values", [["x", "y"], [0, 1], [True, False], [1.0, np.nan]])
@pytest.mark.parametrize("name", ["Class", "cell_type", "PAM50 subtype", "diagnosis", "batch"])
def test_annotations_stay_out(read, name, values):
    assert read(pd.DataFrame({"age": 1.5, name: values * 6})).columns == ["age"]


def test_a_measurement_may_be_named_like_labels(read):
    table = pd.DataFrame({"age": 1.5, "target": [1.0] * 40 + [0.5], "y": 3})
    assert read(table).columns == ["age", "target", "y"]


def test_row_numbers_stay_out(read):
    assert read(pd.DataFrame({"k": range(1, 13), "age": 1.5})).columns == ["age"]


@pytest.mark.parametrize(("width", "categories"), [(30, ["tissue"]), (300, [])])
def test_text_beside_an_assay_is_an_annotation(read, width, categories):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(12, width)).round(3))
    view = read(genes.add_prefix("g").assign(tissue=["lung", "skin"] * 6))
    assert (list(view.categories), view.shape[1]) == (categories, width + 2 * len(categories))


def test_the_only_text_without_a_header_is_labels(tmp_path):
    table = products()[["weight", "stock", "damage"]].set_axis(pd.RangeIndex(3), axis=1)
    table.to_csv(tmp_path / "a.csv", header=False, index=False)
    for view in (view_of(table), read_views(tmp_path / "a.csv", header=False)["a"]):
        assert_array_equal(cells(view), table[[0, 1]])


def test_the_user_can_force_a_column_in(tmp_path):
    names = ["weight", "label", "Batch", "added"]
    table = cluttered(0)[names]
    view = view_of(table, groups={"a": names})
    assert features(view.schema) == names
    for ending in ("csv", "xlsx", "parquet"):
        assert_same(read_views(save(table, tmp_path / f"a.{ending}"), keep=names)["a"], view)
    assert view_of(table.astype({"Batch": "category"})).categories == {"Batch": [*"012"]}


def test_a_row_with_no_value_is_absent():
    table = products()
    table.loc[2] = None
    assert list(np.flatnonzero(~view_of(table).block(np.arange(60)).present)) == [2]


@pytest.mark.parametrize("stored_gaps", [2**24, 0])
def test_large_tables_are_not_dense(monkeypatch, stored_gaps):
    table = products(n=600).assign(shop=[f"s{i % 200}" for i in range(600)])
    table.loc[2] = None
    expected = view_of(table)
    monkeypatch.setattr(mixed, "DENSE_CELLS", 0)
    monkeypatch.setattr(mixed, "STORED_GAPS", stored_gaps)
    view, rows = view_of(table), np.array([9, 2, 599, 4])
    assert view.in_memory == bool(stored_gaps)
    assert sparse.issparse(view.read(rows))
    assert_array_equal(dense(view.read(rows)), cells(expected)[rows])
    assert_same(view, expected)


def test_new_rows_get_the_fitted_roles(read):
    fitted = view_of(cluttered(0))
    for row in (0, 4, 7):
        new = read(cluttered(0).iloc[[row], ::-1], [fitted.schema]).conform(fitted.schema)
        assert_array_equal(cells(new), cells(fitted)[[row]])
    odd = products()[:1].assign(brand="New", damage=np.nan, description="USB usb zebra")
    new = read(odd, [fitted.schema]).conform(fitted.schema)
    found = pd.Series(cells(new)[0], new.columns)
    assert found.filter(like="brand=").tolist() == [0, 0, 0]
    assert found.filter(like="damage=").isna().tolist() == [True, True]
    assert found.filter(like="description: ").loc[lambda n: n > 0].to_dict() == {
        "description: usb": 2
    }
    fewer = read(odd.drop(columns="description"), [fitted.schema])
    assert fewer.lacking(fitted.schema).tolist() == found.index.str.startswith("descr").tolist()
    assert fewer.conform(fitted.schema).columns == fitted.columns


def test_views_read_by_themselves_are_encoded_anew():
    fitted = view_of(products())
    new = as_views(products()).subset(np.arange(2))["view1"].conform(fitted.schema)
    assert_array_equal(cells(new), cells(fitted)[:2])
    assert_array_equal(cells(view_of(products()[:9]).conform(fitted.schema)), cells(fitted)[:9])


def test_a_model_may_have_ids_and_labels_as_categories(read):
    """As those of format 1 do, where a spelling of a missing value could be a level."""
    levels = {"id": ["p1", "p2"], "label": ["?", "a"], "dose": ["1.0", "2.0"]}
    columns = [f"{name}={level}" for name, own in levels.items() for level in own]
    schema = Schema("a", 7, [*columns, "batch"], levels)
    table = pd.DataFrame({"id": ["P2", "p9"], "label": ["?", "a"], "dose": [2, 1], "batch": [3, 4]})
    expected = [[0, 1, 1, 0, 0, 1, 3], [0, 0, 0, 1, 1, 0, 4]]
    assert_array_equal(cells(read(table, [schema]).conform(schema)), expected)


@pytest.fixture(scope="module")
def model():
    return DCCMVC(3, random_state=0).fit(cluttered(0))


def test_new_rows_are_read_without_a_warning(model):
    with warnings.catch_warnings(action="error"):
        assert model.predict(cluttered(0)[5:6]) == model.labels_[5]


def test_impute_fills_categories_and_returns_texts(model):
    table = cluttered(0)
    expected = table[features(model.schemas_[0])].copy()
    expected.loc[[4, 9], "brand"] = ["Bolt", "Acme"]
    pd.testing.assert_frame_equal(model.impute(table)["view1"], expected, check_dtype=False)


def test_explain_names_words_and_levels(model):
    markers = model.explain(cluttered(0), top=6)
    own = set(markers[markers["cluster"] == model.labels_[0]]["feature"])
    assert "brand=acme" in own
    assert own & {f"description: {word}" for word in TOPICS[0].split()}


def test_dask_workers_read_a_mixed_table(model):
    pytest.importorskip("dask.array")
    views = model.match_views(cluttered(0))
    views.on_cluster = True
    assert_array_equal(model.predict(views).compute(), model.labels_)


@pytest.mark.parametrize(
    "name", ["credit_approval", "dermatology", "heart_cleveland", "penguins", "soybean"]
)
def test_public_tables_have_all_their_features_and_no_labels(shared, name):
    path = shared / "mixed" / f"{name}.csv"
    table = pd.read_csv(path)
    view = view_of(table.drop(columns="label"))
    assert features(view.schema) == list(table.columns.drop("label"))
    data = read_dataset(path, truth="label")
    for other in (view_of(table), read_views(path)[name], data.views[name]):
        assert_same(other, view)
    assert list(data.truth) == list(table["label"])
