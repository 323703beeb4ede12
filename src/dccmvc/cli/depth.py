"""The commands that move up or down a saved model's tree."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.answers import Job
from dccmvc.cli.cluster import NoReport, SaveSamples, say_written, write_fit
from dccmvc.cli.output import FIT, results
from dccmvc.cli.repeat import repeatable


def cut(
    model_file: arguments.ModelFile,
    k: Annotated[int, Option("-k", "--clusters", min=1, metavar="K", help="How many clusters.")],
    out: arguments.Out = Path("dccmvc-cut"),
    force: arguments.Force = False,
) -> None:
    """Write the model with another number of clusters, from its tree. It needs no data."""
    with results(out, FIT, force, [model_file]) as path_for:
        model = dccmvc.DCCMVC.load(model_file, "cpu").cut(k)
        model.save(path_for("model.dccmvc"), samples=hasattr(model, "labels_"))
    display.say(f"Wrote model.dccmvc, with {k} clusters, in {out}. `predict` gives its labels.")


@arguments.reads_files
def subcluster(
    context: Context,
    model_file: arguments.ModelFile,
    files: arguments.Files,
    cluster: Annotated[int, Option(min=0, metavar="N", help="The cluster to divide.")],
    k: arguments.Clusters = "auto",
    out: arguments.Out = Path("dccmvc-subcluster"),
    no_report: NoReport = False,
    save_samples: SaveSamples = False,
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Find the clusters within one cluster, with a preparation of their own."""
    from dataclasses import replace

    from dccmvc.views import take_batches

    with results(out, FIT, force, arguments.sources([model_file, *files], reading)) as path_for:
        job = Job(model_file, files, reading, device)
        data = job.read()
        model = job.model.subcluster(
            data.views, cluster, arguments.cluster_count(k), batch=data.batch
        )
        ids = model.sample_ids_
        rows = ids.to_numpy() if data.views.ids is None else data.views.ids.get_indexer(ids)
        truth = None if data.truth is None else data.truth[rows]
        batch = take_batches(data.batch, rows)
        inside = replace(data, views=data.views.only(rows), truth=truth, batch=batch)
        write_fit(model, inside, path_for, save_samples)
        if not no_report:
            dccmvc.write_report(model, inside, path_for("report.html"), command=repeatable(context))
    say_written(FIT, out)


@arguments.reads_files
def consensus(
    model_file: arguments.ModelFile,
    files: arguments.Files,
    max_k: Annotated[int, Option(min=2, metavar="K", help="Compare 2 to this many clusters.")] = 10,
    resamples: Annotated[int, Option(min=1, metavar="N", help="The number of new fits.")] = 20,
    out: arguments.Out = Path("dccmvc-consensus"),
    force: arguments.Force = False,
    device: arguments.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Measure how steady each number of clusters is, with a consensus matrix for each."""
    job, ks = Job(model_file, files, reading, device), range(2, max_k + 1)
    names = ["consensus.csv", *(f"matrix_{k}.csv" for k in ks)]
    with results(out, names, force, job.sources) as path_for:
        data = job.read()
        found = job.model.consensus(data.views, ks, resamples, batch=data.batch)
        dccmvc.io.write_table(found.table.round(6), path_for(names[0]))
        for k, matrix in found.matrices.items():
            dccmvc.io.write_table(matrix.round(3), path_for(f"matrix_{k}.csv"))
    display.say(f"Wrote consensus.csv and {len(found.matrices)} matrices in {out}")
