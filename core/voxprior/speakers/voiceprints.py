"""Voiceprints: flat arrays that add up over stretches of speech.

One has a part for the wide band, and then one for the telephone's. A part is the sum of unit
embeddings, then that of the noise's share, each weighted by its seconds; and then those seconds.
A band that was not heard is all zeros.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from voxprior.dsp import stft
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.embedder import Embed, Embedder

Prints = Sequence[np.ndarray] | np.ndarray
NOTHING: Mapping[str, Embed] = {}
PIECE_FRAMES = 500  # 8 s: longer speech is embedded in pieces, and the pieces are averaged
# Bins that a telephone passes, and stops; and those on either side of its cut at 4 kHz.
PASSED, STOPPED, BELOW_CUT, AT_CUT = (
    slice(16, 108),
    slice(144, 224),
    slice(90, 106),
    slice(126, 131),
)


def is_narrow(speech: np.ndarray) -> bool:
    """By the speech's spectrum, as calls are saved at any rate. A crude resampler fills the upper
    band with images, but leaves the notch at 4 kHz."""
    powers = stft.power(speech).sum(axis=0)
    dull = powers[STOPPED].mean() <= 10**-3.7 * powers[PASSED].mean()
    return bool(dull or powers[AT_CUT].mean() < 10**-2.3 * powers[BELOW_CUT].mean())


class Reader(NamedTuple):
    """Makes voiceprints, with an embedder for each band."""

    wide: Embedder
    narrow: Embedder

    @property
    def keys(self) -> list[str]:
        """Of the two parts, in a `Voice`."""
        return [f"{self.wide.version}/wide", f"{self.narrow.version}/narrow"]

    def split(self, prints: np.ndarray) -> list[np.ndarray]:
        return np.split(prints, [self.wide.size + 2], axis=-1)

    def seconds(self, prints: Prints) -> np.ndarray:
        return np.array([max(part[-1] for part in self.split(each)) for each in prints])

    def read(self, found: Estimate, both: bool, done: Mapping[str, Embed] = NOTHING) -> Embed:
        """In the chunk's own band. With `both`, wide speech is heard as by telephone too.

        `done` has what embedders have already read of its wide band, by their versions.
        """
        talking = found.talking
        narrow = is_narrow(speech := found.wideband_speech(talking))
        noisy, energies = found.noisy.wideband[talking], np.zeros((len(found.presence), 2))
        for column, spectra in enumerate([noisy - speech, noisy]):
            energies[talking, column] = np.vecdot(spectra, spectra).real
        wide = partial(_unheard, self.wide.size)
        low = partial(_unheard, self.narrow.size)
        if not narrow:
            embed = done.get(self.wide.version) or self.wide.read(found, narrow=False)
            wide = partial(_parts, embed, energies)
        if narrow or both:
            low = partial(_parts, self.narrow.read(found, narrow=True), energies)
        return lambda stretches: np.hstack([wide(stretches), low(stretches)])

    def whole(self, found: Estimate, both: bool) -> np.ndarray:
        """Of all the speech that the chunk answers for."""
        if not len(frames := found.own_talking):
            return np.zeros(self.wide.size + self.narrow.size + 4)
        return self.read(found, both)([frames])[0]


def _unheard(size: int, stretches: Sequence[np.ndarray]) -> np.ndarray:
    return np.zeros((len(stretches), size + 2))


def _parts(embed: Embed, energies: np.ndarray, stretches: Sequence[np.ndarray]) -> np.ndarray:
    counts = [-(-len(frames) // PIECE_FRAMES) for frames in stretches]
    pieces = [
        piece for split in map(np.array_split, stretches, counts, strict=False) for piece in split
    ]
    noise, total = np.array([energies[piece].sum(axis=0) for piece in pieces]).T
    shares = np.minimum(noise / (total + stft.TINY_POWER), 1)
    seconds = np.array([[len(piece) * stft.HOP_SECONDS] for piece in pieces])
    rows = seconds * np.column_stack([embed(pieces), shares, np.ones(len(pieces))])
    return np.add.reduceat(rows, np.cumsum(counts) - counts)
