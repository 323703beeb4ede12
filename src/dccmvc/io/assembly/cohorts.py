"""Inputs with the same features and other samples are more rows, not more views."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations, product

import numpy as np
import pandas as pd

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Annotation, Contents, Part, stem
from dccmvc.io.options import Options
from dccmvc.io.tables.axes import SURE, leaning, style
from dccmvc.io.tables.identifiers import check_spelling, overlap
from dccmvc.views import Views, by_sample
from dccmvc.views.links import MIN_OVERLAP
from dccmvc.views.names import plain_words
from dccmvc.views.schema import features
from dccmvc.views.stacking import collide, kept_apart, stack

SOURCE = "source"  # the annotation that says where each stacked row is from
_PIECE = re.compile(r"\b(part|chunk|shard|split|fold|batch|cohort|site|lab|train|test)\d*\b")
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
    sources = {part: name for group in groups for part, name in _sources(group).items()}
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
    if one.ids is not None and other.ids is not None:
        common = overlap(one.ids, [other.ids])
        if common < MIN_OVERLAP:
            check_spelling([one, other])
            return True
        if not (_has_made_up_ids(a) and _has_made_up_ids(b)):
            return common < 0.5 and _are_barcodes(one.ids)
    elif one.ids is not None or other.ids is not None or shared < sizes[1]:
        return False
    is_doubtful = one.ids is not None or _PIECE.search(plain_words(f"{one.name} {other.name}"))
    if one.shape[0] != other.shape[0] or not is_doubtful:
        return one.shape[0] != other.shape[0]
    raise InputError(
        f"{a.origin} and {b.origin} have the same features and as many rows, and no IDs say "
        f"whether these are other samples. Pass {option('stack', True)} if they are, or "
        f"{option('stack', False)} if they are two views of the same ones."
    )


def _has_made_up_ids(part: Part) -> bool:
    """Whether the IDs only count the rows, under no name, as AnnData, pandas and R have them."""
    ids = [str(own) for own in np.asarray(part.view.ids)]
    is_named = any(note.startswith("IDs from column '") for note in part.origin.notes)
    return not is_named and any(ids == [str(i + at) for i in range(len(ids))] for at in (0, 1))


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
    words = [re.split(r"(?<=[\W_])", f"{name}_") for name in names]
    common = set(words[0]).intersection(*words)
    short = ["".join(word for word in own if word not in common).strip("_-. ") for own in words]
    is_enough = not group[0].origin.source and all(short) and len(set(short)) == len(short)
    return dict(zip(group, short if is_enough else names, strict=True))


def _keep_apart(parts: list[Part], sources: dict[Part, str], contents: Contents) -> None:
    """Rename the samples in all that comes from the stacked sources.

    Files of one cohort, such as ``rna_a.csv`` and ``protein_a.csv``, get one name between them.
    """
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


def source_of_rows(contents: Contents, views: Views) -> np.ndarray:
    """Each sample's source, or None if it is in no stacked view."""
    each = [pd.Series(own.values, own.ids) for own in contents.sources]
    if not each:
        raise InputError(
            f"{option('batch', SOURCE)}: no column is named so, and no inputs were stacked as more "
            "rows."
        )
    return by_sample(SOURCE, pd.concat(each).groupby(level=0, sort=False).first(), views.rows)
