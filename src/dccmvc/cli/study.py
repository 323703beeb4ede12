"""``dccmvc study``."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.output import results
from dccmvc.errors import InputError


class Name(StrEnum):
    scores = "scores"
    ablation = "ablation"
    sensitivity = "sensitivity"
    convergence = "convergence"


@arguments.reads_files
def study(
    name: Annotated[
        Name, Argument(metavar="NAME", help="scores, ablation, sensitivity or convergence.")
    ],
    files: arguments.Files,
    k: arguments.Clusters = "auto",
    out: arguments.Out = Path("dccmvc-study"),
    preset: arguments.PresetName = "default",
    seeds: Annotated[int, Option(min=1, metavar="N", help="Fit with the seeds 0 to N - 1.")] = 3,
    duration: Annotated[
        float, Option(metavar="FACTOR", help="A factor on the length of training.")
    ] = 1.0,
    by_views: Annotated[
        bool, Option("--by-views", help="scores: of the first view, the first two, and so on.")
    ] = False,
    factors: Annotated[
        str | None, Option(metavar="A,B,...", help="sensitivity: multiples of each weight to try.")
    ] = None,
    epochs: Annotated[
        str | None, Option(metavar="A,B,...", help="convergence: the epochs of the t-SNE.")
    ] = None,
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    jobs: arguments.Jobs = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Run one of the paper's experiments, and write its table and figure."""
    from dccmvc.study.result import file_names

    own: dict[str, Any] = {}
    for owner, key, value in (
        (Name.scores, "by_views", by_views),
        (Name.sensitivity, "factors", _numbers("--factors", factors, float)),
        (Name.convergence, "epochs", _numbers("--epochs", epochs, int)),
    ):
        if value and owner != name:
            raise InputError(f"--{key.replace('_', '-')} is for the study {owner}, not {name}.")
        if value:
            own[key] = value
    model = dccmvc.DCCMVC(
        arguments.cluster_count(k), preset=preset, duration=duration, device=device, n_jobs=jobs
    )
    with results(out, file_names(name), force, arguments.sources(files, reading)) as path_for:
        data = dccmvc.read_dataset(files, **reading)
        with display.progress_bar() as bar:
            own |= {"seeds": range(seeds), "batch": data.batch, "callbacks": bar}
            found = getattr(dccmvc.study, name)(model, data.views, data.truth, **own)
        found.write(path_for)
    for line in found.markdown().splitlines():
        display.say(line)
    if model.n_clusters == "auto":
        display.say("Each fit chose its number of clusters. To fix it, as the paper does, pass -k.")
    display.say(f"Wrote {name}.csv, its figure and its tables in {out}")


def _numbers(flag: str, text: str | None, kind: Callable[[str], float]) -> list[float]:
    try:
        return [] if text is None else [kind(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} takes numbers with commas, as in 1,10, not {text!r}.") from None
