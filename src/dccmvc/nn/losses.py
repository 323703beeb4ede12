"""One function for each loss term. All are minimised, summed over views and averaged over rows.

The likelihood is Gaussian with a fixed variance, so its negative logarithm is a squared error.
The caller decodes, which lets any decoder be used and several terms share one decoder call.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dccmvc.nn.codes import Codes


def _total(per_row: Tensor, mask: Tensor) -> Tensor:
    return (per_row * mask).sum() / mask.shape[-1]


def _error(x: Tensor, decoded: Tensor) -> Tensor:
    return (decoded - x).square().sum(-1)


def reconstruction_loss(x: Tensor, decoded: Tensor, mask: Tensor) -> Tensor:
    """R, Eq. 5: ``Σ_v ‖x_v - D_v(q_v(s), μ_v)‖²``.

    Args:
        x: The views, ``(V, B, D)``. Absent rows hold any finite value.
        decoded: Each view decoded from its own codes, without sampling, ``(V, B, D)``.
        mask: Presence, ``(V, B)``.

    >>> reconstruction_loss(torch.tensor([[[3.0, 4.0]]]), torch.zeros(1, 1, 2), torch.ones(1, 1))
    tensor(25.)
    """
    return _total(_error(x, decoded), mask)


def within_view_loss(
    x: Tensor, decoded: Tensor, codes: Codes, mask: Tensor, epsilon: float = 1.0
) -> Tensor:
    """P, Eq. 11 and 12: ``Σ_v ε ‖x_v - D_v(s_v, p_v)‖² + KL(q_v(p)) + KL(q_v(s))``.

    ``decoded`` is each view from samples of its own two codes, ``(V, B, D)``.
    """
    return _total(epsilon * _error(x, decoded) + codes.divergence, mask)


def cross_view_loss(
    x: Tensor, decoded: Tensor, codes: Codes, mask: Tensor, omega: float = 1.0
) -> Tensor:
    """S, Eq. 13 and 14: ``Σ_v ω ‖x_v - D_v(s, p_v)‖² + KL(q_v(p)) + KL(q_v(s))``.

    ``decoded`` is each view from a sample of its private code and one of the *joint* shared code,
    ``(V, B, D)``. Eq. 14 sums over pairs of views, which counts each of these parts ``V`` times;
    here each counts once, so S is P's bound with another shared code.
    """
    return within_view_loss(x, decoded, codes, mask, omega)


def shared_inference_loss(x: Tensor, decoded: Tensor, mask: Tensor, source_mask: Tensor) -> Tensor:
    """SI, Eq. 10: ``Σ_v Σ_{u≠v} ‖x_v - D_v(s_u, p)‖²``, with ``p`` drawn from the prior.

    Args:
        x: The views, ``(V, B, D)``.
        decoded: Each view decoded from the shared codes of ``U`` other views, ``(V, U, B, D)``.
        mask: Presence of the decoded views, ``(V, B)``.
        source_mask: Presence of the views that gave the codes, ``(V, U, B)``.
    """
    return _total(_error(x[:, None], decoded), mask[:, None] * source_mask)


def contrastive_loss(probabilities: Tensor, mask: Tensor, eta: float = 0.0) -> Tensor:
    """CL, Eq. 15 and 16: ``-Σ_{u<v} [I(Z_u, Z_v) + η (H(Z_u) + H(Z_v))]``.

    A pair's joint table ``P`` is the mean outer product of its rows' distributions, over the rows
    that have both views, and its term is ``-Σ_ij P_ij log(P_ij / (P_i P_j)^(η+1))``.

    Args:
        probabilities: A distribution for each view and row, ``(V, B, C)``.
        mask: Presence, ``(V, B)``.
        eta: The weight of the entropies, which push towards equal cluster sizes.
    """
    u, v = torch.triu_indices(len(mask), len(mask), 1, device=mask.device)
    present = probabilities * mask[..., None]
    pairs = (mask @ mask.T)[u, v].clamp(min=1)
    joint = present.index_select(0, u).mT @ present.index_select(0, v) / pairs[:, None, None]

    def entropy(p: Tensor) -> Tensor:
        return -(p * (p + 1e-12).log()).sum()

    return entropy(joint) - (eta + 1) * (entropy(joint.sum(1)) + entropy(joint.sum(2)))


def info_nce(embeddings: Tensor, mask: Tensor, temperature: float = 0.5) -> Tensor:
    """The warm-up's loss: each view picks its own row among the means of the other views.

    ``-log softmax_j(e_vi · m_vj / τ)[i]``, where ``m_vj`` is the unit mean of row j's other
    views, averaged over the views and rows that have another view.

    Args:
        embeddings: Unit vectors, ``(V, B, E)``.
        mask: Presence, ``(V, B)``.
        temperature: τ.
    """
    present = embeddings * mask[..., None]
    others = normalize(present.sum(0) - present, dim=-1, eps=1e-4)
    paired = mask * (mask.sum(0) > mask)
    own = ((embeddings / temperature) @ others.mT).log_softmax(-1).diagonal(dim1=1, dim2=2)
    return -(own * paired).sum() / paired.sum().clamp(min=1)
