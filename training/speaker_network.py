"""The speaker network, and the classifier that it is trained through."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from voxprior.speakers.features import BANDS

CHANNELS, EMBEDDING = 384, 160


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
    padding = (dilation * (size[0] // 2), size[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, (dilation, 1), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class SpeakerNetwork(nn.Module):
    """(batch, 2, frames, bands) -> (batch, frames / 2, CHANNELS), which any stretch can pool."""

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            _layer(2, 16, (3, 5), (1, 2)),
            _layer(16, 32, (3, 3), (2, 2)),
            Residual(_layer(32, 32, (3, 3)), _layer(32, 32, (3, 3))),
            _layer(32, 48, (3, 3), (1, 2)),
        )
        self.temporal = nn.Sequential(
            _layer(48 * BANDS // 8, 192, (1, 1)),
            Residual(_layer(192, 192, (3, 1))),
            Residual(_layer(192, 192, (3, 1), dilation=2)),
            _layer(192, CHANNELS, (1, 1)),
        )

    def forward(self, logs: Tensor) -> Tensor:
        x = self.spectral((0.3 * logs + 1).contiguous(memory_format=torch.channels_last))
        x = x.permute(0, 2, 3, 1).flatten(2).unsqueeze(2).permute(0, 3, 1, 2)
        return self.temporal(x).squeeze(3).transpose(1, 2)


class SpeakerClassifier(nn.Module):
    def __init__(self, speakers: int) -> None:
        super().__init__()
        self.network = SpeakerNetwork()
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * CHANNELS),
            nn.Dropout(0.1),
            nn.Linear(2 * CHANNELS, EMBEDDING, bias=False),
        )
        self.centres = nn.Parameter(0.1 * torch.randn(speakers * EMBEDDING))  # flat, so Adam's

    def forward(self, logs: Tensor, labels: Tensor) -> Tensor:
        """The additive-margin softmax loss."""
        states = self.network(logs)
        mean = states.mean(dim=1)
        deviation = (states.square().mean(dim=1) - mean.square() + 1e-4).sqrt()
        embeddings = normalize(self.embed(torch.cat([mean, deviation], dim=1)))
        cosines = embeddings @ normalize(self.centres.reshape(-1, EMBEDDING)).T
        return cross_entropy(24 * (cosines - 0.2 * one_hot(labels, cosines.shape[1])), labels)
