"""Save and load all that a fitted estimator knows."""

import os
from dataclasses import dataclass
from typing import Any

from dccmvc.errors import ModelFileError
from dccmvc.model.fitted import Model
from dccmvc.model.fitting import Record, SampleResults
from dccmvc.persistence import keys
from dccmvc.persistence.container import read_state, write_state
from dccmvc.persistence.migrations import VERSION, migrate
from dccmvc.training import Preset


@dataclass(frozen=True)
class Saved:
    """``estimator`` holds the ``params``, and whatever else the front needs to be as it was."""

    estimator: dict[str, Any]
    model: Model
    record: Record
    samples: SampleResults | None


def save(path: str | os.PathLike[str], saved: Saved) -> None:
    params = saved.estimator["params"]
    if isinstance(params["preset"], Preset):
        params = params | {"preset": keys.PRESET.store(params["preset"])}
    tree = {
        "estimator": saved.estimator | {"params": params},
        "model": keys.MODEL.store(saved.model),
        "record": keys.RECORD.store(saved.record),
        "samples": saved.samples and keys.SAMPLES.store(saved.samples),
    }
    write_state(path, tree, "model", VERSION)


def load(path: str | os.PathLike[str]) -> Saved:
    tree, version = read_state(path, "model", VERSION)
    try:
        tree = migrate(tree, version)
        params = tree["estimator"]["params"]
        if not isinstance(params["preset"], str):
            params["preset"] = keys.PRESET.restore(params["preset"])
        return Saved(
            tree["estimator"],
            keys.MODEL.restore(tree["model"]),
            keys.RECORD.restore(tree["record"]),
            tree["samples"] and keys.SAMPLES.restore(tree["samples"]),
        )
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise ModelFileError(f"{path} does not hold a whole dccmvc model ({error!r}).") from error
