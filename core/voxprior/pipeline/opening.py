"""From a file to the recording that a job works on."""

from collections.abc import Callable
from contextlib import suppress
from typing import IO

import numpy as np

from voxprior.audio.decode import open_source
from voxprior.audio.recording import Recording
from voxprior.audio.source import Source
from voxprior.errors import InvalidInput
from voxprior.options import Limits, Segmenting
from voxprior.pipeline.steps import steps
from voxprior.pipeline.timeline import Timeline

SPEECH = Segmenting(min_speech=1)  # what makes a track one with speech


def open_track(
    file: IO[bytes],
    track: int | None,
    limits: Limits | None = None,
    between: Callable[[], None] = lambda: None,
) -> Source:
    """Without `track`, the default one, unless it has no speech and another has."""
    source = open_source(file, track)
    if track is None and source.tracks > 1:
        Recording(source, limits=limits)  # or a file that is too long would be searched first
        for number in sorted(range(source.tracks), key=lambda n: n != source.track):
            with suppress(InvalidInput):
                found = open_source(file, number)
                if _has_speech(Recording(found, limits=limits, progress=lambda _: between())):
                    return found
    return source


def _has_speech(recording: Recording) -> bool:
    for _, estimates in steps(recording):
        timeline = Timeline(recording.frame_seconds)
        timeline.add(np.max([found.presence for found in estimates], axis=0))
        if timeline.speech(SPEECH).any():
            return True
    return False
