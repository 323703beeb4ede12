"""The commands that put a saved model to work on files."""

from pathlib import Path
from typing import Any

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.output import results, table_place
from dccmvc.cli.scheduler import Scheduler, on_cluster


@arguments.reads_files
def predict(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    out: arguments.Out = Path("dccmvc-predict"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    jobs: arguments.Jobs = None,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Give new rows their clusters."""
    folder, name = table_place(out, "clusters.csv")
    with results(
        folder, [name], force, arguments.sources([model_file, *files], reading)
    ) as path_for:
        model = dccmvc.DCCMVC.load(model_file, device).set_params(n_jobs=jobs)
        data = dccmvc.read_dataset(files, fitted=model.schemas_, **reading)
        with on_cluster(scheduler, data.views), display.progress_bar() as bar:
            table = model.assign(data.views, batch=data.batch, callbacks=bar)
        dccmvc.io.write_table(table.round(6), path_for(name))
        if data.truth is not None:
            display.show_scores(dccmvc.metrics.scores(data.truth, table["cluster"]))
    display.say(f"Wrote the clusters of {len(table):,} samples to {folder / name}")
