"""Enhancement, noise estimation and voice activity, beside the peers."""

from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import soxr
from pesq import pesq
from pystoi import stoi

import voxprior
from benchmarks import peers
from benchmarks.corpus import RATE, Corpus, read
from benchmarks.metrics import noise_error, on_grid, si_sdr
from benchmarks.tables import Table
from voxprior.dsp import chunks, stft
from voxprior.dsp.tracker import track_noise

Enhancer = Callable[[np.ndarray], np.ndarray]


def ours(rate: int = RATE, **options: object) -> Enhancer:
    return lambda samples: voxprior.enhance(samples, rate, **options).audio


def enhancement(corpus: Corpus) -> None:
    table = Table("Enhancer", "PESQ", "STOI", "SI-SDR dB", digits=(2, 3, 1))
    for name, enhance in {
        "noisy input": lambda samples: samples,
        **{f"`{method}`": ours(method=method) for method in ("learned", "joint", "codebook")},
        "Ephraim-Malah": peers.ephraim_malah,
        "RNNoise": peers.rnnoise,
        "DeepFilterNet3": lambda samples: peers.DeepFilterNet3()(samples),
    }.items():
        outputs = ((clean, enhance(noisy)) for clean, noisy in corpus.pairs)
        table.row(
            name, *np.mean([(pesq(RATE, *p), stoi(*p, RATE), si_sdr(*p)) for p in outputs], 0)
        )


def harmlessness(corpus: Corpus) -> None:
    table, enhance = Table("Measure", "Value", digits=3), ours()
    again = [(clean, enhance(clean)) for clean, _ in corpus.pairs]
    table.row("Clean speech, PESQ", np.mean([pesq(RATE, *pair) for pair in again]))
    table.row(
        "Clean speech, largest level change in dB",
        max(abs(20 * np.log10(y.std() / x.std())) for x, y in again),
    )

    narrow = [[soxr.resample(x, RATE, 8000) for x in pair] for pair in corpus.pairs]
    for name, process in [("input", lambda samples: samples), ("output", ours(8000))]:
        table.row(
            f"8 kHz {name}, narrow-band PESQ",
            np.mean([pesq(8000, x, process(y), "nb") for x, y in narrow]),
        )

    # Far more edges than the default 32 s would give, so that they can show in the score.
    whole = np.mean([pesq(RATE, clean, enhance(noisy)) for clean, noisy in corpus.pairs])
    with patch.object(chunks, "CORE_FRAMES", 125):
        pieces = np.mean([pesq(RATE, clean, enhance(noisy)) for clean, noisy in corpus.pairs])
    table.row("PESQ with a chunk edge every 2 s, less whole-file PESQ", pieces - whole)


def rooms(corpus: Corpus) -> None:
    dry = {path.name: read(path) for path in corpus.files("enhance/clean")}
    pairs = [(dry[path.name], read(path)) for path in corpus.files("rooms")]
    table = Table("In rooms", "PESQ", "STOI", digits=(2, 3))
    for name, enhance, cases in [
        ("input", lambda samples: samples, pairs),
        ("`learned`", ours(), pairs),
        ("with `dereverb`", ours(dereverb=True), pairs),
        ("with `dereverb`, of the dry files", ours(dereverb=True), [(x, x) for x, _ in pairs]),
    ]:
        heard = [(clean, enhance(wet)[: len(clean)]) for clean, wet in cases]
        table.row(name, *np.mean([(pesq(RATE, *p), stoi(*p, RATE)) for p in heard], axis=0))


def noise(corpus: Corpus) -> None:
    def tracker(samples: np.ndarray) -> np.ndarray:
        powers = stft.periodogram(stft.split_frames(samples, stft.MODEL_HOP))
        return track_noise(powers) * stft.bin_weights(stft.MODEL_BINS) / RATE

    table = Table("Estimator", "Noise error dB")
    for name, estimate in {
        "`learned`": lambda samples: voxprior.estimate_noise(samples, RATE).psd,
        "`codebook`": lambda samples: voxprior.estimate_noise(samples, RATE, method="codebook").psd,
        "Gerkmann-Hendriks, run both ways": tracker,
    }.items():
        table.row(name, np.mean([noise_error(y - x, estimate(y)) for x, y in corpus.pairs]))


def noise_alone(corpus: Corpus) -> None:
    table = Table(
        "Noise alone", "Level found, less the true one, dB", "Seconds of speech", digits=1
    )
    for path in corpus.files("noise"):
        samples = read(path)
        level = voxprior.estimate_noise(samples, RATE).level_dbfs - 10 * np.log10(samples.var())
        table.row(path.stem, level, voxprior.detect_speech(samples, RATE).speech_seconds)


def activity(corpus: Corpus) -> None:
    table = Table("Detector", "Time labelled right, %", digits=1)
    for method in ("learned", "joint"):
        agreement = []
        for samples, turns in corpus.annotated("vad"):
            found = voxprior.detect_speech(samples, RATE, method=method).segments
            truth, ours = (on_grid(spans, len(samples) / RATE) != "" for spans in (turns, found))
            agreement.append(truth == ours)
        table.row(f"`{method}`", 100 * np.concatenate(agreement).mean())


PARTS = [enhancement, harmlessness, rooms, noise, noise_alone, activity]
