"""The steps of a fit, in order: prepare, weigh, count, draft, train, label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from dccmvc import drafting, parallel
from dccmvc.errors import InputError
from dccmvc.kinds import KINDS
from dccmvc.matrices import spans
from dccmvc.model import subsets
from dccmvc.model.fitted import Model, Samples
from dccmvc.model.imputer import Imputer
from dccmvc.model.levels import Levels
from dccmvc.model.mixing import mixing
from dccmvc.model.novelty import Extents
from dccmvc.model.projection import Projection
from dccmvc.model.settings import Settings
from dccmvc.model.structure import Structure
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.training import Callback, Progress, Trainer, choose_device
from dccmvc.training.callbacks import Keeper
from dccmvc.views import Batch, Views, distributed, links

TREE_ROWS = 10_000  # of a preset without a draft, which may train on many more
MAX_DENSE_CELLS = 2**30  # 4 GB: the paper preset holds its views dense, padded to the widest


@dataclass(frozen=True)
class SampleResults:
    """What a fit found about each of its samples. Each field is an attribute of the estimator.

    The last three are a row's leaf and its ``likeliest``, from which any cut of the tree follows.
    """

    sample_ids: pd.Index
    labels: np.ndarray
    confidence: np.ndarray
    seed_labels: np.ndarray
    is_novel: np.ndarray
    leaves: np.ndarray | None
    rivals: np.ndarray | None
    rival_shares: np.ndarray | None


@dataclass(frozen=True)
class Record:
    """What a fit found as a whole, naming no sample. Its fields are attributes too."""

    seed_merits: dict[str, float]
    history: pd.DataFrame
    missing: pd.DataFrame
    k_evidence: pd.DataFrame | None
    has_clear_groups: bool | None
    batch_mixing: pd.DataFrame | None


def fit(
    views: Views,
    batch: Batch,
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
    links.check_views(survey.names, survey.present)
    survey.warn_of_zero_rows()
    samples, reference = subsets.prepare(views, survey.present, batch, settings, rng)
    chosen = subsets.training_rows(samples, reference, survey.present, settings, rng)
    rows, data = chosen.rows, chosen.data

    report("seed")
    lenses = _lenses(data, samples.preparation, settings, rng)
    seen = lenses.softened(settings.preset.drafting.encoder_share)
    blurred = subsets.with_blur(samples, chosen, rng)
    some = data.spaced(len(data) if settings.preset.is_drafted else TREE_ROWS)
    structure = Structure(data[some], blurred[some], lenses, settings)
    draft, growing = structure.draft() if settings.preset.is_drafted else (None, None)
    projecting = parallel.later(Projection.fit, data, seen) if draft else None
    preparing = parallel.later(samples.preparation.with_anchors, reference.data)
    k = len(draft.sizes) if draft else structure.count()
    trainer = Trainer(settings.preset, data, rows, k, draft, seen, settings.seed, device)
    trainer.run(callbacks, checkpoint)
    network = trainer.finish(chosen.counts)
    found = network.posterior(data).astype(np.float32)
    extending = parallel.later(Extents.fit, data, found.argmax(axis=1), k)
    clusters = draft.labels if draft else _all_used(found[some])
    growth = growing() if growing else structure.grow(clusters, k)
    levelling = parallel.later(Levels.fit, growth, clusters, structure.data, network)
    imputer = Imputer.fit(
        reference.blocks, reference.data, samples.batches[reference.rows], network
    )
    model = Model(
        {name: view.schema for name, view in views.items()},
        preparing(),
        network,
        extending(),
        imputer,
        levels := levelling(),
        k,
        projecting() if projecting else None,
    )

    report("label")
    label = partial(model.results, with_rivals=True)
    if len(data) == views.n_rows:
        parts = [data[np.arange(len(data))[own]] for own in spans(len(data), model.cells_per_row)]
        results = list(map(np.concatenate, zip(*parallel.each(label, parts), strict=True)))
    else:
        results = replace(samples, extra_cells=model.cells_per_row).collect(label, callbacks)
    labels, confidence, is_novel, leaves, rivals, shares = results
    sizes = np.bincount(leaves[leaves >= 0], minlength=levels.tree.n_leaves)
    model = replace(model, levels=replace(levels, sizes=sizes))
    seed_labels = np.full(views.n_rows, -1, np.int16)
    seed_labels[rows] = draft.labels if draft else -1
    if checkpoint:
        checkpoint.remove()
    record = Record(
        seed_merits=draft.merits if draft else {},
        history=trainer.history,
        missing=survey.table(),
        k_evidence=growth.evidence,
        has_clear_groups=growth.tree.has_groups,
        batch_mixing=None if batch is None else _mixing(samples, reference, labels),
    )
    own = labels, confidence, seed_labels, is_novel, leaves, rivals, shares
    return model, record, SampleResults(samples.ids, *own)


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


def _mixing(samples: Samples, reference: subsets.Reference, labels: np.ndarray) -> pd.DataFrame:
    before = samples.preparation.uncorrected(reference.blocks)
    return mixing(labels, samples.batches, reference.rows, before, reference.data)


def _all_used(posterior: np.ndarray) -> np.ndarray:
    """The rows' clusters, with one row given to each cluster that would have none."""
    labels = posterior.argmax(axis=1)
    for cluster in np.setdiff1d(np.arange(posterior.shape[1]), labels):
        labels[np.where(np.bincount(labels)[labels] > 1, posterior[:, cluster], -1).argmax()] = (
            cluster
        )
    return labels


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
