"""What the figures share: an axis to draw on, and the way to a file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Target: TypeAlias = Axes | Figure | None
WIDTH = 4.6  # inches; text of 9 points is still legible when a phone scales this down
HOUSE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "dccmvc", "pdf.fonttype": 42}


def axis(target: Target, width: float = WIDTH, height: float = 3.2) -> Axes:
    """The axis itself, or a new one of this size in an empty figure: pyplot's, if none is given."""
    if isinstance(target, Axes):
        return target
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    target.set_size_inches(width, height)
    target.set_layout_engine("constrained")
    return target.subplots()


def label(ax: Axes, x: str, y: str) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel=x, ylabel=y)
    return ax


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's style, with text that stays text in SVG and PDF."""
    with matplotlib.style.context(["default", HOUSE]):
        yield


def as_svg(figure: Figure) -> str:
    """The ``svg`` element. Its viewer draws the text, so a glyph missing here is no loss."""
    file, blank = io.StringIO(), dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        FigureCanvasSVG(figure).print_svg(file, metadata=blank)
    text = file.getvalue()
    return text[text.index("<svg") :]
