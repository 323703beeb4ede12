"""How good a partition is, judged without labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr

from dccmvc.drafting import gaussians, graphs
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.drafting.recipe import Drafting


def evenness(shares: np.ndarray, width: float) -> float:
    """1 for equal shares. It falls by a factor e for each ``width`` nats of divergence."""
    return float(np.exp(-(np.log(len(shares)) - entr(shares).sum()) / width))


@dataclass(frozen=True)
class Merit:
    """The weighted sum of a partition's ``terms``."""

    near: Neighbourhoods
    k: int
    recipe: Drafting

    def __call__(self, labels: np.ndarray) -> float:
        return float(sum(self.terms(labels).values()))

    @cached_property
    def doubt(self) -> float:
        """From 0 to 1, how far round Gaussians describe the rows better than the graph does.

        They do where much of the variance lies between neighbours, so that links are mostly chance,
        and the components beyond those of the groups' means are all alike.
        """
        rest = self.near.plain[:, self.k - 1 :].var(axis=0).astype(float)
        roundness = rest.mean() ** 2 / max(np.square(rest).mean(), 1e-30) if len(rest) else 0
        looseness = np.interp(self.near.looseness, self.recipe.looseness, (0, 1))
        return float(looseness * np.interp(roundness, self.recipe.roundness, (0, 1)))

    def terms(self, labels: np.ndarray) -> dict[str, float]:
        """Each weighted term, by name.

        - ``modularity`` of the flow between rows two steps apart, which washes out the chance links
          that Leiden fits. Unlike the entropy of the sizes, it gains little from cutting one cloud.
        - ``hold``, the share of that flow which a group keeps, counts every group alike. So it
          speaks for a small, clean group, and against a few stray rows.
        - ``leak`` of the joined graph, which is near zero only at a true border.
        - ``balance`` rewards sizes that are all but equal, as by design, and no others.
        - ``likelihood`` of round Gaussians. It counts as far as there is ``doubt``, and only
          up to a gain at which the graph sees the groups too.
        """
        near, recipe, shares = self.near, self.recipe, np.bincount(labels) / len(labels)
        far, close = graphs.two_step_flows(near.walk, labels), graphs.flows(near.joined, labels)
        gain = gaussians.likelihood_gain(near.plain, labels) if self.doubt else 0.0
        return {
            "modularity": np.log(max(graphs.modularity(far), 1e-4)),
            "hold": recipe.hold_weight * np.log(graphs.holds(far) + 0.05).mean(),
            "leak": -recipe.leak_weight * np.log(graphs.leak(close) + recipe.leak_floor),
            "balance": recipe.balance_weight * evenness(shares, recipe.balance_width),
            "likelihood": recipe.likelihood_weight
            * self.doubt**2
            * np.log(np.clip(gain, 0, 1.2) + 0.05),
        }
