"""What reading gives back."""

from dataclasses import dataclass, field

import numpy as np

from dccmvc.views import Views


@dataclass(frozen=True)
class LeftOut:
    """A file, sheet, variable or column of ``source`` that is not used as features, and why."""

    source: str
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} ({self.source}): {self.reason}"


@dataclass(frozen=True)
class Reading:
    """How one view was read.

    Attributes:
        source: The file, as ``FILE`` or ``FILE:PART`` for a sheet, variable or modality.
        transposed: Whether the file has the samples in columns.
        streamed: Whether the values stay on disk.
        notes: Short phrases, such as the separator, the ID column and lines that were skipped.
        left_out: The columns and rows of its table that are not used.
    """

    view: str
    source: str
    transposed: bool = False
    streamed: bool = False
    notes: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """Views read from files, with the annotations that came with them.

    Attributes:
        truth: Each sample's true label, None where it has none; or None without labels.
        batch: Each sample's batch, in the same form; a dict of them for several columns.
        readings: How each view was read, by its name.
        left_out: The files, sheets and variables that are not views.
        truth_source: Where the labels came from, as ``FILE:COLUMN``; likewise ``batch_source``.
    """

    views: Views
    truth: np.ndarray | None = None
    batch: np.ndarray | dict[str, np.ndarray] | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    truth_source: str | None = None
    batch_source: str | None = None
