"""Whether a recording is of the person it is said to be."""

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.enhancement import methods
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.options import VerifyOptions
from voxprior.results import VerifyResult
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.listener import MIN_SPEECH_SECONDS
from voxprior.speakers.recogniser import Voiceprint


def verify(
    recording: Recording, options: VerifyOptions, sink: Sink, gallery: Gallery
) -> VerifyResult:
    """`gallery` holds the one speaker who is claimed."""
    recogniser, scan = gallery.recogniser, Scan(recording, sink)
    default = recogniser.calibration.threshold
    threshold = default if options.threshold is None else options.threshold
    heard: list[list[Voiceprint]] = [[] for _ in range(recording.channels)]
    for step in scan:
        scan.note(step, [methods.learned(analysis) for analysis in step.channels])
        for prints, analysis in zip(heard, step.channels, strict=True):
            prints += recogniser.voiceprints(analysis)

    channel = scan.timeline.only_talker()
    seconds = scan.timeline.talking_seconds(channel)
    score = None
    if seconds >= MIN_SPEECH_SECONDS:
        score = float(np.squeeze(gallery.scores([Voiceprint.total(heard[channel])])))
    return VerifyResult(
        **scan.finish(["silence", "speech"]),
        decision="not_enough_speech"
        if score is None
        else "accepted"
        if score >= threshold
        else "rejected",
        score=score,
        threshold=threshold,
        speech_seconds=seconds,
    )
