import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """Twenty samples of four measurements, one of them missing."""
    values = np.random.default_rng(0).normal(size=(20, 4)).round(4)
    values[3, 1] = np.nan
    ids = pd.Index([f"S{i:02d}" for i in range(20)], name="sample")
    return pd.DataFrame(values, ids, ["alpha", "beta", "gamma", "delta"])


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a frame under a name, and give the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content.to_csv(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def values():
    """All of a view's rows as a dense array, wherever they are stored."""

    def dense(view):
        rows = view.data[0 : view.shape[0]]
        return rows.toarray() if hasattr(rows, "toarray") else np.asarray(rows)

    return dense
