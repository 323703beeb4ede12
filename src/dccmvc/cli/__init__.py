"""The ``dccmvc`` command. Heavy libraries are imported inside commands, so ``--help`` is quick."""

import atexit
import gc
import sys
import warnings
from typing import Annotated

import typer

import dccmvc
from dccmvc.cli import answers, apply, cluster, depth, inspect, meaning, study
from dccmvc.cli.flags import as_flags
from dccmvc.cli.interruptions import orderly_signals
from dccmvc.cli.streams import forgiving_streams
from dccmvc.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (cluster.demo, cluster.cluster, inspect.inspect, apply.predict):
    app.command()(command)
for command in (
    answers.impute,
    answers.retrieve,
    answers.annotate,
    answers.explain,
    meaning.associate,
    meaning.survival,
    answers.diagnose,
    answers.stability,
    depth.consensus,
    depth.cut,
    depth.subcluster,
):
    app.command()(command)
app.command()(study.study)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(dccmvc.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the groups in several tables about the same things."""


def main(words: list[str] | None = None) -> None:
    """Run the command. A mistake of the user's ends with one message and exit status 2."""
    if words is None:  # the process is ours, and collecting among the libraries' objects is slow
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    with orderly_signals(), forgiving_streams(), as_flags(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", file=sys.stderr)
        try:
            app(words, prog_name="dccmvc")
        except (InputError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            raise SystemExit(2) from None
