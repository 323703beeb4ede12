"""Results depend neither on a table's type nor on the blocks that it is worked on in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from dccmvc import matrices as m
from dccmvc.kinds import KINDS
from dccmvc.model.features import Features
from dccmvc.preprocessing import ViewTransform
from dccmvc.preprocessing.detection import shortlist
from dccmvc.preprocessing.scaler import Scaler, is_raw
from dccmvc.views import Schema
from tests.planted import blobs, groups

FORMS = st.sampled_from([np.asarray, sparse.csr_array])
WHOLE = st.sampled_from(["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"]).map(np.dtype)


def halves(n):
    return np.arange(n) % 2


OPERATIONS = {
    "means": m.column_means,
    "deviations": lambda x: m.column_deviations(x, m.column_means(x)),
    "bounds": m.column_bounds,
    "norms": m.row_norms,
    "unit rows": m.unit_rows,
    "rows": lambda x: m.scale_rows(x, np.full(x.shape[0], 2.5)),
    "columns": lambda x: m.scale_columns(x, np.full(x.shape[1], 2.5)),
    "groups": lambda x: m.group_sums(x, halves(x.shape[0])),
    "dimensions": m.dimensions,
    "raw": is_raw,
}


@given(arrays.arrays(WHOLE, arrays.array_shapes(min_dims=2, max_dims=2)), FORMS)
def test_any_whole_numbers_give_the_results_of_floats(x, form):
    for name, operation in OPERATIONS.items():
        found, expected = (m.dense(operation(form(own))) for own in (x, x.astype(float)))
        np.testing.assert_allclose(found, expected, 1e-5, 1e-6, err_msg=name)


@given(WHOLE, FORMS, st.sampled_from(list(KINDS)), st.floats(0.02, 1), st.integers(0, 99))
def test_any_whole_numbers_are_prepared_as_floats_are(dtype, form, kind, filled, seed):
    rng = np.random.default_rng(seed)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    low = low if KINDS[kind].curve == "none" else 0
    x = rng.integers(low, high, (30, 60), dtype, endpoint=True) * (rng.random((30, 60)) < filled)
    parts = [rng.normal(size=(30, 2))]

    def results(x):
        features, derived = Features.fit(x, parts, False)
        scaled = m.dense(Scaler.fit(x, KINDS[kind])(x))
        return shortlist(x, Schema("x", 60), 30), scaled, derived, features.readout

    (kinds, *found), (same, *expected) = results(form(x)), results(form(x.astype(float)))
    assert kinds == same
    for own, exact in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, exact, 1e-3, 1e-3)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("missing", [0, 0.01, 0.3])
@pytest.mark.parametrize("kind", ["continuous", "abundances", "rna", "words"])
def test_blocks_change_nothing(kind, missing, order, monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.poisson(np.exp(blobs(groups(10, 15, 20), 2100, spread=0.5) / 2)).astype("f", order)
    x[rng.random(x.shape) < missing] = np.nan
    x.flags.writeable = False

    def results():
        transform, scores = ViewTransform.fit(x, kind, 2)
        features, derived = Features.fit(x, [scores.x], False)
        return *scores, transform.importance, derived, features.readout

    whole = results()
    monkeypatch.setattr(m, "BLOCK_CELLS", 10_000)
    for found, expected in zip(results(), whole, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())
