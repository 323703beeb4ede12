"""Whether new rows, as a whole, are on the scale that the model was fitted on."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dccmvc import matrices as m
from dccmvc.errors import DataWarning, InputError
from dccmvc.model.features import Features
from dccmvc.model.fitted import Model, Samples
from dccmvc.preprocessing import Preparation, Prepared
from dccmvc.views import Block, Views, distributed

LEAST_ROWS = 20  # distinct ones; fewer are no cohort
SAMPLE_ROWS = 128
SAMPLE_TASKS = 4
OTHER_SIZE = 1.5  # a factor on the values' root mean square
MOST = 0.6  # the share of novel rows from which a cohort does not fit
HUDDLED = 1 / 3  # the rows' variance, over their squared distance from the prototypes

Part = tuple[dict[str, Block], np.ndarray]  # some raw rows, and their batches


def check(model: Model, samples: Samples) -> None:
    """Raise ``InputError`` if a view's values have another size than at the fit, and most rows do
    not fit the model. Warn if they have the usual size, and do not fit all the same.
    """
    if samples.views.on_cluster:
        _delayed(model, samples).compute()
    elif samples.views.n_rows >= LEAST_ROWS:
        _judge(model, samples.preparation, [_sample(samples.views, samples.batch)])


def checked(model: Model, samples: Samples, array: Any) -> Any:
    """A Dask array that runs ``check`` when it is computed."""
    return array.map_blocks(_first, _delayed(model, samples), meta=array._meta)


def _first(block: np.ndarray, _: None) -> np.ndarray:
    return block


def _delayed(model: Model, samples: Samples) -> Any:
    from dask import delayed

    tasks = [task for task, _ in distributed.tasks(samples.views, _sample, samples.batch)]
    parts = [tasks[i] for i in m.spaced(len(tasks), SAMPLE_TASKS)]
    return delayed(partial(_judge, model, samples.preparation))(parts)


def _sample(views: Views, batch: np.ndarray) -> Part:
    rows = m.spaced(views.n_rows, SAMPLE_ROWS)
    return views.take(rows), batch[rows]


def _judge(model: Model, preparation: Preparation, parts: Sequence[Part]) -> None:
    data = Prepared.join([preparation(*part) for part in parts])
    for v, name in enumerate(model.schemas):
        has = data.present[v]
        x = data.x[v, has]
        if len(np.unique(x.sum(axis=1))) < LEAST_ROWS:
            continue
        novel = (model.extents.view_novelty(data, v)[has] > 1).mean()
        gaps = model.extents.distances(data, v)[has].min(axis=1)
        if novel < MOST and x.var(axis=0).sum() >= HUDDLED * np.median(gaps):
            continue
        fitted = model.imputer.features[name]
        values = [blocks[name].values for blocks, _ in parts if name in blocks]
        if cause := _cause(values, fitted):
            raise InputError(
                f"View {name!r} is on another scale than at the fit, so its clusters would be "
                f"wrong: {cause}. Give it in the units and with the normalisation of the fitted "
                "rows, leave it out, or fit a model on these rows. Use diagnose to see how novel "
                "each row is."
            )
        if novel >= MOST:
            warnings.warn(
                f"In view {name!r}, about {novel:.0%} of the rows are unlike any cluster, so their "
                "clusters may be wrong. Check that the view was prepared as for the fit. If the "
                "rows are from another lab or population, fit a model that includes them.",
                DataWarning,
                stacklevel=4,
            )


def _cause(parts: list[m.Matrix], fitted: Features) -> str | None:
    """How the values differ from the fitted ones, or None if they have about the same size."""
    n = sum(x.shape[0] for x in parts)
    means, squares = np.sum([m.by_columns(_sums, x, fitted.mean) for x in parts], axis=0) / n
    fitted_squares = fitted.mean**2 + fitted.deviation**2
    size, usual = np.sqrt(np.mean(squares)), np.sqrt(fitted_squares.mean())
    if usual / OTHER_SIZE <= size <= usual * OTHER_SIZE:
        return None
    if _are_z_scores(means, squares):
        guess = "they look z-scored, and the fitted ones were not"
    elif _are_z_scores(fitted.mean, fitted_squares):
        guess = "the fitted ones look z-scored, and these do not"
    elif size < usual:
        guess = "they may be logged, normalised or in a larger unit"
    else:
        guess = "they may lack a log or a normalisation, or be in a smaller unit"
    return f"its values have a typical size of {size:.3g}, against {usual:.3g}; {guess}"


def _sums(x: m.Matrix, fill: np.ndarray) -> np.ndarray:
    x = m.fill_gaps(x.astype(float), fill)
    return np.array([x.sum(axis=0), m.map_cells(x, np.square).sum(axis=0)])


def _are_z_scores(means: Any, squares: Any) -> bool:
    return bool(np.median(np.abs(means)) < 0.15 and 0.8 < np.median(squares) < 1.2)
