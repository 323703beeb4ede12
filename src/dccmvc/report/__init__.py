"""The report: one HTML page about a fit, and its figures and tables."""

from dccmvc.report.dendrogram import plot_tree
from dccmvc.report.dots import plot_markers
from dccmvc.report.exports import save_figures, save_tables
from dccmvc.report.figures import (
    plot_confusion,
    plot_k_evidence,
    plot_losses,
    plot_sizes,
    plot_views,
)
from dccmvc.report.findings import Findings, gather
from dccmvc.report.outcome_figures import plot_associations, plot_survival
from dccmvc.report.page import write_report
from dccmvc.report.scatter import plot_map

__all__ = [
    "Findings",
    "gather",
    "plot_associations",
    "plot_confusion",
    "plot_k_evidence",
    "plot_losses",
    "plot_map",
    "plot_markers",
    "plot_sizes",
    "plot_survival",
    "plot_tree",
    "plot_views",
    "save_figures",
    "save_tables",
    "write_report",
]
