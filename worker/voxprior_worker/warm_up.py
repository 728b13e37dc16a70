"""Runs every kernel and model once, so that no job pays for compiling or loading."""

import io

import numpy as np

import voxprior.audio.ffmpeg  # noqa: F401
from voxprior import library
from voxprior.audio import flac
from voxprior.audio.decode import open_source
from voxprior.audio.limiter import limit
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.learned import learned
from voxprior.speakers.recogniser import Recogniser, shipped


def warm_up(recogniser: Recogniser) -> None:
    noise = np.random.default_rng(0).normal(0, 0.1, (12000, 2)).astype(np.float32)
    for rate in (8000, 16000, 48000):
        library.enhance(noise, rate, method="codebook")
        library.enhance(noise, rate, method="joint")
    library.enhance(noise, 16000, method="joint", noise_model="white")
    library.enhance(noise, 16000, noise=noise)
    limit(noise, 0.1, 16000)
    next(open_source(io.BytesIO(flac.compress(np.zeros(1600, np.int16)))).blocks())
    found = learned(Spectra(noise[:, 0]))
    voice = recogniser.voice(found._replace(presence=np.ones_like(found.presence)))
    recogniser.compare(*[[recogniser.voiceprint(voice)]] * 2)


if __name__ == "__main__":
    warm_up(shipped())
