"""Whether the clusters differ in things that were not clustered."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from dccmvc import matrices as m
from dccmvc.errors import InputError
from dccmvc.views import Rows, locate, roles
from dccmvc.views.backends import plain_column, to_pandas
from dccmvc.views.cells import to_numbers
from dccmvc.views.names import named_role, names_ids
from dccmvc.views.words import Words, fold

DRAWN_CELLS = 5_000_000  # in all the random tables of one Monte Carlo test


class Result(NamedTuple):
    test: str
    effect: float = np.nan
    p_value: float = np.nan
    n: int = 0


def associations(labels: np.ndarray, table: Any, samples: Rows) -> pd.DataFrame:
    """A test of each column of the table against the ``samples``' clusters."""
    table = to_pandas(table)
    table = table.to_frame() if isinstance(table, pd.Series) else table
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"table must be a DataFrame with a row for each sample, not a {type(table).__name__}. "
            "dccmvc.io.read_table reads one from a file."
        )
    at = locate(Rows.of("table", table.index), samples)
    used = (at >= 0) & (labels >= 0)
    rows = [
        _test(str(name), plain_column(column.iloc[at[used]]), labels[used])
        for name, column in table.items()
    ]
    found = pd.DataFrame(rows, pd.Index(list(table), name="column"), list(Result._fields))
    found.insert(3, "fdr", adjusted(found["p_value"].to_numpy(float)))
    return found


def adjusted(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rates, among the tests that were made."""
    fdr, made = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    fdr[made] = stats.false_discovery_control(p_values[made])
    return fdr


def _test(name: str, column: pd.Series, labels: np.ndarray) -> Result:
    if isinstance(read := _read(name, column), str):
        return Result(f"not tested: {read}", n=int(column.count()))
    values, is_category = read
    values, labels = values[known := ~np.isnan(values)], labels[known]
    n, levels = len(values), len(np.unique(values))
    is_distinct = levels > roles.DISTINCT * n and (n >= roles.FEW or levels > 2)
    reasons = {
        roles.EMPTY: not n,
        "one value": levels == 1,
        "an identifier": is_distinct and is_category,
        "known in one cluster only": len(np.unique(labels)) < 2,
    }
    if reason := next((text for text, holds in reasons.items() if holds), None):
        return Result(f"not tested: {reason}", n=n)
    if is_category or levels == 2:
        return _of_counts(stats.contingency.crosstab(labels, values).count)
    found = stats.kruskal(*(values[rows] for _, rows in m.members(labels)))
    return Result("Kruskal-Wallis", found.statistic / (n - 1), found.pvalue, n)


def _read(name: str, column: pd.Series) -> tuple[np.ndarray, bool] | str:
    """A column's numbers or its levels' codes, and whether they are codes; or why it is neither."""
    if column.dtype.kind in "mM":
        return column.rank().to_numpy(float), False
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        cells = column.to_numpy(object)
        if not all(map(pd.api.types.is_hashable, cells)):
            return roles.NESTED
        numbers, strays = to_numbers(cells, ".", (), name)
        if is_category or len(strays):
            words = Words(cells)
            if not is_category and np.count_nonzero(words.rows) > roles.FEW:
                if not roles.is_text(numbers, strays):
                    return f"the word {str(cells[strays[0]])!r} among numbers"
                if roles.holds_dates(words):
                    return roles.DATES
                if roles.is_prose(words):
                    return "free text"
            codes = pd.factorize(np.array([fold(text) for text in words.texts], object))[0]
            return np.where(words.gaps, np.nan, codes)[words.codes], True
    are_few = len(np.unique(numbers)) <= max(roles.FEW, np.sqrt(len(numbers)))
    names_codes = names_ids(name) or (are_few and named_role(name) is not None)
    return numbers, names_codes and m.is_whole(numbers[:, None])


def _of_counts(counts: np.ndarray) -> Result:
    """Chi-square where Cochran's rule allows it."""
    found = stats.chi2_contingency(counts, correction=False)
    test, p_value = "chi-square", found.pvalue
    if found.expected_freq.min() < 1 or (found.expected_freq < 5).mean() > 0.2:
        if counts.shape == (2, 2):
            test, p_value = "Fisher's exact", stats.fisher_exact(counts).pvalue
        else:
            method = stats.MonteCarloMethod(
                n_resamples=int(np.clip(DRAWN_CELLS // counts.size, 999, 9999)),
                batch=max(1, m.BLOCK_CELLS // counts.size),
                rng=0,
            )
            test = "chi-square, Monte Carlo"
            p_value = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    return Result(test, stats.contingency.association(counts), p_value, int(counts.sum()))
