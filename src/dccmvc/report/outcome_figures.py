"""The clusters against what was not clustered: a table's columns, and survival."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dccmvc.errors import InputError
from dccmvc.report import style
from dccmvc.report.canvas import Target, axis
from dccmvc.report.findings import Findings
from dccmvc.report.short_names import shorten

LEVEL = 0.05
MAX_BARS = 15
MAX_CURVES, MAX_BANDS = 12, 4
MAX_STEPS, MAX_TICKS = 500, 200


def plot_associations(found: Findings, ax: Target = None) -> Axes:
    """The false discovery rates of the columns that differ most between the clusters."""
    if found.associations is None or found.associations["fdr"].isna().all():
        raise InputError("No column was tested against the clusters. Pass clinical= to gather.")
    rates = found.associations["fdr"].dropna().nsmallest(MAX_BARS)
    ax = axis(ax, height=0.9 + 0.2 * len(rates))
    colours = np.where(rates <= LEVEL, style.colour(0), style.ABSENT)
    ax.barh(range(len(rates)), -np.log10(rates.clip(lower=1e-300)), color=colours)
    ax.axvline(-np.log10(LEVEL), color="black", ls=":", lw=1, label=f"FDR = {LEVEL}")
    ax.set_yticks(range(len(rates)), shorten(rates.index), **style.plain_text())
    ax.set(xlabel="−log₁₀ FDR", ylim=(len(rates) - 0.4, -0.6))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    return ax


def plot_survival(found: Findings, ax: Target = None) -> Axes:
    """Kaplan-Meier curves of the 12 largest clusters, with confidence bands for up to 4.

    A tick on a short curve is a censored time.
    """
    if found.survival is None:
        raise InputError("Survival curves need times and events. Pass survival= to gather.")
    curves = found.survival.curves.groupby("cluster")
    sizes = curves["at_risk"].max().nlargest(MAX_CURVES).sort_index()
    ax = axis(ax, height=2.9 + 0.15 * (len(sizes) // 3))
    for i, (cluster, size) in enumerate(sizes.items()):
        own = curves.get_group(cluster)
        if len(own) <= MAX_TICKS:
            lost = own[_censored(own) > 0]
            ax.scatter(
                lost["time"], lost["survival"], 25, style.colour(cluster), marker="|", lw=0.7
            )
        own = own.iloc[np.linspace(0, len(own) - 1, min(len(own), MAX_STEPS)).astype(int)]
        time = np.r_[0, own["time"]]
        share, low, high = (np.r_[1, own[name]] for name in ("survival", "lower", "upper"))
        look: dict[str, Any] = {"color": style.colour(cluster), "ls": style.DASHES[i % 4]}
        ax.step(time, share, where="post", label=f"{cluster} (n = {size:,.0f})", **look)
        if len(sizes) <= MAX_BANDS:
            ax.fill_between(time, low, high, step="post", color=look["color"], alpha=0.12, lw=0)
    ax.set(xlabel="time", ylabel="share without the event", xlim=(0, None), ylim=(0, 1.03))
    ax.spines[["top", "right"]].set_visible(False)
    title = f"Clusters; log-rank p {style.p_value(found.survival.p_value, '= ')}"
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 1}
    ax.legend(title=title, ncols=3, frameon=False, fontsize=8, **place)
    return ax


def _censored(curve: pd.DataFrame) -> pd.Series:
    """How many leave at each time without the event.

    >>> curve = pd.DataFrame({"at_risk": [4, 4, 3, 1], "survival": [1, 0.75, 0.5, 0.5]})
    >>> _censored(curve).tolist()
    [0.0, 0.0, 1.0, 1.0]
    """
    stay = curve["at_risk"] * curve["survival"] / curve["survival"].shift(fill_value=1)
    return stay.round() - curve["at_risk"].shift(-1, fill_value=0)
