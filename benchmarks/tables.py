"""Print results as Markdown, ready for the docs."""

import time

import pandas as pd

from dccmvc.study.markup import markdown

SEEDS = (0, 1, 2)


def show(title: str, table: pd.DataFrame, with_mean: bool = False) -> None:
    if with_mean:
        table = pd.concat([table, table.mean().to_frame("Mean").T]).rename_axis(table.index.name)
    print(f"\n### {title}\n\n{markdown(table.reset_index())}", flush=True)


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start
