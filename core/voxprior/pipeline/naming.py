"""Gives a recording's talkers the names of enrolled speakers."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.pipeline.cast import Cast
from voxprior.pipeline.diarization import Diarization, Request
from voxprior.pipeline.steps import Step
from voxprior.pipeline.survey import Survey
from voxprior.results import Candidate, Segment, SpeakerTime, Talker
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import MIN_SPEECH_SECONDS
from voxprior.speakers.names import Names, give_names
from voxprior.speakers.paper_identifiers import JointIdentifier, MfccIdentifier

MOST_STATES = 64  # with more candidates, the posteriors say only whether there is speech


class Named(NamedTuple):
    survey: Survey
    cast: Cast
    candidates: list[str]
    names: Names
    threshold: float | None  # that a name needed, if strangers can be told

    @property
    def speakers(self) -> list[str | None]:
        return [self.candidates[n] if n >= 0 else None for n in self.names.chosen]

    def timeline(self) -> dict[str, Any]:
        """The fields that diarize's and identify's results share."""
        segments = self.cast.segments(self.speakers)
        seconds, (chosen, scores, *_) = _seconds(segments, "talker"), self.names
        talkers = [
            Talker(
                talker=name,
                speaker=speaker,
                score=(row[n] if n >= 0 else row.max()) if len(row) else None,
                seconds=round(seconds[name], 3),
            )
            for name, speaker, n, row in zip(
                self.cast.names, self.speakers, chosen, scores, strict=True
            )
            if seconds[name]
        ]
        spoken = self.survey.talking_seconds()
        return self.survey.facts() | {
            "segments": segments,
            "talkers": talkers,
            "speech_seconds": spoken,
        }

    def identification(self, method: str, top: int) -> dict[str, Any]:
        (chosen, scores, probabilities, seconds), fields = self.names, self.timeline()
        speaker, candidates, decision = None, [], "not_enough_speech"
        if seconds.max(initial=0) >= MIN_SPEECH_SECONDS or (chosen >= 0).any():
            # Talkers who have the same name were heard for the sum of their times.
            heard = (chosen >= 0) * (np.equal.outer(chosen, chosen) @ seconds)
            main = np.lexsort([seconds, heard])[-1]
            speaker = self.speakers[main]
            decision = "identified" if speaker else "unknown"
            candidates = [
                Candidate(
                    speaker=self.candidates[n],
                    score=scores[main, n],
                    probability=probabilities[main, n],
                )
                for n in np.argsort(-scores[main])[:top]
            ]
        spoken = _seconds(fields["segments"], "speaker").most_common()
        return fields | {
            "method": method,
            "decision": decision,
            "speaker": speaker,
            "candidates": candidates,
            "threshold": self.threshold,
            "speakers": [SpeakerTime(speaker=s, seconds=round(t, 3)) for s, t in spoken if s],
        }

    def states(self) -> tuple[list[str], np.ndarray]:
        """What the posteriors are over, and each talker's probabilities of those."""
        if len(self.candidates) > MOST_STATES:
            return ["speech"], np.ones((len(self.cast), 1))
        named = self.names.probabilities
        stranger = np.maximum(1 - named.sum(axis=1), 0)
        return [*self.candidates, "<other>"], np.column_stack([named, stranger])


def _seconds(segments: list[Segment], field: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for segment in segments:
        found.update({getattr(segment, field): segment.end - segment.start})
    return found


class Naming:
    """A short window proves little, so a name is given only to a whole talker."""

    def __init__(
        self, recording: Recording, gallery: Gallery | None, request: Request | None = None
    ) -> None:
        self._gallery, request = gallery, request or Request()
        if gallery is not None:
            request = request._replace(reader=gallery.recogniser.reader, both=gallery.has_callers)
        self._diarization = Diarization(recording, request)
        self.survey, self.add = self._diarization.survey, self._diarization.add

    def finish(self, threshold: float | None = None, *, any_talker: bool = False) -> Named:
        """With `any_talker`, the default threshold allows for each talker's chance to pass it."""
        (cast, voiceprints), gallery = self._diarization.finish(), self._gallery
        if gallery is None:
            nobody = np.zeros((len(cast), 0))
            names = Names(np.full(len(cast), -1), nobody, nobody, np.zeros(len(cast)))
            return Named(self.survey, cast, [], names, None)
        self.survey.versions.update(gallery.recogniser.versions)
        if threshold is None:
            tries = sum(gallery.recogniser.reader.seconds(voiceprints) >= MIN_SPEECH_SECONDS)
            threshold = gallery.recogniser.threshold_among(len(gallery), tries if any_talker else 1)
        names = give_names(gallery, voiceprints, cast.interruptions(), threshold)
        return Named(self.survey, cast, gallery.names, names, threshold)


class PaperNaming:
    """Paper M's identifiers follow the candidates themselves, so each one heard is a talker."""

    def __init__(self, recording: Recording, gallery: Gallery, method: str) -> None:
        self.survey, self._candidates = Survey(recording), gallery.names
        identifier = JointIdentifier if method == "joint" else MfccIdentifier
        self._identifiers = [identifier(gallery) for _ in range(recording.channels)]

    def add(self, step: Step) -> Step:
        """Returns the step with posteriors over the speakers."""
        pairs = zip(self._identifiers, step.estimates, strict=True)
        step = Step(step.chunk, [identifier.label(found) for identifier, found in pairs])
        self.survey.add(step)
        return step

    def finish(self) -> Named:
        survey = self.survey
        verdicts = {channel: self._identifiers[channel].conclude() for channel in survey.channels}
        cast = Cast(survey, {channel: found.labels[None] for channel, found in verdicts.items()})
        longest = max(survey.channels, key=lambda c: survey.timelines[c].talking_seconds())
        seconds, (_, scores, probabilities) = (
            survey.timelines[longest].talking_seconds(),
            verdicts[longest],
        )
        chosen = cast.origins if seconds >= MIN_SPEECH_SECONDS else np.full(len(cast), -1)
        # They judge a channel as a whole, so its best candidate has all of its time.
        shares = np.eye(len(cast))[scores[cast.origins].argmax()] if len(cast) else np.zeros(0)
        scores, probabilities = (np.tile(row, (len(cast), 1)) for row in (scores, probabilities))
        names = Names(chosen, scores, probabilities, seconds * shares)
        return Named(survey, cast, self._candidates, names, None)
