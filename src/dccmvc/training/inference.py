"""A network at rest: NumPy in, NumPy out, no sampling."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from dccmvc import parallel
from dccmvc.matrices import Matrix
from dccmvc.nn import Architecture, Network
from dccmvc.preprocessing import Prepared
from dccmvc.training.calibration import Softness, calibrate

BLOCK_CELLS = {"cpu": 2**19, "cuda": 2**26}  # of the widest layer; on a CPU, it stays in cache


@dataclass(frozen=True)
class TrainedNetwork:
    """A row's results never depend on the rows that come with it.

    Attributes:
        softness: What ``log q(s)`` is divided by, since views are not independent witnesses.
    """

    network: Network
    softness: Softness = field(default_factory=Softness)

    @property
    def n_clusters(self) -> int:
        return self.architecture.n_clusters

    @property
    def private_size(self) -> int:
        return self.architecture.private_size

    @property
    def view_weights(self) -> list[float]:
        return self.network.view_weights.tolist()

    @property
    def embedding_width(self) -> int:
        a = self.architecture
        return (a.embedding_size or len(a.widths) * a.private_size) + a.n_clusters

    @property
    def shared_width(self) -> int:
        """How many of the embedding's last columns mean the same from every view."""
        return self.architecture.embedding_size + self.n_clusters

    @property
    def device(self) -> torch.device:
        return self.network.log_prior.device

    def posterior(self, data: Prepared) -> np.ndarray:
        """``q(s)``, ``(rows, K)``. It is float64, so that sure rows can still be ranked."""

        def run(x: Tensor, mask: Tensor) -> Tensor:
            return self._posterior(self.network.encoder(x), mask)

        return self._by_block(run, data.x, data.known)

    def calibrated(self, data: Prepared, walk: Matrix) -> Softness:
        """The softness that suits these rows, whose neighbours are in ``walk``."""
        network = self.network

        def run(x: Tensor, mask: Tensor) -> Tensor:
            return network.joint(network.shared(network.encoder(x)), mask)

        def joint(rows: np.ndarray, mask: np.ndarray) -> np.ndarray:
            return self._by_block(run, data.x[:, rows], mask * data.known[:, rows])

        return calibrate(joint, data.present, network.view_weights.cpu(), walk)

    def encode(self, data: Prepared) -> tuple[np.ndarray, np.ndarray]:
        """Each view's ``q_v(s)``, ``(V, rows, K)``, and private code, ``(V, rows, P)``."""

        def run(x: Tensor) -> Tensor:
            codes = self.network.codes(self.network.encoder(x))
            shared = codes.log_shared.exp()
            return torch.cat([shared, codes.mean - shared @ self.network.private_offset], -1)

        codes, k = self._by_block(run, data.x), self.architecture.n_clusters
        return codes[..., :k], codes[..., k:]

    def decode(self, shared: np.ndarray, private: np.ndarray) -> np.ndarray:
        """Prepared rows from codes like those of ``encode``."""

        def run(s: Tensor, p: Tensor) -> Tensor:
            return self.network.decode(s, p + s @ self.network.private_offset)

        return self._by_block(run, shared, private)

    def hidden(self, data: Prepared) -> np.ndarray:
        """The encoders' output, ``(V, rows, H)``."""
        return self._by_block(self.network.encoder, data.x)

    def with_head(
        self, data: Prepared, weight: np.ndarray, bias: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """``posterior``, and another linear head on the encoders: a weighted sum over the views."""
        own, shift = (torch.tensor(array, device=self.device) for array in (weight, bias))

        def run(x: Tensor, mask: Tensor) -> Tensor:
            logits = torch.baddbmm(shift[:, None], hidden := self.network.encoder(x), own)
            logits = (logits * (mask * self.network.view_weights[:, None])[..., None]).sum(0)
            return torch.cat([self._posterior(hidden, mask), logits], 1)

        both = self._by_block(run, data.x, data.known)
        return both[:, : self.n_clusters], both[:, self.n_clusters :].astype(np.float32)

    def view_points(self, data: Prepared) -> np.ndarray:
        """Each view's point in the continuous shared space, ``(V, rows, E)``."""
        return self._by_block(lambda x: self._points(self.network.encoder(x)), data.x)

    def embedding(self, data: Prepared) -> np.ndarray:
        """The views' mean point in the continuous shared space, beside ``√q(s)``.

        A network without that space gives the views' private codes in its place.
        """
        network = self.network

        def run(x: Tensor, mask: Tensor) -> Tensor:
            hidden, weights = network.encoder(x), (mask * network.view_weights[:, None])[..., None]
            points = self._points(hidden) * weights
            is_shared = network.architecture.embedding_size > 0
            point = points.sum(0) if is_shared else points.transpose(0, 1).flatten(1)
            return torch.cat([normalize(point), self._posterior(hidden, mask).sqrt().float()], 1)

        return self._by_block(run, data.x, data.known)

    def to(self, device: torch.device) -> TrainedNetwork:
        if self.device == device:
            return self
        return replace(self, network=deepcopy(self.network).to(device))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies travel as plain arrays, so a Dask worker without a GPU can take one."""
        return self.build, (self.architecture, self.weights, self.softness)

    @property
    def architecture(self) -> Architecture:
        return self.network.architecture

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return {name: own.cpu().numpy() for name, own in self.network.state_dict().items()}

    @classmethod
    def build(
        cls, architecture: Architecture, weights: dict[str, np.ndarray], softness: Softness
    ) -> TrainedNetwork:
        network = Network(architecture)
        network.load_state_dict({name: torch.tensor(own) for name, own in weights.items()})
        return cls(network, softness)

    def _points(self, hidden: Tensor) -> Tensor:
        if self.architecture.embedding_size:
            return self.network.embed(hidden)
        return self.network.codes(hidden).mean

    def _posterior(self, hidden: Tensor, mask: Tensor) -> Tensor:
        joint = self.network.joint(self.network.shared(hidden), mask)
        return (joint.double() / self.softness(mask, self.network.view_weights)).softmax(-1)

    def _by_block(self, function: Callable[..., Tensor], *arrays: np.ndarray) -> np.ndarray:
        """Apply a function to ``(V, rows, ...)`` arrays, some rows at a time."""
        device, a = self.device, self.architecture
        size = max(256, BLOCK_CELLS[device.type] // (len(a.widths) * max(a.encoder)))
        tensors = [torch.from_numpy(array).to(device, torch.float32) for array in arrays]
        blocks = zip(*(tensor.split(size, 1) for tensor in tensors), strict=True)
        run = torch.inference_mode()(lambda block: function(*block))
        return torch.cat(parallel.each(run, blocks), dim=-2).cpu().numpy()
