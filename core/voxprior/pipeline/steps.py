"""The pass over a recording that every job makes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from voxprior.audio.recording import Recording
from voxprior.dsp.chunks import Chunk
from voxprior.enhancement.estimate import Enhancer, Estimate
from voxprior.enhancement.learned import learned


class Step(NamedTuple):
    chunk: Chunk
    estimates: list[Estimate]  # one for each channel

    def through(self, enhancer: Enhancer) -> Step:
        """The same chunk, as another enhancer finds it."""
        return Step(self.chunk, once_each(enhancer, [found.noisy for found in self.estimates]))


def steps(recording: Recording, enhancer: Enhancer = learned) -> Iterator[Step]:
    for chunk in recording.chunks():
        yield Step(chunk, once_each(enhancer, chunk.spectra()))


def once_each[Item, Found](work: Callable[[Item], Found], channels: Sequence[Item]) -> list[Found]:
    """Much stereo is one signal twice. Such channels are one object, and share their result."""
    done = {key: work(channel) for key, channel in {id(c): c for c in channels}.items()}
    return [done[id(channel)] for channel in channels]
