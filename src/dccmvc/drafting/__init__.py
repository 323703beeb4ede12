"""Neighbour graphs, and the first partition that the shared code is trained towards."""

from dccmvc.drafting.count import Count, auto_neighbour_count, count_groups
from dccmvc.drafting.draft import Draft, Neighbourhoods, make_draft, neighbour_count
from dccmvc.drafting.weights import are_complementary, view_weights

__all__ = [
    "Count",
    "Draft",
    "Neighbourhoods",
    "are_complementary",
    "auto_neighbour_count",
    "count_groups",
    "make_draft",
    "neighbour_count",
    "view_weights",
]
