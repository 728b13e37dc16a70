"""Which loudspeaker each channel is for, by FFmpeg's names."""

from collections.abc import Sequence

import numpy as np

ORDER = ["FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"]  # as in a WAV file
# The layouts that Opus, AAC and FLAC all have, by their number of channels.
COMMON = [
    "FC",
    "FL FR",
    "FL FR FC",
    "FL FR BL BR",
    "FL FR FC BL BR",
    "FL FR FC LFE BL BR",
    "FL FR FC LFE BC SL SR",
    "FL FR FC LFE BL BR SL SR",
]
STAND_INS = {"BL": "SL", "BR": "SR", "SL": "BL", "SR": "BR"}
SURROUND_WEIGHT = 1.41  # ITU-R BS.1770


def names_of(stated: Sequence[str], channels: int) -> list[str]:
    """Those that a file states, if they are known; otherwise the usual ones."""
    known = len(set(stated) & set(ORDER)) == channels > 2
    return list(stated) if known else COMMON[channels - 1].split()


def arrange(names: Sequence[str], *, common: bool) -> tuple[list[str], list[int]]:
    """The layout to write, and each channel's place in it. The places left over stay silent."""
    for layout in map(str.split, COMMON) if common else [sorted(names, key=ORDER.index)]:
        placed = [name if name in layout else STAND_INS.get(name, "") for name in names]
        if len(set(placed) & set(layout)) == len(names):
            return layout, list(map(layout.index, placed))
    return COMMON[len(names) - 1].split(), list(range(len(names)))


def loudness_weights(names: Sequence[str]) -> np.ndarray:
    return np.array(
        [0 if n == "LFE" else SURROUND_WEIGHT if n[0] in "BS" else 1 for n in names], float
    )
