"""DataFrames and indexes as the plain trees that a file holds, and back."""

from typing import Any

import numpy as np
import pandas as pd


def to_tree(value: Any) -> dict[str, Any]:
    """A frame, an index or a plain value, with a tag that says how to restore it."""
    if isinstance(value, pd.DataFrame):
        columns = {name: to_tree(pd.Index(column)) for name, column in value.items()}
        return {"type": "frame", "index": to_tree(value.index), "columns": columns}
    if not isinstance(value, pd.Index):
        return {"type": "plain", "values": value}
    if isinstance(value, pd.MultiIndex):
        levels = [to_tree(value.get_level_values(i)) for i in range(value.nlevels)]
        return {"type": "levels", "values": levels}
    name = None if value.name is None else str(value.name)
    if isinstance(value, pd.RangeIndex):
        return {"type": "range", "name": name, "values": [value.start, value.stop, value.step]}
    if isinstance(value.dtype, np.dtype) and value.dtype.kind in "biuf":
        return {"type": "index", "name": name, "values": value.to_numpy()}
    items = [item if isinstance(item, str | int | float) else str(item) for item in value.tolist()]
    kind = "dates" if isinstance(value, pd.DatetimeIndex) else "index"
    return {"type": kind, "name": name, "values": items}


def from_tree(node: dict[str, Any]) -> Any:
    match node["type"]:
        case "frame":
            columns = {name: from_tree(own).to_numpy() for name, own in node["columns"].items()}
            return pd.DataFrame(columns, index=from_tree(node["index"]))
        case "levels":
            return pd.MultiIndex.from_arrays([from_tree(level) for level in node["values"]])
        case "range":
            return pd.RangeIndex(*node["values"], name=node["name"])
        case "dates":
            return pd.DatetimeIndex(node["values"], name=node["name"])
        case "index":
            return pd.Index(node["values"], name=node["name"])
    return node["values"]
