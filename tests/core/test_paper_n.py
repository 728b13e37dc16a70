import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma, exp1, gammaln

import voxprior
from tests.audio import clip, hiss
from voxprior.dsp import lsa, stft
from voxprior.dsp.ar import ar_shape
from voxprior.dsp.tracker import track_noise
from voxprior.noise.variational import Model, infer

SPEECH, NOISE = np.array([1.5, -0.8]), np.array([-0.6, 0.0])


def ar_frames(rng, coefficients, variance, frames, length):
    innovations = rng.normal(0, variance**0.5, (frames, length + 200))
    return scipy.signal.lfilter([1], [1, *-coefficients], innovations)[:, 200:]


def model(coefficients, shape, alpha):
    return Model(np.broadcast_to(ar_shape(coefficients, shape[1]), shape), alpha)


def dense_reference(y, shapes, alpha):
    """The paper's own updates and its bound term by term, on full covariance matrices."""
    n, a = len(y), alpha + len(y) / 2
    covariances = [scipy.linalg.circulant(np.fft.irfft(shape)) for shape in shapes]
    b = np.array([a, a])
    for _ in range(3000):
        speech, noise = (covariance * v for covariance, v in zip(covariances, b / a, strict=True))
        gain = speech @ np.linalg.inv(speech + noise)
        spread = gain @ noise
        moments = [np.outer(mean, mean) + spread for mean in (gain @ y, y - gain @ y)]
        traces = np.array(
            [np.trace(np.linalg.solve(*pair)) for pair in zip(covariances, moments, strict=True)]
        )
        b = alpha + traces / 2
    log_variances = np.log(b) - digamma(a)
    volumes = np.array([np.linalg.slogdet(2 * np.pi * covariance)[1] for covariance in covariances])
    likelihood = -(volumes + n * log_variances + a / b * traces) / 2
    prior = alpha * np.log(alpha) - gammaln(alpha) - (alpha + 1) * log_variances - alpha * a / b
    entropy = a + np.log(b) + gammaln(a) - (1 + a) * digamma(a)
    bound = (likelihood + prior + entropy).sum() + np.linalg.slogdet(2 * np.pi * np.e * spread)[
        1
    ] / 2
    dft = scipy.linalg.dft(n, "sqrtn")
    return b / a, bound, np.diag(dft @ moments[1] @ dft.conj().T).real[: n // 2 + 1]


@pytest.mark.parametrize("alpha", [0.5, 30.0])
def test_the_kernel_agrees_with_dense_matrices(alpha):
    rng = np.random.default_rng(0)
    y = (ar_frames(rng, SPEECH, 2, 1, 32) + ar_frames(rng, NOISE, 0.5, 1, 32))[0]
    powers = np.abs(np.fft.rfft(y))[None] ** 2 / 32
    speech, noise = model(SPEECH, powers.shape, alpha), model(NOISE, powers.shape, alpha)
    posterior = infer(powers, [speech], [noise], iterations=200, tolerance=-1)
    variances, bound, psd = dense_reference(y, [speech.centre[0], noise.centre[0]], alpha)
    np.testing.assert_allclose(posterior.variances[0, 0, 0], variances, rtol=1e-4)
    np.testing.assert_allclose(posterior.noise[0], psd, rtol=1e-3)
    assert posterior.bound[0, -1] == pytest.approx(bound, abs=1e-3)


@given(st.integers(0, 1000), st.sampled_from([0.01, 3, 300]), st.floats(-3, 3))
def test_the_bound_never_falls(seed, alpha, log_gain):
    rng = np.random.default_rng(seed)
    powers = rng.lognormal(log_gain, 2, (6, 65))
    speech, noise = ([Model(rng.lognormal(0, 2, (6, 65)), a) for a in (0.01, alpha)] for _ in "se")
    posterior = infer(powers, speech, noise, iterations=12, tolerance=-np.inf)
    for bounds in (posterior.pair_bounds, posterior.bound):
        assert (np.diff(bounds) >= -1e-5 * np.abs(bounds[..., 1:]) - 1e-3).all()


def test_known_variances_and_the_right_models_are_recovered():
    rng = np.random.default_rng(0)
    mixture = ar_frames(rng, SPEECH, 3, 200, 512) + ar_frames(rng, NOISE, 0.4, 200, 512)
    powers, wrong = stft.periodogram(mixture.astype("f4")), np.array([0.2, -0.8])
    speech, noise = (
        [model(c, powers.shape, 0.01) for c in (wrong, right)] for right in (SPEECH, NOISE)
    )
    posterior = infer(powers, speech, noise, iterations=30)
    assert posterior.probabilities[:, 1, 1].mean() > 0.99
    np.testing.assert_allclose(posterior.variances[:, 1, 1].mean(axis=0), [3, 0.4], rtol=0.05)


def test_the_tracker_is_unbiased_after_digital_silence_and_under_speech():
    speech = clip("john-enrol")[4000:]
    signal = np.pad(speech + hiss(len(speech), 0.01), (16000, 0))
    tracked = track_noise(stft.periodogram(stft.split_frames(signal, 256)))
    assert 10 * np.log10(np.median(tracked[64:90, 120:250]) / 1e-4) == pytest.approx(0, abs=1.5)
    assert 10 * np.log10(np.median(tracked[64:, 120:250]) / 1e-4) == pytest.approx(0, abs=1)


def test_the_lsa_gain_matches_its_formula():
    snrs = np.geomspace(0.5, 200, 50)
    prior = np.maximum(snrs - 1, lsa.MIN_PRIOR_SNR)
    wiener = prior / (1 + prior)
    expected = np.minimum(wiener * np.exp(exp1(wiener * snrs) / 2), 1)
    np.testing.assert_allclose(lsa.lsa_gain(snrs[None], np.ones((1, 50)))[0], expected, rtol=1e-3)


@pytest.mark.parametrize("method", ["learned", "codebook"])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_psd_is_scaled_as_welch_scales_it(method, rate):
    noise = scipy.signal.lfilter([1], [1, -0.7], hiss((4 * rate, 2), 0.01), axis=0)
    result = voxprior.estimate_noise(noise, rate, method=method)
    size = 2 * (len(result.frequencies) - 1)
    frequencies, welch = scipy.signal.welch(noise, rate, nperseg=size, axis=0)
    np.testing.assert_allclose(result.frequencies, frequencies)
    np.testing.assert_allclose(result.times[:3], [0, 0.016, 0.032], atol=1e-4)
    assert np.abs(10 * np.log10(result.psd.mean(axis=0) / welch.mean(axis=1)))[2:-2].mean() < 1
    assert result.level_dbfs == pytest.approx(10 * np.log10(noise.var()), abs=1)
