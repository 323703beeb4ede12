"""Draw docs/images/swap.png: ``python -m benchmarks.swap_figure``.

Each row keeps one digit's private codes, and each column gives it one cluster's shared code.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dccmvc import DCCMVC, load_digits

PATH = Path(__file__).parents[1] / "docs/images/swap.png"
ROWS, K = 8, 10


def main() -> None:
    data = load_digits()
    model = DCCMVC(K, random_state=0).fit(data.views)
    codes = model.encode(data.views)
    rows = np.random.default_rng(0).choice(len(data.truth), ROWS, replace=False)
    # The labels only put the columns in order.
    order = np.argsort([np.bincount(data.truth[model.labels_ == c]).argmax() for c in range(K)])
    shared = np.tile(np.eye(K)[order], (ROWS, 1))
    swapped = model.decode({v: (shared, c.private[rows].repeat(K, 0)) for v, c in codes.items()})
    pixels = np.argsort([name for view in data.views.values() for name in view.columns])

    def sheet(views: list[np.ndarray]) -> np.ndarray:
        images = np.hstack(views)[:, pixels].reshape(ROWS, -1, 8, 8)
        return np.hstack(np.hstack(np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])))

    panels = {
        "input": sheet([view.data[rows] for view in data.views.values()]),
        "its private codes, with each cluster's shared code": sheet(list(swapped.values())),
    }
    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.subplots(1, 2, width_ratios=[1, K])
    for ax, (title, image) in zip(axes, panels.items(), strict=True):
        ax.imshow(image, cmap="gray_r", vmin=0, vmax=16)
        ax.set(title=title, xticks=[], yticks=[])
    PATH.parent.mkdir(exist_ok=True)
    figure.savefig(PATH, dpi=100)


if __name__ == "__main__":
    main()
