"""Simulated rooms, noise and telephones at 16 kHz, to calibrate and to train on."""

import io

import av
import numpy as np
import scipy.fft
import soundfile
from numpy.random import Generator

from voxprior.dsp.stft import MODEL_RATE as RATE

# The last two predict speech as AMR does, which PyAV cannot encode.
TELEPHONE_CODECS = {"ULAW": 0.25, "ALAW": 0.1, "GSM610": 0.25, "PCM_16": 0.1}
TELEPHONE_CODECS |= {"g723_1": 0.15, "libopus": 0.15}
MOBILE_BIT_RATES = {"g723_1": 6300, "libopus": 7000}
MAX_CODEC_DELAY = 1200  # samples


def diffuse_room(rng: Generator) -> np.ndarray:
    """A direct sound, a few reflections, and a tail whose highs die first."""
    time = np.arange(RATE, dtype="f4") / RATE
    rt60 = rng.uniform(0.15, 1.0)
    hertz = scipy.fft.rfftfreq(RATE, 1 / RATE)
    spectrum = scipy.fft.rfft(rng.standard_normal(RATE))
    lows = 1 / (1 + (hertz / rng.uniform(700, 4000)) ** 2)
    tail = sum(
        scipy.fft.irfft(spectrum * share) * 1e-3 ** (time / decay)
        for share, decay in [(lows, rt60), (1 - lows, rt60 * rng.uniform(0.4, 1))]
    )
    tail *= np.where(rng.random(RATE) < (time / rng.uniform(0.02, 0.08)) ** 2 + 0.01, 1, 0)
    tail *= 10 ** (rng.uniform(-8, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return (tail / np.linalg.norm(tail)).astype("f4")


def in_room(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
    spectrum = scipy.fft.rfft(samples, size) * scipy.fft.rfft(response, size)
    return scipy.fft.irfft(spectrum, size)[: len(samples)]


def coloured_noise(rng: Generator, length: int) -> np.ndarray:
    slope = (scipy.fft.rfftfreq(length, 1 / RATE) + rng.uniform(50, 800)) ** -rng.uniform(0, 1.3)
    return scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(length)) * slope, length)


def in_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    gain = samples.std() / (noise.std() + 1e-12) * 10 ** (-snr_db / 20)
    return (samples + gain * noise).astype(np.float32)


def telephone(rng: Generator, samples: np.ndarray) -> np.ndarray:
    """A random pass band and codec at 8 kHz, and back."""
    spectrum = scipy.fft.rfft(samples)[: len(samples) // 4 + 1]
    hertz = np.linspace(1, RATE / 4, len(spectrum), dtype="f4")
    low, high = rng.choice([rng.uniform(20, 250), rng.uniform(250, 380)]), rng.uniform(3200, 4000)
    spectrum /= np.sqrt(1 + (low / hertz) ** rng.choice([4, 8, 8, 14]))
    spectrum /= np.sqrt(1 + (hertz / high) ** rng.choice([16, 40, 80]))
    narrow = scipy.fft.irfft(spectrum)
    narrow *= rng.uniform(0.05, 0.9) / (np.abs(narrow).max() + 1e-9)
    codec = str(rng.choice(list(TELEPHONE_CODECS), p=list(TELEPHONE_CODECS.values())))
    if codec in MOBILE_BIT_RATES:
        narrow = compressed(narrow, RATE // 2, codec, MOBILE_BIT_RATES[codec])
    else:
        narrow = coded(narrow, RATE // 2, codec)
    return scipy.fft.irfft(scipy.fft.rfft(narrow), len(samples))


def coded(samples: np.ndarray, rate: int, codec: str) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, samples, rate, codec, format="WAV")
    file.seek(0)
    return soundfile.read(file, len(samples), dtype="float32")[0]


def compressed(samples: np.ndarray, rate: int, codec: str, bit_rate: int) -> np.ndarray:
    """Through one of FFmpeg's lossy codecs and back, with its delay taken out."""
    file = io.BytesIO()
    with av.open(file, "w", format="nut") as container:
        stream = container.add_stream(codec, rate, {"compression_level": "3"}, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bit_rate
        padded = np.pad(samples.astype("f4"), (0, MAX_CODEC_DELAY))
        frame = av.AudioFrame.from_ndarray(padded[None], format="flt", layout="mono")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r") as container:
        convert = av.AudioResampler("flt", "mono", rate)
        frames = [part for whole in container.decode(audio=0) for part in convert.resample(whole)]
    heard = np.concatenate([part.to_ndarray()[0] for part in frames])
    size = scipy.fft.next_fast_len(len(padded), real=True)
    likeness = scipy.fft.irfft(scipy.fft.rfft(heard, size) * scipy.fft.rfft(padded, size).conj())
    delay = likeness[:MAX_CODEC_DELAY].argmax()
    return np.pad(heard, (0, MAX_CODEC_DELAY))[delay : delay + len(samples)]
