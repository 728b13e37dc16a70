"""The prior's network: the spectrum split into 16 bands, mixed locally and as a whole.

Inside, tensors are (bands, batch, frames, channels), and the number of frames is even.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad, relu, silu

from voxprior.prior.features import BINS, PHASE_BINS

# (first bin, stop bin, bins per band): narrow where harmonics are resolved.
GROUPS = ((0, PHASE_BINS, 8), (PHASE_BINS, 128, 16), (128, BINS, 32))
COUNTS = [(stop - first) // size for first, stop, size in GROUPS]
BANDS = sum(COUNTS)
INPUTS = [(3 if first else 7) * size for first, _, size in GROUPS]  # the lowest have phases too
WIDTH, DIGEST, MEMORY, HEAD = 64, 16, 112, 96
TAPS = 5  # beside the real gain: its imaginary part, and complex taps on the frames either side


class PerBand(nn.Module):
    """A linear layer with its own weights for each band, on (bands, frames, channels)."""

    def __init__(self, bands: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        shared = torch.randn(inputs, outputs) * gain / inputs**0.5  # bands start out alike
        self.weight = nn.Parameter(shared.repeat(bands, 1, 1))
        self.bias = nn.Parameter(torch.zeros(bands, 1, outputs))

    def forward(self, x: Tensor, *more: Tensor) -> Tensor:
        if not more:
            return torch.baddbmm(self.bias, x, self.weight)
        # They are copied together anyway, and a column of ones spares a pass for the bias.
        joined = torch.cat([x, *more, torch.ones_like(x[..., :1])], dim=2)
        return joined @ torch.cat([self.weight, self.bias], dim=1)


def per_group(inputs: list[int], outputs: list[int], gain: float = 1.0) -> nn.ModuleList:
    return nn.ModuleList(PerBand(*each, gain) for each in zip(COUNTS, inputs, outputs, strict=True))


class Local(nn.Module):
    """A gated layer, shared by the bands, that also sees the neighbouring frames and bands."""

    def __init__(self, reach: int = 1) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.taps = nn.Conv2d(WIDTH, WIDTH, (3, 2 * reach + 1), padding=(1, reach), groups=WIDTH)
        self.centre = nn.Buffer(pad(torch.ones(1, 1), (reach, reach, 1, 1)), persistent=False)
        self.gate, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(3))

    def forward(self, x: Tensor) -> Tensor:
        # The batch is laid end to end, as one channels-last image, which spares copying it.
        image = self.norm(x).reshape(1, BANDS, -1, WIDTH).permute(0, 3, 1, 2)
        taps = self.taps.weight + self.centre  # adds the image itself, in the same pass
        near = conv2d(image, taps, self.taps.bias, padding=self.taps.padding, groups=WIDTH)
        gated = silu(_pointwise(self.gate, near)) * _pointwise(self.value, near)
        return x + _pointwise(self.out, gated).permute(0, 2, 3, 1).reshape(x.shape)


class FullBand(nn.Module):
    """A recurrent layer over a digest of all bands, which can follow a pitch or a talker.

    It runs on the sums of pairs of frames, at half the cost.
    """

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.squeeze = nn.Linear(WIDTH, DIGEST)
        self.lstm = nn.LSTM(BANDS * DIGEST, MEMORY, bidirectional=True)
        self.spread = nn.Linear(2 * MEMORY, BANDS * DIGEST)
        self.out = nn.Linear(DIGEST, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.reshape(BANDS, x.shape[1], -1, 2 * WIDTH).split(WIDTH, dim=3)
        digest = self.squeeze(self.norm(first + second)).transpose(0, 2)
        mixed = self.spread(self.lstm(digest.flatten(2))[0]).reshape(digest.shape)
        update = self.out(mixed.transpose(0, 2)).unsqueeze(3)
        return (x.reshape(BANDS, x.shape[1], -1, 2, WIDTH) + update).reshape(x.shape)


class Heads(nn.Module):
    """From states and features to `count` outputs for every bin, and taps for the low ones."""

    def __init__(self, count: int) -> None:
        super().__init__()
        low, *others = (size for _, _, size in GROUPS)
        outputs = [(count + TAPS) * low] + [count * size for size in others]
        self.hidden = per_group([WIDTH + n for n in INPUTS], [HEAD] * 3)
        self.decoders = per_group([HEAD] * 3, outputs, gain=0.1)

    def forward(self, states: Tensor, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        """A gain, taps, and the other outputs."""
        heads = [
            _to_bins(decode(relu(hidden(state, seen))), states.shape[1], size)
            for decode, hidden, state, seen, (_, _, size) in zip(
                self.decoders, self.hidden, states.flatten(1, 2).split(COUNTS), inputs, GROUPS,
                strict=True,
            )
        ]  # fmt: skip
        common, taps = heads[0].split([len(heads[1]), TAPS])
        gain, *others = torch.cat([common, *heads[1:]], dim=-1).float().unbind()
        gain = 1.1 * gain.sigmoid()  # a gain of one must not need an infinite logit
        return gain, taps * gain[..., :PHASE_BINS], *others


class Body(nn.Module):
    def __init__(self, *blocks: nn.Module) -> None:
        super().__init__()
        self.encoders = per_group(INPUTS, [WIDTH] * 3)
        self.blocks = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(WIDTH)

    def encode(self, inputs: list[Tensor], batch: int) -> Tensor:
        x = torch.cat([encode(bands) for encode, bands in zip(self.encoders, inputs, strict=True)])
        return x.reshape(BANDS, batch, -1, WIDTH)

    def states(self, inputs: list[Tensor], batch: int) -> Tensor:
        return self.norm(self.blocks(self.encode(inputs, batch)))


class Trunk(Body):
    def __init__(self, *blocks: nn.Module) -> None:
        super().__init__(*blocks)
        self.heads = Heads(3)
        self.presence = PerBand(BANDS, WIDTH, 1, 0.1)

    def forward(self, levels: Tensor, phases: Tensor) -> tuple[Tensor, ...]:
        inputs = by_band(levels, phases)
        states = self.states(inputs, levels.shape[0])
        return *self.outputs(states, inputs), states

    def outputs(self, states: Tensor, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        """Gain, taps, speech share, log noise and presence logit."""
        gain, taps, share, log_noise = self.heads(states, inputs)
        presence = self.presence(states.flatten(1, 2)).float().sum(dim=0)
        presence = presence.reshape(states.shape[1], -1)
        return gain, taps, share.sigmoid(), log_noise.clamp(max=20), presence


class Room(nn.Module):
    """From the trunk's states to the gain and taps that leave out the room's echo too."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(FullBand(), Local(), FullBand(), Local())
        self.norm = nn.LayerNorm(WIDTH)
        self.heads = Heads(1)

    def forward(self, levels: Tensor, phases: Tensor, states: Tensor) -> tuple[Tensor, ...]:
        return self.heads(self.norm(self.blocks(states)), by_band(levels, phases))


class PriorNetwork(nn.Module):
    """Two graphs once exported, so that only those who remove the room pay for it."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(Local(), FullBand(), Local(), FullBand(), Local())
        self.room = Room()


def by_band(levels: Tensor, phases: Tensor) -> list[Tensor]:
    """Batches of `Features`, for each group of bands."""
    groups = [levels[..., first:stop] for first, stop, _ in GROUPS]
    groups[0] = torch.cat([groups[0], phases], dim=2)
    return list(map(_to_bands, groups, COUNTS, strict=True))


def _pointwise(layer: nn.Linear, image: Tensor) -> Tensor:
    """ONNX Runtime is faster with a convolution, which takes in the bias; PyTorch is slower."""
    if layer.training:
        return layer(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
    return conv2d(image, layer.weight[..., None, None], layer.bias)


def _to_bands(group: Tensor, count: int) -> Tensor:
    """(batch, frames, features, bins) -> (bands, batch x frames, features x bins per band)."""
    features, bins = group.shape[2:]
    return group.reshape(-1, features, count, bins // count).permute(2, 0, 1, 3).flatten(2)


def _to_bins(bands: Tensor, batch: int, size: int) -> Tensor:
    """The reverse, to (outputs, batch, frames, bins)."""
    count, _, width = bands.shape
    split = bands.reshape(count, -1, width // size, size).permute(2, 1, 0, 3)
    return split.reshape(width // size, batch, -1, count * size)


def start_from_prior(model: nn.Module, blocks: dict[int, int]) -> None:
    """Take the shipped trunk's weights where they fit. `blocks` says where its blocks go."""
    own = model.state_dict()
    for name, weight in torch.load(Path(__file__).with_name("prior.pt")).items():
        parts = name.removeprefix("trunk.").split(".")
        if parts[0] == "blocks":
            parts[1] = str(blocks.get(int(parts[1])))
        if (target := own.get(".".join(parts))) is not None:
            target.copy_(weight.sum_to_size(target.shape))
