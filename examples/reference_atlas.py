"""Two labs into one reference, for a third: python examples/reference_atlas.py FOLDER MODEL"""

import sys
from pathlib import Path

import pandas as pd

from dccmvc import DCCMVC

folder, model_file = map(Path, sys.argv[1:])
lab_1, lab_2, lab_3 = (pd.read_csv(folder / f"lab_{i}.csv", index_col=0) for i in (1, 2, 3))

# Where a lab did not measure a gene, its cells are NaN.
cells = pd.concat([lab_1, lab_2])
lab = ["lab 1"] * len(lab_1) + ["lab 2"] * len(lab_2)
reference = DCCMVC(random_state=0).fit({"rna": cells}, batch=lab)
print(reference.batch_mixing_.round(2))

# Types are known for some cells. Without any, read `explain` and call `name_clusters`.
types = pd.read_csv(folder / "types.csv", index_col=0).iloc[:, 0]
reference.learn_labels({"rna": cells}, types, batch=lab).save(model_file)

# Later, or elsewhere: the file holds none of the reference's cells.
found = DCCMVC.load(model_file).assign({"rna": lab_3}, batch="lab 3")
print(found.groupby("label")["label_confidence"].agg(["size", "mean"]).round(2))
print(f"{found['is_novel'].sum()} cells are unlike the reference, and have no label")
