"""Whether a recording is of the person it is said to be."""

from voxprior.audio.recording import Recording
from voxprior.enhancement import methods
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.options import VerifyOptions
from voxprior.results import VerifyDecision, VerifyResult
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
        scan.note(step, step.each(methods.learned))
        for prints, more in zip(heard, step.each(recogniser.voiceprints), strict=True):
            prints += more

    channel = scan.timeline.only_talker()
    seconds = scan.timeline.talking_seconds(channel)
    score = None
    if seconds >= MIN_SPEECH_SECONDS:
        score = gallery.scores([Voiceprint.total(heard[channel])]).item()
    return VerifyResult(
        **scan.finish(["silence", "speech"]),
        decision=_decision(score, threshold),
        score=score,
        threshold=threshold,
        speech_seconds=seconds,
    )


def _decision(score: float | None, threshold: float) -> VerifyDecision:
    if score is None:
        return "not_enough_speech"
    return "accepted" if score >= threshold else "rejected"
