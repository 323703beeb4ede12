"""A network at rest: NumPy in, NumPy out, no sampling."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from dccmvc.nn import Architecture, Network
from dccmvc.preprocessing import Prepared

BLOCK_CELLS = {"cpu": 2**19, "cuda": 2**26}  # of the widest layer; on a CPU, it stays in cache


@dataclass(frozen=True)
class TrainedNetwork:
    """A row's results never depend on the rows that come with it.

    Attributes:
        softness: What ``log q(s)`` is divided by, since views are not independent witnesses.
    """

    network: Network
    softness: float = 1.0

    @property
    def n_clusters(self) -> int:
        return self.network.architecture.n_clusters

    @property
    def private_size(self) -> int:
        return self.network.architecture.private_size

    @property
    def view_weights(self) -> list[float]:
        return self.network.view_weights.tolist()

    @property
    def embedding_width(self) -> int:
        a = self.network.architecture
        return (a.embedding_size or len(a.widths) * a.private_size) + a.n_clusters

    def posterior(self, data: Prepared) -> np.ndarray:
        """``q(s)``, ``(rows, K)``. It is float64, so that sure rows can still be ranked."""

        def run(x: Tensor, mask: Tensor) -> Tensor:
            return self._posterior(self.network.encoder(x), mask)

        return self._by_block(run, data.x, data.present)

    def encode(self, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
        """Each view's ``q_v(s)``, ``(V, rows, K)``, and private code, ``(V, rows, P)``."""

        def run(x: Tensor) -> Tensor:
            codes = self.network.codes(self.network.encoder(x))
            shared = codes.log_shared.exp()
            return torch.cat([shared, codes.mean - shared @ self.network.private_offset], -1)

        codes, k = self._by_block(run, data.x), self.network.architecture.n_clusters
        return codes[..., :k], codes[..., k:]

    def decode(self, shared: np.ndarray, private: np.ndarray) -> np.ndarray:
        """Prepared rows from codes like those of ``encode``."""

        def run(s: Tensor, p: Tensor) -> Tensor:
            return self.network.decode(s, p + s @ self.network.private_offset)

        return self._by_block(run, shared, private)

    def embedding(self, data: Prepared) -> np.ndarray:
        """The views' mean point in the continuous shared space, beside ``√q(s)``.

        A network without that space gives the views' private codes in its place.
        """
        network = self.network

        def run(x: Tensor, mask: Tensor) -> Tensor:
            hidden, weights = network.encoder(x), (mask * network.view_weights[:, None])[..., None]
            if network.architecture.embedding_size:
                point = (network.embed(hidden) * weights).sum(0)
            else:
                point = (network.codes(hidden).mean * weights).transpose(0, 1).flatten(1)
            return torch.cat([normalize(point), self._posterior(hidden, mask).sqrt().float()], 1)

        return self._by_block(run, data.x, data.present)

    def to(self, device: torch.device) -> TrainedNetwork:
        if self.network.log_prior.device == device:
            return self
        return replace(self, network=deepcopy(self.network).to(device))

    def state(self) -> dict[str, Any]:
        return {
            "architecture": asdict(self.network.architecture),
            "weights": {k: v.cpu().numpy() for k, v in self.network.state_dict().items()},
            "softness": self.softness,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> TrainedNetwork:
        network = Network(Architecture(**state["architecture"]))
        network.load_state_dict({k: torch.tensor(v) for k, v in state["weights"].items()})
        return cls(network, state["softness"])

    def _posterior(self, hidden: Tensor, mask: Tensor) -> Tensor:
        joint = self.network.joint(self.network.shared(hidden), mask)
        return (joint.double() / self.softness).softmax(-1)

    @torch.inference_mode()
    def _by_block(self, function: Callable[..., Tensor], *arrays: np.ndarray) -> np.ndarray:
        """Apply a function to ``(V, rows, ...)`` arrays, some rows at a time."""
        device, a = self.network.log_prior.device, self.network.architecture
        size = max(256, BLOCK_CELLS[device.type] // (len(a.widths) * max(a.encoder)))
        tensors = [torch.from_numpy(array).to(device, torch.float32) for array in arrays]
        blocks = zip(*(tensor.split(size, 1) for tensor in tensors), strict=True)
        return torch.cat([function(*block) for block in blocks], dim=-2).cpu().numpy()
