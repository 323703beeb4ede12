"""A run in plain values, as ``summary.json`` holds it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import dccmvc
from dccmvc.io import Dataset
from dccmvc.metrics import scores
from dccmvc.preprocessing import Plan

if TYPE_CHECKING:
    from dccmvc.estimator import DCCMVC


def describe_input(
    data: Dataset, plans: Mapping[str, Plan], missing: pd.DataFrame
) -> dict[str, Any]:
    """How each view was read and is prepared. ``missing`` is the table of ``Views.survey``."""
    views = []
    for name, view in data.views.items():
        reading = data.readings[name]
        views.append(
            {
                "name": name,
                "source": reading.source,
                "rows": view.shape[0],
                "columns": view.shape[1],
                "transposed": reading.transposed,
                "kind": plans[name].kind,
                "preparation": plans[name].steps,
                **{column: int(count) for column, count in missing.loc[name].items()},
                "notes": list(reading.notes),
                "left_out": [str(item) for item in reading.left_out],
            }
        )
    return {
        "n_samples": data.views.n_rows,
        "matched_by": "position" if data.views.ids is None else "ID",
        "views": views,
        "left_out": [str(item) for item in data.left_out],
        "truth": data.truth_source,
        "batch": data.batch_source,
    }


def summarise(model: DCCMVC, data: Dataset) -> dict[str, Any]:
    """The input, the result and the settings of a model that was fitted on ``data``."""
    labelled = model.labels_ >= 0
    return {
        "n_clusters": model.n_clusters_,
        "has_clear_groups": model.has_clear_groups_,
        "k_evidence": None
        if (evidence := model.k_evidence_) is None
        else evidence.reset_index().to_dict("records"),
        "tree": _records(model.tree_),
        "batch_mixing": _records(model.batch_mixing_),
        "cluster_sizes": np.bincount(model.labels_[labelled], minlength=model.n_clusters_).tolist(),
        "unlabelled": int((~labelled).sum()),
        "mean_confidence": float(model.confidence_[labelled].mean()),
        "scores": None if data.truth is None else scores(data.truth, model.labels_),
        "view_weights": model.view_weights_,
        **describe_input(data, model.preparation_, model.missing_),
        "settings": {
            name: asdict(value) if name == "preset" and not isinstance(value, str) else value
            for name, value in model.get_params().items()
        },
        "version": dccmvc.__version__,
    }


def _records(table: pd.DataFrame | None) -> Any:
    if table is None:
        return None
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))
