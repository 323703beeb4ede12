"""One table, in the forms in which people save it."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dccmvc import InputError, read_dataset, read_views


def r_style(frame, separator):
    return frame.to_csv(sep=separator, index_label=False, na_rep="NA", quoting=2).replace(
        '"NA"', "NA"
    )


FORMS = {
    "plain": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "bars": lambda f: f.to_csv(sep="|"),
    "semicolons": lambda f: f.to_csv(sep=";"),
    "decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(decimal=","),
    "separator hint": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "byte-order mark": lambda f: f.to_csv().encode("utf-8-sig"),
    "utf-16": lambda f: f.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "old line ends": lambda f: f.to_csv(lineterminator="\r"),
    "no last line end": lambda f: f.to_csv().rstrip(),
    "gzip": lambda f: gzip.compress(f.to_csv().encode()),
    "title": lambda f: "Study 7; all arms\nExported,2024\n\n" + f.to_csv(),
    "padded title": lambda f: "Study 7,,,,\n,,,,\n" + f.to_csv(),
    "comments": lambda f: "# made by a tool\n" + f.to_csv().replace("S05", "# half way\nS05"),
    "units": lambda f: f.to_csv().replace("S00", ",mg,mg,cm,kg\nS00"),
    "empty rows": lambda f: f.to_csv().replace("S05", "\n,,,,\nS05") + ",,,,\n\n",
    "empty columns": lambda f: "".join(f",{line},,\n" for line in f.to_csv().splitlines()),
    "named empty column": lambda f: f.assign(notes=np.nan).to_csv(),
    "footer": lambda f: f.to_csv() + "Total,1,2,3,4\nSource: our own survey\n",
    "spaces after commas": lambda f: f.to_csv().replace(",", " , "),
    "unnamed IDs": lambda f: f.to_csv(index_label=""),
    "R write.table": lambda f: r_style(f, " "),
    "R with tabs": lambda f: r_style(f, "\t"),
    "row numbers first": lambda f: f.reset_index().to_csv(),
    "IDs last": lambda f: f.assign(SampleID=f.index).to_csv(index=False),
    "batch column": lambda f: f.assign(batch=["Lyon", "Bern"] * 10).to_csv(),
    "label column": lambda f: f.assign(label=[0, 1] * 10).to_csv(),
    **{
        f"missing as {text}": lambda f, text=text: f.to_csv(na_rep=text)
        for text in ("NA", "n/a", "Null", "None", "#N/A", "?", "-", ".", " ")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_resaved_form_reads_as_the_clean_table(form, frame, write):
    view = read_views(write("a.csv", FORMS[form](frame)))["a"]
    assert list(view.ids) == list(frame.index)
    assert view.columns == list(frame.columns)
    assert_allclose(view.data, frame.to_numpy())


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(
    "options", [{}, {"sep": " ", "na_rep": "nan"}, {"sep": ";", "decimal": ","}]
)
def test_no_header_loses_no_row(frame, write, index, options):
    view = read_views(write("a.txt", frame.to_csv(header=False, index=index, **options)))["a"]
    assert view.columns is None
    assert (view.ids is not None) == index
    assert_allclose(view.data, frame.to_numpy())


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [2019, 2020, 2021, 2022]])
@pytest.mark.parametrize("index", [True, False])
def test_header_of_numbers_is_no_sample(frame, write, names, index):
    view = read_views(write("a.csv", frame.set_axis(names, axis=1).to_csv(index=index)))["a"]
    assert view.columns == [str(name) for name in names]
    assert_allclose(view.data, frame.to_numpy())


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_accents_survive_each_usual_encoding(write, encoding):
    text = "id,größe,µg\nZoë,1,2\nJosé,3,4\n"
    view = read_views(write("a.csv", text.encode(encoding)))["a"]
    assert (list(view.ids), view.columns) == (["Zoë", "José"], ["größe", "µg"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_first_accent_may_be_far_down_the_file(write, encoding):
    ids = [f"s{i}" for i in range(50_000)] + [f"{i}ëéöäüß" for i in range(30)]
    path = write("a.csv", ("id,x\n" + "".join(f"{own},1.5\n" for own in ids)).encode(encoding))
    assert list(read_views(path)["a"].ids) == ids


@pytest.mark.parametrize("mark", ["€", "°C", "µ", "α", "IL-1β", "½", "É", "😀", "東京", "Аня"])
@pytest.mark.parametrize("n", [2, 3000])
def test_valid_utf_8_is_read_as_that_however_odd_it_looks(write, mark, n):
    for ids in ([f"{mark}s{i}" for i in range(n)], [*(f"s{i}" for i in range(n)), f"s{mark}"]):
        data = read_dataset(write("a.csv", "id,x\n" + "".join(f"{own},1.5\n" for own in ids)))
        assert list(data.views.ids) == ids
        assert not any("encoding" in note for note in data.readings["a"].notes)


def test_windows_text_is_reported(write):
    data = read_dataset(write("a.csv", "id,x\nZoë,1.5\nAl,2.5\n".encode("cp1252")))
    assert "encoding cp1252" in data.readings["a"].notes


@pytest.mark.parametrize("content", [b"id,x\n\x81\x8d,1.5\nb,2.5\n", bytes(range(256))])
def test_what_cannot_be_decoded_names_the_option(write, content):
    with pytest.raises(InputError, match=r"a\.csv is not .*encoding='"):
        read_views(write("a.csv", content))


def test_other_encodings_can_be_named(write):
    path = write("a.csv", "id,рост\nАня,1\nЮра,2\n".encode("cp1251"))
    assert list(read_views(path, encoding="cp1251")["a"].ids) == ["Аня", "Юра"]


def test_ids_come_back_as_typed(write):
    view = read_views(write("a.csv", "id,x\n007,1\nNA,2\n1e5,3\n7,4\n1.0,5\n"))["a"]
    assert list(view.ids) == ["007", "NA", "1e5", "7", "1.0"]


@pytest.mark.parametrize("name", ["id", "Patient No", "", "tube"])
def test_numeric_ids_are_no_feature(frame, write, name):
    ids = np.arange(100, 120)[::-1]
    view = read_views(write("a.csv", frame.set_index(ids).to_csv(index_label=name)))["a"]
    assert list(view.ids) == [str(i) for i in ids]
    assert view.columns == list(frame.columns)


def test_whole_numbers_that_may_be_ids_are_settled_by_option_or_by_another_table(frame, write):
    frame = frame.set_index(np.arange(20) ** 2 + 1000).rename_axis("tube")
    a, b = write("a.csv", frame), write("b.csv", frame[::-1].add_prefix("b"))
    with pytest.raises(InputError, match=r"a\.csv.*'tube'.*id_column='tube' or id_column='none'"):
        read_views(a)
    assert read_views(a, id_column="Tube")["a"].shape == (20, 4)
    assert read_views(a, id_column="none")["a"].shape == (20, 5)
    assert list(read_views(a, b)["b"].ids) == list(frame.index[::-1].astype(str))


def test_counts_without_ids_keep_their_first_column(write):
    counts = np.random.default_rng(0).choice(10**6, size=(20, 3), replace=False)
    path = write("a.csv", "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in counts))
    assert_array_equal(read_views(path)["a"].data, counts)


def test_short_count_in_the_first_row_is_not_guessed(write):
    path = write("a.csv", "0,1,2\n5,3,1\n2,2,8\n")
    with pytest.raises(InputError, match=r"a\.csv.*header=True or header=False"):
        read_views(path)
    assert [read_views(path, header=has)["a"].shape[0] for has in (True, False)] == [2, 3]


def test_one_column_of_decimal_commas(write):
    assert_array_equal(read_views(write("a.csv", "x\n1,5\n2,25\n"))["a"].data, [[1.5], [2.25]])


@pytest.mark.parametrize("gaps", [(1, 2), (0, 19), (19, 5)])
@pytest.mark.parametrize("spelling", ["", "NA"])
def test_without_ids_an_empty_row_holds_its_samples_place(frame, write, gaps, spelling):
    tables = {"a": frame, "b": frame.copy()}
    for table, gap in zip(tables.values(), gaps, strict=True):
        table.iloc[gap] = np.nan
    views = read_views(
        write(f"{name}.csv", t.to_csv(index=False, na_rep=spelling)) for name, t in tables.items()
    )
    for name, table in tables.items():
        assert_allclose(views[name].data, table)


def test_decorated_numbers(write):
    text = 'id,a,b,c,d\nx,"1,234.5",12%,$3,TRUE\ny,−2,50 %,(4),false\n'
    assert_allclose(
        read_views(write("a.csv", text))["a"].data, [[1234.5, 0.12, 3, 1], [-2, 0.5, -4, 0]]
    )


def test_decimal_commas_far_down_the_file(write):
    text = "id;a\n" + "".join(f"s{i};{i}\n" for i in range(300)) + "last;1.234,5\n"
    assert read_views(write("a.csv", text))["a"].data[-1, 0] == 1234.5


def test_mark_that_may_separate_thousands_is_not_guessed(write):
    path = write("a.csv", "id;a;b\nx;1,234;5\ny;12,500;6\n")
    with pytest.raises(InputError, match="decimal=','"):
        read_views(path)
    assert read_views(path, decimal=",")["a"].data[0, 0] == 1.234
    assert read_views(path, decimal=".")["a"].data[0, 0] == 1234


def test_stray_word_is_named_and_can_be_declared_missing(frame, write):
    path = write("a.csv", frame.to_csv(na_rep="failed"))
    with pytest.raises(
        InputError, match=r"a\.csv: column 'beta'.*'S03' has 'failed'.*missing='failed'"
    ):
        read_views(path)
    assert_allclose(read_views(path, missing="failed")["a"].data, frame.to_numpy())
    coded = write("b.csv", frame.fillna(-999))
    assert_allclose(read_views(coded, missing=["-999"])["b"].data, frame.to_numpy())


def test_category_table_is_encoded(write):
    view = read_views(write("a.csv", "id,smokes,site\nx,Yes,Lyon\ny,no,NA\nz,yes ,None\n"))["a"]
    assert view.categories == {"smokes": ["no", "yes"], "site": ["lyon", "none"]}
    assert_array_equal(view.data, [[0, 1, 1, 0], [1, 0, np.nan, np.nan], [0, 1, 0, 1]])


def test_left_out_columns_are_reported_and_can_be_kept(frame, write):
    path = write("a.csv", frame.assign(batch=["Lyon", "Bern"] * 10))
    reading = read_dataset(path, drop="al*").readings["a"]
    assert [item.name for item in reading.left_out] == ["alpha", "batch"]
    assert read_views(path, keep="batch")["a"].categories == {"batch": ["bern", "lyon"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("id,a,b\n", "no rows"),
        ("id,a,b\nx,1,2\nx,3,4\n", "more than once: 'x'"),
        ("id,a,b\nx,1,2\n,3,4\n", "sample 2 has no ID"),
        ("id,a,b\nx,1,2\ny,3,4,5\nz,6,7\nw,8,9\n", "line 3 has 4 cells"),
        ("id,a\n" + "".join(f"s{i},1\n" for i in range(200)) + "z,1,2\n", "line 202 has 3 cells"),
        ("id,a,b,c\nx,1,2,3\ny,3,4,5\nz,6", "cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not a text table"),
    ],
    ids=range(9),
)
def test_bad_table_gets_one_message(write, text, message):
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        read_views(write("a.csv", text))


def test_one_column_of_decimal_commas_beside_texts(write):
    text = "id;site;x\n" + "".join(f"s{i};a;{i},5\n" for i in range(9))
    assert_array_equal(read_views(write("a.csv", text))["a"].data[:, -1], np.arange(9) + 0.5)
