"""Adam with decoupled weight decay, with its state as plain tensors."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Adam:
    """PyTorch's kernel without ``torch.optim.Optimizer``, whose first use imports for a second."""

    def __init__(
        self, decays: dict[Tensor, float], momentum: tuple[float, float], fused: bool
    ) -> None:
        self.decays, self.momentum, self.fused = decays, momentum, fused
        self.state = {
            p: (
                torch.zeros_like(p),
                torch.zeros_like(p),
                torch.zeros((), device=p.device if fused else "cpu"),
            )
            for p in decays
        }

    @torch.no_grad()
    def step(self, learning_rate: float, decaying: bool = True) -> None:
        """Move the parameters that have a gradient, and clear it."""
        for decay in set(self.decays.values()):
            moved = [p for p, own in self.decays.items() if own == decay and p.grad is not None]
            if not moved:
                continue
            means, squares, steps = map(list, zip(*(self.state[p] for p in moved), strict=True))
            adamw(
                moved,
                [p.grad for p in moved if p.grad is not None],
                means,
                squares,
                [],
                steps,
                fused=self.fused,
                amsgrad=False,
                beta1=self.momentum[0],
                beta2=self.momentum[1],
                lr=learning_rate,
                weight_decay=decay * decaying,
                eps=1e-8,
                maximize=False,
            )
            for p in moved:
                p.grad = None
