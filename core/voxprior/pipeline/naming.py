"""Follows who is talking on each channel, and draws the conclusion at the end."""

from collections import Counter
from typing import Any

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.pipeline.steps import Step
from voxprior.pipeline.survey import Survey
from voxprior.results import Candidate, SpeakerTime
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.identifier import MIN_SPEECH_SECONDS, Identifier
from voxprior.speakers.paper_identifiers import JointIdentifier, MfccIdentifier
from voxprior.speakers.voiceprint_identifier import VoiceprintIdentifier

IDENTIFIERS: dict[str, type[Identifier]] = {
    "voiceprint": VoiceprintIdentifier,
    "joint": JointIdentifier,
    "mfcc": MfccIdentifier,
}


class Naming:
    def __init__(
        self, recording: Recording, gallery: Gallery, method: str, threshold: float | None = None
    ) -> None:
        self._survey, self._names, self._method = Survey(recording), gallery.names, method
        channels = range(recording.channels)
        self._identifiers = [IDENTIFIERS[method](gallery, threshold) for _ in channels]

    def label(self, step: Step) -> Step:
        """The step with posteriors over the speakers."""
        pairs = zip(self._identifiers, step.estimates, strict=True)
        step = Step(step.chunk, [identifier.label(found) for identifier, found in pairs])
        self._survey.add(step)
        return step

    def conclusion(self, top: int) -> dict[str, Any]:
        """The fields of an identification."""
        survey = self._survey
        seconds = {c: survey.timelines[c].talking_seconds() for c in survey.channels}
        verdicts = {
            channel: self._identifiers[channel].conclude()
            for channel in survey.channels
            if seconds[channel] >= MIN_SPEECH_SECONDS
        }
        labels = {channel: verdict.labels for channel, verdict in verdicts.items()}
        segments = survey.segments(labels=labels, names=self._names)
        spoken: Counter[str] = Counter()
        for segment in segments:
            spoken.update({segment.speaker: segment.end - segment.start} if segment.speaker else {})

        main = max(verdicts.values(), key=lambda v: (v.named, v.seconds), default=None)
        candidates = [
            Candidate(
                speaker=self._names[i],
                score=verdict.scores[i],
                probability=verdict.probabilities[i],
            )
            for verdict in filter(None, [main])
            for i in np.argsort(-verdict.scores)[:top]
        ]
        named = bool(main and main.named)
        return survey.facts() | {
            "method": self._method,
            "decision": "identified" if named else "unknown" if main else "not_enough_speech",
            "speaker": candidates[0].speaker if named else None,
            "candidates": candidates,
            "threshold": self._identifiers[0].threshold,
            "speech_seconds": round(sum(seconds.values()), 3),
            "segments": segments,
            "speakers": [
                SpeakerTime(speaker=s, seconds=round(t, 3)) for s, t in spoken.most_common()
            ],
        }
