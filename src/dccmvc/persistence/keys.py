"""Every key that the current format stores, and the field that each one fills.

The keys are the format, and change only with a new version and its migration. Fields are the
code's own: to rename one, give its key ``field=``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dccmvc.drafting import Drafting, Tree
from dccmvc.model.features import Features
from dccmvc.model.fitted import Model
from dccmvc.model.fitting import Record, SampleResults
from dccmvc.model.imputer import Imputer
from dccmvc.model.levels import Levels
from dccmvc.model.naming import Naming
from dccmvc.model.novelty import Extents
from dccmvc.model.projection import Projection
from dccmvc.nn import Architecture
from dccmvc.persistence import indexes
from dccmvc.preprocessing import Preparation, ViewTransform
from dccmvc.preprocessing.alignment import Anchors, Correction, Effect
from dccmvc.preprocessing.scaler import Scaler
from dccmvc.training import Preset, Stage, TrainedNetwork
from dccmvc.training.calibration import Softness
from dccmvc.views import Schema


@dataclass(frozen=True)
class Form:
    """How a value becomes a plain tree, and comes back from one."""

    store: Callable[[Any], Any]
    restore: Callable[[Any], Any]
    field: str | None = None


PLAIN = Form(lambda value: value, lambda tree: tree)
TUPLE = Form(list, tuple)
TAGGED = Form(indexes.to_tree, indexes.from_tree)


def record(build: Callable[..., Any], *plain: str, **nested: Form) -> Form:
    """An object with these keys. A tree that lacks one raises ``KeyError``."""
    forms = dict.fromkeys(plain, PLAIN) | nested
    return Form(
        lambda value: {k: f.store(getattr(value, f.field or k)) for k, f in forms.items()},
        lambda tree: build(**{f.field or k: f.restore(tree[k]) for k, f in forms.items()}),
    )


def by_name(form: Form) -> Form:
    return Form(
        lambda values: {name: form.store(value) for name, value in values.items()},
        lambda trees: {name: form.restore(tree) for name, tree in trees.items()},
    )


def optional(form: Form) -> Form:
    return Form(lambda value: value and form.store(value), lambda tree: tree and form.restore(tree))


def each(form: Form) -> Form:
    return Form(
        lambda values: list(map(form.store, values)), lambda trees: tuple(map(form.restore, trees))
    )


# fmt: off
SCALER = record(
    Scaler, "curve", "fill", "centre", "weight", "is_sparse", "is_bag", "level", "length",
    "offset", "bent", "texts", "text_length",
)
TRANSFORM = record(
    ViewTransform, "kind", "steps", "axes", "mean", "length", "retained", "variances", "noise",
    "blend", scaler=SCALER,
)
CORRECTION = record(
    Correction, "column", "units", "allowance",
    effects=by_name(record(Effect, "shifts", "gains", "rests", "seen")),
    anchors=record(Anchors, "centres", "noise", "dimensions", "temperature", "reach", "sums"),
)
PREPARATION = record(
    Preparation, "centres", "scales", "lengths", "max_length",
    transforms=by_name(TRANSFORM), corrections=each(CORRECTION),
)
ARCHITECTURE = record(
    Architecture, "widths", "n_clusters", "encoder", "decoder", "private_size", "embedding_size",
    "gain",
)
FEATURES = record(Features, "mean", "deviation", "low", "high", "centre", "weight", "readout")
IMPUTER = record(
    Imputer, "means", "covariance", "n_rows", "penalties", "bands", "shrinkage", "flag_size",
    features=by_name(FEATURES),
)
LEVELS = record(
    Levels, "clusters", "sizes", "counts", "weight", "bias",
    tree=record(Tree, "sources", "p_values"),
)
SOFTNESS = record(Softness, "alone", "together")
MODEL = record(
    Model, "n_clusters",
    schemas=by_name(record(Schema, "name", "width", "columns", "categories", "texts")),
    preparation=PREPARATION,
    network=record(TrainedNetwork.build, "weights", softness=SOFTNESS, architecture=ARCHITECTURE),
    extents=record(Extents, "centres", "owners", "reaches", "rests", "pulls", "blurs", "shares"),
    imputer=IMPUTER,
    levels=optional(LEVELS),
    projection=optional(record(Projection, "maps", transform=TRANSFORM)),
    naming=optional(record(Naming, "names", "n_clusters", "of_cluster", "trust", "readout")),
)
RECORD = record(
    Record, "seed_merits", "has_clear_groups", history=TAGGED, missing=TAGGED, k_evidence=TAGGED,
    batch_mixing=TAGGED,
)
SAMPLES = record(
    SampleResults, "labels", "confidence", "seed_labels", "is_novel", "leaves", "rivals",
    "rival_shares", sample_ids=TAGGED,
)
STAGE = record(Stage, "name", "length", "noise", "teacher", "anneal", "min_epochs", terms=TUPLE)
DRAFTING = record(
    Drafting, "likeness_power", "enough_signal", "lens_rows", "ridge", "sharpness", "least_shared",
    "lens_trust", "encoder_share", "lift", "neighbours", "trust_power", "hold_weight",
    "leak_weight", "balance_weight", "likelihood_weight", "leak_floor", "balance_width",
    "looseness", "roundness", "slack", "level_resolution", "level_leak", "level_balance",
    "level_detail", "level_valleys", "level_knee", "deep_valley",
)
PRESET = record(
    Preset, "unit", "n_components", "private_size", "embedding_size", "gain", "batch_size",
    "learning_rate", "alpha", "beta", "gamma", "epsilon", "omega", "eta", "temperature", "teaching",
    "joint_teaching",
    "averaged", "decode_rows", "every_pair", "decay", "max_rows", "bfloat16", "fused",
    drafting=DRAFTING, stages=each(STAGE), encoder=TUPLE, decoder=TUPLE, momentum=TUPLE,
)
# fmt: on
