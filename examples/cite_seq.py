"""CITE-seq with MuData and scanpy: python examples/cite_seq.py FILE.h5mu PICTURE.png"""

import sys

import matplotlib.pyplot as plt
import mudata
import scanpy as sc

from dccmvc import DCCMVC, add_to_obs

cells = mudata.read_h5mu(sys.argv[1])

model = DCCMVC(random_state=0).fit(cells)  # each modality is a view, and K is chosen
print(f"{model.n_clusters_} clusters")
markers = model.explain(cells, top=3)  # what is high in each cluster, view by view
print(markers.groupby(["cluster", "view"])["feature"].agg(", ".join).unstack().to_string())

# The results go into one modality, which is an AnnData as scanpy expects.
rna = cells[model.view_names_[0]]
add_to_obs(rna, model.sample_ids_, model.labels_, model.confidence_, model.transform(cells))
rna.obsm["X_map"] = sc.pp.pca(rna.obsm["X_dccmvc"], n_comps=2)
sc.pl.embedding(rna, "map", color=["dccmvc", "dccmvc_confidence"], show=False)
plt.savefig(sys.argv[2], bbox_inches="tight")
