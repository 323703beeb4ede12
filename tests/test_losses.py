"""Each term against a case solved by hand."""

from math import e, log

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from dccmvc import nn
from dccmvc.training import PRESETS, TERMS, Stage
from dccmvc.training.objective import Objective

UNIFORM = tensor([0.5, 0.5]).log()
X = tensor([[[1.0, 2.0], [0.0, 0.0]], [[3.0, 0.0], [9.0, 9.0]]])
DECODED = torch.zeros(2, 2, 2)
MASK = tensor([[1.0, 1.0], [1.0, 0.0]])  # squared errors: 5, 0, 9 and a masked 162
CODES = nn.Codes(
    log_shared=tensor([[[0.5, 0.5], [0.75, 0.25]], [[0.5, 0.5], [0.99, 0.01]]]).log(),
    mean=tensor([[[2.0], [0.0]], [[0.0], [7.0]]]),
    log_var=tensor([[[0.0], [0.0]], [[1.0], [0.0]]]),
    log_prior=UNIFORM,
)
KL = 2 + (e - 2) / 2 + 0.75 * log(1.5) + 0.25 * log(0.5)


def test_reconstruction():
    assert nn.reconstruction_loss(X, DECODED, MASK).item() == pytest.approx(14 / 2)


def test_within_view():
    assert nn.within_view_loss(X, DECODED, CODES, MASK, 3).item() == pytest.approx((42 + KL) / 2)


def test_cross_view():
    assert nn.cross_view_loss(X, DECODED, CODES, MASK, 0.5).item() == pytest.approx((7 + KL) / 2)


def test_shared_inference_needs_both_views():
    x = X + tensor([[[0.0], [5.0]], [[0.0], [0.0]]])  # row 1 has an error, but no source
    loss = nn.shared_inference_loss(x, DECODED[:, None], MASK, MASK.flip(0)[:, None])
    assert loss.item() == pytest.approx(14 / 2)


@pytest.mark.parametrize(
    ("second", "eta", "expected"),
    [([0, 0, 1, 1], 0, -1), ([1, 1, 0, 0], 0, -1), ([0, 1, 0, 1], 0, 0), ([0, 0, 1, 1], 9, -19)],
)
def test_contrastive_in_bits(second, eta, expected):
    q = torch.eye(2)[tensor([[0, 0, 1, 1, 0], [*second, 1]])]
    mask = tensor([[1.0] * 5, [1, 1, 1, 1, 0]])
    assert nn.contrastive_loss(q, mask, eta).item() == pytest.approx(expected * log(2), abs=1e-5)


def test_contrastive_sums_over_pairs():
    q = torch.eye(2).expand(3, 2, 2)
    assert nn.contrastive_loss(q, torch.ones(3, 2)).item() == pytest.approx(-3 * log(2))
    assert nn.contrastive_loss(q[:1], torch.ones(1, 2)).item() == 0


def test_info_nce():
    loss = nn.info_nce(torch.eye(2).expand(2, 2, 2), torch.ones(2, 2), temperature=0.5)
    assert loss.item() == pytest.approx(log(1 + e**-2))


def test_product_of_experts_counts_the_prior_once():
    prior = tensor([0.8, 0.2])
    q = tensor([[[0.5, 0.5]], [[0.8, 0.2]], [[0.01, 0.99]]])  # evidence, none, and an absent view
    joint = nn.product_of_experts(q.log(), prior.log(), tensor([[1.0], [1.0], [0.0]]))
    assert joint.exp()[0].tolist() == pytest.approx([0.5, 0.5])


def test_gumbel_samples_follow_the_distribution():
    log_q = tensor([0.7, 0.3, 1e-30]).log().expand(20_000, 3)
    samples = nn.gumbel_softmax(log_q, 0.1, torch.Generator().manual_seed(0))
    assert np.bincount(samples.argmax(1), minlength=3) / 20_000 == pytest.approx(
        [0.7, 0.3, 0], abs=0.01
    )


def objective_of(widths, terms, preset="paper"):
    network = nn.Network(nn.Architecture(widths, 3, [8, 8], [8], 2, 4))
    rng = torch.Generator().manual_seed(0)
    x = torch.randn(len(widths), 16, max(widths), generator=rng)
    x *= torch.arange(max(widths)) < tensor(widths)[:, None, None]
    return network, Objective(network, PRESETS[preset], Stage("test", terms, 1), rng), x


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("term", TERMS)
def test_gradients_reach_every_view(term, preset):
    network, objective, x = objective_of([5, 3, 4], (term,), preset)
    objective(x, torch.ones(3, 16), None, 0).sum().backward()
    parts = [network.encoder, network.shared_head]
    parts += [network.decoder] * (term != "CL") + [network.private_head] * (term in "RPS")
    for weight in (weight for part in parts for weight in part.parameters()):
        assert weight.grad.flatten(1).abs().sum(1).min() > 0


@given(st.lists(st.integers(1, 6), min_size=1, max_size=4), st.integers(0, 99))
def test_absent_rows_change_no_term(widths, seed):
    mask = torch.from_numpy(np.random.default_rng(seed).random((len(widths), 16)) < 0.6).float()
    values = []
    for filler in (0.0, 50.0):
        _, objective, x = objective_of(widths, (*TERMS, "NCE"), "default")
        values.append(objective(torch.where(mask[..., None] > 0, x, filler), mask, None, 0))
    assert values[0].isfinite().all()
    torch.testing.assert_close(*values)
