"""Inputs with the same features and other samples are more rows, not more views."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations, product

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.assembly.saved_model import mentions
from dccmvc.io.contents import Annotation, Contents, Part, stem
from dccmvc.io.options import Options
from dccmvc.io.tables.axes import SURE, leaning, style
from dccmvc.io.tables.identifiers import check_spelling, overlap
from dccmvc.views import Views, by_sample
from dccmvc.views.links import MIN_OVERLAP
from dccmvc.views.names import plain_words
from dccmvc.views.schema import features
from dccmvc.views.stacking import collide, kept_apart, stack

SOURCE, INPUT = "source", "input"  # two names for where each stacked row is from
_PIECE = re.compile(r"\b(part|chunk|shard|split|fold|batch|cohort|site|lab|train|test)\d*\b")
NEARLY = 0.95  # a table without IDs that is this long beside another may have lost some rows
SAME_FEATURES = 0.6  # of the longer list; or half of the shorter, if they are real names


def stacked(parts: list[Part], contents: Contents, options: Options) -> list[Part]:
    """The parts, with those that belong below each other made one.

    If IDs collide, all IDs from the stacked sources get their source's name before them.
    """
    groups = _groups([part for part in parts if not part.origin.held_back], options)
    groups += _groups(
        [part for part in parts if part.origin.held_back and part.origin.source], options
    )
    if not (groups := [group for group in groups if len(group) > 1]):
        return parts
    sources = _shortened(list(map(_sources, groups)))
    if any(collide([part.view for part in group]) for group in groups):
        _keep_apart(parts, sources, contents)
    for part, source in sources.items():
        names = np.full(part.view.shape[0], source, object)
        contents.sources.append(Annotation(part.origin.path, SOURCE, names, part.view.ids))
    for first, *rest in groups:
        group, own = [first, *rest], [sources[part] for part in (first, *rest)]
        views = [part.view for part in group]
        view = stack(_common_name([view.name for view in views]), views)
        notes = [f"rows from {len(own)} sources: {examples(own, 6)}"]
        if (widest := max(len(features(own.schema)) for own in views)) > view.shape[1]:
            notes.append(f"the {view.shape[1]:,} columns that all have, of up to {widest:,}")
        origin = replace(
            first.origin,
            notes=first.origin.notes + notes,
            left_out=[item for part in group for item in part.origin.left_out],
        )
        parts = [Part(view, origin) if p is first else p for p in parts if p not in rest]
    return parts


def _groups(parts: list[Part], options: Options) -> list[list[Part]]:
    """Parts join where all of two groups fit each other, those with the most alike names first."""
    names = {part: set(features(part.view.schema)) for part in parts} if len(parts) > 1 else {}
    fits = {pair for pair in combinations(parts, 2) if _are_more_rows(*pair, names, options)}
    fits |= {(b, a) for a, b in fits}

    def likeness(pair: tuple[Part, Part]) -> float:
        a, b = (options.rename.get(part.view.name, part.view.name) for part in pair)
        return SequenceMatcher(None, min(a, b), max(a, b)).ratio()

    groups = {part: [part] for part in parts}
    pairs = sorted((p for p in combinations(parts, 2) if p in fits), key=likeness, reverse=True)
    for a, b in pairs:
        if groups[a] is groups[b] or not fits.issuperset(product(groups[a], groups[b])):
            continue
        for one, other in (a, b), (b, a):
            rivals = [
                c for c in parts if c is not other and (one, c) in fits and (other, c) not in fits
            ]
            if any(len(groups[c]) == 1 and likeness((one, c)) == likeness((a, b)) for c in rivals):
                raise InputError(
                    f"{one.origin} may be more rows of {other.origin} or of {rivals[0].origin}. "
                    "Give the two that belong together one name, as in "
                    f"{option('rename', {one.view.name: other.view.name})}."
                )
        joined = sorted(groups[a] + groups[b], key=parts.index)
        groups |= dict.fromkeys(joined, joined)
    return [group for part, group in groups.items() if group[0] is part]


def _are_more_rows(a: Part, b: Part, names: dict[Part, set[str]], options: Options) -> bool:
    one, other = a.view, b.view
    if options.stack is False or (a.origin.path, a.origin.part, a.origin.source) == (
        b.origin.path, b.origin.part, b.origin.source,
    ):  # fmt: skip
        return False
    if a.origin.source and b.origin.source:
        are_apart = (a.origin.source, a.origin.path) != (b.origin.source, b.origin.path)
        is_alike = len(names[a] & names[b]) >= min(len(names[a]), len(names[b])) / 2
        is_same_cells = one.ids is not None and one.ids.equals(other.ids)
        if one.name == other.name and are_apart and not (is_alike or is_same_cells):
            raise InputError(
                f"{a.origin} and {b.origin} are {one.name!r} of two samples, but share under half "
                "of their features, so they cannot be more rows of one view. Count both against "
                "one list of genes or peaks, or cluster them apart."
            )
        return one.name == other.name and are_apart and is_alike
    if not (one.columns and other.columns) or style(one.columns) in ("#", "V#"):
        return bool(options.stack) and one.shape[1] == other.shape[1]
    shared, sizes = len(names[a] & names[b]), sorted((len(names[a]), len(names[b])))
    is_named = style(one.columns) is None or leaning(one.columns) == SURE
    if shared < SAME_FEATURES * sizes[1] and not (is_named and shared >= max(10, sizes[0] / 2)):
        return False
    if options.stack:
        return True
    fitted = [
        {s.name for s in options.fitted if mentions(own.name, s.name)} for own in (one, other)
    ]
    if all(fitted) and fitted[0] != fitted[1]:
        return False
    if one.ids is None or other.ids is None:
        if one.ids is not None or other.ids is not None or shared < sizes[1]:
            return False
        lengths = sorted((one.shape[0], other.shape[0]))
        is_piece = _PIECE.search(plain_words(f"{one.name} {other.name}"))
        if not (is_piece and lengths[0] == lengths[1]):
            return bool(is_piece) or lengths[0] < NEARLY * lengths[1]
        cause = "as many rows, and no IDs"
    elif (common := overlap(one.ids, [other.ids])) < MIN_OVERLAP:
        check_spelling([one, other])
        if overlap(_stems(one.ids), [_stems(other.ids), other.ids]) < 0.5 and (
            overlap(one.ids, [_stems(other.ids)]) < 0.5
        ):
            return True
        cause = f"IDs that differ only at the end ({examples([one.ids[0], other.ids[0]])})"
    elif common < 0.5 and _are_barcodes(one.ids):
        return True
    elif a.origin.path.suffix.lower() == ".h5ad" and _has_made_up_ids(a) and _has_made_up_ids(b):
        if one.shape[0] != other.shape[0] and str(one.ids[0]).isdecimal():
            return True
        cause = f"IDs that only count the rows ({examples(one.ids)})"
    else:
        return False
    raise InputError(
        f"{a.origin} and {b.origin} have the same features and {cause}. Pass "
        f"{option('stack', True)} if they hold other samples. If they are two views of the same "
        f"ones, spell any IDs alike and pass {option('stack', False)}."
    )


def _stems(ids: pd.Index) -> set[str]:
    """The IDs less their last parts, if that still tells them apart."""
    stems = {re.sub(r"[-_. ][^-_. ]*$", "", str(own)) for own in ids}
    return stems if len(stems) > 0.8 * len(ids) else set()


def _has_made_up_ids(part: Part) -> bool:
    """Whether the IDs count the rows from 0 or 1, perhaps after a word."""
    numbers = [re.sub(r"^\D*0*(?=\d)", "", str(own)) for own in np.asarray(part.view.ids)]
    return any(numbers == [str(i + at) for i in range(len(numbers))] for at in (0, 1))


def _are_barcodes(ids: pd.Index) -> bool:
    return bool(re.search(r"[ACGT]{12}", str(ids[0])))


def _sources(group: list[Part]) -> dict[Part, str]:
    """Each part's own name for its samples, or else what tells its file or sheet from the rest."""
    for naming in (
        lambda part: part.origin.source or stem(part.origin.path),
        lambda part: part.origin.part or "",
        lambda part: part.origin.path.resolve().parent.name,
        lambda part: str(part.origin),
    ):
        if len(set(names := list(map(naming, group)))) == len(names):
            break
    return dict(zip(group, names, strict=True))


def _shortened(groups: list[dict[Part, str]]) -> dict[Part, str]:
    """The sources less the words that name their assay, so that ``rna_a`` and ``cnv_a`` are one."""
    words = {p: re.split(r"(?<=[\W_])", f"{name}_") for own in groups for p, name in own.items()}
    each = [set.intersection(*(set(words[part]) for part in group)) for group in groups]
    return {
        part: name
        if part.origin.source
        else "".join(
            word for word in words[part] if word not in common - set.intersection(*each)
        ).strip("_-. ")
        or name
        for group, common in zip(groups, each, strict=True)
        for part, name in group.items()
    }


def _keep_apart(parts: list[Part], sources: dict[Part, str], contents: Contents) -> None:
    """Rename the samples in all that comes from the stacked sources."""
    by_place = {(part.origin.path, part.origin.source): name for part, name in sources.items()}
    for part in parts:
        if source := sources.get(part) or by_place.get((part.origin.path, part.origin.source)):
            view = part.view
            part.view = replace(view, ids=kept_apart(view.ids, view.shape[0], source), order=None)
    paths = pd.Series(by_place.values(), [path for path, _ in by_place])
    for own in contents.annotations:
        if len(names := paths[paths.index == own.path]) == 1:
            own.ids = kept_apart(own.ids, len(own.values), names.iloc[0])


def _common_name(names: list[str]) -> str:
    """The words that all the names have, or else the first name."""
    words = [re.split(r"[\W_]+", name) for name in names]
    common = [word for word in words[0] if word and all(word in own for own in words)]
    return names[0] if len(set(names)) == 1 or not common else "_".join(common)


def source_of_rows(contents: Contents, parts: list[Part], views: Views) -> np.ndarray:
    """Each sample's source: that of a stacked view, or else the one input's."""
    if each := [pd.Series(own.values, own.ids) for own in contents.sources]:
        return by_sample(SOURCE, pd.concat(each).groupby(level=0, sort=False).first(), views.rows)
    names = {part.origin.source or stem(part.origin.path) for part in parts}
    if len(names) > 1:
        raise InputError(
            f"{option('batch', SOURCE)}: no column is named so, and the inputs are views of the "
            f"same samples. If they hold other samples, pass {option('stack', True)}. If all are "
            f"one batch, pass {option('batch_name', 'NAME')}."
        )
    return np.full(views.n_rows, names.pop(), object)
