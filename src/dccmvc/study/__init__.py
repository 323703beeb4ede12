"""The paper's experiments, for any data and either preset. True labels only score.

Each takes an unfitted ``DCCMVC`` as the pattern for its fits, and gives a ``Study``.
"""

from dccmvc.study.by_epoch import convergence
from dccmvc.study.comparisons import ablation, scores, sensitivity
from dccmvc.study.result import Study

__all__ = ["Study", "ablation", "convergence", "scores", "sensitivity"]
