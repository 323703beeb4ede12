"""The training loop of every preset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dccmvc import parallel
from dccmvc.drafting import Draft, Lenses, graphs
from dccmvc.drafting.partitions import one_hot
from dccmvc.errors import InputError
from dccmvc.nn import Architecture, Network
from dccmvc.preprocessing import Prepared
from dccmvc.training import teachers
from dccmvc.training.calibration import Softness
from dccmvc.training.callbacks import Callback, Keeper, Progress
from dccmvc.training.hardware import mixed_precision, torch_threads
from dccmvc.training.inference import TrainedNetwork
from dccmvc.training.objective import Objective
from dccmvc.training.optimiser import Adam
from dccmvc.training.presets import ALL_TERMS, Preset, Stage

COLUMNS = ("total", *ALL_TERMS)
REVISIONS = (0.35, 0.5, 0.65, 0.8)  # the points of a drafted stage at which targets are revised
K_MEANS_EPOCHS = 2  # how long targets from k-means stand
MAX_DECAY = 3.0
GROWTH = 4  # a batch grows by up to this factor before ``min_epochs`` adds steps
LARGE_LAYER = 2**18  # weights, from which PyTorch's own threads gain


class Trainer:
    """Runs a preset's stages on prepared rows, which it keeps on the device.

    Args:
        rows: The rows' positions among all samples, for callbacks.
        draft: The first partition, for a preset that has a drafted stage.
        lenses: What the encoders look through until ``finish`` makes it part of them, and the
            views' exponents in the product of experts.
    """

    def __init__(
        self,
        preset: Preset,
        data: Prepared,
        rows: np.ndarray,
        n_clusters: int,
        draft: Draft | None,
        lenses: Lenses,
        seed: int,
        device: torch.device,
    ) -> None:
        self.preset, self.data, self.rows, self.draft = preset, lenses(data), rows, draft
        self.seed, self.device = seed, device
        sizes = list(preset.encoder), list(preset.decoder), preset.private_size
        architecture = Architecture(
            data.widths, n_clusters, *sizes, preset.embedding_size, preset.gain
        )
        self.network = network = Network(architecture, seed).to(device)
        network.view_weights.copy_(torch.from_numpy(lenses.weights))
        if draft is not None:
            network.log_prior.copy_(torch.from_numpy(np.log(draft.sizes)))
        self.model = TrainedNetwork(network)
        self.rng = torch.Generator(device).manual_seed(seed + 1)
        self.x = torch.from_numpy(data.x).to(device)
        self.maps = None if lenses.maps is None else torch.from_numpy(lenses.maps).to(device)
        self.mask = torch.from_numpy(data.present).to(device, torch.float32)
        self.targets: Tensor | None = None
        # Few rows are learned by heart, mistakes of the draft and all; many clusters need the room.
        decay = min(preset.decay / len(data), MAX_DECAY, 7 * MAX_DECAY / n_clusters)
        decays: dict[Tensor, float] = {
            p: decay * name.startswith(("encoder", "shared_head"))
            for name, p in network.named_parameters()
        }
        self.optimiser = Adam(decays, preset.momentum, preset.fused)
        needed = max(own.min_epochs * len(data) / max(own.length, 1) for own in preset.stages)
        self.batch_size = int(np.clip(needed, preset.batch_size, GROWTH * preset.batch_size))
        self.steps_per_epoch = -(-len(data) // self.batch_size)
        unit = self.steps_per_epoch if preset.unit == "epochs" else 1
        self.lengths = [
            max(stage.length * unit, round(stage.min_epochs * len(data) / self.batch_size))
            for stage in preset.stages
        ]
        self.losses = np.full((sum(self.lengths), len(COLUMNS)), np.nan, np.float32)
        self.done = self.epoch = 0

    def run(self, callbacks: Sequence[Callback] = (), checkpoint: Keeper | None = None) -> None:
        """Train to the end, from the checkpoint's state if it has one."""
        if checkpoint:
            settings = self.preset, self.network.architecture, self.seed, self.device.type
            checkpoint.bind(self.data, repr((settings, self.network.view_weights.tolist())))
            if checkpoint.saved:
                self._restore(checkpoint.saved)
        is_large = max(own[0].numel() for own in self.network.parameters()) >= LARGE_LAYER
        start, count = 0, parallel.count() if is_large else 1
        for stage, length in zip(self.preset.stages, self.lengths, strict=True):
            objective = Objective(self.network, self.preset, stage, self.rng, self.maps)
            while (step := self.done - start) < length:
                if stage.teacher == "repair" and not self._is_spoilt():
                    self.done = start + length
                    break
                with torch_threads(count):
                    losses = self._run_epoch(stage, objective, step, length)
                if checkpoint and checkpoint.is_due:
                    checkpoint.write(self._state())
                progress = self._progress(stage, self.done - start, length, losses)
                if True in [callback(progress) for callback in callbacks]:
                    return
            start += length

    def finish(self, counts: np.ndarray | None = None) -> TrainedNetwork:
        """The trained network, with each cluster's mean taken out of the private codes.

        The decoders add it back, so reconstructions stay as they are, while the private code's KL
        falls to its least over all such shifts.

        Args:
            counts: How many rows each one stands for, if they are a sample. It favours rare
                groups, so the prior is set back to the groups' sizes in all rows.
        """
        if self.draft and counts is not None:
            sizes = np.bincount(self.draft.labels, counts) / counts.sum()
            self.network.log_prior.copy_(torch.from_numpy(np.log(sizes)))
        shared, private = self.model.encode(self.data)
        for v, rows in enumerate(self.data.present):
            q = shared[v, rows].astype(float)
            offset = np.linalg.solve(q.T @ q + 1e-3 * np.eye(q.shape[1]), q.T @ private[v, rows])
            self.network.private_offset[v] += torch.from_numpy(offset).to(self.x)
        self.network.requires_grad_(False)
        softness = Softness()
        if self.draft:
            softness = self.model.calibrated(self.data, graphs.walk(self.draft.near.joined))
        if self.maps is not None:
            first = self.network.get_parameter("encoder.0.weight")
            first.copy_(self.maps @ first)
        return replace(self.model, softness=softness)

    @property
    def history(self) -> pd.DataFrame:
        """The stage, the weighted total and each term, by step. Unused terms are NaN."""
        history = pd.DataFrame(self.losses, columns=COLUMNS).rename_axis("step")
        history.insert(0, "stage", np.repeat([s.name for s in self.preset.stages], self.lengths))
        return history.dropna(subset="total")

    @torch.enable_grad()
    def _run_epoch(
        self, stage: Stage, objective: Objective, first: int, length: int
    ) -> dict[str, float]:
        """One pass over the rows, or what the stage has left. The last batch wraps around."""
        n, size = len(self.data), min(self.batch_size, len(self.data))
        order = torch.randperm(n, generator=self.rng, device=self.device).repeat(2)
        values = []
        for step, rows in zip(
            range(first, length), order.split(size)[: self.steps_per_epoch], strict=False
        ):
            self._teach(stage, step, length)
            targets = None if self.targets is None else self.targets.index_select(0, rows)
            with mixed_precision(self.device, self.preset.bfloat16):
                terms = objective(self.x.index_select(1, rows), self.mask[:, rows], targets, step)
            terms.backward(objective.weights)
            slowing = min(1.0, 2 * (1 - step / length)) if stage.anneal else 1.0
            self.optimiser.step(self.preset.learning_rate * slowing, stage.teacher != "repair")
            values.append(terms.detach())
        table = torch.stack(values)
        record = torch.column_stack([table @ objective.weights, table]).cpu().numpy()
        if not np.isfinite(record).all():
            raise InputError(f"Training diverged in stage {stage.name!r}. Lower learning_rate.")
        names = ["total", *objective.terms]
        self.losses[self.done : self.done + len(record), [COLUMNS.index(c) for c in names]] = record
        self.done += len(record)
        self.epoch += 1
        return dict(zip(names, record.mean(axis=0).tolist(), strict=True))

    def _is_spoilt(self) -> bool:
        return bool(self.draft and self.draft.beats(self.model.posterior(self.data).argmax(axis=1)))

    def _teach(self, stage: Stage, step: int, length: int) -> None:
        """Renew the targets where the stage's teacher has new ones."""
        if stage.teacher == "k-means" and step % (K_MEANS_EPOCHS * self.steps_per_epoch) == 0:
            targets = teachers.k_means_targets(self.model, self.data, self.seed)
        elif stage.teacher == "repair" and self.draft is not None and step == 0:
            targets = one_hot(self.draft.labels)
        elif stage.teacher == "draft" and self.draft is not None and step == 0:
            targets = teachers.draft_targets(self.draft)
        elif (
            stage.teacher == "draft" and self.draft and step in [int(r * length) for r in REVISIONS]
        ):
            targets = teachers.revised_targets(self.draft, self.model.posterior(self.data))
        else:
            return
        self.targets = torch.from_numpy(targets).to(self.device, torch.float32)

    def _progress(self, stage: Stage, step: int, length: int, losses: dict[str, float]) -> Progress:
        return Progress(
            stage.name,
            step,
            length,
            self.epoch,
            losses,
            self.rows,
            labels=lambda: self.model.posterior(self.data).argmax(axis=1),
            embedding=lambda: self.model.embedding(self.data),
        )

    def _tensors(self) -> list[Tensor]:
        moments = [tensor for state in self.optimiser.state.values() for tensor in state]
        return [*self.network.state_dict().values(), *moments]

    def _state(self) -> dict[str, Any]:
        return {
            "random_seed": self.seed,
            "done": self.done,
            "epoch": self.epoch,
            "losses": self.losses,
            "rng": self.rng.get_state().numpy(),
            "targets": None if self.targets is None else self.targets.cpu().numpy(),
            "tensors": [tensor.cpu().numpy() for tensor in self._tensors()],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.done, self.epoch, self.losses = state["done"], state["epoch"], state["losses"].copy()
        self.rng.set_state(torch.tensor(state["rng"]))
        if state["targets"] is not None:
            self.targets = torch.tensor(state["targets"], device=self.device)
        for tensor, saved in zip(self._tensors(), state["tensors"], strict=True):
            tensor.copy_(torch.tensor(saved))
