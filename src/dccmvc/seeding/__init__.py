"""Neighbour graphs, and the first partition that the shared code is trained towards."""

from dccmvc.seeding.count import Count, auto_neighbour_count, count_groups
from dccmvc.seeding.seed import Neighbourhoods, Seed, make_seed, neighbour_count
from dccmvc.seeding.weights import are_complementary, view_weights

__all__ = [
    "Count",
    "Neighbourhoods",
    "Seed",
    "are_complementary",
    "auto_neighbour_count",
    "count_groups",
    "make_seed",
    "neighbour_count",
    "view_weights",
]
