"""What an experiment gives, and its files."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

import dccmvc
from dccmvc.study import markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def file_names(name: str) -> list[str]:
    """The files of the named study: its runs, figure, two tables and, if it has them, t-SNE."""
    return [f"{name}{ending}" for ending in (".csv", ".png", ".md", ".tex", "-tsne.csv")]


@dataclass(frozen=True, eq=False)
class Study:
    """The results of one experiment.

    Attributes:
        runs: A row for each fit; in ``convergence``, for each epoch of each fit.
        table: Those rows in short, as mean ± deviation over the seeds.
        points: The t-SNE coordinates of ``convergence``.
    """

    name: str
    runs: pd.DataFrame
    table: pd.DataFrame
    figure: Figure
    points: pd.DataFrame | None = None

    def markdown(self) -> str:
        return markup.markdown(self.table)

    def latex(self) -> str:
        return markup.latex(self.table)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the files into a folder, in place of any with the same names."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.write(Path(folder).joinpath)

    def write(self, path_for: Callable[[str], Path]) -> None:
        """Write each file where a function of its name says."""
        runs, figure, markdown, latex, points = file_names(self.name)
        dccmvc.io.write_table(self.runs, path_for(runs))
        self.figure.savefig(path_for(figure), dpi=150)
        path_for(markdown).write_text(self.markdown(), encoding="utf-8")
        path_for(latex).write_text(self.latex(), encoding="utf-8")
        if self.points is not None:
            dccmvc.io.write_table(self.points, path_for(points))
