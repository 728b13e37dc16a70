"""A short recording of each talker alone, to listen to and to enrol from."""

from collections import defaultdict, deque
from collections.abc import Iterator
from copy import copy

import numpy as np
import soxr

from voxprior.audio.recording import Recording
from voxprior.audio.resample import as_16_bit
from voxprior.dsp.stft import MODEL_RATE
from voxprior.options import CLIP_SECONDS
from voxprior.pipeline.cast import Cast, Stretch

FADE = 80  # samples, at each cut


def talker_clips(recording: Recording, cast: Cast) -> dict[str, np.ndarray]:
    """Unenhanced 16-bit samples at 16 kHz: each one's longest stretches, in order of time."""
    most = int(CLIP_SECONDS / recording.frame_seconds) - 1
    owners = {
        stretch: name
        for talker, name in enumerate(cast.names)
        for stretch in _longest(cast.alone(talker), most)
    }
    pieces = defaultdict(list)
    for stretch, samples in _cut(copy(recording), sorted(owners)):
        piece = soxr.resample(np.clip(samples, -1e30, 1e30), recording.rate, MODEL_RATE)
        edges = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
        pieces[owners[stretch]].append(piece * np.minimum(edges / FADE, 1))
    return {name: as_16_bit(np.concatenate(pieces[name])) for name in cast.names if pieces[name]}


def _longest(stretches: list[Stretch], frames: int) -> Iterator[Stretch]:
    for first, stop, channel in sorted(stretches, key=lambda each: each.first - each.stop):
        if frames > 0:
            yield Stretch(first, min(stop, first + frames), channel)
        frames -= stop - first


def _cut(recording: Recording, stretches: list[Stretch]) -> Iterator[tuple[Stretch, np.ndarray]]:
    """Reads the recording again, as far as the last stretch."""
    waiting, hop, blocks = deque(stretches), recording.hop, recording.blocks()
    begun: dict[Stretch, list[np.ndarray]] = {}
    while (waiting or begun) and (block := next(blocks, None)) is not None:
        start = recording.frames - len(block)
        while waiting and waiting[0].first * hop < recording.frames:
            begun[waiting.popleft()] = []
        for stretch, parts in list(begun.items()):
            first, stop = max(stretch.first * hop - start, 0), stretch.stop * hop - start
            parts.append(block[first:stop, stretch.channel])
            if stop <= len(block):
                yield stretch, np.concatenate(begun.pop(stretch))
    yield from ((stretch, np.concatenate(parts)) for stretch, parts in begun.items())
