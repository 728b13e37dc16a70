"""The first pass of a job that keeps one voice: which talkers it is, and when they speak."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp.runs import speech_mask, widened
from voxprior.errors import InvalidInput, VoiceNotFound
from voxprior.pipeline.cast import Cast
from voxprior.pipeline.diarization import Diarization, Request
from voxprior.pipeline.enrolling import keep_speech, new_voice
from voxprior.pipeline.steps import Step
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import MIN_SPEECH_SECONDS
from voxprior.speakers.recogniser import Recogniser, shipped
from voxprior.speakers.voice import Voice

TWO_VOICES = 0.5  # the probability at which frames are separated
SHORTEST, BRIDGED, MARGIN = 6, 60, 12  # frames
CROWDED = 0.3  # with this share of overlap, a talker's voiceprint may be a blend of two
CROWDED_MARGIN = 60  # frames. Then only the separator can tell the lone speech between, too
SAME_SHARE = 0.6  # of the best score, that another talker needs to be the same person


class Plan(NamedTuple):
    """For each frame of a channel."""

    own: np.ndarray  # the voice talks
    others: np.ndarray  # somebody else does
    tangled: np.ndarray  # two do, or have just done, so only the separator can tell

    def cut(self, frames: slice) -> Plan:
        """The last chunk's context may pass the end."""
        count = frames.stop - frames.start
        return Plan(*(np.pad(part[frames], (0, count))[:count] for part in self))


@dataclass
class Wanted:
    gallery: Gallery  # of the one voice
    plans: dict[int, Plan]  # for the channels that are analysed
    leaders: list[int]  # the one that each channel follows
    score: float | None  # of the best talker. None if the voice is the main talker's own
    threshold: float
    is_sure: bool  # or it has still to be found among the separated voices
    versions: set[str]


def sample_gallery(sample: Recording, recogniser: Recogniser) -> Gallery:
    try:
        voice = new_voice(keep_speech(sample), recogniser, between=sample.report)
        if voice.speech_seconds < MIN_SPEECH_SECONDS:
            detail = (
                f"It has {voice.speech_seconds:.1f} s of speech, and needs {MIN_SPEECH_SECONDS}."
            )
            raise InvalidInput("not_enough_speech", detail)
    except InvalidInput as error:
        cause = error.detail.partition(" Pick one")[0]  # that advice is for enrolments
        raise type(error)(error.code, f"keep_sample: {cause}") from None
    return Gallery.of(recogniser, {"sample": voice})


def find(
    recording: Recording, steps: Iterable[Step], gallery: Gallery | None, threshold: float | None
) -> Wanted:
    """Without a gallery, whoever talks longest."""
    recogniser = gallery.recogniser if gallery else shipped()
    both = gallery is None or gallery.has_callers  # the main talker may meet narrow speech too
    diarization = Diarization(recording, Request(overlap=True, reader=recogniser.reader, both=both))
    for step in steps:
        diarization.add(step)
        del step  # or it would still be held while the next is made
    (cast, voiceprints), survey = diarization.finish(), diarization.survey
    if not len(cast):
        raise not_found(None, 0)
    tangled = {c: _tangled(diarization.overlaps[c].presence()) for c in survey.channels}
    overlap = sum(mask[survey.timelines[c].talking()].sum() for c, mask in tangled.items())
    crowded = overlap * recording.frame_seconds > CROWDED * survey.talking_seconds()
    if crowded:
        tangled = {channel: widened(mask, CROWDED_MARGIN) for channel, mask in tangled.items()}

    if is_main := gallery is None:
        main = max(range(len(cast)), key=lambda talker: _length(cast, talker, survey.channels))
        parts = zip(recogniser.reader.keys, recogniser.reader.split(voiceprints[main]), strict=True)
        gallery = Gallery.of(recogniser, {"main": Voice(0, dict(parts))})
    scores = gallery.scores(voiceprints)[:, 0]
    if threshold is None:
        threshold = recogniser.threshold_among(1, len(cast))
    if is_main:
        scores[main] = max(scores.max(), threshold)
    is_sure = bool(scores.max() >= threshold)
    if not is_sure and not crowded:
        raise not_found(float(scores.max()), threshold)
    kept = _same_person(scores) if is_sure else scores > 0
    plans = {
        channel: Plan(cast.frames_of(kept, channel), cast.frames_of(~kept, channel), mask)
        for channel, mask in tangled.items()
    }
    leaders = [survey.leader(channel) for channel in range(recording.channels)]
    score = None if is_main else float(scores.max())
    versions = survey.versions | set(recogniser.versions)
    return Wanted(gallery, plans, leaders, score, threshold, is_sure, versions)


def not_found(score: float | None, threshold: float) -> VoiceNotFound:
    cause = "Nobody talks."
    if score is not None:
        cause = f"The best score is {score:.1f}, and it needs {threshold:.1f} (`keep_threshold`)."
    error = VoiceNotFound("voice_not_found", f"The voice to keep is not in the recording. {cause}")
    error.score = score
    return error


def _tangled(overlap: np.ndarray) -> np.ndarray:
    return widened(speech_mask(speech_mask(overlap > TWO_VOICES, SHORTEST, 0), 0, BRIDGED), MARGIN)


def _length(cast: Cast, talker: int, channels: list[int]) -> int:
    return sum(cast.frames_of(np.arange(len(cast)) == talker, c).sum() for c in channels)


def _same_person(scores: np.ndarray) -> np.ndarray:
    """Diarization may have split them."""
    return scores >= min(SAME_SHARE * scores.max(), scores.max())
