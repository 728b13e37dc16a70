"""Each claim of paper M (Maina and Walsh, 2011), checked on our data."""

from collections.abc import Iterator

import numpy as np
from pesq import pesq

import voxprior
from benchmarks import peers
from benchmarks.corpus import RATE, Corpus, read
from benchmarks.metrics import on_grid, snr
from benchmarks.quality import ours
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.dsp import stft
from voxprior.dsp.ar import error_filter, fit_ar
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.mel import mfcc
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.joint import banded
from voxprior.enhancement.joint.enhancer import Joint
from voxprior.enhancement.learned import learned

SNRS = (-5, 0, 5, 10)
ORDER, BLOCK = 12, 512
TRACKED, WHITE = ours(method="joint"), ours(method="joint", noise_model="white")
Pair = tuple[np.ndarray, np.ndarray]


def mix(
    rng: np.random.Generator, clean: np.ndarray, snr_db: float, noise: np.ndarray | None = None
) -> np.ndarray:
    noise = rng.standard_normal(len(clean)) if noise is None else noise
    return (clean + noise * clean.std() / noise.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def mixtures(corpus: Corpus, kind: str, snr_db: float, every: int = 1) -> Iterator[Pair]:
    rng, noises = np.random.default_rng(0), [read(path) for path in corpus.files("noise")]
    for index, (clean, _) in enumerate(corpus.pairs[::every]):
        noise = rng.standard_normal(len(clean))
        if kind == "changing":  # by up to 10 dB either way, once a second
            levels = 10 ** rng.uniform(-0.5, 0.5, len(clean) // RATE + 1)
            noise *= np.repeat(levels, RATE)[: len(clean)]
        if kind == "real":
            noise = np.resize(noises[index % len(noises)], len(clean))
        yield clean, mix(rng, clean, snr_db, noise)


def true_ar_smoother(clean: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """The paper's bound: its smoother on 32 ms blocks, told their AR fits and noise levels."""
    speech, heard = (np.pad(x, (0, -len(x) % BLOCK)).reshape(-1, BLOCK) for x in (clean, noisy))
    coefficients, variances = fit_ar(np.abs(np.fft.rfft(speech, 2 * BLOCK)) ** 2 / BLOCK, ORDER)
    c = error_filter(coefficients) / np.sqrt(variances)[:, None]
    precisions = 1 / (np.mean((heard - speech) ** 2, axis=1, dtype=float) + 1e-12)
    return banded.smooth(heard, c[:, :, None] * c[:, None], precisions).mean.ravel()[: len(clean)]


def snr_gain(corpus: Corpus) -> None:
    table = Table(
        "Noise",
        "Input SNR",
        "Ephraim-Malah",
        "`joint`",
        "`joint`, white",
        "True-AR smoother",
        digits=1,
    )
    for kind, snrs, every in [("white", SNRS, 1), ("changing", (0, 10), 4), ("real", (0, 10), 4)]:
        for snr_db in snrs:
            gains = [
                [
                    snr(x, z) - snr(x, y)
                    for z in (peers.ephraim_malah(y), TRACKED(y), WHITE(y), true_ar_smoother(x, y))
                ]
                for x, y in mixtures(corpus, kind, snr_db, every)
            ]
            table.row(kind, snr_db, *np.mean(gains, axis=0))


def iterations(corpus: Corpus) -> None:
    counts, pairs = (1, 3, 10, 30), list(mixtures(corpus, "white", 5, every=8))
    table = Table("SNR gain at 5 dB, after iterations", *counts)
    for model in ("tracked", "white"):
        enhancers = (ours(method="joint", noise_model=model, iterations=count) for count in counts)
        table.row(
            f"`{model}`",
            *(np.mean([snr(x, f(y)) - snr(x, y) for x, y in pairs]) for f in enhancers),
        )


def perceived_quality(corpus: Corpus) -> None:
    table = Table("PESQ in white noise at", "Input", "Ephraim-Malah", "`joint`", "`joint`, white")
    for snr_db in (0, 5, 10):
        scores = [
            [pesq(RATE, x, z) for z in (y, peers.ephraim_malah(y), TRACKED(y), WHITE(y))]
            for x, y in mixtures(corpus, "white", snr_db, every=4)
        ]
        table.row(f"{snr_db} dB", *np.mean(scores, axis=0))


def identification(corpus: Corpus) -> None:
    """Each trial gets a random library of four speakers, the true one among them."""
    voices, rng = enrolled(corpus), np.random.default_rng(0)
    trials = [trial for trial in corpus.trials("clean") if trial.speaker in voices][::2]
    table = Table(
        "Right %, at",
        "VB posterior",
        "AR, noisy",
        "MFCC, noisy",
        "MFCC, VB",
        "MFCC, Ephraim-Malah",
        digits=0,
    )
    for snr_db in (*SNRS, 20):
        right = []
        for speaker, clean in trials:
            rivals = rng.choice([name for name in voices if name != speaker], 3, replace=False)
            four = [voices[name] for name in (speaker, *rivals)]
            right.append([row[0] > max(row[1:]) for row in _scores(mix(rng, clean, snr_db), four)])
        table.row(f"{snr_db} dB", *(100 * np.mean(right, axis=0)))


def _scores(noisy: np.ndarray, voices: list[voxprior.Voice]) -> list[np.ndarray]:
    """Of each voice, under each of the paper's five identifiers."""

    def fits(gmms: list[Gmm], points: np.ndarray) -> np.ndarray:
        return np.array([gmm.posterior(gmm.moments(points))[1].sum() for gmm in gmms])

    ar_gmms, mfcc_gmms = [v.ar_gmm for v in voices], [v.mfcc_gmm for v in voices]
    heard = Spectra(noisy)
    joint = Joint({str(number): gmm for number, gmm in enumerate(ar_gmms)})(heard)
    spectra = [heard.whole, joint.speech, Spectra(peers.ephraim_malah(noisy)).whole]
    talking = learned(heard).talking
    powers = [stft.power(x[talking]) for x in spectra]
    return [
        joint.posteriors[:, 1:].sum(axis=0),
        fits(ar_gmms, fit_ar(powers[0], ORDER)[0]),
        *(fits(mfcc_gmms, mfcc(p)) for p in powers),
    ]


def voice_activity(corpus: Corpus) -> None:
    """Silence is any 32 ms block of the clean speech that is 20 dB under its loudest."""
    table = Table("Right %, in white noise at", "`joint`", "`learned`", "G.729B", digits=1)
    for snr_db in SNRS:
        right = []
        for clean, noisy in mixtures(corpus, "white", snr_db, every=2):
            energies = (
                np.square(np.pad(clean, (0, -len(clean) % BLOCK))).reshape(-1, BLOCK).sum(axis=1)
            )
            codec = peers.g729b_activity(noisy)
            truth = (energies > energies.max() / 100)[(np.arange(len(codec)) * 160 + 80) // BLOCK]
            found = (
                voxprior.detect_speech(
                    noisy, RATE, method=method, min_speech=0, min_silence=0
                ).segments
                for method in ("joint", "learned")
            )
            decisions = [*(on_grid(spans, len(codec) / 100) != "" for spans in found), codec]
            right.append(np.column_stack(decisions) == truth[:, None])
        table.row(f"{snr_db} dB", *(100 * np.vstack(right).mean(axis=0)))


PARTS = [snr_gain, iterations, perceived_quality, identification, voice_activity]
