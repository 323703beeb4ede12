"""``dccmvc cluster`` and ``dccmvc demo``."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.output import FIT, results
from dccmvc.cli.scheduler import Scheduler, on_cluster
from dccmvc.errors import InputError

if TYPE_CHECKING:
    from dccmvc import DCCMVC, Dataset

NoReport = Annotated[bool, Option("--no-report", help="Skip report.html.")]
SaveSamples = Annotated[
    bool, Option("--save-samples", help="Keep the samples' IDs and clusters in the model.")
]


@arguments.reads_files
def cluster(
    context: Context,
    files: arguments.Files,
    k: arguments.Clusters = "auto",
    out: arguments.Out = Path("dccmvc-out"),
    seed: arguments.Seed = 0,
    preset: arguments.PresetName = "default",
    weight: Annotated[
        list[str] | None,
        Option(metavar="VIEW=WEIGHT", help="A view's weight, in place of the learned one."),
    ] = None,
    annotated: Annotated[
        bool,
        Option("--annotated", help="Also write a copy of the .h5mu or .h5ad with the results."),
    ] = False,
    no_report: NoReport = False,
    save_samples: SaveSamples = False,
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    jobs: arguments.Jobs = None,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Find the clusters, and write them with the model and a report."""
    weights = arguments.pairs("--weight", weight)
    params = {
        "n_clusters": arguments.cluster_count(k),
        "preset": preset,
        "view_weights": {v: arguments.number("--weight", w) for v, w in weights.items()} or None,
        "device": device,
        "n_jobs": jobs,
        "random_state": seed,
    }
    sources = [file for file in files if annotated and file.suffix.lower() in (".h5mu", ".h5ad")]
    if annotated and len(sources) != 1:
        raise InputError(f"--annotated needs one .h5mu or .h5ad file, but got {len(sources)}.")
    copies = {f"annotated{source.suffix.lower()}": source for source in sources}
    with results(out, [*FIT, *copies], force, arguments.sources(files, reading)) as path_for:
        data = dccmvc.read_dataset(files, **reading)
        command = None if no_report else repeatable(context)
        model = _run(data, params, out, path_for, command, scheduler, save_samples)
        for name, source in copies.items():
            embedding = model.transform(data.views, batch=data.batch)
            found = data.views.ids, model.labels_, model.confidence_, embedding
            dccmvc.io.write_annotated_copy(source, path_for(name), *found, levels=model.levels_)
    say_written([*FIT, *copies], out)


def demo(
    context: Context,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="DIR", help="By default, a new dccmvc-demo-N.")
    ] = None,
    seed: arguments.Seed = 0,
    no_report: NoReport = False,
    force: arguments.Force = False,
) -> None:
    """Cluster built-in data: handwritten digits, cut into two views."""
    out = out or next(path for i in count(1) if not (path := Path(f"dccmvc-demo-{i}")).exists())
    with results(out, FIT, force) as path_for:
        params = {"n_clusters": 10, "random_state": seed}
        _run(
            dccmvc.load_digits(), params, out, path_for, None if no_report else repeatable(context)
        )
    say_written(FIT, out)


def say_written(names: list[str], out: Path) -> None:
    display.say(f"Wrote {', '.join(name for name in names if (out / name).exists())} in {out}")


def repeatable(context: Context) -> list[str]:
    """The words of a command line that gives the same result, wherever it is written."""
    words = ["dccmvc", str(context.info_name)]
    for option in context.command.params:
        value, flag = context.params.get(str(option.name)), option.opts[0]
        is_default = value is None or (value == option.default and option.name != "seed")
        if is_default or option.name in ("out", "force", "scheduler"):
            continue
        if isinstance(value, bool):
            words.append(flag if value else option.secondary_opts[0])
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            words += (
                [str(Path(str(each)))]
                if option.name in ("files", "model_file")
                else [flag, str(each)]
            )
    return words


def _run(
    data: Dataset,
    params: dict[str, Any],
    out: Path,
    path_for: Callable[[str], Path],
    command: list[str] | None,
    scheduler: str | None = None,
    save_samples: bool = False,
) -> DCCMVC:
    model = dccmvc.DCCMVC(**params)
    with on_cluster(scheduler, data.views), display.progress_bar() as bar:
        model.fit(data.views, batch=data.batch, callbacks=bar, checkpoint=out / "checkpoint")
    write_fit(model, data, path_for, command, save_samples)
    return model


def write_fit(
    model: DCCMVC,
    data: Dataset,
    path_for: Callable[[str], Path],
    command: list[str] | None,
    save_samples: bool,
) -> None:
    """Show and write a fit's results. The report shows ``command``, and is skipped without one."""
    import pandas as pd

    summary = dccmvc.summarise(model, data)
    display.show_input(summary)
    sizes = ", ".join(f"{size:,}" for size in summary["cluster_sizes"])
    display.say(f"{model.n_clusters_} clusters, of sizes {sizes}")
    display.say(
        "Levels: " + ", ".join(f"{own.max() + 1}" for _, own in model.levels_.items()) + " groups"
    )
    display.say(
        "View weights: " + ", ".join(f"{v} {w:.2f}" for v, w in model.view_weights_.items())
    )
    display.show_mixing(model.batch_mixing_)
    display.show_scores(summary["scores"])
    table = pd.DataFrame({"cluster": model.labels_, "confidence": model.confidence_.round(6)})
    table["is_novel"] = model.is_novel_
    table[list(model.levels_)] = model.levels_.to_numpy()
    dccmvc.io.write_table(table.set_axis(model.sample_ids_.rename("id")), path_for("clusters.csv"))
    model.save(path_for("model.dccmvc"), samples=save_samples)
    path_for("summary.json").write_text(json.dumps(summary, indent=2) + "\n")
    if command:
        dccmvc.write_report(model, data, path_for("report.html"), command=command)
