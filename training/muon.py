"""Muon (K. Jordan et al., 2024): momentum whose step is orthogonalised, for weight matrices."""

from collections.abc import Iterable

import torch


class Muon(torch.optim.Optimizer):
    """Steps are scaled to the size of Adam's, so that both can share a learning rate."""

    def __init__(self, matrices: Iterable[torch.Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.05)
                # Tall matrices go in quarters, which is faster and parts an LSTM's four gates.
                rows, columns = matrix_shape(weight)
                rows //= 4 if rows >= 256 and rows % 4 == 0 else 1
                blocks = weight.grad.lerp(momentum, 0.95).reshape(-1, rows, columns)
                direction = orthogonalise(blocks).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction * (0.2 * max(rows, columns) ** 0.5 * group["lr"]))


def matrix_shape(weight: torch.Tensor) -> tuple[int, int]:
    """A convolution's kernel is one matrix, and a weight with three axes is a stack of them."""
    rows, columns = (weight.flatten(1) if weight.ndim == 4 else weight).shape[-2:]
    return rows, columns


def suits_muon(weight: torch.Tensor) -> bool:
    depthwise = weight.ndim == 4 and weight.shape[1] == 1
    return weight.ndim > 1 and min(matrix_shape(weight)) >= 8 and not depthwise


def orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Push the singular values of (..., rows, columns) towards one, by Newton-Schulz steps."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x
