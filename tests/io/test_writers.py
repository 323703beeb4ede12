"""What we write is safe to open, and reads back."""

import os
import stat

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from dccmvc import read_dataset, read_views
from dccmvc.io import replacing, write_table

AWKWARD = ["007", "NA", "1e5", "=1+1", "'=x", "-3", "@a", "a,b", "a;b", 'say "x"', "a\nb", "null"]
LETTERS = st.characters(categories=["L", "N", "P", "S", "Zs"])
NAMES = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=8).filter(
    lambda text: text == text.strip()
)
NUMBERS = st.floats(-1e12, 1e12, allow_subnormal=False) | st.just(np.nan)


@st.composite
def frames(draw):
    ids = draw(st.lists(NAMES, min_size=1, max_size=12, unique=True))
    columns = draw(st.lists(NAMES, min_size=1, max_size=4, unique=True))
    values = draw(arrays(float, (len(ids), len(columns)), elements=NUMBERS))
    values[-1] = np.nan_to_num(values[-1])
    return pd.DataFrame(values, ids, columns)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(frames())
def test_what_we_write_we_read_back(tmp_path_factory, frame):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_table(frame, path)
    view = read_views(path, keep="*")["round"]
    assert (list(view.ids), view.columns) == (list(frame.index), list(frame.columns))
    assert_allclose(view.data, frame, rtol=1e-11, atol=1e-300)


def test_formulas_stay_text_and_still_match_by_id(tmp_path, write):
    ids = ["=1+1", "+a", "-b", "@c", "-3"]
    clusters = pd.DataFrame({"id": ids, "cluster": range(5), "=x": -0.5})
    write_table(clusters, path := tmp_path / "clusters.csv")
    lines = path.read_text().splitlines()
    assert lines[:2] == ["id,cluster,'=x", "'=1+1,0,-0.5"]
    assert [line[0] for line in lines[1:]] == list("''''-")
    assert list(clusters["id"]) == ids
    view = write("a.csv", "id,x\n" + "".join(f"{own},1.5\n" for own in ids[::-1]))
    assert list(read_dataset(view, truth=path).truth) == [4, 3, 2, 1, 0]


def test_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, write):
    path = write("a.txt", "old")

    def fail():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_written_file_has_ordinary_permissions(tmp_path, write):
    with replacing(path := tmp_path / "a") as temporary:
        temporary.chmod(0o600)
    assert stat.S_IMODE(path.stat().st_mode) == stat.S_IMODE(write("b", "").stat().st_mode)
