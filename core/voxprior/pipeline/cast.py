"""A recording's talkers, and the frames on which each speaks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voxprior.dsp.runs import stretches
from voxprior.pipeline.survey import Survey
from voxprior.results import Segment

BREATH_FRAMES = 4  # a change of talker with no pause within this many frames is an interruption
BLOCK_FRAMES = 8192


class Stretch(NamedTuple):
    first: int
    stop: int
    channel: int


class Cast:
    """Talkers are numbered from 0, in order of first speaking."""

    def __init__(self, survey: Survey, labels: Mapping[int, np.ndarray]) -> None:
        """`labels` are each channel's (talkers at once, frames), with -1 for nobody."""
        self._survey = survey
        spoken = {c: np.where(survey.timelines[c].speech(), own, -1) for c, own in labels.items()}
        in_time = np.vstack(list(spoken.values())).T
        found, firsts = np.unique(in_time[in_time >= 0], return_index=True)
        self.origins = found[np.argsort(firsts)]  # each talker's number among `labels`
        numbers = np.full(found.max(initial=0) + 2, -1, np.int16)
        numbers[self.origins] = np.arange(len(found))
        self._labels = {channel: numbers[own] for channel, own in spoken.items()}
        self.names = [f"talker_{number + 1}" for number in range(len(found))]

    def __len__(self) -> int:
        return len(self.names)

    def segments(self, speakers: Sequence[str | None] = ()) -> list[Segment]:
        """`speakers` are the talkers' enrolled ids."""
        found = [
            segment
            for talker, name in enumerate(self.names)
            for channel, own in self._labels.items()
            for segment in self._survey.segments_of(
                channel,
                stretches((own == talker).any(axis=0)),
                talker=name,
                speaker=speakers[talker] if speakers else None,
            )
        ]
        return sorted(found, key=lambda segment: segment.start)

    def frames_of(self, talkers: np.ndarray, channel: int) -> np.ndarray:
        """Whether any of those whom the mask `talkers` picks is speaking."""
        return np.append(talkers, False)[self._labels[channel]].any(axis=0)

    def alone(self, talker: int) -> list[Stretch]:
        return [
            Stretch(first, stop, channel)
            for channel, own in self._labels.items()
            for first, stop in stretches(
                (own[0] == talker) & np.isin(own, [-1, talker]).all(axis=0)
            )
        ]

    def interruptions(self) -> np.ndarray:
        """(talkers, talkers): does one ever speak over the other, or cut in with no pause?"""
        found = np.zeros((len(self) + 1,) * 2, bool)  # with a last row and column for nobody
        voiced = []
        for channel, own in self._labels.items():
            talking = self._survey.timelines[channel].presence() > 0.5
            unbroken = np.convolve(talking, np.ones(2 * BREATH_FRAMES))[BREATH_FRAMES:]
            voiced += list(np.where(unbroken[: len(talking)] == 2 * BREATH_FRAMES, own, -1))
        for one in voiced:
            for other in voiced:
                found[one[:-1], other[1:]] = True
        return (found | found.T)[:-1, :-1] & ~np.eye(len(self), dtype=bool)

    def posteriors(self, states: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of (frames, 1 + states), from each talker's probabilities of those states.

        Speech that is too short for a segment counts as silence.
        """
        table = np.vstack([states, np.zeros(states.shape[1])]).astype(np.float32)
        presences = {c: self._survey.timelines[c].presence() for c in self._labels}
        for start in range(0, len(next(iter(presences.values()))), BLOCK_FRAMES):
            block, shares = slice(start, start + BLOCK_FRAMES), []
            for channel, own in self._labels.items():
                talkers = np.maximum((own[:, block] >= 0).sum(axis=0), 1)
                each = presences[channel][block] / talkers
                shares.append(table[own[:, block]].sum(axis=0) * each[:, None])
            spoken = np.mean(shares, axis=0, dtype=np.float32)
            yield np.column_stack([np.maximum(1 - spoken.sum(axis=1), 0), spoken])
