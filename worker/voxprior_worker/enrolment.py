"""Adding recordings to a speaker."""

import io
from typing import Any

import numpy as np
from redis.client import Pipeline

from voxprior import models
from voxprior.audio import flac
from voxprior.dsp.stft import MODEL_RATE
from voxprior.options import EnrolOptions, parse
from voxprior.pipeline.enrolling import keep_speech, new_voice
from voxprior.results import Notice, model_version
from voxprior.schemas import EnrolResult
from voxprior.speakers.limits import check_enough_speech, check_kept_seconds
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.voice import Voice
from voxprior_store import views
from voxprior_store.claims import Commit
from voxprior_store.records import Enrolment, Speaker
from voxprior_worker.attempt import Attempt
from voxprior_worker.voices import stored_parts


def enrol(attempt: Attempt) -> Commit:
    job, speakers, recogniser = attempt.job, attempt.store.speakers, attempt.voices.recogniser
    (id,), options = job.speakers or [], parse(EnrolOptions, job.options)
    earlier = speakers.find(job.tenant, id) or Speaker(id=id)
    known = attempt.voices.samples(job.tenant, earlier)
    addition, voices, recordings = Speaker(id=id, name=job.speaker_name), [], []
    for upload in job.audio:
        recordings.append(recording := attempt.open(upload, options))
        held = sum(enrolment.seconds for enrolment in earlier.enrolments + addition.enrolments)
        check_kept_seconds(held + recording.expected_seconds)
        kept = keep_speech(recording)
        voices.append(voice := new_voice(kept, recogniser, options.start, attempt.check))
        stored = attempt.write(upload, {"speech": io.BytesIO(flac.compress(kept))})
        addition.enrolments.append(
            Enrolment(
                filename=upload.filename,
                seconds=len(kept) / MODEL_RATE,
                speech_seconds=voice.speech_seconds,
                speech=stored["speech"],
            )
        )

    def check(speaker: Speaker) -> None:
        speakers.check_new(job)
        check_kept_seconds(sum(enrolment.seconds for enrolment in speaker.enrolments))
        new = [voice.speech_seconds for voice in voices]
        check_enough_speech(new, speaker.speech_seconds - sum(new))

    warnings = [notice for recording in recordings for notice in recording.warnings()]
    warnings += _mismatches(recogniser, known, voices, addition.enrolments)

    def commit(pipe: Pipeline) -> dict[str, Any]:
        speaker = speakers.add(pipe, job.tenant, addition, list(map(stored_parts, voices)), check)
        return EnrolResult(
            **dict(views.speaker(speaker)),
            input=recordings[0].info(),
            warnings=warnings,
            model_version=model_version(
                models.PRIOR.version, models.CLASSIC.version, *recogniser.versions
            ),
        ).model_dump(mode="json")

    return commit


def _mismatches(
    recogniser: Recogniser, known: list[Voice], voices: list[Voice], enrolments: list[Enrolment]
) -> list[Notice]:
    """Each new sample is verified against those before it."""
    trusted, notices = list(map(recogniser.voiceprint, known)), []
    for sample, enrolment in zip(map(recogniser.voiceprint, voices), enrolments, strict=True):
        score = recogniser.compare([sample], [np.sum(trusted, axis=0)]).item() if trusted else 0
        if score >= 0:
            trusted.append(sample)
            continue
        message = (
            f"Enrolment {enrolment.id} does not sound like this speaker's earlier ones (score "
            f"{score:.1f}). If it is somebody else, delete that enrolment."
        )
        notices.append(Notice(code="voice_mismatch", message=message))
    return notices
