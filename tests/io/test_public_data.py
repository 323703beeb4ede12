"""Every public sample file reads with the right shapes."""

import pytest

from benchmarks.data import FOLDER
from dccmvc import read_dataset

pytestmark = pytest.mark.usefixtures("shared")

# path: samples, the views' widths, classes
EXPECTED = {
    "suite/100Leaves.mat": (1600, [64, 64, 64], 100),
    "suite/3Sources.mat": (169, [3560, 3631, 3068], 6),
    "suite/ACM.mat": (3025, [1870, 3025, 3025, 3025, 3025], 3),
    "suite/BBCSport.mat": (544, [3183, 3203], 5),
    "suite/BDGP.mat": (2500, [1750, 79], 5),
    "suite/BreastTCGA": (220, [184, 200, 142], 3),
    "suite/CCV.mat": (6773, [20, 20, 20], 20),
    "suite/Cora.mat": (2708, [2708, 1433, 2706, 2706], 7),
    "suite/Handwritten.mat": (2000, [216, 76, 64, 6, 240, 47], 10),
    "suite/MNIST_USPS.mat": (5000, [784, 784], 10),
    "suite/MSRC-v5.mat": (210, [24, 576, 512, 256, 254], 7),
    "suite/PBMC10k.mat": (6661, [1000, 14], 7),
    "suite/Prokaryotic.mat": (551, [393, 3, 438], 4),
    "suite/Reuters-1200.mat": (1200, [2000] * 5, 6),
    "suite/SNARE": (1047, [19, 10], 4),
    "suite/Scene-15.mat": (4485, [20, 59, 40], 15),
    "suite/WebKB.mat": (1051, [1840, 3000], 2),
    "suite/Wikipedia.mat": (2866, [128, 10], 10),
    "files/BBC4view.mat": (685, [4659, 4633, 4665, 4684], 5),
    "files/BBCSport_v73.mat": (544, [3183, 3203], 5),
    "files/cellranger-output.h5": (5000, [3000, 12], None),
    "files/citeseq_demo.h5mu": (500, [2000, 10], None),
    "files/cll": (200, [310, 69], None),
    "files/filtered_feature_bc_matrix": (1024, [100, 17], None),
    "files/pbmc_10k_protein_v3.h5ad": (200, [16727, 14], None),
}
TRUTH = {"suite/BreastTCGA": "subtype", "suite/SNARE": "cell_line"}


@pytest.mark.parametrize("name", EXPECTED)
def test_shapes(name):
    data = read_dataset(FOLDER / name, truth=TRUTH.get(name))
    widths = [view.shape[1] for view in data.views.values()]
    classes = None if data.truth is None else len(set(data.truth))
    assert (data.views.n_rows, widths, classes) == EXPECTED[name]


def test_cll_needs_no_option():
    data = read_dataset(FOLDER / "files/cll/cll_drugs.csv", FOLDER / "files/cll/cll_mutations.csv")
    assert all(reading.transposed for reading in data.readings.values())
    assert data.views.n_rows == 200
    assert data.views.survey().table().loc["cll_drugs", "missing_rows"] == 16
