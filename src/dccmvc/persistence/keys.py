"""A fitted model as the plain tree that the model file holds, and back."""

import os
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from dccmvc.errors import ModelFileError
from dccmvc.model.features import Features
from dccmvc.model.fitted import Model
from dccmvc.model.fitting import Record
from dccmvc.model.imputer import Imputer
from dccmvc.model.novelty import Extents
from dccmvc.persistence.container import read_state, write_state
from dccmvc.preprocessing import Preparation, ViewTransform
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.training import TrainedNetwork
from dccmvc.views import Schema


def save(
    path: str | os.PathLike[str], model: Model, record: Record, estimator: dict[str, Any]
) -> None:
    """``estimator`` holds the parameters, and whatever else the front needs to be as it was."""
    state = {
        "estimator": estimator,
        "schemas": [asdict(schema) for schema in model.schemas.values()],
        "preparation": asdict(model.preparation),
        "extents": asdict(model.extents),
        "imputer": asdict(model.imputer),
        "network": model.network.state(),
        "record": {f.name: _plain(getattr(record, f.name)) for f in fields(record)},
    }
    write_state(path, state)


def load(path: str | os.PathLike[str]) -> tuple[Model, Record, dict[str, Any]]:
    state = read_state(path)
    try:
        transforms = {
            name: ViewTransform(**{**own, "scaler": Scaler(**own["scaler"])})
            for name, own in state["preparation"]["transforms"].items()
        }
        features = {name: Features(**own) for name, own in state["imputer"]["features"].items()}
        model = Model(
            {own["name"]: Schema(**own) for own in state["schemas"]},
            Preparation(**{**state["preparation"], "transforms": transforms}),
            TrainedNetwork.from_state(state["network"]),
            Extents(**state["extents"]),
            Imputer(**{**state["imputer"], "features": features}),
        )
        record = Record(**{name: _restored(value) for name, value in state["record"].items()})
        return model, record, state["estimator"]
    except (KeyError, TypeError, RuntimeError) as error:
        raise ModelFileError(f"{path} does not hold a whole dccmvc model ({error!r}).") from error


def _plain(value: Any) -> dict[str, Any]:
    """A value with a tag that says how to restore it."""
    if isinstance(value, pd.DataFrame):
        columns = {name: _plain(pd.Index(column)) for name, column in value.items()}
        return {"type": "frame", "index": _plain(value.index), "columns": columns}
    if not isinstance(value, pd.Index):
        return {"type": "plain", "values": value}
    if isinstance(value, pd.MultiIndex):
        levels = [_plain(value.get_level_values(i)) for i in range(value.nlevels)]
        return {"type": "levels", "values": levels}
    name = None if value.name is None else str(value.name)
    if isinstance(value, pd.RangeIndex):
        return {"type": "range", "name": name, "values": [value.start, value.stop, value.step]}
    if isinstance(value.dtype, np.dtype) and value.dtype.kind in "biuf":
        return {"type": "index", "name": name, "values": value.to_numpy()}
    items = [item if isinstance(item, str | int | float) else str(item) for item in value.tolist()]
    kind = "dates" if isinstance(value, pd.DatetimeIndex) else "index"
    return {"type": kind, "name": name, "values": items}


def _restored(node: dict[str, Any]) -> Any:
    match node["type"]:
        case "frame":
            columns = {name: _restored(own).to_numpy() for name, own in node["columns"].items()}
            return pd.DataFrame(columns, index=_restored(node["index"]))
        case "levels":
            return pd.MultiIndex.from_arrays([_restored(level) for level in node["values"]])
        case "range":
            return pd.RangeIndex(*node["values"], name=node["name"])
        case "dates":
            return pd.DatetimeIndex(node["values"], name=node["name"])
        case "index":
            return pd.Index(node["values"], name=node["name"])
    return node["values"]
