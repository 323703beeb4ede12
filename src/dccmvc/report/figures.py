"""The plain charts. Like all figures, each draws ``Findings`` and returns its axis."""

import numpy as np
from matplotlib.axes import Axes

from dccmvc.errors import InputError
from dccmvc.report import style
from dccmvc.report.canvas import WIDTH, Target, axis, label
from dccmvc.report.findings import Findings
from dccmvc.report.short_names import shorten


def plot_sizes(found: Findings, ax: Target = None) -> Axes:
    """Each cluster's size, split into its sure and unsure samples."""
    ax, table = axis(ax), found.clusters
    sure = table["size"] - table["unsure"]
    ax.bar(table.index, sure, color=style.colour(0), label="sure")
    ax.bar(
        table.index, table["unsure"], bottom=sure, color=style.colour(1), hatch="//", label="unsure"
    )
    ax.legend()
    return label(ax, "cluster", "samples")


def plot_confusion(found: Findings, ax: Target = None) -> Axes:
    """The share of each true class that is in each cluster."""
    if found.confusion is None:
        raise InputError("A confusion matrix needs true labels. Pass truth= to gather.")
    shares = class_shares(found.confusion.to_numpy())
    ax = axis(ax, max(WIDTH, 3 + 0.08 * shares.shape[1]), max(2.5, 0.8 + 0.15 * len(shares)))
    image = ax.imshow(shares, style.COUNTED, aspect="auto", interpolation="none", clim=(0, 1))
    ax.figure.colorbar(image, ax=ax, label="share of class")
    ax.set_yticks(range(len(shares)), shorten(found.confusion.index), **style.plain_text())
    return label(ax, "cluster", "")


def plot_views(found: Findings, ax: Target = None) -> Axes:
    """The shares of each view's variance as bars, with its weight and agreement as marks."""
    table, places, left = found.views, np.arange(len(found.views)), np.zeros(len(found.views))
    ax = axis(ax, 6, 1 + 0.3 * len(table))
    for part, colour in style.SHARES.items():
        ax.barh(places, table[part], left=left, color=colour, label=part)
        left = left + table[part].to_numpy()
    for part, marker in (("weight", "kx"), ("agreement", "ko")):
        ax.plot(table[part], places, marker, fillstyle="none", label=part)
    ax.set_yticks(places, shorten(table.index), **style.plain_text())
    ax.set(xlim=(0, 1.03), ylim=(len(table) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax


def plot_k_evidence(found: Findings, ax: Target = None) -> Axes:
    """The score of each number of clusters that was weighed."""
    if found.k_evidence is None or found.k_evidence.empty:
        raise InputError("No number of clusters was weighed for this model.")
    ax, best = axis(ax), int(found.k_evidence["score"].idxmax())
    scores = found.k_evidence["score"].loc[: max(20, 3 * best)]
    ax.plot(scores.index, scores, ".-", color=style.colour(0))
    ax.plot(best, scores[best], "ko", ms=11, fillstyle="none")
    ax.annotate(
        f"best: {best}", (best, scores[best]), (0, 8), textcoords="offset points", ha="center"
    )
    ax.margins(0.08, 0.15)
    return label(ax, "number of clusters", "score")


def plot_losses(found: Findings, ax: Target = None) -> Axes:
    """Each loss term by step, with a line where a stage begins."""
    ax, stages = axis(ax), found.history["stage"]
    terms = found.history.drop(columns=["stage", "total"]).dropna(axis=1, how="all")
    for i, (name, values) in enumerate(terms.items()):
        ax.plot(
            values.index, values, style.DASHES[i % 4], color=style.colour(i), lw=1.3, label=name
        )
    for step in stages.drop_duplicates().index[1:]:
        ax.axvline(step, color="#999999", lw=0.6)
    ax.set_yscale("symlog", linthresh=1)
    ax.yaxis.set_major_formatter("{x:g}")
    if len(terms.columns):
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return label(ax, "step", "loss")


def class_shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)
