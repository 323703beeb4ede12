"""``dccmvc cluster`` and ``dccmvc demo``."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import dccmvc
from dccmvc.cli import display, options
from dccmvc.cli.output import results
from dccmvc.errors import InputError

if TYPE_CHECKING:
    from dccmvc import DCCMVC, Dataset

NAMES = ["clusters.csv", "model.dccmvc", "summary.json"]


@options.reads_files
def cluster(
    files: options.Files,
    k: options.Clusters = "auto",
    out: options.Out = Path("dccmvc-out"),
    seed: options.Seed = 0,
    preset: options.PresetName = "default",
    weight: Annotated[
        list[str] | None,
        Option(metavar="VIEW=WEIGHT", help="A view's weight, in place of the learned one."),
    ] = None,
    annotated: Annotated[
        bool,
        Option("--annotated", help="Also write a copy of the .h5mu or .h5ad with the results."),
    ] = False,
    force: options.Force = False,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Find the clusters, and write them with the model."""
    weights = options.pairs("--weight", weight)
    params = {
        "n_clusters": options.cluster_count(k),
        "preset": preset,
        "view_weights": {v: options.number("--weight", w) for v, w in weights.items()} or None,
        "device": device,
        "n_jobs": jobs,
        "random_state": seed,
    }
    sources = [file for file in files if annotated and file.suffix.lower() in (".h5mu", ".h5ad")]
    if annotated and len(sources) != 1:
        raise InputError(f"--annotated needs one .h5mu or .h5ad file, but got {len(sources)}.")
    copies = {f"annotated{source.suffix.lower()}": source for source in sources}
    with results(out, [*NAMES, *copies], force, options.sources(files, reading)) as path_for:
        data = dccmvc.read_dataset(files, **reading)
        model = _run(data, params, out, path_for)
        for name, source in copies.items():
            embedding = model.transform(data.views, batch=data.batch)
            found = data.views.ids, model.labels_, model.confidence_, embedding
            dccmvc.io.write_annotated_copy(source, path_for(name), *found)
    display.say(f"Wrote {', '.join([*NAMES, *copies])} in {out}")


def demo(
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="DIR", help="By default, a new dccmvc-demo-N.")
    ] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Cluster built-in data: handwritten digits, cut into two views."""
    out = out or next(path for i in count(1) if not (path := Path(f"dccmvc-demo-{i}")).exists())
    with results(out, NAMES, force) as path_for:
        _run(dccmvc.load_digits(), {"n_clusters": 10, "random_state": seed}, out, path_for)
    display.say(f"Wrote {', '.join(NAMES)} in {out}")


def _run(
    data: Dataset, params: dict[str, Any], out: Path, path_for: Callable[[str], Path]
) -> DCCMVC:
    import pandas as pd

    model = dccmvc.DCCMVC(**params)
    with display.progress_bar() as bar:
        model.fit(data.views, batch=data.batch, callbacks=bar, checkpoint=out / "checkpoint")
    summary = dccmvc.summarise(model, data)
    display.show_input(summary)
    sizes = ", ".join(f"{size:,}" for size in summary["cluster_sizes"])
    display.say(f"{model.n_clusters_} clusters, of sizes {sizes}")
    display.say(
        "View weights: " + ", ".join(f"{v} {w:.2f}" for v, w in model.view_weights_.items())
    )
    display.show_scores(summary["scores"])
    table = pd.DataFrame({"cluster": model.labels_, "confidence": model.confidence_.round(6)})
    dccmvc.io.write_table(table.set_axis(model.sample_ids_.rename("id")), path_for("clusters.csv"))
    model.save(path_for("model.dccmvc"))
    path_for("summary.json").write_text(json.dumps(summary, indent=2) + "\n")
    return model
