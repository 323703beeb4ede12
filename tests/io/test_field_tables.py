"""Tables as the field's tools write them: on their side, long, or one cohort to a file."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dccmvc import InputError, read_dataset, read_views
from dccmvc.io.formats import delimited

N, WIDTH = 12, 30
VALUES = np.random.default_rng(0).poisson(40, (N, WIDTH))
SYMBOLS = ["TP53", "CD4", "ZNF71", "SLC2A1", *(f"Q{chr(65 + j)}X" for j in range(WIDTH - 4))]


def table(features="ENSG{:05d}", samples="H{:03d}", rows=slice(None)):
    columns = [features.format(j) for j in range(WIDTH)] if isinstance(features, str) else features
    return pd.DataFrame(VALUES, [samples.format(i) for i in range(N)], columns)[rows]


def check(view, frame):
    assert (list(view.ids), view.columns) == (list(frame.index), list(frame.columns))
    assert_allclose(view.read(np.arange(len(frame))), frame)


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize(
    "frame",
    [
        table(),
        table(SYMBOLS),
        table([name.title() for name in SYMBOLS]),
        table("cg{:08d}"),
        table("{}_s_at"),
        table("chr1:{0}000-{0}500"),
        table("hsa-miR-{}"),
        table("m{}", "TCGA-A1-{:04d}-01"),
        table("m{}", "AAACCTGAGAAACCAT-{}"),
        table("m{}", "patient_{}"),
    ],
)
def test_names_tell_which_way_one_table_lies(write, frame, is_turned):
    check(read_views(write("a.csv", frame.T if is_turned else frame))["a"], frame)


@pytest.mark.parametrize("corner", ["gene_id", "Hugo_Symbol", "ID_REF", "Geneid", "#OTU ID"])
def test_a_corner_cell_tells_too(write, corner):
    frame = table("{}0")
    path = write("a.csv", frame.T.rename_axis(corner))
    check(read_views(path)["a"], frame)
    assert read_views(path, transpose="none")["a"].shape == (WIDTH, N)


def test_xena_heads_its_genes_with_sample(write):
    check(read_views(write("a.csv", table().T.rename_axis("sample")))["a"], table())


def test_names_that_say_both_are_refused(write):
    frame = table("f{}", "sample_{}")
    path = write("a.csv", frame.T.rename_axis("id"))
    with pytest.raises(InputError, match=r"transpose='none' for rows, or transpose='a' for"):
        read_views(path)
    check(read_views(path, transpose="a")["a"], frame)


def test_a_shared_header_that_may_be_either_is_refused(write):
    names = [f"{chr(65 + j)}x" for j in range(26)] + list("WXYZ")
    paths = [write(f"{own}.csv", table(names, own + "{}")) for own in "AB"]
    with pytest.raises(InputError, match=r"transpose='none' for rows, or transpose=\('A', 'B'\)"):
        read_views(paths)
    assert read_views(paths, transpose="none").n_rows == 2 * N
    assert read_views(paths, transpose=("A", "B")).n_rows == WIDTH


START = np.arange(WIDTH) * 1000 + 10**6


@pytest.mark.parametrize(
    "about",
    [
        {"Entrez_Gene_Id": START},
        {"gene_name": SYMBOLS},
        {"Chr": 1, "Start": START, "End": START + 9, "Strand": "+", "Length": 10},
        {"Locus ID": START, "score": 0.5, "Cytoband": "1p36"},
    ],
    ids=["cBioPortal", "nf-core", "featureCounts", "GISTIC"],
)
def test_columns_about_features_are_no_samples(write, about):
    turned = table().T
    whole = pd.concat([pd.DataFrame(about, turned.index), turned], axis=1).rename_axis("gene_id")
    data = read_dataset(write("a.txt", "# a comment\n" + whole.to_csv(sep="\t")))
    check(data.views["a"], table())
    assert [item.name for item in data.readings["a"].left_out] == list(about)


def test_feature_names_may_repeat_or_be_blank(write):
    turned = table(["TP53", "TP53", "", "", *SYMBOLS[4:]]).T.rename_axis("Hugo_Symbol")
    turned.insert(0, "Entrez_Gene_Id", ["1", "2", "3", *[""] * (WIDTH - 3)])
    names = ["TP53", "TP53", "3", "feature 4", *SYMBOLS[4:]]
    check(read_views(write("a.csv", turned))["a"], table(names))


def test_peaks_named_by_their_places(write):
    places = pd.DataFrame({"chr": "chr1", "start": START, "end": START + 9})
    path = write("a.csv", places.join(table(range(WIDTH)).T).to_csv(index=False))
    check(read_views(path)["a"], table([f"chr1:{at}-{at + 9}" for at in START]))


def test_drop_names_a_column_of_a_turned_table(write):
    check(read_views(write("a.csv", table().T.assign(score=1.5)), drop="score")["a"], table())


def test_geo_series_matrix(write):
    frame, tissues = table("{}"), ["liver", "lung"] * (N // 2)
    tags = '!Series_summary\t"Made, up"\n' * 120 + "\n!Sample_characteristics_ch1\t"
    tags += "\t".join(f'"tissue: {own}"' for own in tissues) + "\n!series_matrix_table_begin\n"
    text = tags + frame.T.to_csv(sep="\t", index_label="ID_REF") + "!series_matrix_table_end\n"
    data = read_dataset(write("a.txt.gz", gzip.compress(text.encode())), truth="tissue")
    check(data.views["a"], frame)
    assert list(data.truth) == tissues


def test_gct(write):
    frame = table("m{}")
    turned = frame.T.astype(object)
    turned.insert(0, "Description", range(WIDTH))
    text = turned.to_csv(sep="\t", index_label="Name")
    check(read_views(write("a.txt", f"#1.2\n{WIDTH}\t{N}\n{text}"))["a"], frame)
    header, body = text.split("\n", 1)
    doses = "dose\tna\t" + "\t".join("12" * (N // 2))
    path = write("b.txt", f"#1.3\n{WIDTH}\t{N}\t1\t1\n{header}\n{doses}\n{body}")
    data = read_dataset(path, truth="dose")
    check(data.views["b"], frame)
    assert list(data.truth) == [1, 2] * (N // 2)


def test_cbioportal_clinical_table_as_truth(write):
    notes = "#Sample\tType\n#The sample\tIts type\n#STRING\tSTRING\n#1\t1\nSAMPLE_ID\tSUBTYPE\n"
    clinical = write("c.txt", notes + "".join(f"H{i:03d}\tt{i % 2}\n" for i in range(N)))
    data = read_dataset(write("a.csv", table().T), truth=f"{clinical}:SUBTYPE")
    assert list(data.truth) == ["t0", "t1"] * (N // 2)


def long(frame, names=("sample", "feature", "value")):
    return frame.stack().rename_axis(names[:2]).rename(names[2]).reset_index()


@pytest.mark.parametrize(
    "names", [("sample", "feature", "value"), ("Patient ID", "name", "Value"), ("id", "y", "tpm")]
)
def test_long_table(write, names):
    lines = long(table(), names).assign(site=np.repeat(np.arange(N) % 2, WIDTH)).drop(index=5)
    data = read_dataset(write("a.csv", lines), batch="site")
    expected = table().astype(float)
    expected.iloc[0, 5] = np.nan
    check(data.views["a"], expected[data.views["a"].columns])
    assert list(data.batch) == [0, 1] * (N // 2)


def test_long_table_of_views_and_of_counts(write):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (N, WIDTH)), table().index)
    parts = {"rna": long(table()[2:]), "otus": long(counts.add_prefix("o")).query("value > 0")}
    views = read_views(write("a.csv", pd.concat(parts, names=["view", ""]).droplevel(1)))
    check(views["rna"], table()[2:])
    assert_array_equal(views["otus"].data.toarray(), counts.add_prefix("o")[views["otus"].columns])


def test_long_tables_that_need_their_columns_named(write):
    path = write("a.csv", long(table()).assign(tpm=VALUES.ravel() / 7).to_csv(index=False))
    with pytest.raises(InputError, match=r"long=\['sample', 'feature', 'value'\]"):
        read_views(path)
    check(read_views(path, long=["sample", "feature", "value"])["a"], table())
    twice = pd.concat([long(table()).assign(day=day) for day in ("am", "pm")]).to_csv(index=False)
    with pytest.raises(InputError, match=r"more than one value .*'value', 'COLUMN'\]"):
        read_views(path := write("b.csv", twice))
    assert list(read_views(path, long=["sample", "feature", "value", "day"])) == ["am", "pm"]


@pytest.mark.parametrize("is_turned", [False, True])
def test_cohorts_are_stacked_and_their_source_is_a_batch(write, is_turned):
    paths = []
    for cohort, rows in ("north", slice(5)), ("south", slice(5, None)):
        for assay, factor in ("rna", 1), ("cnv", 2):
            frame = factor * table(rows=rows).iloc[:, :: -1 if rows.start else 1]
            paths.append(write(f"{assay}_{cohort}.csv", frame.T if is_turned else frame))
    data = read_dataset(paths, batch="source")
    assert list(data.views) == ["rna", "cnv"]
    check(data.views["rna"], table())
    check(data.views["cnv"], 2 * table())
    assert list(data.batch) == ["north"] * 5 + ["south"] * 7


def test_cohorts_with_other_panels_levels_and_labels(frame, write):
    frame = frame.assign(site=list("ab") * 5 + list("bc") * 5, label=[0, 1] * 10)
    paths = write("a.csv", frame[:10]), write("b.csv", frame[10:].drop(columns="beta"))
    data = read_dataset(paths, truth="label")
    assert data.views["a"].categories == {"site": ["a", "b", "c"]}
    assert np.isnan(data.views["a"].data[10:, 1]).all()
    assert list(data.truth) == [0, 1] * 10


def test_barcodes_that_collide_stay_apart(write):
    frame = table(samples="AAACCTGAGAAACCAT-{}")
    data = read_dataset(write("a.csv", frame[:7]), write("b.csv", frame[6:]), batch="source")
    assert list(data.views.ids[6:8]) == [f"{own}_{frame.index[6]}" for own in "ab"]
    assert list(data.batch) == ["a"] * 7 + ["b"] * 6


def test_tables_without_ids_are_stacked_only_if_that_is_plain(write):
    def paths(cut):
        parts = table(rows=slice(cut)), table(rows=slice(cut, None))
        return [
            write(f"part{i}.csv", (own + 0.5).to_csv(index=False)) for i, own in enumerate(parts)
        ]

    assert_allclose(read_views(paths(5))["part0"].data, VALUES + 0.5)
    with pytest.raises(InputError, match=r"stack=True .* stack=False"):
        read_views(paths(6))
    assert [read_views(paths(6), stack=own).n_rows for own in (True, False)] == [12, 6]


@given(st.integers(0, 1000), st.sampled_from([3, 5000]), st.sampled_from([",", ";", "\t"]))
def test_a_large_table_reads_as_a_small_one(tmp_path_factory, seed, very_wide, separator):
    rng = np.random.default_rng(seed)
    frame = (table("m{}") / 8).mask(rng.random(VALUES.shape) < 0.1).rename_axis("id")
    frame = frame.assign(big=1e9 + np.arange(N) ** 2, site=rng.choice(["None", "a b"], N))
    path = tmp_path_factory.mktemp("large") / "a.csv"
    frame.to_csv(path, sep=separator, decimal=".,"[separator == ";"], na_rep=rng.choice(["", "NA"]))
    small = read_views(path)["a"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LARGE": 0, "BLOCK_CELLS": 100, "VERY_WIDE": very_wide}.items():
            patch.setattr(delimited, name, value)
        large = read_views(path)["a"]
    assert (list(large.ids), large.columns) == (list(small.ids), small.columns)
    assert_array_equal(large.data, small.data)


@pytest.mark.parametrize(
    ("corner", "ids", "columns"),
    [
        ("patient_id", "PC{:02d}", "age bmi sbp glucose"),
        ("", "01-701-1{:03d}", "age bmi sbp glucose"),
        ("patient_id", "ENSG{}", "chr start end bmi"),
        ("id", "R{}", "anxiety1 anxiety2 control1 control2"),
        ("id", "{}", "cell1_voltage cell2_voltage cell3_voltage cell4_voltage"),
        ("probe_id", "A{}", "temp price depth speed"),
    ],
)
def test_ordinary_tables_stay_as_they_are(write, corner, ids, columns):
    frame = table(samples=ids).iloc[:, :4].set_axis(columns.split(), axis=1).rename_axis(corner)
    check(read_views(write("a.csv", frame))["a"], frame)


def test_genes_without_a_header_are_turned(write):
    assert read_views(write("a.csv", table().T.to_csv(header=False)))["a"].shape == (N, WIDTH)


def test_one_samples_counts_are_refused(write):
    quant = table().T.iloc[:, :3].set_axis(["Length", "TPM", "NumReads"], axis=1)
    with pytest.raises(InputError, match="a column for each sample"):
        read_views(write("a.csv", quant.rename_axis("Name")))


def test_lines_with_several_measurements_are_not_widened(write):
    path = write("a.csv", long(table()).assign(price=VALUES.ravel() / 7).to_csv(index=False))
    with pytest.raises(InputError, match=r"long=\['sample', 'FEATURE', 'VALUE'\]"):
        read_views(path)
    assert read_views(path, id_column="none").n_rows == N * WIDTH


def test_assays_whose_ids_differ_at_the_end_are_not_stacked(write):
    paths = [write(f"{own}.csv", table(samples="S{}_" + own)) for own in ("rna", "dna")]
    with pytest.raises(InputError, match=r"differ only at the end .* stack=True"):
        read_views(paths)
    assert read_views(paths, stack=True).n_rows == 2 * N


def test_a_models_views_are_not_stacked(write):
    fitted = [own.schema for own in read_views(write(f"{n}.csv", table()) for n in "ab").values()]
    paths = write("a.csv", table(rows=slice(5))), write("b.csv", table(rows=slice(5, None)))
    assert list(read_views(paths, fitted=fitted)) == ["a", "b"]


def test_a_source_keeps_its_whole_name(write):
    paths = write("new_1.csv", table(rows=slice(5))), write("new_2.csv", table(rows=slice(5, None)))
    assert set(read_dataset(paths, batch="source").batch) == {"new_1", "new_2"}
    assert set(read_dataset(paths[0], batch="source").batch) == {"new_1"}


def test_a_column_of_numbers_here_and_words_there_is_refused(frame, write):
    paths = write("a.csv", frame[:10].assign(stage=1)), write("b.csv", frame[10:].assign(stage="I"))
    with pytest.raises(InputError, match="drop='stage'"):
        read_views(paths)
    check(read_views(paths, drop="stage")["a"], frame)
