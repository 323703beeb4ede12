"""Whatever small tables come in, the result is sound or the error is ours."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from dccmvc import DCCMVC

DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "constant": lambda _, shape: np.full(shape, 3.0),
    "flags": lambda rng, shape: rng.random(shape) < 0.5,
    "counts": lambda rng, shape: rng.poisson(rng.lognormal(2, 1, shape)),
    "thin": lambda rng, shape: sparse.csr_array(rng.poisson(0.03, shape)),
    "signed and thin": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.03),
    "gaps": lambda rng, shape: np.where(
        rng.random(shape) < np.linspace(0, 0.9, shape[0])[:, None], np.nan, rng.gamma(1, size=shape)
    ),
}


@pytest.mark.filterwarnings("ignore::dccmvc.DataWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60)
@given(
    n=st.sampled_from([3, 4, 9, 40]),
    views=st.lists(
        st.tuples(st.sampled_from(list(DRAWS)), st.sampled_from([1, 2, 12, 700])),
        min_size=1,
        max_size=3,
    ),
    k=st.sampled_from(["auto", 1, 2]),
    seed=st.integers(0, 9),
)
def test_any_tables_give_sound_results(n, views, k, seed):
    rng = np.random.default_rng(seed)
    x = [DRAWS[draw](rng, (n, width)) for draw, width in views]
    x = x if views[0][0] != "gaps" else [*x, rng.normal(size=(n, 2))]
    model = DCCMVC(k, duration=0.1, random_state=seed).fit(x)
    np.testing.assert_array_equal(model.predict(x), model.labels_)
    np.testing.assert_allclose(model.predict_proba(x).sum(axis=1), 1)
    assert np.isfinite(model.transform(x)).all()
    assert np.isfinite(model.diagnose(x)[["concord", "novelty"]]).all(axis=None)
    assert all(np.isfinite(table).all() for table in model.impute(x).values())
    assert np.isfinite(model.explain(x)["effect"]).all()
