"""The encoders and decoders of all views, run side by side in batched products."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import normalize

from dccmvc.nn.codes import Codes, product_of_experts


@dataclass(frozen=True)
class Architecture:
    """The sizes of a network.

    Attributes:
        widths: Each view's number of columns.
        encoder: The encoders' hidden sizes; likewise ``decoder``.
        embedding_size: The size of the continuous shared embedding; 0 for none.
        gain: A factor on the first layer's initial weights, for inputs with short rows.
    """

    widths: list[int]
    n_clusters: int
    encoder: list[int]
    decoder: list[int]
    private_size: int
    embedding_size: int
    gain: float = 1.0


class StackedLinear(nn.Module):
    """One linear layer for each view: ``(V, B, in)`` to ``(V, B, out)``.

    Weights past a view's own sizes start at zero. Padding gives them no gradient, so they stay so.
    """

    def __init__(self, inputs: list[int], outputs: list[int], gain: float, rng: Generator) -> None:
        super().__init__()
        weight = torch.zeros(len(inputs), max(inputs), max(outputs))
        for own, rows, columns in zip(weight, inputs, outputs, strict=True):
            own[:rows, :columns].uniform_(-gain / rows**0.5, gain / rows**0.5, generator=rng)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(len(inputs), 1, max(outputs)))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class Network(nn.Module):
    """DCCMVC's encoders and decoders, with the shared code's prior and the views' weights.

    >>> net = Network(Architecture([5, 3], 4, [16], [16], private_size=2, embedding_size=0))
    >>> codes = net.codes(net.encoder(torch.zeros(2, 7, 5)))
    >>> net.joint(codes.log_shared, torch.ones(2, 7)).shape
    torch.Size([7, 4])
    >>> net.decode(codes.log_shared.exp(), codes.mean).shape
    torch.Size([2, 7, 5])
    """

    log_prior: Tensor
    view_weights: Tensor
    private_offset: Tensor

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture = a = architecture
        rng, views = Generator().manual_seed(seed), len(a.widths)

        def layers(*sizes: int | list[int], gain: float = 1.0) -> nn.Sequential:
            each = [size if isinstance(size, list) else [size] * views for size in sizes]
            stack: list[nn.Module] = []
            for inputs, outputs in pairwise(each):
                stack += [StackedLinear(inputs, outputs, 1 if stack else gain, rng), nn.ReLU(True)]
            return nn.Sequential(*stack[:-1])

        self.encoder = layers(a.widths, *a.encoder, gain=a.gain).append(nn.ReLU(True))
        self.shared_head = layers(a.encoder[-1], a.n_clusters, gain=0.3)
        self.private_head = layers(a.encoder[-1], 2 * a.private_size, gain=0.3)
        self.embedding_head = layers(a.encoder[-1], a.embedding_size)
        self.decoder = layers(a.n_clusters + a.private_size, *a.decoder, a.widths)
        self.register_buffer("log_prior", torch.zeros(a.n_clusters).log_softmax(0))
        self.register_buffer("view_weights", torch.ones(views))
        self.register_buffer("private_offset", torch.zeros(views, a.n_clusters, a.private_size))

    def shared(self, hidden: Tensor) -> Tensor:
        """``log q_v(s)`` from the encoders' output. An untrained view gives about the prior."""
        return (self.shared_head(hidden).float() + self.log_prior).log_softmax(-1)

    def codes(self, hidden: Tensor, log_shared: Tensor | None = None) -> Codes:
        """Both codes from the encoders' output."""
        log_shared = self.shared(hidden) if log_shared is None else log_shared
        mean, log_var = self.private_head(hidden).float().chunk(2, dim=-1)
        return Codes(log_shared, mean, log_var.clamp(-12, 8), self.log_prior)

    def joint(self, log_shared: Tensor, mask: Tensor) -> Tensor:
        """``log q(s)`` from the views that each row has, ``(B, K)``."""
        return product_of_experts(log_shared, self.log_prior, mask * self.view_weights[:, None])

    def embed(self, hidden: Tensor) -> Tensor:
        """Each view's point in the continuous shared space, of unit length, ``(V, B, E)``."""
        return normalize(self.embedding_head(hidden).float(), dim=-1)

    def decode(self, shared: Tensor, private: Tensor) -> Tensor:
        """The views from ``(V, B, K)`` shared and ``(V, B, P)`` private codes."""
        return self.decoder(torch.cat([shared, private], dim=-1)).float()
