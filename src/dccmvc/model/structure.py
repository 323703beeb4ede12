"""Find K, the draft and the tree in the rows that a fit trains on."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from dccmvc import drafting, parallel
from dccmvc.drafting.partitions import count_distinct
from dccmvc.model.settings import Settings
from dccmvc.preprocessing import Prepared
from dccmvc.training import choose_device

AUTO_COMPONENTS = 50


class Structure:
    """Each step has its own random stream, so that none depends on which others ran.

    Args:
        blurred: The same rows with their discrete values spread out, for the tests of splits.
    """

    def __init__(
        self, data: Prepared, blurred: Prepared, lenses: drafting.Lenses, settings: Settings
    ) -> None:
        self.data, self.blurred, self.lenses, self.settings = data, blurred, lenses, settings
        self.recipe = settings.preset.drafting
        self._built = cache(self._build)

    def count(self) -> int:
        """K if it is given, and else a first guess."""
        if self.settings.n_clusters:
            return self.settings.n_clusters
        first = drafting.first_count(self._near(None), self.recipe, self._stream(2))
        return min(first, self._distinct)

    def draft(self) -> tuple[drafting.Draft, Callable[[], drafting.Growth]]:
        """The draft, and what gives its tree. Without a given K, it is the tree's best cut."""
        k = self.count()
        splitter = parallel.later(self._splitter, near := self._near(k))
        draft = drafting.make_draft(drafting.Merit(near, k, self.recipe), self._stream(3))
        growing = parallel.later(drafting.Growth.of, draft.labels, splitter(), self.recipe)
        if self.settings.n_clusters or (growth := growing()).evidence.empty or self._distinct < 2:
            return draft, growing
        k = int(growth.evidence["score"].loc[: self._distinct].idxmax())
        labels = drafting.by_size(growth.tree.owners(k)[growth.leaves])
        return replace(draft, labels=labels, merit=replace(draft.merit, k=k)), growing

    def grow(self, labels: np.ndarray, k: int) -> drafting.Growth:
        return drafting.Growth.of(labels, self._splitter(self._near(k)), self.recipe)

    def _splitter(self, near: drafting.Neighbourhoods) -> drafting.Splitter:
        weights = self.lenses.weights
        evidence = drafting.Evidence.build(self.blurred, weights, self._stream(4))
        return drafting.Splitter.build(near, evidence, self.data, weights, self._stream(5))

    @cached_property
    def _distinct(self) -> int:
        """How many of the rows differ, which no number of clusters can exceed."""
        return count_distinct(np.hstack(self.data.views), self._stream(6))

    def _near(self, k: int | None) -> drafting.Neighbourhoods:
        """The graphs that chose K serve its draft too, unless its clusters are too small."""
        n, most = len(self.data), self.recipe.neighbours
        if self.settings.n_clusters is None:
            auto = drafting.auto_neighbour_count(n, most)
            if k is None or auto <= drafting.neighbour_count(n, k, most):
                return self._built(auto, AUTO_COMPONENTS)
        k = k or 1
        return self._built(drafting.neighbour_count(n, k, most), max(30, 2 * k))

    def _build(self, neighbours: int, components: int) -> drafting.Neighbourhoods:
        rest = self.recipe, self._stream(1), choose_device(self.settings.device)
        lensed, weights = self.lenses(self.data), self.lenses.weights
        return drafting.Neighbourhoods.build(
            self.data, lensed, weights, neighbours, components, *rest
        )

    def _stream(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, step])
