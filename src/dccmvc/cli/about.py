"""A table about the samples that is not clustered: its options, and the tests against it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.cli.flags import as_flags
from dccmvc.errors import InputError, examples

if TYPE_CHECKING:
    import pandas as pd

    from dccmvc import DCCMVC, Dataset

TABLE = Option("--table", metavar="FILE", help="A table about the samples, such as clinical.")
TIME = Option("--time", metavar="COLUMN", help="Survival time. Repeatable: the first known counts.")
EVENT = Option("--event", metavar="COLUMN", help="1, yes or Dead; 0, no or Alive if censored.")
TableId = Annotated[
    str | None, Option("--table-id", metavar="COLUMN", help="--id-column, for the table alone.")
]
ASSOCIATIONS, SURVIVAL = ["associations.csv"], ["survival.csv", "curves.csv"]


def read_about(
    path: Path,
    id_column: str | None,
    data: Dataset,
    reading: dict[str, Any],
    needed: Sequence[str] = (),
) -> pd.DataFrame:
    from dccmvc.views import Rows, locate

    options = {name: reading[name] for name in arguments.TEXT_READING}
    options["id_column"] = id_column or options["id_column"]
    with as_flags(id_column="--table-id"):
        table = dccmvc.io.read_table(path, **options)
    # Refuse a mismatch in the file's name. Whoever gives files does not know the samples' order.
    samples = replace(data.views.rows, one_order=data.views.orders_agree)
    locate(Rows.of(str(path), table.index), samples)
    if absent := [name for name in needed if name not in table]:
        raise InputError(
            f"{path} has no column {examples(absent)}. Its columns are {examples(table, 40)}."
        )
    return table


def associations(model: DCCMVC, data: Dataset, about: pd.DataFrame) -> list[pd.DataFrame]:
    found = model.associate(data.views, about, batch=data.batch)
    display.say(
        f"Of {len(found):,} columns, {found['fdr'].count():,} were tested and "
        f"{(found['fdr'] <= 0.05).sum():,} differ between the clusters at an FDR of 5 %"
    )
    return [found]


def survival_tables(
    model: DCCMVC, data: Dataset, about: pd.DataFrame, time: list[str], event: str
) -> list[pd.DataFrame]:
    found = model.survival(data.views, about[time], about[event], batch=data.batch)
    n, events = found.table[["n", "events"]].sum()
    display.say(f"Log-rank p = {found.p_value:.3g}, from {n:,} samples with {events:,} events")
    return [found.table.round(6).assign(p_value=found.p_value), found.curves.round(6)]
