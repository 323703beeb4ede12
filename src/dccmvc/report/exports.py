"""The figures and tables that a result has, and their files."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from dccmvc.errors import InputError, examples
from dccmvc.io import replacing, write_table
from dccmvc.report import dendrogram, dots, figures, outcome_figures, scatter
from dccmvc.report.canvas import as_svg, house_style
from dccmvc.report.findings import Findings

Plot = Callable[[Findings, Figure], Axes]


def marker_plots(found: Findings) -> dict[str, Any]:
    """The dot plots by the names of their files, with the view and clusters as ``keywords``."""
    plots, views = {}, list(found.views.index)
    plain = [re.sub(r"[^a-z0-9]+", "_", view.lower()).strip("_")[:40] for view in views]
    if len(set(plain) - {""}) < len(views):
        plain = [f"view{i + 1}" for i in range(len(views))]
    for view, clusters in dots.panels(found):
        name = "markers" if view is None else f"markers_{plain[views.index(view)]}"
        name += f"_{clusters[0]}-{clusters[-1]}" * (len(clusters) < len(found.clusters))
        plots[name] = partial(dots.plot_markers, view=view, clusters=clusters)
    return plots


def all_plots(found: Findings) -> dict[str, Plot]:
    """Those that there is something to draw for, by the names of their files."""
    tested = found.associations is not None and found.associations["fdr"].notna().any()
    weighed = found.k_evidence is not None and not found.k_evidence.empty
    plots: dict[str, tuple[Plot, bool]] = {
        "map": (scatter.plot_map, True),
        "sizes": (figures.plot_sizes, True),
        "tree": (dendrogram.plot_tree, not dendrogram.splits(found).empty),
        "views": (figures.plot_views, True),
        "confusion": (figures.plot_confusion, found.confusion is not None),
        "associations": (outcome_figures.plot_associations, tested),
        "survival": (outcome_figures.plot_survival, found.survival is not None),
        "k_evidence": (figures.plot_k_evidence, weighed),
        "losses": (figures.plot_losses, True),
    }
    return {name: plot for name, (plot, exists) in plots.items() if exists} | marker_plots(found)


def all_tables(found: Findings) -> dict[str, pd.DataFrame]:
    tables = {
        "sizes": found.clusters,
        "map": found.samples.rename_axis([own or "id" for own in found.samples.index.names]),
        "markers": found.markers,
        "tree": found.tree,
        "views": found.views,
        "confusion": None if found.confusion is None else found.confusion.rename_axis("class"),
        "batch_mixing": found.batch_mixing,
        "associations": found.associations,
        "survival": found.survival and found.survival.table,
        "survival_curves": found.survival and found.survival.curves,
        "k_evidence": found.k_evidence,
        "losses": found.history,
    }
    return {name: table for name, table in tables.items() if table is not None}


def save_figures(
    found: Findings, folder: str | os.PathLike[str], formats: Sequence[str] = ("svg", "pdf")
) -> list[Path]:
    """Write each figure in each format, such as ``map.svg``, and give the paths."""
    formats, paths = [formats] if isinstance(formats, str) else formats, []
    if unknown := [own for own in formats if own not in FigureCanvasBase.get_supported_filetypes()]:
        raise InputError(f"A figure cannot be written as {examples(unknown)}. Use svg, pdf or png.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    with house_style():
        for name, plot in all_plots(found).items():
            plot(found, figure := Figure())
            for ending in formats:
                paths.append(Path(folder, f"{name}.{ending}"))
                with replacing(paths[-1]) as temporary:
                    if ending == "svg":
                        temporary.write_text(as_svg(figure), "utf-8")
                    else:
                        figure.savefig(temporary, format=ending, dpi=300)
    return paths


def save_tables(found: Findings, folder: str | os.PathLike[str]) -> list[Path]:
    """Write each table as CSV, such as ``markers.csv``, and give the paths."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    tables = {Path(folder, f"{name}.csv"): table for name, table in all_tables(found).items()}
    for path, table in tables.items():
        write_table(table, path)
    return list(tables)
