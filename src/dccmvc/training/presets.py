"""A preset is data: sizes, stages and weights. docs/method.md and docs/paper.md say why."""

from dataclasses import dataclass
from typing import Literal

from dccmvc.drafting import Drafting
from dccmvc.errors import InputError, examples
from dccmvc.parameters import check_numbers

TERMS = ("R", "P", "S", "SI", "CL")  # the paper's, which the parameter ``terms`` chooses among
ALL_TERMS = (*TERMS, "NCE", "CE")


@dataclass(frozen=True)
class Stage:
    """A run of optimiser steps on one objective.

    Attributes:
        terms: Some of ``TERMS``; ``"NCE"``, the contrast that trains the continuous embedding; and
            ``"CE"``, the cross-entropy to the teacher's targets.
        length: In the preset's ``unit``.
        noise: The length of the Gaussian noise added to each input row.
        teacher: Where the targets of CE come from. A stage with ``"repair"`` learns the draft's own
            labels, and runs only while the model's partition has less merit than the draft.
        anneal: Let the learning rate fall to zero over the second half.
        min_epochs: Take up to four times larger batches, and then more steps, where that is needed
            for this many passes over the rows.
    """

    name: str
    terms: tuple[str, ...]
    length: int
    noise: float = 0.0
    teacher: Literal["draft", "repair", "k-means"] | None = None
    anneal: bool = False
    min_epochs: float = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", tuple(self.terms))
        check_numbers(self, "length")
        if unknown := [term for term in self.terms if term not in ALL_TERMS]:
            raise InputError(
                f"Stage {self.name!r} has the term {examples(unknown)}; the terms are "
                f"{', '.join(ALL_TERMS)}."
            )
        if self.teacher not in ("draft", "repair", "k-means", None) or (
            "CE" in self.terms and not self.teacher
        ):
            raise InputError(
                f"Stage {self.name!r} has the teacher {self.teacher!r}. Use 'draft', 'repair' or "
                "'k-means', or None in a stage without CE."
            )


@dataclass(frozen=True)
class Preset:
    """Everything that tells one recipe from another. The defaults are the default recipe.

    Attributes:
        n_components: Principal components for each view; None keeps the columns.
        alpha: The weight of R in Eq. 17; ``beta`` is that of P, S and SI, and ``gamma`` of CL.
        epsilon: The weight of the error within P; ``omega`` is that within S.
        eta: The weight of the entropies within CL.
        temperature: τ of the Gumbel-softmax.
        teaching: The weight of CE.
        joint_teaching: Within CE, the weight of the joint code's error beside each view's own.
        averaged: Whether R and the KLs are means over their dimensions, rather than sums.
        decode_rows: How many rows of a batch are decoded; None for all.
        every_pair: Whether SI visits every other view at each step, or one in turn.
        decay: Weight decay on the way to the shared code, times the number of rows.
        max_rows: Above this, training uses a sample.
        bfloat16: Run matrix products in bfloat16 where the hardware is faster at it.
        fused: Use the fused Adam kernel.
        drafting: How the first partition is found.
    """

    stages: tuple[Stage, ...] = (
        Stage("warm-up", ("NCE",), 30, noise=0.7),
        Stage("train", ALL_TERMS, 100, noise=0.2, min_epochs=8, teacher="draft", anneal=True),
        Stage("repair", ALL_TERMS, 400, teacher="repair", anneal=True),
    )
    unit: Literal["steps", "epochs"] = "steps"
    n_components: int | None = 50
    encoder: tuple[int, ...] = (128,)
    decoder: tuple[int, ...] = (64,)
    private_size: int = 16
    embedding_size: int = 32
    gain: float = 3.0
    batch_size: int = 256
    learning_rate: float = 0.03
    momentum: tuple[float, float] = (0.9, 0.99)
    alpha: float = 3.0
    beta: float = 0.003
    gamma: float = 0.1
    epsilon: float = 20.0
    omega: float = 20.0
    eta: float = 0.0
    temperature: float = 0.5
    teaching: float = 1.0
    joint_teaching: float = 1.0
    averaged: bool = False
    decode_rows: int | None = 64
    every_pair: bool = False
    decay: float = 600.0
    max_rows: int = 10_000
    bfloat16: bool = False
    fused: bool = True
    drafting: Drafting = Drafting()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        for name in ("stages", "encoder", "decoder", "momentum"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        check_numbers(
            self, "private_size", "batch_size", "max_rows", "n_components", "decode_rows", "gain",
            "learning_rate", "temperature", "encoder", "decoder",
        )  # fmt: skip
        if self.unit not in ("steps", "epochs") or not self.encoder:
            raise InputError("A preset needs an encoder, and a unit of 'steps' or 'epochs'.")
        if not self.embedding_size and any("NCE" in stage.terms for stage in self.stages):
            raise InputError("NCE trains the embedding, so embedding_size must be above 0.")

    @property
    def is_drafted(self) -> bool:
        return any(stage.teacher in ("draft", "repair") for stage in self.stages)


PAPER = Preset(
    stages=(
        Stage("pre-train", ("R",), 100),
        Stage("train", TERMS, 100),
        Stage("fine-tune", (*TERMS, "CE"), 50, teacher="k-means"),
    ),
    unit="epochs",
    n_components=None,
    encoder=(500, 500, 500, 2000),
    decoder=(2000, 500, 500, 500),
    private_size=50,
    embedding_size=0,
    gain=1.0,
    batch_size=128,
    learning_rate=1e-4,
    momentum=(0.9, 0.999),
    alpha=1.0,
    beta=0.01,
    gamma=0.01,
    epsilon=1.0,
    omega=1.0,
    eta=9.0,
    temperature=1.0,
    teaching=0.1,
    joint_teaching=0.0,
    averaged=True,
    decode_rows=None,
    every_pair=True,
    decay=0.0,
    max_rows=100_000,
    bfloat16=True,
)

PRESETS = {"default": Preset(), "paper": PAPER}
