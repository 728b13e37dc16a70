"""Runs every kernel and model once, so that no job pays for compiling or loading."""

import io

import numpy as np

from voxprior import library
from voxprior.audio import flac
from voxprior.audio.limiter import limit
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource
from voxprior.enhancement.scenes import share_gains
from voxprior.pipeline.diarization import Diarization, Request
from voxprior.pipeline.steps import Step, steps
from voxprior.prior.separator import separate
from voxprior.speakers.recogniser import Recogniser, shipped


def warm_up(recogniser: Recogniser) -> None:
    noise = np.random.default_rng(0).normal(0, 0.1, (12000, 2)).astype(np.float32)
    for rate in (8000, 16000, 48000):
        library.enhance(noise, rate, method="codebook")
        library.enhance(noise, rate, method="joint")
    library.enhance(noise, 16000, method="joint", noise_model="white")
    library.enhance(noise, 16000, noise=noise)
    library.enhance_file(io.BytesIO(flac.compress(np.zeros(1600, np.int16))), io.BytesIO())
    limit(noise, 0.1, 16000, true=True)
    recording = Recording(ArraySource(np.tile(noise[:, :1], (4, 1)), 16000))
    ((chunk, (found,)),) = steps(recording)
    found = found._replace(presence=np.ones_like(found.presence))
    share_gains([found.speech] * 2, [found.speech, found.speech.copy()])
    diarization = Diarization(recording, Request(overlap=True))
    diarization.add(Step(chunk, [found]))
    diarization.finish()
    separate(found.noisy.wideband)
    voice = recogniser.voice(found)
    recogniser.compare(*[[recogniser.voiceprint(voice)]] * 2)


if __name__ == "__main__":
    warm_up(shipped())
