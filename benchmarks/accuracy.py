"""Accuracy with K given and default settings, on all five families, beside each family's peers.

The peers need ``pip install -r benchmarks/requirements.txt``. Their scores are kept in ``--out``
and used again, since they do not change with dccmvc.
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd

from benchmarks import data, peers
from benchmarks.tables import SEEDS, show, timed
from dccmvc import DCCMVC
from dccmvc.metrics import accuracy, ari


def run(family: str, name: str, seed: int) -> dict:
    case = data.load(name, seed)
    model = DCCMVC(case.k, random_state=seed)
    seconds = timed(lambda: model.fit(case.views, batch=case.batch))[1]
    drafted = model.seed_labels_ >= 0
    row = {
        "family": family,
        "set": name,
        "ACC": accuracy(case.truth, model.labels_),
        "ARI": ari(case.truth, model.labels_),
        "draft": accuracy(case.truth[drafted], model.seed_labels_[drafted]),
        "seconds": seconds,
    }
    if family == "suite":
        model.fit(data.load(name, seed, incomplete=True).views)
        row["incomplete"] = accuracy(case.truth, model.labels_)
    return row


def peer_scores(jobs: list[tuple], file: Path) -> pd.DataFrame:
    """Each peer's mean ACC, with a row for each set."""
    kept = pd.read_csv(file).to_dict("records") if file.exists() else []
    done = {row["set"] for row in kept}
    scores = pd.DataFrame(kept + [r for job in jobs if job[1] not in done for r in peers.run(*job)])
    file.parent.mkdir(exist_ok=True)
    scores.to_csv(file, index=False)
    return scores.pivot_table("ACC", ["family", "set"], "method")


def report(runs: pd.DataFrame, theirs: pd.DataFrame | None) -> None:
    grouped = runs.groupby(["family", "set"], sort=False)
    sets = grouped.mean()
    sets.insert(1, "worst seed", grouped["ACC"].min())
    is_held = [name in data.held_out(family) for family, name in sets.index]
    families = sets.groupby("family").mean()
    families.insert(1, "tuned on", sets["ACC"].mask(is_held).groupby("family").mean())
    families.insert(2, "held out", sets["ACC"].where(is_held).groupby("family").mean())
    if theirs is not None:
        theirs = theirs.loc[sets.index]
        sets["best peer"], sets["its ACC"] = theirs.idxmax(axis=1), theirs.max(axis=1)
        scored = (
            theirs.stack()
            .dropna()
            .rename("ACC")
            .reset_index("method")
            .join(sets["ACC"].rename("dccmvc on those"))
        )
        table = scored.groupby(["family", "method"]).mean()
        table.insert(0, "sets", scored.groupby(["family", "method"]).size())
        show("Peers", table)
        lost = sets[sets["its ACC"] > sets["ACC"] + 0.005]
        show("Where a peer is ahead", lost[["ACC", "best peer", "its ACC"]])
    show("Sets", sets.assign(**{"held out": ["yes" * own for own in is_held]}))
    show("Families", families)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=data.FAMILIES)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out sets unseen")
    parser.add_argument("--out", type=Path, default=Path("out-benchmarks"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs = [
        (family, name, seed)
        for family in options.families
        for name in data.names(family)
        if not (options.tuning and name in data.held_out(family))
        for seed in SEEDS
    ]
    run(*jobs[0])  # the first call of each library is slow
    ours = pd.DataFrame(run(*job) for job in jobs)
    report(ours, None if options.no_peers else peer_scores(jobs, options.out / "peers.csv"))
