"""When there is speech, on which channels, and how far it stands above the noise."""

from collections.abc import Mapping, Sequence

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp.runs import runs, speech_mask
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.errors import InvalidInput
from voxprior.options import ActivityOptions
from voxprior.results import Segment

MIN_TALKER_SECONDS = 0.5
SAME_TALKER_CORRELATION = 0.6  # between two channels' speech envelopes


class Timeline:
    """Two numbers per frame and channel, which is 2 MB an hour."""

    def __init__(self, recording: Recording, hop: int) -> None:
        self._recording = recording
        self.frame_seconds = hop / recording.rate
        self._presence: list[list[np.ndarray]] = [[] for _ in range(recording.channels)]
        self._envelopes: list[list[tuple[np.ndarray, float]]] = [[] for _ in self._presence]
        self._log_energies = np.full((recording.channels, 2), -np.inf)  # speech, noise

    def add(
        self,
        channel: int,
        noisy: np.ndarray,
        speech: np.ndarray,
        presence: np.ndarray,
        scale: float,
    ) -> None:
        # Crossing the estimate with the input shares out the energy that neither side claims.
        spoken = np.maximum(np.vecdot(noisy, speech).real, 0)
        energies = [spoken.sum(), max(np.vecdot(noisy, noisy).real.sum() - spoken.sum(), 0)]
        with np.errstate(divide="ignore"):
            logs = np.log(energies) + 2 * np.log(scale)
        self._log_energies[channel] = np.logaddexp(self._log_energies[channel], logs)
        self._presence[channel].append(presence.astype(np.float32))
        self._envelopes[channel].append((np.sqrt(spoken), scale))

    def times(self) -> np.ndarray:
        return np.arange(sum(map(len, self._presence[0]))) * self.frame_seconds

    def speech(self, channel: int, options: ActivityOptions | None = None) -> np.ndarray:
        options = options or ActivityOptions()
        return speech_mask(
            np.concatenate(self._presence[channel]) > options.threshold,
            round(options.min_speech / self.frame_seconds),
            round(options.min_silence / self.frame_seconds),
        )

    def talking_seconds(self, channel: int) -> float:
        """Without the pauses that segments bridge."""
        talking = (np.concatenate(self._presence[channel]) > 0.5) & self.speech(channel)
        return round(float(talking.sum()) * self.frame_seconds, 3)

    def snr_db(self) -> float | None:
        speech, noise = np.logaddexp.reduce(self._log_energies)
        spoken = any(self.speech(channel).any() for channel in range(len(self._presence)))
        finite = spoken and np.isfinite([speech, noise]).all()
        return round(10 * float(speech - noise) / np.log(10), 2) if finite else None

    def talkers(self) -> list[int]:
        """One channel for each talker who has their own, as in a call; otherwise the clearest."""
        channels = range(len(self._presence))
        if len(channels) == 1:
            return [0]
        seconds = [self.talking_seconds(channel) for channel in channels]
        speech, noise = np.maximum(self._log_energies, -1e4).T
        spoken = [channel for channel in channels if seconds[channel] >= MIN_TALKER_SECONDS]
        chosen: list[int] = []
        for channel in sorted(spoken, key=lambda c: noise[c] - speech[c]):
            if not any(self._same_talker(channel, other) for other in chosen):
                chosen.append(channel)
        return sorted(chosen) or [int(np.argmax(seconds))]

    def only_talker(self) -> int:
        channel, *others = self.talkers()
        if others:
            raise InvalidInput(
                "choose_channel",
                f"Channels {', '.join(map(str, [channel, *others]))} hold different talkers. "
                "Pick one with `channel`.",
            )
        return channel

    def segments(
        self,
        options: ActivityOptions | None = None,
        labels: Mapping[int, np.ndarray] | None = None,
        names: Sequence[str] = (),
    ) -> list[Segment]:
        """`labels` gives each talker's channel an index into `names`, or -1, for every frame."""
        talkers = self.talkers()
        seconds = self._recording.frames / self._recording.rate
        found = []
        for channel in talkers:
            states = self.speech(channel, options) * (labels[channel] + 2 if labels else 1)
            for first, stop, state in zip(*runs(states), strict=True):
                edges = np.array([first - 0.5, stop - 0.5]) * self.frame_seconds
                start, end = np.minimum(np.maximum(edges, 0).round(3), seconds)
                speaker = names[state - 2] if state > 1 else None
                own = channel if len(talkers) > 1 else None
                if state and end > start:
                    found.append(Segment(start=start, end=end, speaker=speaker, channel=own))
        return sorted(found, key=lambda segment: segment.start)

    def _same_talker(self, first: int, second: int) -> bool:
        either = self.speech(first) | self.speech(second)
        envelopes = np.column_stack([self._envelope(first), self._envelope(second)])
        smooth = smooth_both_ways(envelopes, 0.7)[either]
        with np.errstate(invalid="ignore"):
            return bool(np.corrcoef(smooth.T)[0, 1] > SAME_TALKER_CORRELATION)

    def _envelope(self, channel: int) -> np.ndarray:
        largest = max(scale for _, scale in self._envelopes[channel])
        return np.concatenate(
            [part * (scale / largest) for part, scale in self._envelopes[channel]]
        )
