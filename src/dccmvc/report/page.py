"""Fill the page's templates and write them as one file."""

from __future__ import annotations

import base64
import hashlib
import os
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dccmvc.errors import InputError
from dccmvc.io import replacing, write_table
from dccmvc.report import dendrogram, exports, figures, lookup, outcome_figures, scatter, style
from dccmvc.report.canvas import as_svg, house_style
from dccmvc.report.colourings import MAX_COLUMNS, colourings
from dccmvc.report.findings import SURE_FROM, Findings, gather
from dccmvc.report.folders import without_folders
from dccmvc.report.short_names import ON_PAGE, shorten
from dccmvc.views import Batch

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC

LEAST_SURE = 10
MARKER_VIEWS, LISTED_MARKERS = 4, 3  # in a row of the clusters' table
MAX_DOT_PLOTS = 8
MAX_CSV_CELLS = 60_000
AS_TABLES = "sizes", "views", "confusion"  # the page shows these figures' numbers instead


def write_report(
    model: DCCMVC,
    data: Any,
    path: str | os.PathLike[str],
    *,
    truth: ArrayLike | None = None,
    batch: Batch = None,
    clinical: pd.DataFrame | None = None,
    survival: tuple[Any, Any] | None = None,
    command: Sequence[str] = (),
) -> None:
    """Write one offline HTML page about a fit, whole or not at all.

    The arguments are as for ``gather``, whose ``Findings`` may stand for ``data``. ``command``
    holds the words of a command line that repeats the run. The page shows it as it is, and then
    points to commands in place of methods.
    """
    given: dict[str, Any] = {"truth": truth, "batch": batch, "clinical": clinical}
    given["survival"] = survival
    if not isinstance(data, Findings):
        data = gather(model, data, **given)
    elif late := [name for name, value in given.items() if value is not None]:
        raise InputError(f"These findings are already gathered. Pass {late[0]}= to gather.")
    page = _render(data, command)
    with replacing(Path(path)) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _render(found: Findings, command: Sequence[str]) -> str:
    plots, marker_plots = exports.all_plots(found), exports.marker_plots(found)
    left_out = {"map", *AS_TABLES, *list(marker_plots)[MAX_DOT_PLOTS:]}
    with house_style():
        ax = scatter.plot_map(found, figure := Figure())
        svg = as_svg(figure)
        images = {name: _image(plots[name], found) for name in plots if name not in left_out}
    places = 72 / figure.dpi * ax.transData.transform(found.samples[["x", "y"]].to_numpy())
    places[:, 1] = 72 * figure.get_figheight() - places[:, 1]
    marks = np.hstack(list(scatter.drawn_rows(found).values()))
    least_sure, script = lookup.least_sure(found, LEAST_SURE), _script()
    counts = None if found.confusion is None else figures.class_shares(found.confusion.to_numpy())
    return (
        _environment()
        .get_template("page.html")
        .render(
            found=found,
            run=found.summary,
            command=shlex.join(command),
            short=_short_names(found, [row["id"] for row in least_sure]),
            public=without_folders(_sources(found.summary)),
            map=svg,
            n_marks=len(marks),
            images=images,
            marker_plots={name: plot.keywords for name, plot in marker_plots.items()},
            markers=_listed_markers(found),
            least_sure=least_sure,
            splits=dendrogram.splits(found),
            levels=[
                int(own.max()) + 1 for _, own in found.assignments.filter(like="level_").items()
            ],
            count_shades=None if counts is None else style.shades(style.COUNTED, counts),
            tables=_downloads(found),
            data={
                "samples": lookup.sample_index(found, places, LEAST_SURE),
                "colourings": colourings(found, marks),
            },
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("dccmvc.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": _percent, "measure": _measure}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "style": style,
        "sure_from": SURE_FROM,
        "fdr_level": outcome_figures.LEVEL,
        "max_curves": outcome_figures.MAX_CURVES,
        "max_columns": MAX_COLUMNS,
        "marker_views": MARKER_VIEWS,
    }
    return environment


def _script() -> str:
    names = "d3-selection.LICENSE", "d3-selection.min.js", "explore.js"
    texts = (files("dccmvc.report").joinpath("templates", own).read_text("utf-8") for own in names)
    return "/* d3-selection\n\n{}*/\n{}\n{}".format(*texts)


def _url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _image(plot: exports.Plot, found: Findings) -> str:
    """As an image, an SVG can run no script and shares no IDs with the page."""
    plot(found, figure := Figure())
    return _url("image/svg+xml", as_svg(figure).encode())


def _downloads(found: Findings) -> dict[str, str]:
    urls = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, table in exports.all_tables(found).items():
            if name != "map" and table.size <= MAX_CSV_CELLS:
                with suppress(UnicodeEncodeError):  # a view named after an undecodable file
                    write_table(table, path := Path(folder, "table.csv"))
                    urls[name] = _url("text/csv", path.read_bytes())
    return urls


def _listed_markers(found: Findings) -> dict[int, dict[str, list[Any]]]:
    """For each cluster, the first markers of the views that mark it most."""
    listed: dict[int, dict[str, list[Any]]] = {cluster: {} for cluster in found.clusters.index}
    for row in found.markers.groupby(["cluster", "view"]).head(LISTED_MARKERS).itertuples():
        listed[row.cluster].setdefault(row.view, []).append(row)
    for views in listed.values():
        for view, _ in sorted(views.items(), key=lambda own: -own[1][0].effect)[MARKER_VIEWS:]:
            del views[view]
    return listed


def _short_names(found: Findings, ids: list[Any]) -> dict[str, str]:
    """All names on the page are shortened together, so that no two look the same."""
    names = [*ids, *(view["name"] for view in found.summary["views"]), *found.markers["feature"]]
    names += [*found.samples.index[found.samples["views_disagree"]][:5]]
    names += [*found.assignments.index[found.assignments["is_novel"]][:5]]
    for table in (found.confusion, found.associations):
        names += [] if table is None else [*table.index]
    for row in found.summary["batch_mixing"] or []:
        names += row["batch"], row["main_batch"]
    return dict(zip(map(str, names), shorten(names, ON_PAGE), strict=True))


def _sources(run: dict[str, Any]) -> list[str]:
    texts = [run["truth"] or "", run["batch"] or "", *run["left_out"][:8]]
    for view in run["views"]:
        texts += view["source"], *view["notes"], *view["left_out"][:8]
    return texts


def _percent(share: float) -> str:
    """Only none and all are shown as 0% and 100%.

    >>> [_percent(share) for share in (0, 0.001, 0.5, 0.999, 1)]
    ['0%', '<1%', '50%', '>99%', '100%']
    """
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _measure(value: float) -> str:
    if np.isnan(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{round(value, 12) + 0:.3g}"
