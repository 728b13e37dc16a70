import itertools

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from voxprior.dsp import stft
from voxprior.dsp.ar import fit_ar, levinson
from voxprior.dsp.chain import Chain
from voxprior.dsp.chunks import chunks
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.pooling import Pooled
from voxprior.dsp.runs import speech_mask


@given(st.integers(1, 3000), st.sampled_from([128, 256, 353, 768]))
def test_synthesis_inverts_analysis(length, hop):
    signal = np.random.default_rng(length).normal(size=length)
    again = stft.synthesise(stft.analyse(stft.split_frames(signal, hop)))
    np.testing.assert_allclose(again[:length], signal, atol=1e-5)


def test_levinson_solves_the_normal_equations():
    signal = np.random.default_rng(0).normal(size=200).cumsum()
    lags = np.correlate(signal, signal, "full")[199:208]
    (coefficients,), (variance,) = levinson(lags[None])
    np.testing.assert_allclose(coefficients, scipy.linalg.solve_toeplitz(lags[:-1], lags[1:]))
    assert variance == pytest.approx(lags[0] - coefficients @ lags[1:])


def test_a_known_ar_process_is_recovered():
    signal = scipy.signal.lfilter(
        [1], [1, -1.2, 0.6], np.random.default_rng(0).normal(0, 2, 200000)
    )
    powers = stft.periodogram(stft.split_frames(signal, 256)).mean(axis=0, keepdims=True)
    (coefficients,), (variance,) = fit_ar(powers, 2)
    np.testing.assert_allclose(coefficients, [1.2, -0.6], atol=0.01)
    assert variance == pytest.approx(4, rel=0.02)


def test_the_chain_agrees_with_summing_over_every_path():
    p, q, emissions = 0.8, 0.7, np.random.default_rng(0).normal(0, 2, (5, 3))
    moves = np.array([[q, (1 - q) / 2, (1 - q) / 2], [1 - p, p, 0], [1 - p, 0, p]])
    expected = np.zeros((5, 3))
    for path in itertools.product(range(3), repeat=5):
        weight = moves[(0, *path[:-1]), path].prod() * np.exp(emissions[range(5), path].sum())
        expected[range(5), path] += weight
    posteriors, log_evidence = Chain(p, q).posterior(emissions)
    np.testing.assert_allclose(posteriors, expected / expected[0].sum())
    assert log_evidence == pytest.approx(np.log(expected[0].sum()))


@pytest.mark.parametrize("diagonal", [True, False])
def test_a_gmm_recovers_its_clusters_and_scores_as_scipy_does(diagonal):
    rng = np.random.default_rng(1)
    points = np.vstack([rng.normal(-4, 1, (1500, 2)), rng.normal(3, 0.5, (500, 2))])
    gmm = Gmm.fit(points, 2, diagonal=diagonal, iterations=60)
    order = np.argsort(gmm.means[:, 0])
    np.testing.assert_allclose(gmm.means[order], [[-4, -4], [3, 3]], atol=0.1)
    np.testing.assert_allclose(gmm.weights[order], [0.75, 0.25], atol=0.01)
    parts = zip(gmm.weights, gmm.means, gmm.covariances, strict=True)
    expected = logsumexp(
        [np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in parts], 0
    )
    np.testing.assert_allclose(gmm.posterior(gmm.moments(points))[1], expected)


@given(st.integers(1, 40000), st.integers(200, 50000))
def test_chunks_cover_every_frame_once_however_the_blocks_are_cut(length, block):
    signal = np.resize([1.0, -1.0], (length, 1)) * (1 + np.arange(length) / length)[:, None]
    blocks = [signal[start : start + block] for start in range(0, length, block)]
    found = list(chunks(blocks, 4, 1))
    assert sum(c.core.stop - c.core.start for c in found) == stft.frame_count(length, 4)
    cores = [c.samples[0, 4 * c.core.start : 4 * c.core.stop] * c.scale for c in found]
    if length > 100:  # shorter, its mean counts as an offset
        np.testing.assert_allclose(np.concatenate(cores), signal[:, 0], rtol=1e-6)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=6))
def test_pooling_stays_bounded_and_keeps_the_means(sizes):
    pooled, rows = Pooled(16), np.arange(sum(sizes), dtype=float)[:, None]
    for part in np.split(rows, np.cumsum(sizes)[:-1]):
        pooled.add(part)
    assert len(pooled.means()) <= 16
    np.testing.assert_allclose(pooled.means()[:, 0], pooled.centres())


def test_short_pauses_are_bridged_before_short_speech_is_dropped():
    mask = speech_mask(np.array([c == "#" for c in ".#.##....#...."]), min_speech=3, min_silence=2)
    assert "".join(".#"[int(m)] for m in mask) == ".####........."
