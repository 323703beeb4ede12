"""A preset is data: sizes, stages and weights. docs/method.md and docs/paper.md say why."""

from dataclasses import dataclass
from typing import Literal

TERMS = ("R", "P", "S", "SI", "CL")


@dataclass(frozen=True)
class Stage:
    """A run of optimiser steps on one objective.

    Attributes:
        terms: Some of ``TERMS``; ``"NCE"``, the contrast that trains the continuous embedding; and
            ``"CE"``, the cross-entropy to the teacher's targets.
        length: In the preset's ``unit``.
        noise: The length of the Gaussian noise added to each input row.
        teacher: Where the targets of CE come from.
        anneal: Let the learning rate fall to zero over the second half.
        min_epochs: Run longer where that is needed for this many passes over the rows.
    """

    name: str
    terms: tuple[str, ...]
    length: int
    noise: float = 0.0
    teacher: Literal["draft", "k-means"] | None = None
    anneal: bool = False
    min_epochs: float = 0


@dataclass(frozen=True)
class Preset:
    """Everything that tells one recipe from another.

    Attributes:
        n_components: Principal components for each view; None keeps the columns.
        alpha: The weight of R in Eq. 17; ``beta`` is that of P, S and SI, and ``gamma`` of CL.
        epsilon: The weight of the error within P; ``omega`` is that within S.
        eta: The weight of the entropies within CL.
        temperature: τ of the Gumbel-softmax.
        teaching: The weight of CE.
        averaged: Whether R and the KLs are means over their dimensions, rather than sums.
        decode_rows: How many rows of a batch are decoded; None for all.
        every_pair: Whether SI visits every other view at each step, or one in turn.
        decay: Weight decay on the way to the shared code, times the number of rows.
        max_rows: Above this, training uses a sample.
        bfloat16: Run matrix products in bfloat16 where the hardware is faster at it.
        fused: Use the fused Adam kernel.
    """

    stages: tuple[Stage, ...]
    unit: Literal["steps", "epochs"]
    n_components: int | None
    encoder: tuple[int, ...]
    decoder: tuple[int, ...]
    private_size: int
    embedding_size: int
    gain: float
    batch_size: int
    learning_rate: float
    momentum: tuple[float, float]
    alpha: float
    beta: float
    gamma: float
    epsilon: float
    omega: float
    eta: float
    temperature: float
    teaching: float
    averaged: bool
    decode_rows: int | None
    every_pair: bool
    decay: float
    max_rows: int
    bfloat16: bool
    fused: bool = True

    @property
    def is_drafted(self) -> bool:
        return any(stage.teacher == "draft" for stage in self.stages)


DEFAULT = Preset(
    stages=(
        Stage("warm-up", ("NCE",), 30, noise=0.7),
        Stage(
            "train",
            (*TERMS, "NCE", "CE"),
            100,
            noise=0.2,
            min_epochs=11,
            teacher="draft",
            anneal=True,
        ),
    ),
    unit="steps",
    n_components=40,
    encoder=(128,),
    decoder=(64,),
    private_size=16,
    embedding_size=32,
    gain=3.0,
    batch_size=256,
    learning_rate=0.03,
    momentum=(0.9, 0.99),
    alpha=3.0,
    beta=0.003,
    gamma=0.1,
    epsilon=20.0,
    omega=20.0,
    eta=0.0,
    temperature=0.5,
    teaching=1.0,
    averaged=False,
    decode_rows=64,
    every_pair=False,
    decay=600.0,
    max_rows=10_000,
    bfloat16=False,
)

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
    averaged=True,
    decode_rows=None,
    every_pair=True,
    decay=0.0,
    max_rows=100_000,
    bfloat16=True,
)

PRESETS = {"default": DEFAULT, "paper": PAPER}
