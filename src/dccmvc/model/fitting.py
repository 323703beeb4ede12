"""The steps of a fit, in order: prepare, weigh, seed, train, label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc import seeding
from dccmvc.errors import InputError
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.settings import Settings
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.preprocessing.batches import batch_codes
from dccmvc.preprocessing.kinds import choose_kinds
from dccmvc.seeding.partitions import leiden, leiden_ladder
from dccmvc.seeding.sampling import keeping_rare
from dccmvc.training import Callback, Progress, Trainer, choose_device
from dccmvc.training.checkpoints import Checkpoint
from dccmvc.views import Views

PREPARE_ROWS = 10_000  # the preparation is fitted on at most these rows and cells
PREPARE_CELLS = 2**26
POOL_FACTOR = 10  # the training rows are chosen among this many times as many
MAX_COMPONENTS = 128
MAX_DENSE_CELLS = 2**30  # 4 GB: the paper preset holds its views dense, padded to the widest


@dataclass(frozen=True)
class Record:
    """What a fit found about its own samples. Each field is a fitted attribute of the estimator."""

    sample_ids: pd.Index
    labels: np.ndarray
    confidence: np.ndarray
    seed_labels: np.ndarray
    seed_merits: dict[str, float]
    history: pd.DataFrame
    missing: pd.DataFrame


def fit(
    views: Views,
    batch: ArrayLike | None,
    settings: Settings,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint | None = None,
) -> tuple[Model, Record]:
    def report(stage: str) -> None:
        for callback in callbacks:
            callback(Progress(stage, 0, 1))

    preset, device = settings.preset, choose_device(settings.device)
    rng = np.random.default_rng(settings.seed)

    report("prepare")
    survey = views.survey()
    _check_size(views, int(survey.present.any(axis=0).sum()), settings)
    samples, rows, data = _prepare(views, survey.present, batch, settings, rng)

    report("seed")
    weights = seeding.view_weights(data, rng) if preset.is_seeded else np.ones(len(views))
    weights = np.array(
        [settings.view_weights.get(n, w) for n, w in zip(views, weights, strict=True)]
    )
    weights = weights / weights.max()
    k, seed = settings.n_clusters, None
    if preset.is_seeded or k is None:
        count = seeding.neighbour_count(len(data), k or 10)
        near = seeding.Neighbourhoods.build(data, weights, count, rng, device)
        k = k or int(leiden(near.mixed, 1.0, rng).max()) + 1
        seed = seeding.make_seed(near, k, leiden_ladder(near.mean, k, rng), rng)
        k = len(seed.sizes)

    trainer = Trainer(
        preset, data, rows, k, seed if preset.is_seeded else None, weights, settings.seed, device
    )
    trainer.run(callbacks, checkpoint)
    schemas = {name: view.schema for name, view in views.items()}
    model = Model(schemas, samples.preparation, trainer.finish())

    report("label")
    is_whole = len(data) == views.n_rows
    labels, confidence = (
        model.assign(data) if is_whole else samples.collect(model.assign, callbacks)
    )
    seed_labels = np.full(views.n_rows, -1, np.int16)
    if trainer.seed:
        seed_labels[rows] = trainer.seed.labels
    if checkpoint:
        checkpoint.path.unlink(missing_ok=True)
    merits = trainer.seed.merits if trainer.seed else {}
    return model, Record(
        samples.ids, labels, confidence, seed_labels, merits, trainer.history, survey.table()
    )


def _check_size(views: Views, n: int, settings: Settings) -> None:
    if n < max(2, settings.n_clusters or 0):
        raise InputError(
            f"Cannot find {settings.n_clusters or 'any'} clusters in {n} sample(s) with values. "
            "Give more samples or ask for fewer clusters."
        )
    widest = max(view.shape[1] for view in views.values())
    cells = min(n, settings.preset.max_rows) * len(views) * widest
    if settings.preset.n_components is None and cells > MAX_DENSE_CELLS:
        raise InputError(
            f"The paper preset would hold {cells / 2**28:.0f} GB of dense rows, and its limit is "
            f"{MAX_DENSE_CELLS / 2**28:.0f} GB. Use the default preset, or fewer columns."
        )


def _prepare(
    views: Views,
    present: np.ndarray,
    batch: ArrayLike | None,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Samples, np.ndarray, Prepared]:
    """All samples with their fitted preparation; and the rows to train on, with their values."""

    def some(among: np.ndarray, size: int) -> np.ndarray:
        return among if len(among) <= size else np.sort(rng.choice(among, size, replace=False))

    preset, usable = settings.preset, np.flatnonzero(present.any(axis=0))
    codes, names = np.zeros(views.n_rows, np.int8), None
    if batch is not None:
        codes, names = batch_codes(batch, views.ids, views.n_rows)
    components = preset.n_components
    kinds = {v: "direction" if views[v].shape[1] >= 10 else "continuous" for v in views}
    if components is not None:
        components = max(components, min(settings.n_clusters or 0, MAX_COMPONENTS))
        kinds = choose_kinds(views, settings.kinds)

    rows = some(usable, np.clip(PREPARE_CELLS // views.cells_per_row, 2000, PREPARE_ROWS))
    for has in present:  # a view that few samples have must not slip through the sample
        if has[rows].sum() < min(500, has.sum()):
            rows = np.union1d(rows, some(np.flatnonzero(has), 500))
    blocks = views.take(rows)
    preparation, data = Preparation.fit(
        blocks, kinds, components, codes[rows], names, settings.seed
    )
    if names:
        preparation, codes = preparation.covering(views, codes, names)
    samples = Samples(views, preparation, codes)
    if len(rows) < len(usable):
        size = max(preset.max_rows, 20 * (settings.n_clusters or 0))
        rows = some(usable, size * (POOL_FACTOR if preset.is_seeded else 1))
        data = Prepared.join(list(samples.map(lambda part: part, rows)))
        if len(rows) > size:
            chosen = keeping_rare(data, size, rng)
            rows, data = rows[chosen], data[chosen]
    return samples, rows, data
