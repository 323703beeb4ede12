"""The steps of a fit, in order: prepare, weigh, count, draft, train, label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dccmvc import drafting
from dccmvc.errors import InputError
from dccmvc.kinds import KINDS
from dccmvc.model import subsets
from dccmvc.model.fitted import Model
from dccmvc.model.imputer import Imputer
from dccmvc.model.novelty import Extents
from dccmvc.model.settings import Settings
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.training import Callback, Progress, Trainer, choose_device, serial_numpy
from dccmvc.training.callbacks import Keeper
from dccmvc.views import Views, distributed

MAX_DENSE_CELLS = 2**30  # 4 GB: the paper preset holds its views dense, padded to the widest


@dataclass(frozen=True)
class SampleResults:
    """What a fit found about each of its samples. Each field is an attribute of the estimator."""

    sample_ids: pd.Index
    labels: np.ndarray
    confidence: np.ndarray
    seed_labels: np.ndarray
    is_novel: np.ndarray


@dataclass(frozen=True)
class Record:
    """What a fit found as a whole, naming no sample. Its fields are attributes too."""

    seed_merits: dict[str, float]
    history: pd.DataFrame
    missing: pd.DataFrame
    k_evidence: pd.DataFrame | None
    has_clear_groups: bool | None


def fit(
    views: Views,
    batch: ArrayLike | None,
    settings: Settings,
    callbacks: Sequence[Callback] = (),
    checkpoint: Keeper | None = None,
) -> tuple[Model, Record, SampleResults]:
    def report(stage: str) -> None:
        for callback in callbacks:
            callback(Progress(stage, 0, 1))

    device, rng = choose_device(settings.device), np.random.default_rng(settings.seed)

    report("prepare")
    survey = distributed.survey(views)
    _check_size(views, int(survey.present.any(axis=0).sum()), settings)
    survey.warn_of_zero_rows()
    samples, reference = subsets.prepare(views, survey.present, batch, settings, rng)
    chosen = subsets.training_rows(samples, reference, survey.present, settings, rng)
    rows, data = chosen.rows, chosen.data

    with serial_numpy:
        report("seed")
        lenses = _lenses(data, samples.preparation, settings, rng)
        k, count, draft = _draft(data, lenses, settings)
        trainer = Trainer(
            settings.preset,
            data,
            rows,
            k,
            draft,
            lenses.softened(settings.preset.drafting.encoder_share),
            settings.seed,
            device,
        )
        trainer.run(callbacks, checkpoint)
        network = trainer.finish(chosen.counts)
    model = Model(
        {name: view.schema for name, view in views.items()},
        samples.preparation,
        network,
        Extents.fit(data, network.posterior(data).argmax(axis=1), k),
        Imputer.fit(reference.blocks, reference.data, samples.batch[reference.rows], network),
    )

    report("label")
    is_whole = len(data) == views.n_rows
    label = model.assign_and_flag
    labels, confidence, is_novel = label(data) if is_whole else samples.collect(label, callbacks)
    seed_labels = np.full(views.n_rows, -1, np.int16)
    seed_labels[rows] = draft.labels if draft else -1
    if checkpoint:
        checkpoint.remove()
    record = Record(
        seed_merits=draft.merits if draft else {},
        history=trainer.history,
        missing=survey.table(),
        k_evidence=count.evidence if count else None,
        has_clear_groups=count.is_clear if count else None,
    )
    return model, record, SampleResults(samples.ids, labels, confidence, seed_labels, is_novel)


def _lenses(
    data: Prepared, preparation: Preparation, settings: Settings, rng: np.random.Generator
) -> drafting.Lenses:
    given = np.array([settings.view_weights.get(name, np.nan) for name in preparation.transforms])
    if not settings.preset.is_drafted or settings.preset.n_components is None:
        weights = np.nan_to_num(given, nan=1)
        return drafting.Lenses(None, weights / weights.max())
    is_discrete = [KINDS[own.kind].is_discrete for own in preparation.transforms.values()]
    pairs = zip(preparation.transforms.values(), data.views, strict=True)
    signal = np.array([transform.signal(x) for transform, x in pairs])
    device = choose_device(settings.device)
    return drafting.Lenses.fit(
        data, given, signal, is_discrete, settings.preset.drafting, rng, device
    )


def _draft(
    data: Prepared, lenses: drafting.Lenses, settings: Settings
) -> tuple[int, drafting.Count | None, drafting.Draft | None]:
    """K, its evidence and the draft. Each has its own random stream, so the draft for a K is the
    same whether that K was given or chosen.
    """

    recipe, weights = settings.preset.drafting, lenses.weights

    def stream(step: int) -> np.random.Generator:
        return np.random.default_rng([settings.seed, step])

    @cache
    def near(neighbours: int, components: int) -> drafting.Neighbourhoods:
        device = choose_device(settings.device)
        return drafting.Neighbourhoods.build(
            data, lenses(data), weights, neighbours, components, recipe, stream(1), device
        )

    k, count = settings.n_clusters, None
    if k is None:
        graphs = near(drafting.auto_neighbour_count(len(data), recipe.neighbours), 30)
        count = drafting.count_groups(graphs, drafting.are_complementary(data, weights), stream(2))
        k = count.k
    if not settings.preset.is_drafted:
        return k, count, None
    graphs = near(drafting.neighbour_count(len(data), k, recipe.neighbours), max(30, 2 * k))
    draft = drafting.make_draft(drafting.Merit(graphs, k, recipe), stream(3))
    return len(draft.sizes), count, draft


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
