"""``dccmvc inspect``."""

from typing import Any

import dccmvc
from dccmvc.cli import arguments, display
from dccmvc.errors import examples


@arguments.reads_files
def inspect(files: arguments.Files, *, reading: dict[str, Any]) -> None:
    """Show how the files are read and would be prepared, without training."""
    data = dccmvc.read_dataset(files, **reading)
    survey = data.views.survey()
    plans = dccmvc.plan_preparation(data.views)
    display.show_input(dccmvc.describe_input(data, plans, survey.table()))
    survey.warn_of_zero_rows()
    if data.views.ids is not None:
        display.say(f"IDs: {examples(data.views.ids)}")
    if len(data.views) > 1:
        display.say(f"Overlap: {survey.present.all(axis=0).sum():,} samples are in every view")
        for u, first in enumerate(survey.names):
            for v, second in enumerate(survey.names[u + 1 :], u + 1):
                shared = (survey.present[u] & survey.present[v]).sum()
                if shared < data.views.n_rows:
                    display.say(f"  {first} and {second} share {shared:,}")
