"""A fit and its labelling on the GPU, beside the same machine's CPU."""

import numpy as np
import pandas as pd
import torch

from benchmarks.loads import dense_view
from benchmarks.tables import show, timed
from dccmvc import DCCMVC
from dccmvc.metrics import accuracy

if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), {}
    for n in (5000, 1_000_000):
        truth = rng.integers(20, size=n)
        views = [dense_view(truth, width, rng) for width in (200, 50)]
        for device in ("cpu", "cuda"):
            DCCMVC(20, device=device).fit([view[:500] for view in views])  # loads the kernels
            model, seconds = timed(DCCMVC(20, device=device, random_state=0).fit, views)
            rows[f"{n:,} rows, {device}"] = {
                "fit seconds": seconds,
                "predict seconds": timed(model.predict, views)[1],
                "ACC": accuracy(truth, model.labels_),
            }
    title = f"{torch.cuda.get_device_name()}, {torch.get_num_threads()} threads"
    show(title, pd.DataFrame(rows).T.rename_axis(""))
