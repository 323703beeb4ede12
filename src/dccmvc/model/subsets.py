"""Fit the preparation on one sample of the rows, and choose another to train on."""

from dataclasses import dataclass, replace

import numpy as np

from dccmvc import matrices as m
from dccmvc.drafting import rare
from dccmvc.model.fitted import Samples
from dccmvc.model.settings import Settings
from dccmvc.preprocessing import Preparation, Prepared, blur
from dccmvc.preprocessing.detection import choose_kinds
from dccmvc.views import Batch, Batches, Block, Views, links

PREPARE_ROWS = 10_000  # the preparation is fitted on at most these rows and cells
PREPARE_CELLS = 2**25
VIEW_ROWS = 200  # of each view are trained on, if it has as many
MAX_COMPONENTS = 128
BATCH_ROWS = 20, 200  # of each batch are in the sample: the fewer, the more batches there are


@dataclass(frozen=True)
class Reference:
    """The uniform sample that statistics are taken from: positions, raw rows and prepared rows."""

    rows: np.ndarray
    blocks: dict[str, Block]
    data: Prepared


@dataclass(frozen=True)
class TrainingRows:
    """Positions, prepared values and, in a sample, how many rows each one stands for."""

    rows: np.ndarray
    data: Prepared
    counts: np.ndarray | None


def prepare(
    views: Views,
    present: np.ndarray,
    batch: Batch,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Samples, Reference]:
    """All samples with their fitted preparation, and the rows that it was fitted on."""
    batches = Batches.of(batch, views.rows).coarsest_first()
    batches.check_sizes()
    components = settings.preset.n_components
    if components is None:
        kinds = {v: "direction" if views[v].shape[1] >= 10 else "continuous" for v in views}
    else:
        components = max(components, min(settings.n_clusters or 0, MAX_COMPONENTS))
        kinds = choose_kinds(views, settings.kinds)
    size = np.clip(PREPARE_CELLS // views.cells_per_row, 4000, PREPARE_ROWS)
    usable = present.any(axis=0)
    rows = _some(np.flatnonzero(usable), size, rng)
    # Neither a view that few samples have nor a small batch may slip through the sample.
    for has in present:
        rows = _topped_up(rows, has, 500, rng)
    among, is_taken = np.flatnonzero(usable), np.bincount(rows, minlength=views.n_rows) > 0
    for names, codes in zip(batches.names, batches.codes[among].T, strict=True):
        least = np.clip(size // len(names), *BATCH_ROWS)
        for _, own in m.members(codes):
            if (wanted := least - is_taken[among[own]].sum()) > 0:
                is_taken[_some(among[own][~is_taken[among[own]]], wanted, rng)] = True
    blocks = views.take(rows := np.flatnonzero(is_taken))
    links.check_panels(blocks)
    schemas = {name: view.schema for name, view in views.items()}
    preparation, data = Preparation.fit(blocks, schemas, kinds, components, batches[rows])
    preparation, codes = preparation.covering(views, batches)
    return Samples(views, preparation, codes), Reference(rows, blocks, data)


def training_rows(
    samples: Samples,
    reference: Reference,
    present: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> TrainingRows:
    usable, preset = np.flatnonzero(present.any(axis=0)), settings.preset
    size = max(preset.max_rows, 20 * (settings.n_clusters or 0))
    if len(reference.rows) == len(usable) <= size:
        return TrainingRows(reference.rows, reference.data, None)
    chance = np.zeros(present.shape[1])
    chance[usable] = min(1, size / len(usable))
    if len(usable) > size and preset.is_drafted:
        chance[usable] = _keeping_rare(samples, reference.data, usable, size, rng)
    for has in present:
        chance[has] = np.maximum(chance[has], min(1, VIEW_ROWS / has.sum()))
    rows = np.flatnonzero(rng.random(len(chance)) < chance)
    return TrainingRows(rows, samples.prepared(rows), 1 / chance[rows])


def _keeping_rare(
    samples: Samples, known: Prepared, usable: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Look at every row for what the ``known`` ones missed, and give each its chance."""
    first = rare.Cells.fit(known, rng)
    cells, misfit = (own[usable] for own in samples.collect(first))
    worst = rare.worst_fitting(cells, misfit)
    strays = samples.prepared(usable[worst])
    cells[worst] = first.extended(strays, misfit[worst])(strays)[0]
    return rare.chances(cells, size)


def with_blur(samples: Samples, chosen: TrainingRows, rng: np.random.Generator) -> Prepared:
    """The training rows as they are prepared once their discrete values are spread out."""
    views, changed = samples.views, {}
    for name, view in views.items():
        is_bag = samples.preparation.transforms[name].scaler.is_bag
        if not is_bag and view.shape[1] <= blur.MAX_WIDTH:
            block = view.block(views.positions(name, chosen.rows))
            if (own := blur.blurred(block, view.schema, rng)) is not block:
                changed[name] = own
    if not changed:
        return chosen.data
    x = samples.preparation(changed, samples.batch[chosen.rows]).x
    is_changed = np.array([name in changed for name in samples.preparation.transforms])
    return replace(chosen.data, x=np.where(is_changed[:, None, None], x, chosen.data.x))


def _topped_up(
    rows: np.ndarray, wanted: np.ndarray, least: int, rng: np.random.Generator
) -> np.ndarray:
    """The rows, with more of the wanted ones if it has fewer than ``least`` and there are more."""
    if wanted[rows].sum() >= min(least, wanted.sum()):
        return rows
    return np.union1d(rows, _some(np.flatnonzero(wanted), least, rng))


def _some(among: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return among if len(among) <= size else np.sort(rng.choice(among, size, replace=False))
