"""The shared and private codes: joining, sampling and divergences. Equations are the paper's."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Generator, Tensor


@dataclass(frozen=True)
class Codes:
    """What the encoders make of a batch.

    Attributes:
        log_shared: ``log q_v(s)``, ``(V, B, K)``.
        mean: The mean of ``q_v(p)``, ``(V, B, P)``.
        log_var: Its log variance, ``(V, B, P)``.
        log_prior: ``log p(s)``, ``(K,)``.
        averaged: Whether each KL is a mean over its code's dimensions, rather than a sum.
    """

    log_shared: Tensor
    mean: Tensor
    log_var: Tensor
    log_prior: Tensor
    averaged: bool = False

    @cached_property
    def divergence(self) -> Tensor:
        """Eq. 3: the KL of both codes from their priors, ``(V, B)``."""
        private = kl_private(self.mean, self.log_var)
        shared = kl_shared(self.log_shared, self.log_prior)
        if self.averaged:
            return private / self.mean.shape[-1] + shared / len(self.log_prior)
        return private + shared


def product_of_experts(log_shared: Tensor, log_prior: Tensor, weights: Tensor) -> Tensor:
    """Eq. 6, with the prior counted once.

    ``log q(s) = log p(s) + Σ_v w_v (log q_v(s) - log p(s))``, normalised.

    Args:
        log_shared: ``log q_v(s)``, ``(V, B, K)``.
        log_prior: ``log p(s)``, ``(K,)``.
        weights: ``w_v`` for each row, ``(V, B)``; 0 leaves a missing view out.

    Returns:
        ``log q(s)``, ``(B, K)``.

    >>> q = torch.tensor([[[0.75, 0.25]], [[0.75, 0.25]]])
    >>> product_of_experts(q.log(), torch.tensor([0.5, 0.5]).log(), torch.ones(2, 1)).exp()
    tensor([[0.9000, 0.1000]])
    """
    return (log_prior + (weights[..., None] * (log_shared - log_prior)).sum(0)).log_softmax(-1)


def gumbel_softmax(log_q: Tensor, temperature: float, generator: Generator | None = None) -> Tensor:
    """Eq. 7: ``softmax((log q + g) / τ)`` with ``g ~ Gumbel(0, 1)``, a relaxed one-hot sample."""
    uniform = torch.rand(log_q.shape, generator=generator, device=log_q.device)
    gumbel = uniform.clamp_(min=1e-20).log_().neg_().log_().neg_()
    return ((log_q + gumbel) / temperature).softmax(-1)


def sample_private(mean: Tensor, log_var: Tensor, generator: Generator | None = None) -> Tensor:
    """Eq. 9: ``μ + σ e`` with ``e ~ N(0, I)``."""
    noise = torch.randn(mean.shape, generator=generator, device=mean.device)
    return torch.addcmul(mean, (0.5 * log_var).exp(), noise)


def kl_private(mean: Tensor, log_var: Tensor) -> Tensor:
    """``KL(N(μ, σ²) ‖ N(0, I)) = ½ Σ (μ² + σ² - log σ² - 1)`` over the last axis."""
    return 0.5 * (mean.square() + log_var.exp() - log_var - 1).sum(-1)


def kl_shared(log_q: Tensor, log_prior: Tensor) -> Tensor:
    """``KL(q ‖ p) = Σ q (log q - log p)`` over the last axis."""
    return (log_q.exp() * (log_q - log_prior)).sum(-1)
