"""The report: one HTML page about a fit, and its figures for any matplotlib axis."""

from dccmvc.report.figures import (
    plot_confusion,
    plot_k_evidence,
    plot_losses,
    plot_map,
    plot_markers,
    plot_sizes,
    plot_views,
)
from dccmvc.report.findings import Findings, gather
from dccmvc.report.page import write_report

__all__ = [
    "Findings",
    "gather",
    "plot_confusion",
    "plot_k_evidence",
    "plot_losses",
    "plot_map",
    "plot_markers",
    "plot_sizes",
    "plot_views",
    "write_report",
]
