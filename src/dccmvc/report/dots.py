"""The dot plot of markers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dccmvc.errors import InputError, examples
from dccmvc.report import style
from dccmvc.report.canvas import WIDTH, Target, axis
from dccmvc.report.findings import Findings
from dccmvc.report.short_names import shorten

ROWS = 36  # shared among the clusters; each gets at least one
PANEL_CLUSTERS = 20
PANELS_BY_VIEW = 6
DOT = 9.5  # points across, for a share of 1


def panels(found: Findings) -> list[tuple[str | None, list[int]]]:
    """The view and clusters of dot plots that each fit a phone. Many views share a plot."""
    k, markers = len(found.clusters), found.markers
    blocks = [own.tolist() for own in np.array_split(np.arange(k), -(-k // PANEL_CLUSTERS))]
    views = [view for view in found.views.index if (markers["view"] == view).any()]
    views = views if len(views) * len(blocks) <= PANELS_BY_VIEW else [None]
    return [(v, own) for v in views for own in blocks if len(_features(markers, v, own))]


def plot_markers(
    found: Findings,
    ax: Target = None,
    *,
    view: str | None = None,
    clusters: Sequence[int] | None = None,
) -> Axes:
    """A dot plot of what is highest in each cluster, in one ``view`` or all.

    Colour is the effect size, and area the share of the cluster's values that are not zero.
    """
    if view is not None and view not in found.views.index:
        raise InputError(f"There is no view {view!r}, only {examples(found.views.index, 8)}.")
    clusters = list(found.clusters.index if clusters is None else clusters)
    if unknown := [own for own in clusters if own not in found.clusters.index]:
        raise InputError(f"There is no cluster {examples(unknown)}.")
    if not len(rows := _features(found.markers, view, clusters)):
        raise InputError("No feature marks a cluster, so there is no dot plot to draw.")
    effects, shares = (t.loc[rows, clusters].to_numpy() for t in (found.effects, found.shares))
    names = shorten(rows.get_level_values("feature"))
    if view is None and len(found.views) > 1:
        views = shorten(rows.get_level_values("view"), 14)
        names = [f"{own}: {name}" for own, name in zip(views, names, strict=True)]
    width = max(WIDTH, 0.3 + 0.16 * len(clusters) + 0.075 * max(map(len, names)))
    ax = axis(ax, width, 1.45 + 0.165 * len(rows))

    y, x = np.nonzero(np.isfinite(effects))
    look: dict[str, Any] = {"cmap": style.SIGNED, "edgecolors": "#777777", "linewidths": 0.3}
    areas = DOT**2 * np.nan_to_num(shares[y, x], nan=1).clip(0.02, 1)
    dots = ax.scatter(x, y, areas, effects[y, x], **look)
    dots.set_clim(-style.EFFECT_LIMIT, style.EFFECT_LIMIT)
    ax.set_yticks(range(len(rows)), names, size=8, **style.plain_text())
    turn = 90 if len(clusters) > 12 and max(clusters) > 9 else 0
    ax.set_xticks(range(len(clusters)), map(str, clusters), size=8, rotation=turn)
    ax.set(xlim=(-0.6, len(clusters) - 0.4), ylim=(len(rows) - 0.4, -0.6), xlabel="cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_color(style.ABSENT)
    bar = ax.figure.colorbar(dots, ax=ax, location="bottom", shrink=0.6, aspect=25, pad=0.02)
    bar.set_ticks([-style.EFFECT_LIMIT, 0, style.EFFECT_LIMIT])
    bar.set_label("effect size")
    if (shares < 0.95).any():
        steps = [0.1, 0.5, 1]
        keys = [Line2D([], [], ls="", marker="o", ms=DOT * s**0.5, color="#999999") for s in steps]
        texts = ["10%", "50%", "100% not zero"]
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        place |= {"handletextpad": 0, "columnspacing": 0.4}
        ax.legend(keys, texts, ncols=3, frameon=False, fontsize=8, **place)
    return ax


def _features(markers: pd.DataFrame, view: str | None, clusters: list[int]) -> pd.MultiIndex:
    """Each cluster's best of each view, then its second best, and so on; what is low comes last."""
    own = markers[markers["cluster"].isin(clusters) & ((markers["view"] == view) | (view is None))]
    rank = own.groupby(["cluster", "view"]).cumcount()
    own = own.iloc[np.lexsort((-own["effect"].abs(), rank, own["effect"] < 0, own["cluster"]))]
    is_wanted = (own["effect"] > 0) | ~own["cluster"].isin(own["cluster"][own["effect"] > 0])
    each = max(1, ROWS // max(1, len(clusters)))
    best = own[is_wanted].groupby("cluster").head(each)
    return pd.MultiIndex.from_frame(best[["view", "feature"]]).unique()
