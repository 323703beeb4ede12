"""Neighbour graphs, the first partition that the shared code is trained towards, and its tree."""

from dccmvc.drafting.count import MAX_CLUSTERS, auto_neighbour_count, first_count
from dccmvc.drafting.draft import Draft, by_size, make_draft, neighbour_count
from dccmvc.drafting.evidence import Evidence
from dccmvc.drafting.lens import Lenses
from dccmvc.drafting.merit import Merit
from dccmvc.drafting.neighbourhoods import Neighbourhoods
from dccmvc.drafting.recipe import Drafting
from dccmvc.drafting.splits import Splitter
from dccmvc.drafting.tree import Growth, Tree

__all__ = [
    "MAX_CLUSTERS",
    "Draft",
    "Drafting",
    "Evidence",
    "Growth",
    "Lenses",
    "Merit",
    "Neighbourhoods",
    "Splitter",
    "Tree",
    "auto_neighbour_count",
    "by_size",
    "first_count",
    "make_draft",
    "neighbour_count",
]
