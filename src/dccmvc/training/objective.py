"""The loss terms of one batch, and their weights in Eq. 17."""

from dataclasses import replace

import torch
from torch import Generator, Tensor

from dccmvc import nn
from dccmvc.training.presets import Preset, Stage

CONTRAST_ROWS = 128  # NCE costs the square of its rows


class Objective:
    """A stage's terms. Call it on a batch for their values; ``weights`` joins them into a loss."""

    def __init__(
        self,
        network: nn.Network,
        preset: Preset,
        stage: Stage,
        rng: Generator,
        lenses: Tensor | None = None,
    ) -> None:
        self.network, self.preset, self.rng, self.lenses = network, preset, rng, lenses
        widths = torch.tensor(network.architecture.widths, device=rng.device)[:, None, None]
        views = len(widths)
        self.terms = [t for t in stage.terms if views > 1 or t not in ("SI", "CL")]
        beta = preset.beta
        weights = {"R": preset.alpha, "P": beta, "S": beta, "SI": beta, "CL": preset.gamma}
        weights |= {"NCE": views, "CE": preset.teaching}
        self.weights = torch.tensor([float(weights[t]) for t in self.terms], device=rng.device)
        columns = torch.arange(int(widths.max()), device=rng.device) < widths
        self.widths = widths[..., 0]
        self.noise = stage.noise * columns * widths.rsqrt() if stage.noise else None

    def __call__(self, x: Tensor, mask: Tensor, targets: Tensor | None, step: int) -> Tensor:
        """The value of each of ``terms``. ``targets`` are distributions over the clusters."""
        network, values = self.network, {}
        x = x[:, :CONTRAST_ROWS] if self.terms == ["NCE"] else x
        hidden = network.encoder(self._noisy(x))
        if "NCE" in self.terms:
            values["NCE"] = self._contrast(x, hidden, mask)
        if len(values) < len(self.terms):
            log_shared = network.shared(hidden)
            if targets is not None:
                values["CE"] = -((log_shared * targets).sum(-1) * mask).sum() / mask.shape[1]
                if self.preset.joint_teaching:
                    together = -(network.joint(log_shared, mask) * targets).sum(-1).mean()
                    values["CE"] = values["CE"] + self.preset.joint_teaching * together
            rows = slice(self.preset.decode_rows)
            codes = network.codes(hidden[:, rows], log_shared[:, rows])
            codes = replace(codes, averaged=self.preset.averaged)
            values |= self._decoded(x[:, rows], mask[:, rows], codes, step)
            if "CL" in self.terms:
                some = slice(self.preset.batch_size)
                with torch.autocast(x.device.type, enabled=False):
                    values["CL"] = nn.contrastive_loss(
                        log_shared[:, some].exp(), mask[:, some], self.preset.eta
                    )
        return torch.stack([values[term] for term in self.terms])

    def _noisy(self, x: Tensor) -> Tensor:
        """What the encoders see of these rows."""
        x = x if self.lenses is None else x @ self.lenses
        return x if self.noise is None else torch.addcmul(x, self.noise, self._normal(x.shape))

    def _normal(self, shape: tuple[int, ...]) -> Tensor:
        return torch.randn(shape, generator=self.rng, device=self.rng.device)

    def _contrast(self, x: Tensor, hidden: Tensor, mask: Tensor) -> Tensor:
        rows = slice(CONTRAST_ROWS)
        points, mask = self.network.embed(hidden[:, rows]), mask[:, rows]
        if len(x) == 1:  # a lone view is contrasted with itself under other noise
            again = self.network.embed(self.network.encoder(self._noisy(x[:, rows])))
            points, mask = torch.cat([points, again]), mask.expand(2, -1)
        return nn.info_nce(points, mask)

    def _decoded(self, x: Tensor, mask: Tensor, codes: nn.Codes, step: int) -> dict[str, Tensor]:
        """R, P, S and SI. All their codes go through the decoders in one product."""
        preset, terms, views = self.preset, self.terms, len(x)
        inputs = {}
        if "R" in terms:
            inputs["R"] = codes.log_shared.exp(), codes.mean
        if not {"P", "S", "SI"}.isdisjoint(terms):
            private = nn.sample_private(codes.mean, codes.log_var, self.rng)
            joint = self.network.joint(codes.log_shared, mask)
            both = torch.cat([codes.log_shared, joint[None]])
            own, common = nn.gumbel_softmax(both, preset.temperature, self.rng).split(views)
            if "P" in terms:
                inputs["P"] = own, private
            if "S" in terms:
                inputs["S"] = common.expand_as(own), private
        if "SI" in terms:
            shifts = range(1, views) if preset.every_pair else [1 + step % (views - 1)]
            others = torch.cat([own.roll(shift, 0) for shift in shifts], dim=1)
            inputs["SI"] = others, self._normal((*others.shape[:2], private.shape[2]))
        if not inputs:
            return {}
        shared, private_codes = zip(*inputs.values(), strict=True)
        output = self.network.decode(torch.cat(shared, 1), torch.cat(private_codes, 1))
        decoded = dict(zip(inputs, output.split([s.shape[1] for s in shared], 1), strict=True))
        values = {}
        if "R" in terms:
            share = mask / self.widths if preset.averaged else mask
            values["R"] = nn.reconstruction_loss(x, decoded["R"], share)
        if "P" in terms:
            values["P"] = nn.within_view_loss(x, decoded["P"], codes, mask, preset.epsilon)
        if "S" in terms:
            values["S"] = nn.cross_view_loss(x, decoded["S"], codes, mask, preset.omega)
        if "SI" in terms:
            sources = torch.stack([mask.roll(shift, 0) for shift in shifts], dim=1)
            by_source = decoded["SI"].unflatten(1, (len(shifts), -1))
            visited = nn.shared_inference_loss(x, by_source, mask, sources)
            values["SI"] = visited * ((views - 1) / len(shifts))
        return values
