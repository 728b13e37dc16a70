import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from voxprior.dsp.chain import Chain
from voxprior.dsp.gmm import Gmm
from voxprior.enhancement.joint import banded
from voxprior.enhancement.joint import inference as joint
from voxprior.enhancement.joint.signal_factor import ColouredNoise, WhiteNoise

VOICES = np.array([[1.5, -0.8], [0.3, -0.8]])
PRIOR = joint.SpeakerPrior(
    [
        Gmm(np.full(2, 0.5), np.array([a, a + 0.05]), np.stack([0.01 * np.eye(2)] * 2))
        for a in VOICES
    ],
    Chain(0.9, 0.8),
)


def weighted_filters(rng, blocks, order):
    root = rng.normal(0, 0.2, (blocks, order, order))
    posterior = joint.Coefficients(rng.normal(0, 0.4, (blocks, order)), root @ root.mT)
    return posterior.filter_moments() * rng.uniform(0.5, 5, (blocks, 1, 1))


def dense_signal(noisy, weighted_filter, noise_precision, delays):
    pairs = list(np.ndindex(weighted_filter.shape))
    precision = noise_precision + sum(
        weighted_filter[i, j] * delays[i].T @ delays[j] for i, j in pairs
    )
    covariance = np.linalg.inv(precision)
    mean = covariance @ noise_precision @ noisy
    second = covariance + np.outer(mean, mean)
    moments = np.reshape(
        [np.trace(delays[i] @ second @ delays[j].T) for i, j in pairs], weighted_filter.shape
    )
    return mean, moments, covariance


@given(st.integers(1, 80), st.integers(1, 6), st.integers(8, 30))
def test_the_banded_kernel_agrees_with_dense_matrices(blocks, order, length):
    rng = np.random.default_rng(blocks)
    noisy, precisions = rng.normal(size=(blocks, length)), rng.uniform(0.5, 5, blocks)
    filters = weighted_filters(rng, blocks, order)
    delays = [np.eye(length, k=-i) for i in range(order + 1)]
    smoothed = banded.smooth(noisy, filters, precisions)
    for k in {0, blocks - 1}:
        mean, moments, covariance = dense_signal(
            noisy[k], filters[k], precisions[k] * np.eye(length), delays
        )
        np.testing.assert_allclose(smoothed.mean[k], mean, atol=1e-10)
        np.testing.assert_allclose(smoothed.moments[k], moments, atol=1e-9)
        assert smoothed.variance[k] == pytest.approx(np.trace(covariance))
        assert smoothed.log_determinant[k] == pytest.approx(-np.linalg.slogdet(covariance)[1])


def test_the_coloured_form_agrees_with_dense_circulant_matrices():
    rng = np.random.default_rng(0)
    noisy, psd, filters = rng.normal(size=24), rng.uniform(0.2, 3, 13), weighted_filters(rng, 1, 3)
    noise = scipy.linalg.circulant(np.fft.irfft(psd))
    delays = [np.roll(np.eye(24), i, axis=0) for i in range(4)]
    mean, moments, covariance = dense_signal(noisy, filters[0], np.linalg.inv(noise), delays)
    spectrum = np.fft.rfft(noisy)
    signal = ColouredNoise(np.abs(spectrum[None]) ** 2 / 24, psd[None]).infer_signal(filters)
    np.testing.assert_allclose(np.fft.irfft(signal.estimate[0] * spectrum), mean, atol=1e-10)
    np.testing.assert_allclose(signal.moments[0], moments, atol=1e-9)
    misfit = np.trace(np.linalg.solve(noise, covariance + np.outer(noisy - mean, noisy - mean)))
    volumes = np.linalg.slogdet(np.e * covariance)[1] - np.linalg.slogdet(noise)[1]
    assert signal.bound[0] == pytest.approx((volumes - misfit) / 2)


def talk(seed, speaker, noise_variance, blocks=24):
    rng = np.random.default_rng(seed)
    clean = scipy.signal.lfilter([1], [1, *-VOICES[speaker]], rng.normal(size=(blocks, 512)))
    return clean, clean + rng.normal(0, noise_variance**0.5, clean.shape)


def start(blocks, mean):
    return joint.Coefficients(
        np.tile(mean, (blocks, 1)), np.tile(0.01 * np.eye(2), (blocks, 1, 1))
    ), np.ones(blocks)


@given(st.integers(0, 1000), st.booleans(), st.floats(0.05, 20))
def test_the_bound_never_falls(seed, white, noise_variance):
    _, noisy = talk(seed, seed % 2, noise_variance, blocks=6)
    powers = np.abs(np.fft.rfft(noisy)) ** 2 / 512
    noise = (
        WhiteNoise(noisy, np.ones(6)) if white else ColouredNoise(powers, np.full_like(powers, 2))
    )
    bounds = joint.infer(noise, PRIOR, *start(6, [0.5, 0]), iterations=10).bounds
    assert (np.diff(bounds) > -1e-6).all()
    assert bounds[-1] > bounds[0]


@pytest.mark.parametrize("speaker", [0, 1])
def test_the_speaker_and_both_variances_are_recovered(speaker):
    clean, noisy = talk(0, speaker, noise_variance=0.5)
    noise = WhiteNoise(noisy, np.full(24, 0.5))
    posterior = joint.infer(noise, PRIOR, *start(24, VOICES.mean(axis=0)), iterations=80)
    assert posterior.states[:, 1 + speaker].min() > 0.99
    assert np.mean(1 / posterior.signal.observation.precision) == pytest.approx(0.5, rel=0.15)
    assert np.mean(1 / posterior.innovation_precision) == pytest.approx(1, rel=0.15)
    assert np.var(posterior.signal.estimate - clean) < 0.75 * 0.5


def test_blocks_of_noise_alone_go_to_the_silence_model():
    _, noisy = talk(0, 0, noise_variance=0.1)
    noisy[:8] = np.random.default_rng(1).normal(0, 0.1**0.5, (8, 512))
    posterior = joint.infer(WhiteNoise(noisy, np.full(24, 10.0)), PRIOR, *start(24, [0.0, 0.0]), 20)
    assert posterior.states.argmax(axis=1).tolist() == [0] * 8 + [1] * 16
