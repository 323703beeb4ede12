"""The results in docs/paper.md: ``python -m benchmarks.paper scores|ablation|speed|views``."""

import argparse
from dataclasses import replace
from unittest.mock import patch

import pandas as pd

from benchmarks import data
from benchmarks.tables import SEEDS, show
from dccmvc import DCCMVC, study
from dccmvc.study.trials import SCORES, summary
from dccmvc.training import PRESETS

BEFORE = "ACC before fine-tuning"


def _runs(experiment, name: str, preset: str, given, **options) -> pd.DataFrame:
    case = data.load(name, 0)
    model = DCCMVC(case.k, preset=preset, duration=given.duration, device=given.device)
    runs = experiment(model, case.views, case.truth, **{"seeds": given.seeds} | options).runs
    return runs.rename(columns={"ACC after train": BEFORE}).assign(data=name)


def scores(given) -> None:
    for name in given.data or ["BBCSport", "MNIST_USPS"]:
        runs, columns = _runs(study.scores, name, "paper", given), [*SCORES, BEFORE, "seconds"]
        show(f"The paper preset on {name}, by seed", runs.set_index("seed")[columns])
        show(f"The paper preset on {name}", summary(runs, ["data"], columns).set_index("data"))


def ablation(given) -> None:
    for name in given.data or ["BBCSport"]:
        for preset, columns in (("default", ["ACC"]), ("paper", ["ACC", BEFORE])):
            table = summary(_runs(study.ablation, name, preset, given), ["terms"], columns)
            show(f"Ablation of the {preset} preset on {name}", table.set_index("terms"))


def speed(given) -> None:
    recipes = {
        "bfloat16, fused Adam": PRESETS["paper"],
        "float32, stock Adam": replace(PRESETS["paper"], bfloat16=False, fused=False),
    }
    brief = argparse.Namespace(**vars(given) | {"duration": 0.01})
    for name in given.data or ["BBCSport"]:
        runs = {}
        for label, recipe in recipes.items():
            with patch.dict(PRESETS, paper=recipe):
                for settings in (brief, given):  # the brief fit pays for all that happens once
                    runs[label] = _runs(
                        study.scores, name, "paper", settings, seeds=given.seeds[:1]
                    )
        table = pd.concat(runs).droplevel(1).rename_axis("recipe")[["ACC", "seconds"]]
        table["speed-up"] = table["seconds"].iloc[-1] / table["seconds"]
        show(f"One fit of the paper preset on {name}", table)


def views(given) -> None:
    for name in given.data or ["Handwritten"]:
        table = summary(_runs(study.scores, name, "default", given, by_views=True), ["views"])
        show(f"The default preset on {name}, by number of views", table.set_index("views"))


if __name__ == "__main__":
    experiments = {run.__name__: run for run in (scores, ablation, speed, views)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--data", nargs="+", help="sets of the suite, in place of the usual ones")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--duration", type=float, default=1.0)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    experiments[arguments.experiment](arguments)
