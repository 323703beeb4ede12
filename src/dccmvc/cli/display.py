"""What the commands print."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dccmvc import Progress
    from dccmvc.training import Callback

SHOWN = 8  # of a long list of columns that were left out


def say(text: str) -> None:
    """Print a line. Users' names may hold control characters, or ones the terminal lacks."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def show_input(described: Mapping[str, Any]) -> None:
    """Print what ``dccmvc.describe_input`` gives."""
    views, n = described["views"], described["n_samples"]
    say(f"{n:,} samples in {len(views)} view(s), matched by {described['matched_by']}")
    for view in views:
        turned = ", transposed" if view["transposed"] else ""
        shape = f"{view['rows']:,} x {view['columns']:,}"
        say(f"  {view['name']}: {shape} from {view['source']}{turned}")
        say(f"    {view['kind']}: {view['preparation']}")
        if view["missing_rows"] or view["missing_cells"]:
            say(f"    missing: {view['missing_rows']:,} samples, {view['missing_cells']:,} cells")
        for note in view["notes"]:
            say(f"    {note}")
        _show_left_out(view["left_out"], "    ")
    _show_left_out(described["left_out"], "  ")
    for role in ("truth", "batch"):
        if described[role]:
            say(f"  {role}: {described[role]}")


def _show_left_out(items: list[str], indent: str) -> None:
    for item in items[:SHOWN]:
        say(f"{indent}left out: {item}")
    if len(items) > SHOWN:
        say(f"{indent}left out: {len(items) - SHOWN:,} more")


def show_mixing(table: Any) -> None:
    """Print the mean of ``batch_mixing_`` over the samples, for each grouping."""
    for column, own in () if table is None else table.dropna().groupby("batch", sort=False):
        before, after = own["size"] @ own[["before", "after"]] / own["size"].sum()
        say(
            f"Mixing of {column} within clusters: {before:.2f} before, {after:.2f} after; 1 is full"
        )


def show_scores(scores: Mapping[str, float] | None) -> None:
    if scores:
        say("  ".join(f"{name} {value:.3f}" for name, value in scores.items()))


@contextmanager
def progress_bar() -> Iterator[list[Callback]]:
    """Callbacks that draw a bar on a terminal; none where the errors go to a file."""
    if not sys.stderr.isatty():
        yield []
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("read", total=None)

        def draw(state: Progress) -> None:
            bar.update(task, description=state.stage, completed=state.done, total=state.total)

        yield [draw]
