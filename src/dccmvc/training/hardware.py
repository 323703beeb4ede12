"""Devices, precision and threads. No process-wide setting outlives a call."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from threading import Lock

import torch
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController, threadpool_limits

from dccmvc.errors import InputError


def choose_device(name: str) -> torch.device:
    """``"auto"`` is CUDA where there is one, and else the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"device is {name!r}, but PyTorch sees no such GPU. Use 'auto' or 'cpu'.")
    return torch.device(name)


def mixed_precision(device: torch.device, wanted: bool) -> AbstractContextManager[object]:
    """bfloat16 products where the hardware has them. Emulated, they are several times slower."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and native)


class _SerialNumpy:
    """Within ``with serial_numpy``, NumPy's products use one thread, and PyTorch has the cores.

    OpenBLAS's idle threads spin, which slows the PyTorch call that follows up to threefold.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._stack = Lock(), 0, ExitStack()

    @cached_property
    def _blas(self) -> ThreadpoolController:
        return ThreadpoolController().select(prefix="libscipy_openblas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._blas.limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


serial_numpy = _SerialNumpy()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Use this many threads for a while; -1 is all cores, and None leaves the usual settings."""
    if n_jobs is None:
        yield
        return
    before, count = torch.get_num_threads(), effective_n_jobs(n_jobs)
    with threadpool_limits(count):
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)
