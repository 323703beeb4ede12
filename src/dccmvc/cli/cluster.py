"""``dccmvc cluster`` and ``dccmvc demo``."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import dccmvc
from dccmvc.cli import about, arguments, display
from dccmvc.cli.output import FIGURES, FIT, results
from dccmvc.cli.repeat import repeatable
from dccmvc.cli.scheduler import Scheduler, on_cluster
from dccmvc.errors import InputError

if TYPE_CHECKING:
    from dccmvc import DCCMVC, Dataset
    from dccmvc.report import Findings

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
    table: Annotated[Path | None, about.TABLE] = None,
    table_id: about.TableId = None,
    time: Annotated[list[str] | None, about.TIME] = None,
    event: Annotated[str | None, about.EVENT] = None,
    figures: Annotated[
        bool, Option("--figures", help="Also write the figures as SVG and PDF, and tables as CSV.")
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
    if (time or event) and not (time and event and table):
        raise InputError("Survival needs all of --table, --time and --event.")
    tests = about.ASSOCIATIONS * bool(table) + about.SURVIVAL * bool(event)
    names = [*FIT, *copies, *tests, *[FIGURES] * figures]
    inputs = arguments.sources([*files, *filter(None, [table])], reading)
    with results(out, names, force, inputs) as path_for:
        data, needed = dccmvc.read_dataset(files, **reading), [*(time or ()), event or ""]
        clinical = table and about.read_about(table, table_id, data, reading, needed * bool(event))
        model = _fit(data, params, out, scheduler)
        write_fit(model, data, path_for, save_samples)
        tables = [] if clinical is None else about.associations(model, data, clinical)
        if clinical is not None and time and event:
            tables += about.survival_tables(model, data, clinical, time, event)
        for name, own in zip(tests, tables, strict=True):
            dccmvc.io.write_table(own, path_for(name))
        if figures or not no_report:
            survival = (time, event) if event else None
            found = dccmvc.report.gather(model, data, clinical=clinical, survival=survival)
            if not no_report:
                dccmvc.write_report(
                    model, found, path_for("report.html"), command=repeatable(context)
                )
            if figures:
                _write_figures(found, path_for(FIGURES))
        for name, source in copies.items():
            embedding = model.transform(data.views, batch=data.batch)
            own_results = data.views.ids, model.labels_, model.confidence_, embedding
            dccmvc.io.write_annotated_copy(
                source, path_for(name), *own_results, levels=model.levels_
            )
    say_written(names, out)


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
        model = _fit(data := dccmvc.load_digits(), {"n_clusters": 10, "random_state": seed}, out)
        write_fit(model, data, path_for, False)
        if not no_report:
            dccmvc.write_report(model, data, path_for("report.html"), command=repeatable(context))
    say_written(FIT, out)


def say_written(names: list[str], out: Path) -> None:
    display.say(f"Wrote {', '.join(name for name in names if (out / name).exists())} in {out}")


def _fit(data: Dataset, params: dict[str, Any], out: Path, scheduler: str | None = None) -> DCCMVC:
    model = dccmvc.DCCMVC(**params)
    with on_cluster(scheduler, data.views), display.progress_bar() as bar:
        return model.fit(data.views, batch=data.batch, callbacks=bar, checkpoint=out / "checkpoint")


def _write_figures(found: Findings, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        dccmvc.report.save_figures(found, folder)
        dccmvc.report.save_tables(found, folder)
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)


def write_fit(
    model: DCCMVC, data: Dataset, path_for: Callable[[str], Path], save_samples: bool
) -> None:
    """Show a fit's results, and write all of them but the report."""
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
