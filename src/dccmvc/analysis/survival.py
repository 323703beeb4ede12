"""Whether the clusters differ in the time to an event."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from dccmvc import matrices as m
from dccmvc.errors import InputError, examples, option
from dccmvc.views import Rows, as_columns, by_sample
from dccmvc.views.cells import number, to_numbers
from dccmvc.views.words import Words, fold

HAPPENED = "yes", "y", "dead", "deceased", "died", "death", "event", "progressed", "relapsed"
CENSORED = "no", "n", "alive", "living", "censored"
_EVENTS = dict.fromkeys(HAPPENED, 1.0) | dict.fromkeys(CENSORED, 0.0)


@dataclass(frozen=True, repr=False)
class Survival:
    """The clusters' survival.

    Attributes:
        p_value: Of the log-rank test across all clusters; NaN if there is nothing to compare.
        curves: Kaplan-Meier's steps: ``cluster``, ``time``, ``survival``, its 95 % interval from
            ``lower`` to ``upper``, and the number ``at_risk`` just before that time.
        table: By cluster: ``n``, ``events``, those ``expected`` if the clusters were alike, and
            the ``median`` time, which is NaN where the curve stays above a half.
    """

    p_value: float
    curves: pd.DataFrame
    table: pd.DataFrame

    def __repr__(self) -> str:
        return f"Survival: log-rank p = {self.p_value:.3g}\n{self.table.round(2)}"


def survival(labels: np.ndarray, time: Any, event: Any, samples: Rows) -> Survival:
    """Compare the ``samples``' clusters, leaving out those without a time or an event."""
    time, event = _times(time, samples), _events(by_sample("event", event, samples))
    if not (used := (labels >= 0) & ~np.isnan(time + event)).any():
        raise InputError(
            f"No sample has both a time and an event. Check {option('time')} and {option('event')}."
        )
    time, event = time[used], event[used] > 0
    groups = {c: (time[rows], event[rows]) for c, rows in m.members(labels[used])}
    curves = {c: _curve(*own) for c, own in groups.items()}
    expected, p_value = _log_rank(list(groups.values()))
    table = {
        "n": [len(own) for own, _ in groups.values()],
        "events": [int(own.sum()) for _, own in groups.values()],
        "expected": expected,
        "median": [own["time"][own["survival"] <= 0.5 + 1e-9].min() for own in curves.values()],
    }
    return Survival(
        p_value,
        pd.concat(curves, names=["cluster"]).reset_index(0).reset_index(drop=True),
        pd.DataFrame(table, pd.Index(list(groups), name="cluster")),
    )


def _times(time: Any, samples: Rows) -> np.ndarray:
    """Each sample's first known time, from one column or several."""
    found = np.full(samples.count, np.nan)
    for column in as_columns(time):
        cells = by_sample("time", column, samples)
        numbers, words = to_numbers(cells, ".", (), "time")
        if len(words):
            raise InputError(
                f"A time must be a number, such as of days, not {examples(pd.unique(cells[words]))}"
                f". Correct {option('time')}, or mark these as missing."
            )
        found = np.where(np.isnan(found), numbers, found)
    if len(wrong := found[(found < 0) | np.isinf(found)]):
        raise InputError(
            f"A time cannot be negative or infinite, but {option('time')} has {len(wrong):,} such: "
            f"{examples(wrong)}. Correct them, or mark them as missing."
        )
    return found


def _events(cells: np.ndarray) -> np.ndarray:
    """1 for an event, 0 for a censored time, NaN where it is not known."""
    words = Words(cells)
    values = np.array([_event(text) for text in words.texts])
    if (np.isnan(values) & ~words.gaps).any():
        raise InputError(
            f"{option('event')} holds {examples(sorted(words.texts[~words.gaps]), 6)}, which does "
            "not tell an event from a censored time. Spell them 1 and 0, True and False, yes and "
            "no, or Dead and Alive."
        )
    return np.where(words.gaps, np.nan, values)[words.codes]


def _event(text: str) -> float:
    """What a cell says, or NaN if it says nothing or contradicts itself.

    >>> [_event(text) for text in ("Dead", "0:LIVING", "1:Recurred", "0:DECEASED", "2")]
    [1.0, 0.0, 1.0, nan, nan]
    """
    parts = map(fold, text.split(":", 1))
    said = {_EVENTS.get(part, number(part, ".")) for part in parts} - {None}
    return 1.0 if said == {1} else 0.0 if said == {0} else np.nan


def _curve(time: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    curve = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).sf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        interval = curve.confidence_interval(method="log-log")  # NaN where the curve is 0 or 1
    at = np.union1d(0, time)
    steps = pd.DataFrame({"time": at, "survival": curve.evaluate(at)})
    for name, bound in (("lower", interval.low), ("upper", interval.high)):
        steps[name] = pd.Series(bound.evaluate(at)).fillna(steps["survival"])
    return steps.assign(at_risk=_at_risk(np.sort(time), at))


def _at_risk(ordered: np.ndarray, at: np.ndarray) -> np.ndarray:
    return len(ordered) - np.searchsorted(ordered, at)


def _log_rank(groups: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, float]:
    """Each group's expected events, and the p-value. SciPy's test takes two groups only."""
    k, ordered = len(groups), [np.sort(time) for time, _ in groups]
    at, events = np.unique(np.hstack([time[event] for time, event in groups]), return_counts=True)
    expected, covariance = np.zeros(k), np.zeros((k, k))
    for part in m.spans(len(at), k):
        at_risk, d = np.array([_at_risk(own, at[part]) for own in ordered]), events[part]
        shares = at_risk / (n := at_risk.sum(axis=0))
        spread = shares * (d * (n - d) * m.reciprocal(n - 1))
        expected += shares @ d
        covariance += np.diag(spread.sum(axis=1)) - spread @ shares.T
    excess = np.array([event.sum() for _, event in groups]) - expected
    variances, axes = np.linalg.eigh(covariance)
    if not (free := variances > 1e-10 * max(1, expected.sum())).any():
        return expected, np.nan
    statistic = ((excess @ axes[:, free]) ** 2 / variances[free]).sum()
    return expected, float(stats.chi2.sf(statistic, free.sum()))
