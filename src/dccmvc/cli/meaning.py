"""The commands that set a saved model's clusters against a table that was not clustered."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.answers import TEXT_READING, Job
from dccmvc.cli.flags import as_flags
from dccmvc.errors import InputError, examples

if TYPE_CHECKING:
    import pandas as pd

    from dccmvc import Dataset

TableFile = Annotated[
    Path, Option("--table", metavar="FILE", help="A table about the samples, such as clinical.")
]
TableId = Annotated[
    str | None, Option("--table-id", metavar="COLUMN", help="--id-column, for the table alone.")
]


@arguments.reads_files
def associate(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    table: TableFile,
    table_id: TableId = None,
    out: arguments.Out = Path("dccmvc-associate"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Test the clusters against each column of a table that was not clustered."""
    job = Job(model_file, files, reading, device, [table])
    with job.writing(out, ["associations.csv"], force) as tables:
        data, about = _read(job, table, table_id)
        tables.append(found := job.model.associate(data.views, about, batch=data.batch))
        display.say(
            f"Of {len(found):,} columns, {found['fdr'].count():,} were tested and "
            f"{(found['fdr'] <= 0.05).sum():,} differ between the clusters at an FDR of 5 %"
        )


@arguments.reads_files
def survival(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    table: TableFile,
    time: Annotated[
        list[str],
        Option("--time", metavar="COLUMN", help="The time. Repeatable: the first known counts."),
    ],
    event: Annotated[
        str, Option("--event", metavar="COLUMN", help="1, yes or Dead; 0, no or Alive if censored.")
    ],
    table_id: TableId = None,
    out: arguments.Out = Path("dccmvc-survival"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Compare the clusters' survival: Kaplan-Meier curves and the log-rank test."""
    job = Job(model_file, files, reading, device, [table])
    with job.writing(out, ["survival.csv", "curves.csv"], force) as tables:
        data, about = _read(job, table, table_id)
        if absent := [name for name in (*time, event) if name not in about]:
            raise InputError(
                f"{table} has no column {examples(absent)}. Its columns are {examples(about, 40)}."
            )
        found = job.model.survival(data.views, about[time], about[event], batch=data.batch)
        tables += [found.table.round(6).assign(p_value=found.p_value), found.curves.round(6)]
        n, events = found.table[["n", "events"]].sum()
        display.say(f"Log-rank p = {found.p_value:.3g}, from {n:,} samples with {events:,} events")


def _read(job: Job, path: Path, id_column: str | None) -> tuple[Dataset, pd.DataFrame]:
    from dccmvc.views import Rows, locate

    options = {name: job.reading[name] for name in TEXT_READING}
    options["id_column"] = id_column or options["id_column"]
    with as_flags(id_column="--table-id"):
        table = dccmvc.io.read_table(path, **options)
    views = (data := job.read()).views
    # Refuse a mismatch in the file's name. Whoever gives files does not know the samples' order.
    locate(Rows.of(str(path), table.index), replace(views.rows, one_order=views.orders_agree))
    return data, table
