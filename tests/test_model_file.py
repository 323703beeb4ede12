import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from dccmvc import DCCMVC, ModelFileError
from dccmvc.persistence import container
from tests.planted import PREDICT_BASE, base


@pytest.fixture
def saved(fitted, tmp_path):
    fitted.save(tmp_path / "m.dccmvc")
    return tmp_path / "m.dccmvc"


def test_a_loaded_model_is_whole(fitted, saved):
    loaded, (views, _) = DCCMVC.load(saved), base()
    assert vars(loaded).keys() == vars(fitted).keys()
    for name, value in vars(fitted).items():
        if isinstance(value, pd.DataFrame | pd.Index):
            assert value.equals(getattr(loaded, name)), name
        elif name != "model_":
            np.testing.assert_equal(getattr(loaded, name), value)
    np.testing.assert_array_equal(loaded.transform(views), fitted.transform(views))


def test_a_new_process_predicts_the_same(fitted, saved):
    output = subprocess.check_output([sys.executable, "-c", PREDICT_BASE, saved])
    assert list(map(int, output.split())) == fitted.labels_.tolist()


@pytest.mark.parametrize(
    "ids",
    [
        pd.Index(np.arange(300) * 7),
        pd.date_range("2020-01-01", periods=300),
        pd.MultiIndex.from_product([["007", "NA", "é"], range(100)]),
    ],
)
def test_ids_keep_their_type(ids, tmp_path):
    DCCMVC(3, duration=0.2).fit(base()[0]["a"].set_axis(ids)).save(tmp_path / "m")
    assert DCCMVC.load(tmp_path / "m").sample_ids_.equals(ids)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-10], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-10] + b"0123456789", "altered"),
        (lambda data: data.replace(b'"version":"1"', b'"version":"9"'), "version 9.*newer"),
        (lambda data: b"id,cluster\n" * 9, "not a dccmvc model"),
    ],
)
def test_bad_files_are_refused(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ModelFileError, match=message):
        DCCMVC.load(saved)


def test_a_failed_save_keeps_the_old_file(fitted, saved, monkeypatch):
    def full_disk(_, path, __):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(container, "save_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        fitted.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


@given(
    array=arrays.arrays(
        arrays.floating_dtypes(endianness="="), arrays.array_shapes(min_dims=0, min_side=0)
    )
)
def test_arrays_of_any_layout_come_back(array, tmp_path_factory):
    path = tmp_path_factory.mktemp("state") / "m"
    container.write_state(path, {"turned": [array.T]})
    np.testing.assert_array_equal(container.read_state(path)["turned"][0], array.T, strict=True)


@pytest.mark.parametrize("version", range(1, container.VERSION + 1))
def test_every_released_format_opens(version):
    """Each file is a fit to the base data; beside it is what it gave for ten rows of ``a``."""
    folder = Path(__file__).parent / "models" / f"v{version}"
    model, rows = DCCMVC.load(folder / "base.dccmvc"), {"a": base()[0]["a"].iloc[::30]}
    found = np.hstack([model.predict_proba(rows), model.transform(rows), model.impute(rows)["b"]])
    np.testing.assert_allclose(found, np.loadtxt(folder / "base.txt"), atol=1e-3)
    np.testing.assert_array_equal(model.predict(base()[0]), model.labels_)
