"""The prior's causal sibling. Its layers see no later frame, and hand their memories on."""

import torch
from torch import Tensor, nn

from training.prior_network import BANDS, DIGEST, WIDTH, Local, Trunk, by_band

MEMORY = 160


class EachBand(nn.Module):
    """One small recurrent layer for all bands: a single frame's time goes in reading weights."""

    shape = BANDS, WIDTH

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        mixed, last = self.gru(self.norm(x).flatten(0, 1), memory.reshape(1, -1, WIDTH))
        return x + self.out(mixed).reshape(x.shape), last.reshape(BANDS, -1, WIDTH)


class AllBands(nn.Module):
    """A recurrent layer over a digest of all bands."""

    shape = 1, MEMORY

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.squeeze = nn.Linear(WIDTH, DIGEST)
        self.gru = nn.GRU(BANDS * DIGEST, MEMORY)
        self.spread = nn.Linear(MEMORY, BANDS * DIGEST)
        self.out = nn.Linear(DIGEST, WIDTH)

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        digest = self.squeeze(self.norm(x)).transpose(0, 2)
        mixed, last = self.gru(digest.flatten(2), memory)
        return x + self.out(self.spread(mixed).reshape(digest.shape).transpose(0, 2)), last


class LiveNetwork(Trunk):
    def __init__(self) -> None:
        super().__init__(
            Local(0), EachBand(), AllBands(), Local(0), EachBand(), AllBands(), Local(0)
        )

    def blank(self, batch: int) -> list[Tensor]:
        """The memories of streams that have just begun. Their middle axis is the batch."""
        shapes = [block.shape for block in self.blocks if not isinstance(block, Local)]
        return [torch.zeros(rows, batch, width) for rows, width in shapes]

    def forward(self, levels: Tensor, phases: Tensor, *memories: Tensor) -> tuple[Tensor, ...]:
        """The trunk's outputs, and then the memories after the last frame."""
        inputs, later = by_band(levels, phases), []
        x = self.encode(inputs, levels.shape[0])
        for block in self.blocks:
            if isinstance(block, Local):
                x = block(x)
            else:
                x, memory = block(x, memories[len(later)])
                later.append(memory)
        return *self.outputs(self.norm(x), inputs), *later
