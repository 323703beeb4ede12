"""The figures. Each draws ``Findings`` on the axis it is given, and returns that axis."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dccmvc.errors import InputError
from dccmvc.report import style
from dccmvc.report.findings import Findings

MAP_POINTS = 6_000
DASHES = ["-", "--", "-.", ":"]


def plot_map(found: Findings, ax: Axes) -> Axes:
    """The samples by cluster. It is a diagram: clusters are drawn apart even where they touch."""
    share = min(1, MAP_POINTS / len(found.samples))
    size = np.clip(150 / np.sqrt(share * len(found.samples)), 2.2, 6)
    for cluster, rows in found.samples.groupby("cluster"):
        places = rows[["x", "y"]].to_numpy()
        shown = np.linspace(0, len(rows) - 1, min(len(rows), max(50, int(share * len(rows)))))
        colour, marker = style.colour(cluster), style.shape(cluster)[0]
        ax.plot(*places[shown.astype(int)].T, marker, color=colour, ms=size, mew=0, alpha=0.75)
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}
        x, y = np.median(places, axis=0)
        ax.text(x, y, str(cluster), ha="center", va="center", weight="bold", bbox=box)
    ax.set_aspect("equal", "datalim")
    ax.margins(0.03)
    ax.set_axis_off()
    return ax


def plot_sizes(found: Findings, ax: Axes) -> Axes:
    """Each cluster's size, split into its sure and unsure samples."""
    table = found.clusters
    sure = table["size"] - table["unsure"]
    ax.bar(table.index, sure, color=style.colour(0), label="sure")
    ax.bar(
        table.index, table["unsure"], bottom=sure, color=style.colour(1), hatch="//", label="unsure"
    )
    ax.legend()
    return _label(ax, "cluster", "samples")


def plot_markers(found: Findings, ax: Axes) -> Axes:
    """The marker heat map: effects beyond one standard deviation also carry their sign."""
    if found.effects.empty:
        raise InputError("No feature marks a cluster, so there is no heat map to draw.")
    names = (f"{view}: {feature}" for view, feature in found.effects.index)
    limits = -style.EFFECT_LIMIT, style.EFFECT_LIMIT
    effects = found.effects.to_numpy()
    _heat_map(ax, effects, names, style.SIGNED, limits, "effect size")
    for sign, marker in ((1, "+"), (-1, "_")):
        for colour, low, high in (("black", 1, 2), ("white", 2, np.inf)):
            rows, columns = np.nonzero((low <= sign * effects) & (sign * effects < high))
            ax.plot(columns, rows, marker, color=colour, ms=5)
    return ax


def plot_confusion(found: Findings, ax: Axes) -> Axes:
    """The share of each true class that is in each cluster."""
    if found.confusion is None:
        raise InputError("A confusion matrix needs true labels. Pass truth= to gather.")
    shares = class_shares(found.confusion.to_numpy())
    return _heat_map(ax, shares, found.confusion.index, style.COUNTED, (0, 1), "share of class")


def plot_views(found: Findings, ax: Axes) -> Axes:
    """The shares of each view's variance as bars, with its weight and agreement as marks."""
    table, places, left = found.views, np.arange(len(found.views)), np.zeros(len(found.views))
    for part, colour in style.SHARES.items():
        ax.barh(places, table[part], left=left, color=colour, label=part)
        left = left + table[part].to_numpy()
    for part, marker in (("weight", "kx"), ("agreement", "ko")):
        ax.plot(table[part], places, marker, fillstyle="none", label=part)
    ax.set_yticks(places, [*map(style.shorten, table.index)], **style.plain_text())
    ax.set(xlim=(0, 1.03), ylim=(len(table) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax


def plot_k_evidence(found: Findings, ax: Axes) -> Axes:
    """The score of each number of clusters that was weighed."""
    if found.k_evidence is None or found.k_evidence.empty:
        raise InputError("No number of clusters was weighed for this model.")
    best = int(found.k_evidence["score"].idxmax())
    scores = found.k_evidence["score"].loc[: max(20, 3 * best)]
    ax.plot(scores.index, scores, ".-", color=style.colour(0))
    ax.plot(best, scores[best], "ko", ms=11, fillstyle="none")
    ax.annotate(f"best: {best}", (best, scores[best]), (8, 7), textcoords="offset points")
    ax.margins(y=0.15)
    return _label(ax, "number of clusters", "score")


def plot_losses(found: Findings, ax: Axes) -> Axes:
    """Each loss term by step, with a line where a stage begins."""
    stages = found.history["stage"]
    terms = found.history.drop(columns=["stage", "total"]).dropna(axis=1, how="all")
    for i, (name, values) in enumerate(terms.items()):
        ax.plot(values.index, values, DASHES[i % 4], color=style.colour(i), lw=1.3, label=name)
    for step in stages.drop_duplicates().index[1:]:
        ax.axvline(step, color="#999999", lw=0.6)
    ax.set_yscale("symlog", linthresh=1)
    ax.yaxis.set_major_formatter("{x:g}")
    if len(terms.columns):
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return _label(ax, "step", "loss")


def class_shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)


def _heat_map(
    ax: Axes,
    values: np.ndarray,
    names: Iterable[str],
    scale: str,
    limits: tuple[float, float],
    unit: str,
) -> Axes:
    image = ax.imshow(values, scale, aspect="auto", interpolation="nearest", clim=limits)
    ax.figure.colorbar(image, ax=ax, label=unit)
    ax.set_yticks(range(len(values)), [*map(style.shorten, names)], **style.plain_text())
    return _label(ax, "cluster", "")


def _label(ax: Axes, x: str, y: str) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel=x, ylabel=y)
    return ax
