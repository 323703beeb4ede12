"""The model and its loss terms, for use in any training loop.

Tensors stack the views first: ``V`` views, ``B`` rows, ``D`` columns (narrower views are padded
with zeros), ``K`` clusters and ``P`` private dimensions. ``mask`` is ``(V, B)``: 1 where the row
has the view, and 0 where it lacks it.
"""

from dccmvc.nn.codes import (
    Codes,
    gumbel_softmax,
    kl_private,
    kl_shared,
    product_of_experts,
    sample_private,
)
from dccmvc.nn.losses import (
    contrastive_loss,
    cross_view_loss,
    info_nce,
    reconstruction_loss,
    shared_inference_loss,
    within_view_loss,
)
from dccmvc.nn.network import Architecture, Network

__all__ = [
    "Architecture",
    "Codes",
    "Network",
    "contrastive_loss",
    "cross_view_loss",
    "gumbel_softmax",
    "info_nce",
    "kl_private",
    "kl_shared",
    "product_of_experts",
    "reconstruction_loss",
    "sample_private",
    "shared_inference_loss",
    "within_view_loss",
]
