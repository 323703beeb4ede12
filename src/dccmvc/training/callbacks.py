"""How a caller watches a fit, and keeps its state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np

from dccmvc.preprocessing import Prepared


@dataclass(frozen=True)
class Progress:
    """Where a fit stands. Training reports after each pass over the rows, and after each stage.

    Attributes:
        stage: ``"prepare"``, ``"seed"``, a training stage's name, or ``"label"``.
        done: How much of the stage is done, out of ``total``.
        epoch: The passes over the rows so far, through all stages. None outside training, where
            the attributes below are empty too.
        losses: Each term's mean since the last report.
        rows: The positions of the samples that are trained on.
        labels: Call it for those samples' clusters under the model as it stands.
        embedding: Call it for their embedding.
    """

    stage: str
    done: int
    total: int
    epoch: int | None = None
    losses: dict[str, float] = field(default_factory=dict)
    rows: np.ndarray | None = None
    labels: Callable[[], np.ndarray] | None = None
    embedding: Callable[[], np.ndarray] | None = None


Callback: TypeAlias = Callable[[Progress], bool | None]
"""A function of ``Progress``. If it returns True in training, the model stays as it is then."""


class Keeper(Protocol):
    """A place for a long fit's state. ``saved`` is what an interrupted fit left there."""

    saved: dict[str, Any] | None

    @property
    def is_due(self) -> bool: ...

    def bind(self, data: Prepared, settings: str) -> None: ...

    def write(self, state: dict[str, Any]) -> None: ...

    def remove(self) -> None: ...
