"""The commands that put a saved model to work on files."""

from pathlib import Path
from typing import Any

import dccmvc
from dccmvc.cli import display, options
from dccmvc.cli.output import results, table_place


@options.reads_files
def predict(
    model_file: options.ModelFile,
    files: options.Files,
    out: options.Out = Path("dccmvc-predict"),
    force: options.Force = False,
    device: options.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Give new rows their clusters."""
    folder, name = table_place(out, "clusters.csv")
    with results(folder, [name], force, options.sources([model_file, *files], reading)) as path_for:
        model = dccmvc.DCCMVC.load(model_file, device)
        data = dccmvc.read_dataset(files, fitted=model.schemas_, **reading)
        with display.progress_bar() as bar:
            table = model.assign(data.views, batch=data.batch, callbacks=bar)
        dccmvc.io.write_table(table.round(6), path_for(name))
        if data.truth is not None:
            display.show_scores(dccmvc.metrics.scores(data.truth, table["cluster"]))
    display.say(f"Wrote the clusters of {len(table):,} samples to {folder / name}")
