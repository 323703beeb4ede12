"""One training loop, driven by a preset's list of stages, and the trained network's use."""

from dccmvc.training.callbacks import Callback, Progress
from dccmvc.training.hardware import choose_device, threads
from dccmvc.training.inference import TrainedNetwork
from dccmvc.training.loop import Trainer
from dccmvc.training.presets import PRESETS, TERMS, Preset, Stage

__all__ = [
    "PRESETS",
    "TERMS",
    "Callback",
    "Preset",
    "Progress",
    "Stage",
    "TrainedNetwork",
    "Trainer",
    "choose_device",
    "threads",
]
