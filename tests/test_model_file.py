import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from safetensors import SafetensorError

from dccmvc import DCCMVC, InputError, ModelFileError
from dccmvc.persistence import container
from dccmvc.persistence.migrations import VERSION
from tests import golden
from tests.planted import PREDICT_BASE, base

MODELS = Path(__file__).parent / "models"


@pytest.fixture
def saved(fitted, tmp_path):
    fitted.save(tmp_path / "m.dccmvc", samples=True)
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
    DCCMVC(3, duration=0.2).fit(base()[0]["a"].set_axis(ids)).save(tmp_path / "m", samples=True)
    assert DCCMVC.load(tmp_path / "m").sample_ids_.equals(ids)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-10], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-10] + b"0123456789", "altered"),
        (
            lambda data: data.replace(b'"version":"%d"' % VERSION, b'"version":"9"'),
            "version 9.*newer",
        ),
        (lambda data: b"id,cluster\n" * 9, "not a dccmvc model"),
    ],
)
def test_bad_files_are_refused(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ModelFileError, match=message):
        DCCMVC.load(saved)


def test_a_failed_save_keeps_the_old_file(fitted, saved, monkeypatch):
    def full_disk(_, path, __):
        path.write_text("half")
        raise SafetensorError("No space left on device")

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
    container.write_state(path, {"turned": [array.T]}, "model", 1)
    np.testing.assert_array_equal(
        container.read_state(path, "model", 1)[0]["turned"][0], array.T, strict=True
    )


def test_a_file_names_no_sample_unless_asked(fitted, saved, tmp_path):
    fitted.save(bare := tmp_path / "bare")
    assert b'"s299"' in saved.read_bytes()
    assert b"s299" not in bare.read_bytes()
    assert container.read_state(bare, "model", VERSION)[0]["samples"] is None
    loaded = DCCMVC.load(bare)
    np.testing.assert_array_equal(loaded.predict(base()[0]), fitted.labels_)
    assert not hasattr(loaded, "sample_ids_")
    with pytest.raises(AttributeError, match="samples=True"):
        _ = loaded.labels_
    with pytest.raises(InputError, match="without samples"):
        loaded.save(bare, samples=True)


def test_a_file_that_lacks_a_key_is_refused(saved):
    tree, version = container.read_state(saved, "model", VERSION)
    del tree["model"]["preparation"]["max_length"]
    container.write_state(saved, tree, "model", version)
    with pytest.raises(ModelFileError, match="max_length"):
        DCCMVC.load(saved)


def test_every_field_is_stored(fitted, saved):
    """A field with a default would come back without its key, and follow the code of the day."""

    def compare(value, loaded):
        if is_dataclass(value):
            for field in fields(value):
                assert field.name in keys or field.name == "network", field.name
                compare(getattr(value, field.name), getattr(loaded, field.name))
        elif isinstance(value, dict):
            for name in value:
                compare(value[name], loaded[name])
        elif isinstance(value, tuple):
            for pair in zip(value, loaded, strict=True):
                compare(*pair)
        elif not hasattr(value, "state_dict"):
            np.testing.assert_equal(loaded, value)

    keys = set(re.findall(r'"(\w+)": ', saved.read_bytes().decode("latin-1")))
    compare(fitted.model_, DCCMVC.load(saved).model_)


def assert_same_answers(model, name, folder):
    found = golden.answers(model, golden.case(name))
    with np.load(folder / f"{name}.npz") as expected:
        assert found.keys() == set(expected)
        for key, values in expected.items():
            spread = np.nanmax(np.ptp(np.nan_to_num(values), axis=0))
            np.testing.assert_allclose(found[key], values, 0, 1e-3 * spread + 1e-6, err_msg=key)


@pytest.mark.parametrize("name", golden.CASES)
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_gives_its_answers(version, name, tmp_path):
    folder = MODELS / f"v{version}"
    if version < golden.SINCE.get(name, 1):
        pytest.skip("newer than this format")
    model = DCCMVC.load(folder / f"{name}.dccmvc", "cpu")
    assert_same_answers(model, name, folder)
    model.save(tmp_path / "again")
    assert_same_answers(DCCMVC.load(tmp_path / "again", "cpu"), name, folder)


def test_format_1_opens_with_its_samples():
    model, rows = DCCMVC.load(MODELS / "v1/base.dccmvc"), {"a": base()[0]["a"].iloc[::30]}
    found = np.hstack([model.predict_proba(rows), model.transform(rows), model.impute(rows)["b"]])
    np.testing.assert_allclose(found, np.loadtxt(MODELS / "v1/base.txt"), atol=1e-3)
    np.testing.assert_array_equal(model.predict(base()[0]), model.labels_)
    assert model.sample_ids_.equals(base()[0]["a"].index)
    assert model.preparation_["a"].steps == "standardise columns, 20 principal components"
    assert len(model.history_) == 130
    assert len(DCCMVC.load(MODELS / "v1/gaps.dccmvc").k_evidence_) > 1
