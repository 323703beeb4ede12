"""The ways to colour the map. Each is a legend, and for each mark an entry of it."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from dccmvc.report import style
from dccmvc.report.findings import SURE_FROM, Findings
from dccmvc.report.short_names import ON_PAGE, shorten

MAX_COLUMNS = 60  # of a clinical table
MAX_LEVELS = 120  # rarer ones are pooled
FEW_NUMBERS = 6  # so many different numbers are shown as categories
HEADINGS = {"batch": "Batches", "truth": "True labels", "clinical": "Clinical"}


def colourings(found: Findings, marks: np.ndarray) -> list[dict[str, Any]]:
    """For the ``samples`` at these positions; by cluster first."""
    results, k = found.assignments.iloc[found.rows[marks]], len(found.clusters)
    shapes = {"shapes": [style.shape(cluster)[1] for cluster in range(k)]}
    ways = [("Result", "cluster", _groups(results["cluster"], k) | shapes)]
    for name, own in results.filter(like="level_").items():
        if (count := int(found.assignments[name].max()) + 1) != k:
            ways.append(
                ("Result", f"{name.replace('_', ' ')}: {count} groups", _groups(own, count))
            )
    edges = [0.5, SURE_FROM, 0.95]
    ways.append(("Result", "confidence", _steps(results["confidence"], edges, "{:.0%}")))
    for heading, table in found.annotations.items():
        order = np.arange(table.shape[1])
        if heading == "clinical" and found.associations is not None:
            tests = found.associations.reset_index(drop=True)
            order = tests["fdr"].dropna().nsmallest(MAX_COLUMNS).index.sort_values()
        for j, name in zip(order, shorten(table.columns[order], ON_PAGE), strict=True):
            column = table.iloc[marks, j]
            scale = _scale(column) if heading == "clinical" else None
            ways.append((HEADINGS[heading], name, scale or _categories(column)))
    return [{"heading": heading, "name": name, **way} for heading, name, way in ways]


def _way(codes: Any, names: list[str], colours: list[str]) -> dict[str, Any]:
    codes = np.asarray(codes)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(names), codes)
        names, colours = [*names, "not known"], [*colours, style.ABSENT]
    return {"codes": codes.tolist(), "names": names, "colours": colours}


def _groups(codes: pd.Series, count: int) -> dict[str, Any]:
    return _way(codes, [*map(str, range(count))], [*map(style.colour, range(count))])


def _steps(values: pd.Series, edges: list[float], form: str) -> dict[str, Any]:
    ends = [*map(form.format, edges)]
    names = [f"under {ends[0]}", *(f"{a} to {b}" for a, b in pairwise(ends)), f"{ends[-1]} or more"]
    colours = [*map(to_hex, colormaps["viridis"](np.linspace(0, 0.9, len(names))))]
    return _way(np.where(values.isna(), -1, np.digitize(values, edges)), names, colours)


def _scale(column: pd.Series) -> dict[str, Any] | None:
    """Round steps over most of a column's numbers; None if it holds words or few values."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bmM":
        return None
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    if numbers.nunique() <= FEW_NUMBERS or numbers.count() < 0.5 * column.count():
        return None
    low, high = numbers.quantile([0.02, 0.98])
    low, high = (low, high) if low < high else (numbers.min(), numbers.max())
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(low, high)
    return _steps(numbers, [tick for tick in ticks if low < tick <= high], "{:.10g}")


def _categories(column: pd.Series) -> dict[str, Any]:
    codes, levels = pd.factorize(column.to_numpy(object))
    names = [f"{own:.10g}" if isinstance(own, float) else str(own) for own in levels]
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LEVELS]
    numbers = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce").fillna(np.inf)
    kept = sorted(commonest, key=lambda i: (numbers[i], names[i]))
    places = np.r_[np.full(len(levels), len(kept)), -1]
    places[kept] = np.arange(len(kept))
    shown, colours = shorten([names[i] for i in kept]), [*map(style.colour, range(len(kept)))]
    if len(kept) < len(levels):
        shown, colours = [*shown, "others"], [*colours, "#999999"]
    return _way(places[codes], shown, colours)
