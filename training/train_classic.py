"""Train the models of the two papers: AR codebooks, speaker-independent GMMs and the chain."""

import argparse

import numpy as np
from numpy.random import Generator

from training import corpus
from training.banks import excerpt
from training.corpus import RATE, Clip
from training.mixtures import add_corpus_arguments
from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.ar import ar_shape, fit_ar
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.mel import mfcc
from voxprior.noise.codebook import Codebook

CODEBOOK_ORDER, PRIOR_ORDER = 16, 12
GMM_PARTS = ("weights", "means", "covariances")
SILENCE_DB = 30  # below the loudest frame of an excerpt


def spectra_of(rng: Generator, clips: list[Clip], seconds: int) -> list[np.ndarray]:
    excerpts = (excerpt(rng, clip.samples, seconds * RATE) for clip in clips)
    return [stft.power(stft.analyse(stft.split_frames(x, stft.MODEL_HOP))) for x in excerpts]


def is_loud(powers: np.ndarray) -> np.ndarray:
    energy = powers.sum(axis=1)
    return energy > energy.max() * 10 ** (-SILENCE_DB / 10)


def lloyd(rng: Generator, powers: np.ndarray, entries: int, iterations: int = 20) -> np.ndarray:
    """AR coefficients that minimise the gain-optimised Itakura-Saito distance to the frames."""
    coefficients = fit_ar(powers, CODEBOOK_ORDER)[0]
    shapes = ar_shape(coefficients).astype(np.float32)
    book = rng.choice(coefficients, entries, replace=False)
    for _ in range(iterations):
        gains = Codebook(book, stft.MODEL_BINS).gains(shapes)
        members = np.eye(entries, dtype=np.float32)[gains.argmin(axis=1)]
        # A cell's centroid is the AR fit of its mean spectrum, each frame divided by its gain.
        book = fit_ar(members.T @ (shapes / gains.min(axis=1, keepdims=True)), CODEBOOK_ORDER)[0]
    return book


def count_chain(activity: list[np.ndarray]) -> np.ndarray:
    """How often speech follows speech, and silence silence."""
    before, after = (np.concatenate([a[part] for a in activity]) for part in np.s_[:-1, 1:])
    return np.array([after[before].mean(), 1 - after[~before].mean()])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.CLASSIC)
    run = parser.parse_args(arguments)
    rng = np.random.default_rng(0)
    talks = spectra_of(
        rng, corpus.speakers_part(corpus.load(run.speech, run.cache), held_out=False), 6
    )
    noises = spectra_of(
        rng, corpus.files_part(corpus.load(run.noise, run.cache), held_out=False), 2
    )
    speech, noise = (np.vstack([x[is_loud(x)][::3] for x in part]) for part in (talks, noises))

    gmms = {
        "ar": Gmm.fit(fit_ar(speech, PRIOR_ORDER)[0], 10, diagonal=False, iterations=40),
        "mfcc": Gmm.fit(mfcc(speech).astype(np.float64), 32, diagonal=True, iterations=40),
    }
    run.bundle.mkdir(parents=True, exist_ok=True)
    np.savez(
        run.bundle / "arrays.npz",
        speech_codebook=lloyd(rng, speech, 32),
        noise_codebook=lloyd(rng, noise, 16),
        chain=count_chain([is_loud(talk) for talk in talks]),
        **{
            f"{name}_{part}": getattr(gmm, part) for name, gmm in gmms.items() for part in GMM_PARTS
        },
    )


if __name__ == "__main__":
    main()
