"""The speaker network, and the classifier that it is trained through.

Inside, tensors are (batch, channels, bands, frames): CPU convolutions are fastest along the last.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from voxprior.speakers.features import BANDS
from voxprior.speakers.shipped_embedder import pool

WIDTH, CHANNELS, EMBEDDING = 224, 448, 192


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _layer(
    inputs: int,
    outputs: int,
    size: tuple[int, int],
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
) -> nn.Module:
    padding = (size[0] // 2, dilation * (size[1] // 2))
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class SpeakerNetwork(nn.Module):
    """From (batch, 2, frames, bands) to states and the attention that each deserves.

    Both are (batch, frames / 2, CHANNELS), so any stretch of them can be pooled.
    """

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            _layer(2, 16, (5, 3), (2, 1)),
            _layer(16, 32, (3, 3), (2, 2)),
            Residual(_layer(32, 32, (3, 3)), _layer(32, 32, (3, 3))),
            _layer(32, 48, (3, 3), (2, 1)),
        )
        self.temporal = nn.Sequential(
            _layer(48 * BANDS // 8, WIDTH, (1, 1)),
            Residual(_layer(WIDTH, WIDTH, (1, 3))),
            Residual(_layer(WIDTH, WIDTH, (1, 3), dilation=2)),
        )
        self.states = _layer(WIDTH, CHANNELS, (1, 1))
        self.attention = nn.Sequential(_layer(WIDTH, 48, (1, 1)), nn.Conv2d(48, CHANNELS, 1))

    def forward(self, logs: Tensor) -> tuple[Tensor, Tensor]:
        x = (0.3 * logs + 1).transpose(2, 3)
        x = self.spectral(x.contiguous(memory_format=torch.channels_last))
        x = self.temporal(x.permute(0, 3, 2, 1).flatten(2).unsqueeze(1).permute(0, 3, 1, 2))
        states, attention = self.states(x), self.attention(x).sigmoid() + 1e-3
        return states.squeeze(2).transpose(1, 2), attention.squeeze(2).transpose(1, 2)


class SpeakerClassifier(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.network = SpeakerNetwork()
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * CHANNELS),
            nn.Dropout(0.1),
            nn.Linear(2 * CHANNELS, EMBEDDING, bias=False),
        )
        self.centres = nn.Parameter(0.03 * torch.randn(classes * EMBEDDING))  # flat, so Adam's

    def forward(self, logs: Tensor, labels: Tensor, margin: float) -> dict[str, Tensor]:
        """An additive-margin softmax; and, as examples come in pairs, each must find its twin."""
        embeddings = normalize(self.embed(torch.cat(pool(*self.network(logs)), dim=1)))
        cosines = embeddings @ normalize(self.centres.reshape(-1, EMBEDDING)).T
        likeness = (embeddings @ embeddings.T).fill_diagonal_(-100)
        handicaps = margin * one_hot(labels, cosines.shape[1])
        return {
            "classes": cross_entropy(28 * (cosines - handicaps), labels),
            "pairs": cross_entropy(14 * likeness, torch.arange(len(labels)) ^ 1),
        }
