"""Fill the page's template and write it as one file."""

from __future__ import annotations

import base64
import io
import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dccmvc.io import replacing
from dccmvc.report import figures, style
from dccmvc.report.findings import SURE_FROM, Findings, gather
from dccmvc.views import Batch

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC

DPI = 160
ROOT = re.compile(r"""(?<![^\s'"=(])(?:/|[A-Za-z]:[\\/]|\\\\)""")


def write_report(
    model: DCCMVC,
    data: Any,
    path: str | os.PathLike[str],
    *,
    truth: ArrayLike | None = None,
    batch: Batch = None,
    command: Sequence[str] = (),
) -> None:
    """Write one offline HTML page about a fit, whole or not at all.

    ``data``, ``truth`` and ``batch`` are as for ``gather``. ``command`` holds the words of a
    command line that repeats the run; absolute paths in it are cut to their file names.
    """
    page = _render(gather(model, data, truth=truth, batch=batch), command)
    with replacing(Path(path)) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _render(found: Findings, command: Sequence[str]) -> str:
    environment = Environment(
        loader=PackageLoader("dccmvc.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": _percent,
        "measure": _measure,
        "without_folders": _without_folders,
    }
    side = float(np.clip(1.1 * np.sqrt(len(found.clusters)), 5, 9.5))
    plot = (0.15, 0.15, 0.82, 0.68)
    has_evidence = found.k_evidence is not None and not found.k_evidence.empty
    effects = found.effects.to_numpy() / (2 * style.EFFECT_LIMIT) + 0.5
    counts = None if found.confusion is None else figures.class_shares(found.confusion.to_numpy())
    return environment.get_template("page.html").render(
        found=found,
        run=found.summary,
        style=style,
        sure_from=SURE_FROM,
        command=shlex.join(map(_without_folders, command)),
        map_inches=side,
        map=_image(figures.plot_map, found, (side, 0.85 * side), (0, 0, 1, 1)),
        evidence=_image(figures.plot_k_evidence, found, (4.6, 3.3), plot) if has_evidence else None,
        losses=_image(figures.plot_losses, found, (4.6, 3.3), plot),
        effect_shades=style.shades(style.SIGNED, effects),
        count_shades=None if counts is None else style.shades(style.COUNTED, counts),
    )


def _image(
    draw: Callable[[Findings, Axes], Axes],
    found: Findings,
    inches: tuple[float, float],
    box: tuple[float, float, float, float],
) -> str:
    """A figure as a data URL. Its axis is placed by hand, as a layout engine draws it twice."""
    figure, file = Figure(inches, DPI), io.BytesIO()
    draw(found, figure.add_axes(box))
    FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _percent(share: float) -> str:
    """Only none and all are shown as 0% and 100%.

    >>> [_percent(share) for share in (0, 0.001, 0.5, 0.999, 1)]
    ['0%', '<1%', '50%', '>99%', '100%']
    """
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _measure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{round(value, 12) + 0:.3g}"


def _without_folders(text: str) -> str:
    """Cut the folders from absolute paths, since a report gets passed on.

    The disk tells where a folder ends: its name may hold spaces, and a column's name a slash.
    """
    for root in reversed(list(ROOT.finditer(text))):
        ends = [i + 1 for i in range(root.end(), len(text) - 1) if text[i] in "/\\"]
        if folders := [end for end in ends if os.path.isdir(text[root.start() : end])]:
            text = text[: root.start()] + text[folders[-1] :]
    return text
