"""The voiceprint's network."""

import torch
from torch import Tensor, nn

from voxprior.speakers.features import BANDS

WIDTH, STATES, HEADS, EMBEDDING = 256, 800, 8, 512


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _layer(
    inputs: int,
    outputs: int,
    size: tuple[int, int] = (1, 1),
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
) -> nn.Module:
    padding = (size[0] // 2, dilation * (size[1] // 2))
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _channels_last(frames: Tensor) -> Tensor:
    """To (batch, channels, 1, frames), as convolutions are fastest along the last axis."""
    return frames.unsqueeze(1).permute(0, 3, 1, 2)


class Encoder(nn.Module):
    """From (batch, frames, BANDS) to states, and the attention that each head gives them.

    Both come at half the frame rate, so any stretch of them can be pooled.
    """

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            _layer(1, 16, (3, 5), (1, 2)),
            _layer(16, 32, (3, 3), (2, 2)),
            Residual(_layer(32, 32, (3, 3)), _layer(32, 32, (3, 3))),
            _layer(32, 48, (3, 3), (1, 2)),
        )
        self.project = _layer(48 * BANDS // 8, WIDTH)
        self.direct = _layer(BANDS, WIDTH, (1, 5), (1, 2))
        self.temporal = nn.Sequential(
            *(Residual(_layer(WIDTH, WIDTH, (1, 3), dilation=step)) for step in (1, 2, 3)),
            Residual(_layer(WIDTH, WIDTH)),
        )
        self.states = nn.Conv2d(WIDTH, STATES, 1)
        self.attention = nn.Conv2d(WIDTH, HEADS, 1)
        self.norm = nn.BatchNorm2d(WIDTH)

    def forward(self, logs: Tensor) -> tuple[Tensor, Tensor]:
        logs = 0.4 * logs
        patterns = self.spectral(logs.unsqueeze(3).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        x = self.project(_channels_last(patterns.flatten(2))) + self.direct(_channels_last(logs))
        x = self.norm(self.temporal(x))
        states, attention = self.states(x).relu(), self.attention(x).sigmoid() + 1e-3
        return states.squeeze(2).transpose(1, 2), attention.squeeze(2).transpose(1, 2)


class SpeakerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * STATES),
            nn.Linear(2 * STATES, 640),
            nn.ReLU(),
            nn.Linear(640, EMBEDDING),
        )

    def forward(self, logs: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings, and the states that they were pooled from."""
        states, attention = self.encoder(logs)
        groups = states.unflatten(2, (HEADS, -1))
        weighted = groups * (attention / attention.sum(1, keepdim=True)).to(states.dtype)[..., None]
        mean, square = weighted.sum(1).float(), (weighted * groups).sum(1).float()
        deviation = ((square - mean**2).abs() + 1e-3).sqrt()
        return self.head(torch.cat([mean.flatten(1), deviation.flatten(1)], dim=1)), states
