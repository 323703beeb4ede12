"""The commands that set a saved model's clusters against a table that was not clustered."""

from pathlib import Path
from typing import Annotated, Any

from dccmvc.cli import arguments
from dccmvc.cli.about import (
    ASSOCIATIONS,
    EVENT,
    SURVIVAL,
    TABLE,
    TIME,
    TableId,
    associations,
    read_about,
    survival_tables,
)
from dccmvc.cli.answers import Job


@arguments.reads_files
def associate(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    table: Annotated[Path, TABLE],
    table_id: TableId = None,
    out: arguments.Out = Path("dccmvc-associate"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Test the clusters against each column of a table that was not clustered."""
    job = Job(model_file, files, reading, device, [table])
    with job.writing(out, ASSOCIATIONS, force) as tables:
        about = read_about(table, table_id, data := job.read(), reading)
        tables += associations(job.model, data, about)


@arguments.reads_files
def survival(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    table: Annotated[Path, TABLE],
    time: Annotated[list[str], TIME],
    event: Annotated[str, EVENT],
    table_id: TableId = None,
    out: arguments.Out = Path("dccmvc-survival"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Compare the clusters' survival: Kaplan-Meier curves and the log-rank test."""
    job = Job(model_file, files, reading, device, [table])
    with job.writing(out, SURVIVAL, force) as tables:
        about = read_about(table, table_id, data := job.read(), reading, [*time, event])
        tables += survival_tables(job.model, data, about, time, event)
