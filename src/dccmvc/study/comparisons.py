"""The experiments that compare finished fits: by views, by loss terms and by weights."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc.errors import InputError
from dccmvc.study import plots
from dccmvc.study.result import Study
from dccmvc.study.trials import SEEDS, Trials, summary
from dccmvc.views import Batch

if TYPE_CHECKING:
    from dccmvc import DCCMVC
    from dccmvc.training import Callback

COMBINATIONS = ("R", "R+S", "R+S+SI", "R+S+P", "R+S+P+SI", "R+S+P+SI+CL")
FACTORS = (0.001, 0.01, 0.1, 1.0, 10.0)  # on the paper preset, the values of α in Figure 8
WEIGHTS = ["alpha", "beta", "gamma"]


def scores(
    model: DCCMVC,
    X: Any,
    truth: ArrayLike | None,
    *,
    by_views: bool = False,
    seeds: Iterable[int] = SEEDS,
    batch: Batch = None,
    callbacks: Sequence[Callback] = (),
) -> Study:
    """ACC, NMI and purity over seeds (Tables 2 and 3).

    Args:
        model: Its parameters are those of every fit. It is left as it is.
        X: The views, in any form that ``fit`` takes.
        truth: Each sample's class; None or NaN where it is unknown.
        by_views: Score the first view, the first two, and so on up to all.
        seeds: Each sets one fit's ``random_state`` and the order of its rows.
        batch: As in ``fit``; likewise ``callbacks``.
    """
    trials = Trials(model, X, truth, seeds, batch, callbacks)
    counts = range(1 if by_views else len(trials.views), len(trials.views) + 1)
    runs = _stacked({n: trials.run(n_views=n) for n in counts}, ["views"])
    return Study("scores", runs, summary(runs, ["views"]), plots.bars(runs, "views"))


def ablation(
    model: DCCMVC,
    X: Any,
    truth: ArrayLike | None,
    *,
    seeds: Iterable[int] = SEEDS,
    batch: Batch = None,
    callbacks: Sequence[Callback] = (),
) -> Study:
    """The six combinations of loss terms in Table 4. The arguments are those of ``scores``.

    The cross-entropy to the preset's teacher is none of the five terms, and stays on. ``runs`` has
    the ACC after each earlier stage too, which for the paper preset is before any teacher.
    """
    trials = Trials(model, X, truth, seeds, batch, callbacks)
    runs = _stacked({terms: trials.run(terms=terms) for terms in COMBINATIONS}, ["terms"])
    return Study("ablation", runs, summary(runs, ["terms"]), plots.bars(runs, "terms"))


def sensitivity(
    model: DCCMVC,
    X: Any,
    truth: ArrayLike | None,
    *,
    factors: Iterable[float] = FACTORS,
    seeds: Iterable[int] = SEEDS,
    batch: Batch = None,
    callbacks: Sequence[Callback] = (),
) -> Study:
    """Scores by α, and over the β × γ grid (Figures 7 and 8).

    The presets' weights have different scales, so each weight is tried at the model's own value
    and at ``factors`` times it. The other arguments are those of ``scores``.
    """
    from dccmvc.training import PRESETS

    steps = sorted({1.0, *factors})
    if not all(0 <= step < np.inf for step in steps):
        raise InputError(f"factors must be numbers from 0, not {steps}.")
    trials = Trials(model, X, truth, seeds, batch, callbacks)
    unchanged = trials.run()  # first, since a fit checks the preset and the weights
    preset = PRESETS[model.preset] if isinstance(model.preset, str) else model.preset
    own = tuple(
        getattr(preset if getattr(model, name) is None else model, name) for name in WEIGHTS
    )

    @cache
    def run(*weights: float) -> pd.DataFrame:
        changes = dict(zip(WEIGHTS, weights, strict=True))
        return unchanged if weights == own else trials.run(**changes)

    alphas, betas, gammas = ([w if s == 1 else float(f"{w * s:.6g}") for s in steps] for w in own)
    grids = {
        "alpha": product(alphas, own[1:2], own[2:]),
        "beta × gamma": product(own[:1], betas, gammas),
    }
    by = ["varied", *WEIGHTS]
    runs = _stacked({(name, *w): run(*w) for name, grid in grids.items() for w in grid}, by)
    table = summary(runs, by)
    table[WEIGHTS] = table[WEIGHTS].map("{:g}".format)
    is_alpha = runs["varied"] == "alpha"
    return Study("sensitivity", runs, table, plots.weights(runs[is_alpha], runs[~is_alpha]))


def _stacked(runs: dict[Any, pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """One table, whose first columns hold each part's key."""
    return pd.concat(runs, names=names).reset_index(names).reset_index(drop=True)
