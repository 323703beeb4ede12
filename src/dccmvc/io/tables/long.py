"""Long tables, with a line for each sample, feature and value, as tables by sample."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Annotation, Contents, Part, Table
from dccmvc.io.guards import check_fits
from dccmvc.io.options import Options
from dccmvc.io.tables.axes import LIKELY, SURE, leaning
from dccmvc.io.tables.identifiers import share
from dccmvc.views import View
from dccmvc.views.cells import to_numbers, to_texts
from dccmvc.views.names import names_features, names_ids, names_samples, plain_words
from dccmvc.views.words import fold

MAX_COLUMNS = 30
_FEATURE = re.compile(
    r"name|key|var ?\d|(analyte|metabolite|measure(ment)?|parameter|test|question|tax(on|a)|otu|"
    r"asv|compound|antibody|attribute|metric|term|word|item)( ?(id|name))?"
)
_VALUE = re.compile(
    r"((raw|norm\w*|read|log\d*|gene|relative) )*(values?|val|counts?|expression|expr|abundance|"
    r"intensity|concentration|result|"
    r"measurement|rating|reads|umis?|tpm|fpkm|cpm|beta|freq)|n"
)
_VIEW = re.compile(r"(view|assay|modality|omics?|layer|platform|data ?type|experiment)( name)?")


def widen(contents: Contents, options: Options) -> None:
    """Put the views of each long table in its place."""
    asked = [name for name in options.long if name != "none"]
    if len(asked) not in (0, 3, 4):
        raise InputError(
            f"{option('long')} names the sample, feature and value columns, and perhaps the view's."
        )
    found = False
    for table in () if "none" in options.long else contents.tables:
        if roles := _named(table, asked) if asked else _detected(table, options):
            at, found = contents.items.index(table), True
            wide = _wide(table, roles, options)
            contents.items[at : at + 1] = wide.items
            contents.annotations += wide.annotations
    if asked and not found:
        raise InputError(f"{option('long', asked)}: no table has these columns.")


def _named(table: Table, asked: list[str]) -> list[int] | None:
    labels = list(map(fold, table.labels))
    has_all = set(map(fold, asked)) <= set(labels)
    return [labels.index(fold(name)) for name in asked] if has_all else None


def _detected(table: Table, options: Options) -> list[int] | None:
    """The sample, feature, value and view columns of a table whose samples and features repeat,
    and in which nothing but the value is measured on each line.
    """
    if table.header is None or not 3 <= len(table.header) <= MAX_COLUMNS or options.id_column:
        return None
    labels, words = table.header, [plain_words(label) for label in table.header]
    is_text = [share(column, "word") >= 0.5 for column in table.columns]
    distinct = {
        j: pd.unique(column)
        for j, column in enumerate(table.columns)
        if len(column) and (is_text[j] or names_ids(labels[j]) or names_features(labels[j]))
    }
    if any(names_samples(labels[j]) and len(own) == table.n_rows for j, own in distinct.items()):
        return None
    keys = [
        j for j, own in distinct.items() if len(own) < table.n_rows or names_features(labels[j])
    ]
    named = [j for j in keys if names_features(labels[j]) or _FEATURE.fullmatch(words[j])]
    features = named + [j for j in keys if leaning(distinct[j]) == SURE]
    samples = [j for j in keys if names_ids(labels[j]) or leaning(distinct[j]) <= -LIKELY]
    if not (samples := [j for j in samples if j not in features]):
        return None
    sample = max(samples, key=lambda j: len(distinct[j]))
    lines = pd.factorize(table.columns[sample])[0]
    others = [j for j in range(len(labels)) if j not in distinct and not _is_of(table, j, lines)]
    is_named = any(_VALUE.fullmatch(words[j]) for j in others)
    if not features and is_named:
        pairs = {j: pd.MultiIndex.from_arrays([lines, table.columns[j]]) for j in keys}
        features = [j for j, own in pairs.items() if own.is_unique and j != sample]
    if not features:
        return None
    views = [j for j in keys if _VIEW.fullmatch(words[j]) and j not in (sample, *features)]
    feature = max(features, key=lambda j: len(distinct[j]))
    across = pd.factorize(table.columns[feature])[0]
    values = [j for j in others if not _is_of(table, j, across)] or others
    if not values or (len(values) > 1 and not all(_VALUE.fullmatch(words[j]) for j in values)):
        return None
    roles = [sample, feature, values[0], *views[:1]]
    if len(values) > 1:
        names = [labels[j] for j in roles]
        raise InputError(
            f"{table.origin} is a long table, and {labels[values[0]]!r} or {labels[values[1]]!r} "
            f"may hold its values. Name the columns, as in {option('long', names)}."
        )
    return roles


def _is_of(table: Table, j: int, owners: np.ndarray) -> bool:
    """Whether a column has one value for each of the lines' ``owners``."""
    codes = pd.factorize(table.load(j))[0]
    _, first, owners = np.unique(owners, return_index=True, return_inverse=True)
    return bool((codes == codes[first][owners]).all())


def _wide(table: Table, roles: list[int], options: Options) -> Contents:
    sample, feature, value, *view = roles
    labels, origin = table.labels, table.origin
    (rows, ids), (columns, names) = (_coded(table, j) for j in (sample, feature))
    owners, views = _coded(table, view[0]) if view else (np.zeros_like(rows), [table.name])
    values, words = to_numbers(table.load(value), table.decimal, options.missing, origin)
    if len(words):
        word = to_texts(table.columns[value][words[:1]])[0]
        raise InputError(
            f"{origin}: column {labels[value]!r} holds numbers, but one is {word!r}. Correct it, "
            f"or pass {option('missing', word)} if it marks a missing value."
        )
    if (twice := pd.Index((owners * len(ids) + rows) * len(names) + columns).duplicated()).any():
        at, fix = twice.argmax(), option("long", [*(labels[j] for j in roles[:3]), "COLUMN"])
        raise InputError(
            f"{origin} has more than one value for sample {ids[rows[at]]!r} and feature "
            f"{names[columns[at]]!r}. Keep one line for each pair. If another column tells them "
            f"apart, make it the view: {fix}. If each line is a "
            f"sample, pass {option('long', 'none')}."
        )
    contents, first = Contents(), np.unique(rows, return_index=True)[1]
    origin.notes.append(f"a long table of {', '.join(labels[j] for j in roles)}")
    for j in (j for j in range(len(labels)) if j not in roles):
        if _is_of(table, j, rows):
            facts = table.load(j)[first]
            contents.annotations.append(Annotation(origin.path, labels[j], facts, ids))
        origin.leave_out(labels[j] or "(unnamed)", "not the long table's values")
    for v, name in enumerate(views):
        (at, own_rows), (across, own_columns) = (
            pd.factorize(a[owners == v]) for a in (rows, columns)
        )
        own = replace(origin, part=name if view else origin.part, notes=list(origin.notes))
        data = _matrix(values[owners == v], at, across, own.notes, origin)
        contents.items.append(Part(View(name, data, ids[own_rows], list(names[own_columns])), own))
    return contents


def _coded(table: Table, j: int) -> tuple[np.ndarray, pd.Index]:
    codes, distinct = pd.factorize(table.load(j), use_na_sentinel=False)
    merged, names = pd.factorize(to_texts(np.asarray(distinct)))
    if "" in names:
        raise InputError(f"{table.origin}: column {table.labels[j]!r} has empty cells. Fill them.")
    return merged[codes], pd.Index(names, dtype=object)


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, notes: list[str], where: object
) -> np.ndarray | sparse.csr_array:
    """A pair without a line is missing, unless the values are counts without a 0."""
    shape = rows.max() + 1, columns.max() + 1
    are_counts = values.min() == 1 and not (values % 1).any()
    falls = (values == 1).sum() > (values == 2).sum()  # as ratings from 1 to 5 do not
    if len(values) < 0.8 * shape[0] * shape[1] and are_counts and falls:
        notes.append("counts, so a pair without a line is 0")
        return sparse.csr_array((values.astype(np.float32), (rows, columns)), shape)
    check_fits(where, 8 * shape[0] * shape[1])
    matrix = np.full(shape, np.nan)
    matrix[rows, columns] = values
    return matrix
