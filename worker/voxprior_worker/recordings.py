"""Keeping an upload for other jobs, with a picture of it and a copy to listen to."""

import io

from voxprior.audio.origin import Origin
from voxprior.audio.preview import Preview
from voxprior.pipeline.pictures import Spectrograms
from voxprior.schemas import RecordingResult
from voxprior_store import arrays
from voxprior_worker.attempt import Attempt


def keep_recording(attempt: Attempt) -> RecordingResult:
    (upload,), preview = attempt.job.audio, attempt.scratch_file()
    recording = attempt.open(upload)
    pictures = Spectrograms(recording.rate)
    with Preview(preview, recording).writing() as write:
        for chunk in recording.chunks():
            pictures.add("input", chunk, [spectra.whole for spectra in chunk.spectra()])
            core = chunk.samples[:, chunk.core.start * chunk.hop : chunk.core.stop * chunk.hop]
            write(core.T * min(chunk.scale, 1))
    made = {"preview": preview, "plot/arrays": io.BytesIO(arrays.to_npz(pictures.arrays()))}
    attempt.outputs = attempt.write(upload, made) | {"original": upload.blob}
    origin = Origin.of(recording.source)
    return RecordingResult(
        input=recording.info(),
        warnings=recording.warnings(),
        model_version="",
        format=origin.ending,
        tracks=recording.source.tracks,
        video=origin.video,
    )
