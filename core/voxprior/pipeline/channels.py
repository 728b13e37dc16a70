"""Which channels hold talkers of their own."""

import numpy as np

from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.pipeline.energy import Energy
from voxprior.pipeline.timeline import Timeline

MIN_TALKER_SECONDS = 0.5
SAME_TALKER_CORRELATION = 0.6  # between two channels' speech envelopes


def talker_channels(timelines: list[Timeline], energies: list[Energy]) -> list[int]:
    """One channel for each talker who has their own, as in a call; otherwise the clearest."""

    def same_talker(first: int, second: int) -> bool:
        return likeness(timelines, energies, first, second) > SAME_TALKER_CORRELATION

    seconds = np.array([timeline.talking_seconds() for timeline in timelines])
    speech, noise = np.maximum([energy.logs for energy in energies], -1e4).T
    chosen: list[int] = []
    for channel in np.argsort(noise - speech, kind="stable").tolist():
        spoken = seconds[channel] >= MIN_TALKER_SECONDS
        if spoken and not any(same_talker(channel, other) for other in chosen):
            chosen.append(channel)
    return sorted(chosen) or [int(seconds.argmax())]


def likeness(timelines: list[Timeline], energies: list[Energy], first: int, second: int) -> float:
    either = timelines[first].speech() | timelines[second].speech()
    envelopes = np.column_stack([energies[first].envelope(), energies[second].envelope()])
    smooth = smooth_both_ways(envelopes, 0.7)[either]
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num(np.corrcoef(smooth.T)[0, 1]))
