"""The commands that put questions to a saved model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.cluster import say_written
from dccmvc.cli.filenames import table_names
from dccmvc.cli.flags import as_flags
from dccmvc.cli.output import results, table_place
from dccmvc.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from dccmvc import DCCMVC, Dataset

# The other reading options name views or columns of the queries, which the gallery need not have.
GALLERY_READING = "batch", "batch_name", *arguments.TEXT_READING


@dataclass
class Job:
    """A saved model and its files. ``inputs`` are further paths that must not be overwritten."""

    model_file: Path
    files: list[Path]
    reading: dict[str, Any]
    device: str
    inputs: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.model: DCCMVC = dccmvc.DCCMVC.load(self.model_file, self.device)

    @property
    def sources(self) -> list[Path]:
        return arguments.sources([self.model_file, *self.files, *self.inputs], self.reading)

    def read(self, **changes: Any) -> Dataset:
        return dccmvc.read_dataset(self.files, fitted=self.model.schemas_, **self.reading | changes)

    @contextmanager
    def writing(self, out: Path, names: list[str], force: bool) -> Iterator[list[pd.DataFrame]]:
        """Yield a list to fill with one table for each name. One table may go to ``-o FILE``."""
        if len(names) == 1:
            out, name = table_place(out, names[0])
            names = [name]
        elif out.suffix.lower() == ".csv":
            raise InputError(
                f"There are {len(names)} tables to write. Give -o a folder, not {out}."
            )
        tables: list[pd.DataFrame] = []
        with results(out, names, force, self.sources) as path_for:
            yield tables
            for name, table in zip(names, tables, strict=True):
                dccmvc.io.write_table(table, path_for(name))
        display.say(f"Wrote {', '.join(names)} in {out}")


@arguments.reads_files
def impute(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    view: Annotated[
        list[str] | None,
        Option("--view", metavar="VIEW", help="Fill only this view. Repeatable."),
    ] = None,
    out: arguments.Out = Path("dccmvc-impute"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Fill absent views and cells, in the input's units."""
    import pandas as pd

    job = Job(model_file, files, reading, device)
    wanted = list(dict.fromkeys(view or job.model.view_names_))
    with job.writing(out, table_names(wanted), force) as tables:
        data = job.read()
        filled = job.model.impute(data.views, wanted, batch=data.batch)
        tables += [pd.DataFrame(table).rename_axis("id") for table in filled.values()]


@arguments.reads_files
def retrieve(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    gallery: Annotated[
        list[Path], Option(metavar="FILE", help="A file or folder to search in. Repeatable.")
    ],
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Matches for each query.")] = 10,
    gallery_select: Annotated[
        list[str] | None, Option(metavar="VIEW", help="--select, for the gallery.")
    ] = None,
    gallery_rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="--rename, for the gallery.")
    ] = None,
    out: arguments.Out = Path("dccmvc-retrieve"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Find the rows of the gallery that match each row of FILE..."""
    import numpy as np
    import pandas as pd

    own = {name: reading[name] for name in GALLERY_READING}
    own |= {"select": gallery_select, "rename": arguments.pairs("--gallery-rename", gallery_rename)}
    job = Job(model_file, files, reading, device, gallery)
    with job.writing(out, ["matches.csv"], force) as tables:
        queries = job.read()
        with as_flags(select="--gallery-select", rename="--gallery-rename"):
            items = dccmvc.read_dataset(gallery, fitted=job.model.schemas_, **own)
        positions, scores = job.model.retrieve(
            queries.views, items.views, k, batch=queries.batch, gallery_batch=items.batch
        )
        rows, ranks = np.nonzero(positions >= 0)
        table = {
            "query": _ids(queries, rows),
            "rank": ranks + 1,
            "match": _ids(items, positions[rows, ranks]),
            "score": scores[rows, ranks].round(6),
        }
        tables.append(pd.DataFrame(table))


def _ids(data: Dataset, positions: Any) -> Any:
    return positions if data.views.ids is None else data.views.ids[positions]


@arguments.reads_files
def annotate(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    labels: Annotated[
        str | None, Option(metavar="FILE|COLUMN", help="The labels that are known so far.")
    ] = None,
    name: Annotated[
        list[str] | None,
        Option("--name", metavar="CLUSTER=NAME", help="Name a cluster, in place of --labels."),
    ] = None,
    suggest: Annotated[
        int, Option(min=0, metavar="N", help="How many rows to suggest for labelling.")
    ] = 10,
    out: arguments.Out = Path("dccmvc-annotate"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Name clusters and rows from known labels, and save a model that gives them to new rows."""
    import pandas as pd

    names = {int(c) if c.isdecimal() else c: n for c, n in arguments.pairs("--name", name).items()}
    if names and labels is not None:
        raise InputError("Give --labels or --name, not both.")
    job = Job(
        model_file, files, reading, device, arguments.sources([], reading | {"truth": labels})
    )
    written = ["labels.csv", "cluster_labels.csv", "to_label.csv", "labelled.dccmvc"]
    with results(out, written, force, job.sources) as path_for:
        with as_flags(**({} if labels is None else {"truth": "--labels"})):
            data, model = job.read(truth=labels or reading["truth"]), job.model
        known = None if labels is None else data.truth
        if names:
            model.name_clusters(names)
        elif labels is not None:
            model.learn_labels(data.views, known, batch=data.batch)
        found = model.annotate(data.views, known, suggest, batch=data.batch)
        to_label = pd.DataFrame({"cluster": found.rows["cluster"].loc[found.to_label]})
        tables = found.rows.round(6), found.clusters.round(6), to_label.rename_axis("id")
        for file, table in zip(written, tables, strict=False):
            dccmvc.io.write_table(table, path_for(file))
        if names or labels is not None:
            model.save(path_for(written[-1]), samples=hasattr(model, "labels_"))
        named = found.clusters["label"].notna()
        display.say(f"{named.sum()} of the {len(named)} clusters have a name")
    say_written(written, out)


@arguments.reads_files
def explain(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    top: Annotated[
        int, Option(min=0, metavar="N", help="Features for each cluster and view; 0 for all.")
    ] = 10,
    against: Annotated[
        str | None,
        Option(metavar="CLUSTER|sibling", help="Compare with this, in place of all other rows."),
    ] = None,
    out: arguments.Out = Path("dccmvc-explain"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """List the features that mark each cluster."""
    job = Job(model_file, files, reading, device)
    with job.writing(out, ["markers.csv", "views.csv"], force) as tables:
        data = job.read()
        rival = int(against) if against and against.isdecimal() else against
        tables.append(job.model.explain(data.views, top or None, rival, batch=data.batch))
        tables.append(job.model.explain_views(data.views, batch=data.batch).round(6))


@arguments.reads_files
def diagnose(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    out: arguments.Out = Path("dccmvc-diagnose"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Flag rows whose views disagree, or that fit no cluster."""
    job = Job(model_file, files, reading, device)
    with job.writing(out, ["diagnosis.csv"], force) as tables:
        data = job.read()
        table = job.model.diagnose(data.views, batch=data.batch)
        tables.append(table.round(6))
        display.say(
            f"Of {len(table):,} samples, {table['views_disagree'].sum():,} have views that "
            f"disagree and {table['is_novel'].sum():,} are unlike any cluster"
        )


@arguments.reads_files
def stability(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    resamples: Annotated[int, Option(min=1, metavar="N", help="The number of new fits.")] = 10,
    out: arguments.Out = Path("dccmvc-stability"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Measure how well each cluster survives resampling."""
    job = Job(model_file, files, reading, device)
    with job.writing(out, ["stability.csv"], force) as tables:
        data = job.read()
        tables.append(job.model.stability(data.views, resamples, batch=data.batch).round(6))
