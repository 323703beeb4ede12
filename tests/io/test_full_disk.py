"""An annotated copy on a disk that fills up at any point."""

import errno

import anndata
import numpy as np
import pytest

from dccmvc.io import write_annotated_copy

resource = pytest.importorskip("resource")
N = 3000
FOUND = None, np.arange(N) % 3, np.ones(N), np.ones((N, 8))


@pytest.fixture
def source(tmp_path):
    anndata.AnnData(np.ones((N, 5), np.float32)).write(tmp_path / "a.h5ad")
    return tmp_path / "a.h5ad"


@pytest.mark.parametrize("room", [-1000, 10, 3000, 6000, 50_000, 200_000])
def test_it_is_an_os_error_and_leaves_nothing(source, room):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (source.stat().st_size + room, limits[1]))
    try:
        with pytest.raises(OSError, match=f"Errno {errno.EFBIG}"):
            write_annotated_copy(source, source.with_name("b.h5ad"), *FOUND)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(source.parent.iterdir()) == [source]


def test_spare_room_is_given_back(source):
    write_annotated_copy(source, copy := source.with_name("b.h5ad"), *FOUND)
    assert copy.stat().st_size - source.stat().st_size < 80 * N + 30_000
    assert anndata.read_h5ad(copy).obs["dccmvc"].astype(int).tolist() == FOUND[1].tolist()
