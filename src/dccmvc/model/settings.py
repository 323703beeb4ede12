"""Check the estimator's parameters, and turn them into a preset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from dccmvc.drafting import MAX_CLUSTERS
from dccmvc.errors import InputError, examples
from dccmvc.training import PRESETS, TERMS, Preset


@dataclass(frozen=True)
class Settings:
    """What a fit is asked to do. None leaves a choice to the data."""

    preset: Preset
    n_clusters: int | None
    kinds: Mapping[str, str] | None
    view_weights: Mapping[str, float]
    device: str
    seed: int


def settings_from(params: Mapping[str, Any], view_names: list[str], seed: int) -> Settings:
    k = params["n_clusters"]
    is_auto = isinstance(k, str) and k == "auto"
    if not is_auto and not (_is_whole(k) and 1 <= k <= MAX_CLUSTERS):
        raise InputError(
            f"n_clusters must be 'auto' or a whole number from 1 to {MAX_CLUSTERS}, not {k!r}."
        )
    if params["n_jobs"] is not None and not (_is_whole(params["n_jobs"]) and params["n_jobs"]):
        raise InputError(
            f"n_jobs must be None or a whole number other than 0, not {params['n_jobs']!r}."
        )
    preset = _preset(params)
    kinds = by_view("kinds", params["kinds"], view_names)
    if kinds and preset.n_components is None:
        raise InputError("kinds has no effect on the paper preset, which treats all views alike.")
    weights = by_view("view_weights", params["view_weights"], view_names)
    for name, weight in weights.items():
        _check_number(f"view_weights[{name!r}]", weight, zero=True)
    if len(weights) == len(view_names) and not any(weights.values()):
        raise InputError("view_weights are all 0. Give at least one view a positive weight.")
    return Settings(preset, None if is_auto else int(k), kinds, weights, params["device"], seed)


def _preset(params: Mapping[str, Any]) -> Preset:
    given = params["preset"]
    if not isinstance(preset := PRESETS.get(given) if isinstance(given, str) else given, Preset):
        raise InputError(
            f"preset must be {' or '.join(map(repr, PRESETS))}, or a Preset, not {given!r}."
        )
    changes: dict[str, Any] = {}
    for key in ("n_components", "private_size", "batch_size"):
        if (value := params[key]) is not None:
            if not (_is_whole(value) and value >= 1):
                raise InputError(f"{key} must be a whole number, 1 or more, not {value!r}.")
            changes[key] = int(value)
    for key in ("alpha", "beta", "gamma", "learning_rate"):
        if params[key] is not None:
            changes[key] = _check_number(key, params[key], zero=key != "learning_rate")
    duration = _check_number("duration", params["duration"], zero=False)
    terms = TERMS if params["terms"] is None else params["terms"]
    terms = terms.split("+") if isinstance(terms, str) else list(terms)
    if unknown := [term for term in terms if term not in TERMS]:
        raise InputError(f"terms holds {examples(unknown)}; the terms are {', '.join(TERMS)}.")
    stages = [
        replace(
            stage,
            terms=tuple(term for term in stage.terms if term in terms or term not in TERMS),
            length=max(1, round(stage.length * duration)),
            min_epochs=stage.min_epochs * duration,
        )
        for stage in preset.stages
    ]
    return replace(preset, stages=tuple(s for s in stages if s.terms), **changes)


def by_view(parameter: str, given: Any, names: list[str]) -> dict[str, Any]:
    """A dict by view name, from one of those or from a list with a value for each view."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        if unknown := [name for name in given if str(name) not in names]:
            raise InputError(
                f"{parameter} names {examples(unknown)}, but the views are {examples(names, 12)}."
            )
        return {str(name): value for name, value in given.items()}
    is_list = isinstance(given, Sequence | np.ndarray) and not isinstance(given, str)
    if not is_list or len(given) != len(names):
        raise InputError(
            f"{parameter} must be a dict by view name or a list of {len(names)}, not {given!r}."
        )
    return dict(zip(names, given, strict=True))


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _check_number(name: str, value: Any, *, zero: bool) -> float:
    number = float(value) if isinstance(value, Real) else np.nan
    if not (0 < number < np.inf or (zero and number == 0)):
        raise InputError(f"{name} must be a number {'from' if zero else 'above'} 0, not {value!r}.")
    return number
