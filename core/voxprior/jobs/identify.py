"""Who is talking, and when."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.enhancement import methods
from voxprior.errors import InvalidInput
from voxprior.jobs.scan import Scan, Step
from voxprior.jobs.sink import Sink
from voxprior.options import IdentifyOptions
from voxprior.prior.analysis import Analysis
from voxprior.results import Candidate, IdentifyResult, SpeakerTime
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.listener import MIN_SPEECH_SECONDS, Listener, Verdict
from voxprior.speakers.paper_listeners import JointListener, MfccListener
from voxprior.speakers.voiceprint_listener import MOST_STATES, VoiceprintListener


def identify(
    recording: Recording, options: IdentifyOptions, sink: Sink, gallery: Gallery
) -> IdentifyResult:
    if not gallery and options.method != "voiceprint":
        raise InvalidInput(
            "no_speakers", f"`{options.method}` chooses among speakers, so enrol some first."
        )
    scan = Scan(recording, sink)
    identification = Identification(scan, options, gallery)
    find_speech: Callable[[Analysis], methods.Speech] = methods.learned
    if options.method == "joint":
        library = methods.speaker_library([voice.ar_gmm for voice in gallery.voices])
        find_speech = partial(methods.joint, library=library, between=recording.report)
    for step in scan:
        scan.note(step, identification.hear(step, step.each(find_speech)))
    states = gallery.names
    if options.method == "voiceprint":
        states = [*states, "<other>"] if len(states) <= MOST_STATES else ["speech"]
    return identification.result(scan.finish(["silence", *states]))


class Identification:
    """Listens to each channel during a scan, and draws the conclusion at its end."""

    def __init__(self, scan: Scan, options: IdentifyOptions, gallery: Gallery) -> None:
        self._timeline, self._options, self._names = scan.timeline, options, gallery.names
        self._threshold = None
        channels = range(scan.recording.channels)
        self._listeners: list[Listener]
        if options.method == "voiceprint":
            default = gallery.recogniser.calibration.threshold_among(len(gallery))
            threshold = default if options.threshold is None else options.threshold
            self._threshold = threshold
            self._listeners = [VoiceprintListener(gallery, threshold) for _ in channels]
        else:
            kind = JointListener if options.method == "joint" else MfccListener
            self._listeners = [kind(gallery) for _ in channels]

    def hear(self, step: Step, speech: Sequence[methods.Speech]) -> list[methods.Speech]:
        """Returns `speech` with posteriors over the speakers."""
        return [
            found._replace(posteriors=listener.hear(analysis, found))
            for listener, analysis, found in zip(
                self._listeners, step.channels, speech, strict=True
            )
        ]

    def result(self, common: dict[str, Any]) -> IdentifyResult:
        talkers = self._timeline.talkers()
        seconds = {channel: self._timeline.talking_seconds(channel) for channel in talkers}
        verdicts = {
            channel: self._listeners[channel].conclude()
            for channel in talkers
            if seconds[channel] >= MIN_SPEECH_SECONDS
        }
        nobody = np.full(len(self._timeline.times()), -1)
        labels = {c: verdicts[c].labels if c in verdicts else nobody for c in talkers}
        segments = self._timeline.segments(labels=labels, names=self._names)
        spoken: Counter[str] = Counter()
        for segment in segments:
            if segment.speaker:
                spoken.update({segment.speaker: segment.end - segment.start})

        main = max(verdicts.values(), key=lambda v: (v.named, v.seconds), default=None)
        candidates = self._ranked(main) if main else []
        named = bool(main and main.named)
        return IdentifyResult(
            **common,
            method=self._options.method,
            decision="identified" if named else "unknown" if main else "not_enough_speech",
            speaker=candidates[0].speaker if named else None,
            candidates=candidates,
            threshold=self._threshold,
            speech_seconds=round(sum(seconds.values()), 3),
            segments=segments,
            speakers=[SpeakerTime(speaker=s, seconds=round(t, 3)) for s, t in spoken.most_common()],
        )

    def _ranked(self, verdict: Verdict) -> list[Candidate]:
        scores, probabilities = verdict.scores, verdict.probabilities
        return [
            Candidate(speaker=self._names[i], score=scores[i], probability=probabilities[i])
            for i in np.argsort(-scores)[: self._options.top]
        ]
