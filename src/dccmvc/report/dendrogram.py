"""The tree, down to its finest level."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dccmvc.errors import InputError
from dccmvc.report import style
from dccmvc.report.canvas import Target, axis
from dccmvc.report.findings import Findings


def level_counts(tree: pd.DataFrame) -> dict[str, int]:
    """The number of groups at each level."""
    return {name: int(own.count()) for name, own in tree.filter(like="level_").items()}


def splits(found: Findings) -> pd.DataFrame:
    """The nodes that divide above the finest level, in order, with their ``parts`` and sizes."""
    if (tree := found.tree) is None:
        return pd.DataFrame()
    table = tree[tree["splits_at"].between(2, max(level_counts(tree).values()))]
    children = tree.groupby("parent").groups
    parts = [children[node].tolist() for node in table.index]
    sizes = [[tree.at[node, "size"] for node in own] for own in parts]
    return table.assign(parts=parts, sizes=sizes).sort_values("splits_at")


def plot_tree(found: Findings, ax: Target = None) -> Axes:
    """Each split at the number of groups that it makes, filled where a valley supports it."""
    if (tree := found.tree) is None or (table := splits(found)).empty:
        raise InputError("This model has no split, so there is no tree to draw.")
    counts = level_counts(tree)
    finest = list(counts)[-1]
    chosen = next((name for name in counts if counts[name] == len(found.clusters)), finest)
    order, cluster = [table.index[0]], tree[chosen].dropna().to_dict()
    for node, parts in table["parts"].items():
        order[order.index(node) : order.index(node) + 1] = parts
        cluster |= dict.fromkeys(parts if node in cluster else [], cluster.get(node))
    font = 8 if len(order) <= 40 else 6.5
    ax = axis(ax, height=min(16, max(2, 1.1 + 0.019 * font * len(order))))

    end = 1.12 * (len(order) + 0.5)
    x, y = dict.fromkeys(order, end), {node: float(i) for i, node in enumerate(order)}
    lines, colours = [], []
    for node, parts in table["parts"][::-1].items():
        x[node], y[node] = table.at[node, "splits_at"], (y[parts[0]] + y[parts[1]]) / 2
        for part in parts:
            lines.append([(x[node], y[node]), (x[node], y[part]), (x[part], y[part])])
            colours.append(style.colour(cluster[part]) if part in cluster else "#888888")
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.2))
    for is_supported, name, fill in ((True, "a valley", "black"), (False, "no valley", "white")):
        nodes = table.index[table["is_supported"] == is_supported]
        places = [x[node] for node in nodes], [y[node] for node in nodes]
        ax.plot(*places, "ko", mfc=fill, ms=0.6 * font, mew=0.8, label=name)
    cuts = np.array(list(counts.values())) + 0.5
    ax.vlines(cuts, -1, len(order), "#aaaaaa", ":", lw=0.9, zorder=0, label="a level")
    gap = (end / 1.85) ** 0.015
    for node in order:
        part = f", part {tree.at[node, finest]}" * (chosen != finest)
        text = f"cluster {cluster.get(node)}{part} (n = {tree.at[node, 'size']:,})"
        ax.text(gap * end, y[node], text, size=font, va="center_baseline")
    ticks = [k for k in (2, 3, 5, 10, 20, 50, 100, 200, 500) if k <= len(order)]
    ax.set(xscale="log", xlim=(1.85, end), ylim=(len(order) - 0.3, -0.7), yticks=[])
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    ax.set_xlabel("number of groups")
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, columnspacing=0.8)
    return ax
