"""Devices, precision and threads. No process-wide setting outlives a call."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from threading import Lock

import torch
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from dccmvc import parallel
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


class _Libraries:
    """Holds NumPy, scikit-learn and PyTorch to one thread each while any call is working."""

    def __init__(self) -> None:
        self.usual_threads = 1
        self._lock, self._users, self._stack = Lock(), 0, ExitStack()

    @cached_property
    def _pools(self) -> ThreadpoolController:
        return ThreadpoolController()

    def hold_this_thread(self) -> None:
        torch.get_num_threads()  # its first use in a thread would undo what follows
        torch.set_num_threads(1)
        self._pools.limit(limits=1, user_api="openmp")

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self.usual_threads = torch.get_num_threads()
                self._stack.enter_context(self._pools.limit(limits=1, user_api="blas"))
            self._users += 1
        before = 1 if parallel.is_working() else self.usual_threads
        try:
            with self._pools.limit(limits=1, user_api="openmp"), torch_threads(1, before):
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._stack.close()


_libraries = _Libraries()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Work with this many threads for a while; -1 is all cores, and None as many as PyTorch has."""
    with _libraries.held():
        count = _libraries.usual_threads if n_jobs is None else effective_n_jobs(n_jobs)
        with parallel.workers(count, _libraries.hold_this_thread):
            yield


@contextmanager
def torch_threads(count: int, after: int = 1) -> Iterator[None]:
    """Within ``threads``, let PyTorch split each product, for a network large enough to gain."""
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(after)
