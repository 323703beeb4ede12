"""Neighbour graphs, and the first partition that the shared code is trained towards."""

from dccmvc.drafting.count import Count, auto_neighbour_count, count_groups
from dccmvc.drafting.draft import Draft, make_draft, neighbour_count
from dccmvc.drafting.lens import Lenses
from dccmvc.drafting.merit import Merit
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.drafting.recipe import Drafting
from dccmvc.drafting.weights import are_complementary

__all__ = [
    "Count",
    "Draft",
    "Drafting",
    "Lenses",
    "Merit",
    "Neighbourhoods",
    "are_complementary",
    "auto_neighbour_count",
    "count_groups",
    "make_draft",
    "neighbour_count",
]
