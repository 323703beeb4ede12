"""Tumour subtypes from CSV files: python examples/tumour_subtypes.py FOLDER [CLINICAL]

The folder holds mrna.csv, mirna.csv and protein.csv, with a row for each tumour, and subtype.csv.
Some tumours lack the protein assay. CLINICAL is a table about the patients, with TCGA's columns
vital_status, days_to_death and days_to_last_followup.
"""

import sys
from pathlib import Path

import pandas as pd

from dccmvc import DCCMVC, read_dataset
from dccmvc.io import read_table
from dccmvc.metrics import scores

folder = Path(sys.argv[1])
files = [folder / f"{assay}.csv" for assay in ("mrna", "mirna", "protein")]
data = read_dataset(files, truth=folder / "subtype.csv")

model = DCCMVC(n_clusters=3, random_state=0).fit(data.views)

# The known subtypes only score the result.
print(pd.crosstab(data.truth, model.labels_, rownames=["subtype"], colnames=["cluster"]))
accuracy = scores(data.truth, model.labels_)["ACC"]
print(f"ACC {accuracy:.3f}")

markers = model.explain(data.views, top=2)
print("\nWhat marks each cluster:", markers.round(2), sep="\n")

doubtful = model.diagnose(data.views).nsmallest(5, "confidence")
print("\nThe least certain tumours:", doubtful.round(2), sep="\n")

protein = model.impute(data.views, ["protein"])["protein"]
print(f"\nProtein levels of {len(protein)} tumours, of which", end=" ")
print(f"{model.missing_.loc['protein', 'missing_rows']} are imputed")

if len(sys.argv) > 2:
    clinical = read_table(sys.argv[2])
    associations = model.associate(data.views, clinical)
    print("\nWhat differs between the clusters:", associations.nsmallest(10, "fdr"), sep="\n")

    time = clinical[["days_to_death", "days_to_last_followup"]]  # the first known one counts
    survival = model.survival(data.views, time, clinical["vital_status"])
    print(f"\n{survival}")
