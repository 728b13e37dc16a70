"""From a stored job to a call of the library."""

from typing import cast

from redis.client import Pipeline

from voxprior import options
from voxprior.jobs.activity import detect_speech
from voxprior.jobs.identify import identify
from voxprior.jobs.noise import estimate_noise
from voxprior.jobs.verify import verify
from voxprior.results import Result
from voxprior.speakers.gallery import Gallery
from voxprior_store.claims import Commit
from voxprior_worker.attempt import Attempt
from voxprior_worker.enrolment import enrol
from voxprior_worker.outputs import StoredOutputs


def handle(attempt: Attempt) -> Commit:
    """Do the work, and return what commits it."""
    job = attempt.job
    if job.kind == "enrol":
        return enrol(attempt)
    sink = StoredOutputs(attempt, attempt.open(job.audio[0], job.options.get("channel")))
    result = _run(attempt, sink).model_dump(mode="json")
    sink.store()

    def commit(pipe: Pipeline) -> dict[str, object]:
        pipe.multi()
        return result

    return commit


def _run(attempt: Attempt, sink: StoredOutputs) -> Result:
    job, recording, chosen = attempt.job, sink.recording, attempt.job.options
    noise = attempt.open(job.noise) if job.noise else None
    match job.kind:
        case "noise":
            return estimate_noise(recording, options.NoiseOptions(**chosen), sink, noise)
        case "activity":
            return detect_speech(recording, options.ActivityOptions(**chosen), sink)
        case "identify":
            return identify(recording, options.IdentifyOptions(**chosen), sink, _gallery(attempt))
        case "verify":
            return verify(recording, options.VerifyOptions(**chosen), sink, _gallery(attempt))

    gallery = None if job.speakers is None else _gallery(attempt)
    file, format = attempt.scratch_file(), cast(options.AudioFormat, job.audio_format)
    result = sink.enhance_into(file, format, options.EnhanceOptions(**chosen), gallery, noise)
    packs = format == "wav" and recording.source.subtype == "PCM_16"
    attempt.outputs["audio"] = attempt.write(file, pcm_channels=recording.channels * packs)
    return result


def _gallery(attempt: Attempt) -> Gallery:
    return attempt.voices.gallery(attempt.job.tenant, attempt.job.speakers or [], attempt.check)
