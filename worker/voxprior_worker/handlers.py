"""From a stored job to a call of the library."""

from typing import TYPE_CHECKING, cast

from redis.client import Pipeline

from voxprior import options
from voxprior.audio.encode import Encoder
from voxprior.audio.recording import Recording
from voxprior.jobs.activity import detect_speech
from voxprior.jobs.enhance import enhance
from voxprior.jobs.identify import identify
from voxprior.jobs.noise import estimate_noise
from voxprior.jobs.verify import verify
from voxprior.results import Result
from voxprior.speakers.gallery import Gallery
from voxprior_store.claims import Commit
from voxprior_worker.enrolment import enrol
from voxprior_worker.outputs import StoredOutputs

if TYPE_CHECKING:
    from voxprior_worker.attempt import Attempt


def handle(attempt: "Attempt") -> Commit:
    """Do the work, and return what commits it."""
    job = attempt.job
    if job.kind == "enrol":
        return enrol(attempt)
    recording = attempt.open(job.audio[0], job.options.get("channel"))
    sink = StoredOutputs(attempt, recording.rate)
    result = _run(attempt, recording, sink).model_dump(mode="json")
    sink.store()

    def commit(pipe: Pipeline) -> dict[str, object]:
        pipe.multi()
        return result

    return commit


def _run(attempt: "Attempt", recording: Recording, sink: StoredOutputs) -> Result:
    job = attempt.job
    noise = attempt.open(job.noise) if job.noise else None
    match job.kind:
        case "noise":
            return estimate_noise(recording, options.NoiseOptions(**job.options), sink, noise)
        case "activity":
            return detect_speech(recording, options.ActivityOptions(**job.options), sink)
        case "identify":
            return identify(
                recording, options.IdentifyOptions(**job.options), sink, _gallery(attempt)
            )
        case "verify":
            return verify(recording, options.VerifyOptions(**job.options), sink, _gallery(attempt))

    gallery = None if job.speakers is None else _gallery(attempt)
    file, format = attempt.scratch_file(), cast(options.AudioFormat, job.audio_format)
    with Encoder(file, format, recording) as sink.encoder:
        result = enhance(recording, options.EnhanceOptions(**job.options), sink, gallery, noise)
    packs = format == "wav" and sink.encoder.subtype == "PCM_16"
    attempt.outputs["audio"] = attempt.write(file, pcm_channels=recording.channels * packs)
    return result.model_copy(update={"output": sink.encoder.info()})


def _gallery(attempt: "Attempt") -> Gallery:
    return attempt.voices.gallery(attempt.job.tenant, attempt.job.speakers or [], attempt.check)
