"""The studies' figures. They do without pyplot, so no global state is read or changed."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from dccmvc.study.trials import SCORES

MAX_LEGEND = 20


def bars(runs: pd.DataFrame, by: str) -> Figure:
    """The scores of each value of a column: their mean and deviation over the seeds."""
    figure = Figure((max(5, 2 + 1.2 * runs[by].nunique()), 3.6), layout="constrained")
    _bars(figure.subplots(), runs, by)
    return figure


def weights(by_alpha: pd.DataFrame, grid: pd.DataFrame) -> Figure:
    """The scores by α, beside the mean ACC for each β and γ."""
    figure = Figure((11, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _bars(left, by_alpha, "alpha")
    table = grid.pivot_table("ACC", "beta", "gamma")
    right.imshow(table, cmap="Blues", vmin=0, vmax=1, origin="lower", aspect="auto")
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        colour = "white" if value > 0.6 else "black"
        right.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour)
    right.set_xticks(range(table.shape[1]), [f"{value:g}" for value in table.columns])
    right.set_yticks(range(len(table)), [f"{value:g}" for value in table.index])
    right.set(xlabel="gamma", ylabel="beta", title="ACC")
    return figure


def course(
    runs: pd.DataFrame, losses: list[str], scores: list[str], points: pd.DataFrame | None
) -> Figure:
    """Mean losses and scores by epoch, above a t-SNE for each epoch in ``points``."""
    lines = 0 if points is None else -(-points["epoch"].nunique() // 4)
    figure = Figure((12, 4 + 3 * lines), layout="constrained")
    grid = figure.add_gridspec(1 + lines, 1, height_ratios=[4] + [3] * lines)
    panels = {"loss": losses} | ({"score": scores} if scores else {})
    axes = figure.add_subfigure(grid[0]).subplots(1, len(panels), squeeze=False)[0]
    for ax, (label, columns) in zip(axes, panels.items(), strict=True):
        ax.plot(runs.groupby("epoch")[columns].mean(), marker=".", markersize=3)
        ax.legend(ax.get_lines(), columns, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for end in runs.groupby("stage", sort=False)["epoch"].max().iloc[:-1]:
            ax.axvline(end + 0.5, color="grey", linestyle=":")
        ax.set(xlabel="epoch", ylabel=label)
    axes[0].set_yscale("symlog", linthresh=0.1)  # the terms differ in size, and CL is negative
    if points is not None:
        _maps(figure.add_subfigure(grid[1:]), points, lines)
    return figure


def _bars(ax: Axes, runs: pd.DataFrame, by: str) -> None:
    groups = runs.groupby(by, sort=False)[SCORES]
    means, deviations = groups.mean(), groups.std().fillna(0)
    places = np.arange(len(means))
    for i, name in enumerate(SCORES):
        ax.bar(places + (i - 1) * 0.27, means[name], 0.27, yerr=deviations[name], label=name)
    ax.set_xticks(places, [v if isinstance(v, str) else f"{v:g}" for v in means.index])
    ax.set(xlabel=by, ylim=(0, 1.05))
    ax.legend(ncols=len(SCORES), loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)


def _maps(figure: SubFigure, points: pd.DataFrame, lines: int) -> None:
    by = "class" if "class" in points else "cluster"
    codes, names = pd.factorize(points[by])
    palette = colormaps["tab10" if len(names) <= 10 else "tab20"]
    colours = np.where(codes[:, None] < 0, 0.8, palette(codes % palette.N))
    epochs = points.groupby("epoch").indices
    for i, (epoch, rows) in enumerate(epochs.items()):
        ax = figure.add_subplot(lines, min(4, len(epochs)), i + 1)
        own = points.iloc[rows]
        ax.scatter(own["x"], own["y"], s=6, c=colours[rows], linewidths=0)
        ax.set(title=f"epoch {epoch}", xticks=[], yticks=[])
    if len(names) <= MAX_LEGEND:
        marks = [ax.scatter([], [], color=palette(i)) for i in range(len(names))]
        legend = figure.legend(
            marks, ["-"] * len(names), loc="outside right center", ncols=-(-len(names) // 10)
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=str(name)[:30], parse_math=False, usetex=False)
