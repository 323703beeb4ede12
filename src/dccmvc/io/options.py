"""The settings of one call to read files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dccmvc.errors import InputError, option
from dccmvc.io.guards import SMALL, is_large
from dccmvc.views import Schema

EVERY = "*"


@dataclass(frozen=True)
class Options:
    """The options of ``read_dataset``, which describes them.

    ``annotations`` holds the names of the columns that ``truth`` and ``batch`` point to, and
    ``total_size`` the bytes of all the inputs. In ``layer`` and ``raw``, ``EVERY`` stands for
    all views.
    """

    select: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    transpose: Sequence[str] = ()
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    id_column: Sequence[str] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Sequence[str] = ()
    layer: Mapping[str, str] = field(default_factory=dict)
    raw: Sequence[str] = ()
    long: Sequence[str] = ()
    stack: bool | None = None
    stream: bool | None = None
    total_size: int = 0
    fitted: Sequence[Schema] = ()
    annotations: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal', self.decimal)}: the mark must be '.' or ','.")
        if self.separator is not None and len(self.separator) != 1:
            raise InputError(
                f"{option('separator', self.separator)}: give one character, or 'tab'."
            )
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{option('encoding', self.encoding)} is unknown. Examples: utf-8, cp1251, "
                "shift_jis."
            ) from None

    def streams(self, size: float) -> bool:
        """Whether a matrix of this many bytes stays on disk."""
        if self.stream is not None:
            return self.stream
        return size > SMALL and is_large(max(size, self.total_size))

    def names(self, chosen: Sequence[str], view: str) -> bool:
        """Whether a list of views holds this one, by its name before or after renaming."""
        return view in chosen or self.rename.get(view) in chosen
