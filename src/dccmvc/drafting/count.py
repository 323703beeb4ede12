"""How many groups there are, and whether there are any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dccmvc.drafting import graphs, partitions
from dccmvc.drafting.linkage import ByFlow, merges
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.drafting.weights import clumpiness
from dccmvc.matrices import spaced
from dccmvc.preprocessing.pca import principal_axes

MAX_AUTO = 150
BASIS_GROUPS = 200  # the spectrum is sought among this many groups at most
FINE_RESOLUTION = 20.0
CLEAR_STEP = 0.6  # cuts through one cloud step by about half of this at most
CLEAR_FROM = 0.1
BOX_KURTOSIS = -0.45  # a Gaussian has 0, uniform noise -1.2, and its square root -0.6
FEW_COLUMNS = 3  # up to here, the kurtosis is too noisy to rule a uniform cloud out


@dataclass(frozen=True)
class Count:
    """The number of groups with the best score.

    Attributes:
        evidence: For each K that was weighed, its ``modularity``, ``step``, ``eigengap`` and the
            ``score`` that they add up to.
        is_clear: Whether that K has a large step, or the data is clumpier than one cloud.
    """

    k: int
    evidence: pd.DataFrame
    is_clear: bool


def auto_neighbour_count(n_rows: int, most: int) -> int:
    return min(most, max(5, int(np.sqrt(n_rows) / 3)))


def count_groups(near: Neighbourhoods, complementary: bool, rng: np.random.Generator) -> Count:
    """Cut the graph finely, join the pieces pair by pair, and score each K on the way.

    Modularity alone splits large groups and joins small ones. So a K also earns from its step: the
    pair joined just before was tightly linked, while the pair that would be next is not. A gap in
    the graph's spectrum counts a little too. Complementary views are judged on the joined graph
    alone, since each view's own graph links the groups that it cannot tell apart.
    """
    graph = near.joined if complementary else near.mixed
    fine = partitions.leiden(graph, min(FINE_RESOLUTION, len(near.plain) / 8), rng)
    table, rows = graphs.flows(graph, fine), {}
    basis = fine
    for owner in merges(ByFlow(table, "average")):
        if (k := int(owner.max()) + 1) >= BASIS_GROUPS:
            basis = owner[fine]
        if 2 <= k <= MAX_AUTO + 1:
            members = partitions.one_hot(owner)
            joined = members.T @ table @ members
            sizes = joined.sum(axis=1)
            links = joined / np.outer(sizes, sizes)
            np.fill_diagonal(links, 0)
            rows[k] = joined.trace() - 0.7 * sizes @ sizes, np.log(links.max() + 0.2)
    evidence = pd.DataFrame.from_dict(rows, "index", float, ["modularity", "step"]).sort_index()
    evidence["step"] = (evidence["step"].shift(-1) - evidence["step"]).fillna(0)
    gaps = pd.Series(-np.diff(partitions.spectrum(graph, basis)[0]))
    evidence["eigengap"] = gaps.reindex(evidence.index - 1, fill_value=0).to_numpy(float)
    evidence["score"] = (
        evidence["modularity"] + 0.4 * evidence["step"] + 0.03 * np.log(evidence["eigengap"] + 1e-3)
    )
    evidence = evidence.loc[:MAX_AUTO].rename_axis("k")
    if evidence.empty:
        return Count(1, evidence, False)
    k = int(evidence["score"].idxmax())
    return Count(k, evidence, bool(evidence["step"][k] > CLEAR_STEP) or has_clear_groups(near, rng))


def has_clear_groups(near: Neighbourhoods, rng: np.random.Generator) -> bool:
    """Whether the rows are clumpier than a Gaussian cloud and, if they lack tails, a uniform one.

    Rows with every view are judged where there are enough, since filled views clump by themselves.
    """
    complete = np.asarray(near.present.all(axis=0))
    points = near.plain[complete] if complete.sum() >= max(30, len(complete) / 20) else near.plain
    points = points[spaced(len(points), 1000)]
    leading = _leading(points)
    found = clumpiness(leading, rng)
    if found < CLEAR_FROM + 1 / np.sqrt(len(points)):
        return False
    if leading.shape[1] > FEW_COLUMNS and _kurtosis(leading) > BOX_KURTOSIS:
        return True
    boxes = (rng.random((3, *points.shape), np.float32) - 0.5) * points.std(axis=0)
    return found > max(clumpiness(_leading(box), rng) for box in boxes) + CLEAR_FROM


def _leading(points: np.ndarray) -> np.ndarray:
    points = points - points.mean(axis=0)
    return points @ principal_axes(points, 12)


def _kurtosis(components: np.ndarray) -> float:
    """Mardia's excess kurtosis over the number of columns, of centred, uncorrelated columns."""
    spread = components.std(axis=0)
    used = spread > 1e-3 * spread.max()
    n, d = len(components), int(used.sum())
    radii = np.square(components[:, used] / spread[used]).sum(axis=1)
    return float(np.square(radii).mean() / d - (d + 2) * (n - 1) / (n + 1))
