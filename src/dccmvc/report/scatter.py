"""The map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.ndimage import uniform_filter

from dccmvc.report import style
from dccmvc.report.canvas import Target, axis
from dccmvc.report.findings import Findings

MAP_POINTS = 6_000
MARGIN = 0.05
CELL = 2.0  # points; the grid on which numbers are placed
HIDING = 400.0  # covering a whole cluster costs as much as standing this many points away


def drawn_rows(found: Findings) -> dict[int, np.ndarray]:
    """The positions in ``samples`` of each cluster's marks, in the order of drawing."""
    share, drawn = min(1, MAP_POINTS / len(found.samples)), {}
    groups = found.samples.groupby("cluster").indices
    for cluster in sorted(groups, key=lambda own: -len(groups[own])):  # the small lie on top
        rows = groups[cluster]
        count = min(len(rows), max(50, int(share * len(rows))))
        drawn[int(cluster)] = rows[np.linspace(0, len(rows) - 1, count).astype(int)]
    return drawn


def plot_map(found: Findings, ax: Target = None) -> Axes:
    """A map of neighbours, which the clusters had no say in, coloured and numbered by cluster."""
    side = float(np.clip(0.65 * np.sqrt(len(found.clusters)), 5, 7))
    ax, places = axis(ax, side, 0.9 * side), found.samples[["x", "y"]].to_numpy()
    marks = {cluster: places[rows] for cluster, rows in drawn_rows(found).items()}
    size = np.clip(150 / np.sqrt(sum(map(len, marks.values()))), 2.4, 6)
    for cluster, own in marks.items():
        look: dict[str, Any] = {"color": style.colour(cluster), "ms": size, "mew": 0, "alpha": 0.8}
        ax.plot(*own.T, style.shape(cluster)[0], gid=f"cluster-{cluster}", **look)

    room = 72 / ax.figure.dpi * np.array(ax.bbox.size)
    low, high = places.min(axis=0), places.max(axis=0)
    unit = max((high - low) / room) / (1 - 2 * MARGIN) or 1.0  # of the map, in a point
    origin = (low + high - unit * room) / 2
    font = 10 if len(marks) <= 30 else 8
    numbers = _numbers({c: (own - origin) / unit for c, own in marks.items()}, room, font, size)
    for cluster, (place, _) in sorted(numbers.items()):
        x, y = origin + unit * place
        look = {"ha": "center", "va": "center_baseline", "weight": "bold", "size": font}
        ax.text(x, y, str(cluster), gid=f"number-{cluster}", **look)
    lines = [origin + unit * line for _, line in numbers.values() if line is not None]
    ax.add_collection(LineCollection(lines, colors="#333333", linewidths=0.5, gid="pointers"))
    ax.set(xlim=origin[0] + [0, unit * room[0]], ylim=origin[1] + [0, unit * room[1]], aspect=1)
    ax.set_axis_off()
    return ax


def _numbers(
    marks: dict[int, np.ndarray], room: np.ndarray, font: float, size: float
) -> dict[int, tuple[np.ndarray, np.ndarray | None]]:
    """Each number's place in points, and a line to its cluster where it could be mistaken.

    A number stands near its cluster's middle, where it covers the least share of any cluster.
    """
    every, counts = np.vstack(list(marks.values())), [len(own) for own in marks.values()]
    owners = np.repeat(list(marks), counts)
    edges = [np.arange(0, side + CELL, CELL) for side in room]
    x, y = (own[:-1] + CELL / 2 for own in edges)
    box = font * np.array([0.72 * len(str(max(marks))), 0.9])
    cells = 2 * np.ceil((box + size) / CELL / 2).astype(int) + 1
    shares = np.histogramdd(every, edges, weights=np.repeat(1 / np.array(counts), counts))[0]
    cost = HIDING * cells.prod() * uniform_filter(shares, cells, mode="constant")
    cost[np.minimum(x, room[0] - x) < box[0] / 2] = np.inf
    cost[:, np.minimum(y, room[1] - y) < box[1] / 2 + 1] = np.inf
    found = {}
    for cluster, own in reversed(marks.items()):
        middle = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
        total = cost + np.hypot(x[:, None] - middle[0], y - middle[1])
        i, j = np.unravel_index(total.argmin(), total.shape)
        place = np.array([x[i], y[j]])
        cost[np.ix_(abs(x - x[i]) < box[0] + 3, abs(y - y[j]) < box[1] + 2)] += HIDING
        away = np.linalg.norm(every - place, axis=1)
        spread = np.linalg.norm(own - middle, axis=1)
        core = own[spread <= 2 * np.median(spread)] - place  # a line does not point to a stray
        way, line = core[np.linalg.norm(core, axis=1).argmin()], None
        nearest = np.linalg.norm(way)
        if nearest > 2 * font or (away[owners != cluster] < 2 * nearest).any():
            line = place + np.outer([1 / max(1, *(2 * abs(way) / box)), 1], way)
        found[cluster] = place, line
    return found
