"""Which of an AnnData's matrices each view is read from: ``X``, a layer or ``raw``."""

from collections.abc import Sequence
from dataclasses import dataclass

from dccmvc.errors import InputError, examples, option
from dccmvc.io.contents import Contents, Part
from dccmvc.io.options import EVERY, Options

RAW = "raw"


@dataclass(frozen=True)
class Request:
    """One entry of ``layer`` or ``raw``: a view's name, and the matrix that it asks for."""

    view: str
    matrix: str

    def __str__(self) -> str:
        if self.matrix == RAW:
            return option("raw", self.view == EVERY or self.view)
        layer = self.matrix.removeprefix("layers/")
        return option("layer", layer if self.view == EVERY else {self.view: layer})


@dataclass(eq=False)
class Layered(Part):
    """A part that ``layer`` or ``raw`` may name, by any of ``names``."""

    names: Sequence[str] = ()


def requests(options: Options) -> list[Request]:
    layers = [Request(view, f"layers/{layer}") for view, layer in options.layer.items()]
    return layers + [Request(view, RAW) for view in dict.fromkeys(options.raw)]


def request_for(names: Sequence[str], options: Options) -> Request | None:
    """What is asked of a view, by the first of its names that is asked anything."""
    for name in names:
        asked = [own for own in requests(options) if options.names([own.view], name)]
        if len(asked) > 1:
            raise InputError(f"{asked[0]} and {asked[1]} are for the same view. Give one of them.")
        if asked:
            return asked[0]
    return None


def check_layers(contents: Contents, options: Options) -> None:
    """Refuse a ``layer`` or ``raw`` that is for no view of all the inputs."""
    parts = [item for item in contents.items if isinstance(item, Layered)]
    for request in requests(options):
        if not parts:
            raise InputError(f"{request}: no input is an AnnData or a MuData with values.")
        if not any(options.names([request.view], name) for part in parts for name in part.names):
            views = examples(dict.fromkeys(part.view.name for part in parts), 20)
            raise InputError(
                f"{request}: no view of an AnnData or a MuData is named {request.view!r}. Their "
                f"views are {views}."
            )
