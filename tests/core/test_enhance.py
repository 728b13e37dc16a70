import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import voxprior
from benchmarks.metrics import si_sdr
from tests.audio import clip, decibels, hiss, in_hiss
from voxprior import models
from voxprior.dsp import chunks

METHODS = [
    {},
    {"method": "codebook"},
    {"method": "joint"},
    {"method": "joint", "noise_model": "white"},
    {"dereverb": True},
]
RATES = st.sampled_from([8000, 11025, 16000, 22050, 44100, 48000, 96000, 192000]) | st.integers(
    8000, 192000
)


@st.composite
def signals(draw):
    dtype = draw(st.sampled_from([np.float32, np.float64]))
    shape = (draw(st.integers(1, 6000)), *draw(st.sampled_from([(), (1,), (2,), (8,)])))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    ramp = np.arange(np.prod(shape)).reshape(shape)
    forms = [
        rng.uniform(-1, 1, shape),
        np.sign(np.sin(ramp / 9)),
        ramp == 3,
        np.ones(shape),
        np.sin(ramp),
    ]
    forms.append(rng.uniform(-1, 1, shape) * 10.0 ** -(ramp // 500 * 4))
    sizes = [0, np.finfo(dtype).smallest_subnormal, 1e-20, 1e-3, 1, 32768, np.finfo(dtype).max]
    return draw(st.sampled_from(forms)).astype(dtype) * dtype(draw(st.sampled_from(sizes)))


@given(signals(), RATES, st.sampled_from(METHODS))
def test_any_finite_signal_gives_finite_audio_of_its_shape(signal, rate, options):
    result = voxprior.enhance(signal, rate, **options)
    assert result.audio.shape == signal.shape
    assert np.isfinite(result.audio).all()
    assert np.isfinite(result.posteriors["posteriors"]).all()


@given(signals(), RATES, st.sampled_from(["learned", "codebook"]))
def test_any_finite_signal_gives_a_finite_psd(signal, rate, method):
    result = voxprior.estimate_noise(signal, rate, method=method)
    assert np.isfinite(result.psd).all()
    assert result.psd.shape == (len(result.times), len(result.frequencies))


@pytest.mark.parametrize("options", METHODS, ids=str)
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_noise_is_removed_with_no_delay(options, rate):
    clean = clip("john-line", rate)
    result = voxprior.enhance(in_hiss(clean, 5), rate, **options)
    assert si_sdr(clean, result.audio) > 9
    assert scipy.signal.correlate(result.audio, clean).argmax() == len(clean) - 1
    assert result.snr_db == pytest.approx(5, abs=2.5)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_the_rooms_echo_goes_only_when_asked(rate):
    dry = np.pad(clip("john-line", rate), (0, rate))
    tail = hiss(rate, 1) * 1e-3 ** (np.arange(rate) / rate / 0.7)
    wet = dry + scipy.signal.fftconvolve(dry, tail / np.linalg.norm(tail))[: len(dry)]
    kept, removed = (voxprior.enhance(wet, rate, dereverb=flag) for flag in (False, True))
    assert si_sdr(wet, kept.audio) > 18
    assert si_sdr(dry, removed.audio) > si_sdr(dry, wet) + 1
    spoken = scipy.ndimage.maximum_filter1d(np.abs(dry), rate // 20) > 0.3 * dry.std()
    assert decibels(removed.audio[~spoken]) < decibels(wet[~spoken]) - 10
    assert (removed.segments, removed.snr_db) == (kept.segments, kept.snr_db)


@pytest.mark.parametrize("dereverb", [False, True])
def test_clean_speech_is_left_alone(dereverb):
    clean = clip("cori-enrol")
    audio = voxprior.enhance(clean, 16000, dereverb=dereverb).audio
    assert si_sdr(clean, audio) > 25
    assert decibels(audio) == pytest.approx(decibels(clean), abs=0.5)


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_a_quieter_recording_gives_the_same_result_scaled(options):
    loud, quiet = (
        voxprior.enhance(clip("noisy") * gain, 16000, **options) for gain in (1, 10**-1.5)
    )
    np.testing.assert_allclose(quiet.audio * 10**1.5, loud.audio, atol=1e-3)
    assert quiet.segments == loud.segments


@pytest.mark.parametrize("level", [0, 0.05])
def test_silence_and_noise_hold_no_speech(level):
    result = voxprior.enhance(hiss(48000, level), 16000)
    assert (result.segments, result.snr_db) == ([], None)
    assert result.audio.std() <= level / 20


@pytest.mark.parametrize("limit", [0, 6, 20])
def test_attenuation_is_bounded(limit):
    noise = hiss(48000, 0.05)
    removed = decibels(noise) - decibels(
        voxprior.enhance(noise, 16000, max_attenuation_db=limit).audio
    )
    assert limit - 1.5 < removed < limit + 0.1


def test_the_band_above_8_khz_is_denoised_and_kept():
    speech = clip("cori-line", 48000)
    highpass = scipy.signal.butter(12, 9000, "high", fs=48000, output="sos")
    fricatives = scipy.signal.sosfiltfilt(
        scipy.signal.butter(8, 5000, "high", fs=48000, output="sos"), speech
    )
    clean = speech + fricatives * np.cos(2 * np.pi * 6000 / 48000 * np.arange(len(speech)))
    noisy = clean + hiss(len(clean), 0.004)
    true, before, after = (
        scipy.signal.sosfiltfilt(highpass, x)
        for x in (clean, noisy, voxprior.enhance(noisy, 48000).audio)
    )
    assert decibels(after) == pytest.approx(decibels(true), abs=2)
    assert decibels(after - true) < decibels(before - true) - 5


def test_channels_keep_their_balance():
    audio = voxprior.enhance(np.outer(clip("noisy"), [1, -0.3]), 16000).audio
    np.testing.assert_allclose(audio[:, 1], -0.3 * audio[:, 0], atol=1e-4)


@pytest.mark.parametrize("options", METHODS[:3], ids=str)
def test_one_signal_on_two_channels_comes_back_as_it_would_alone(options):
    mono = clip("noisy")
    alone = voxprior.enhance(mono, 16000, **options).audio
    first, second, third = voxprior.enhance(np.c_[mono, mono, 0 * mono], 16000, **options).audio.T
    np.testing.assert_allclose([first, second], [alone, alone], atol=1e-5)
    assert not third.any()


@pytest.mark.parametrize("options", METHODS[:3], ids=str)
def test_chunk_edges_cannot_be_told_from_whole_processing(monkeypatch, options):
    clean = clip("john-enrol")
    whole = voxprior.enhance(in_hiss(clean, 5), 16000, **options)
    monkeypatch.setattr(chunks, "CORE_FRAMES", 256)
    pieces = voxprior.enhance(in_hiss(clean, 5), 16000, **options)
    assert not np.array_equal(pieces.audio, whole.audio)
    assert si_sdr(whole.audio, pieces.audio) > 25
    assert si_sdr(clean, pieces.audio) == pytest.approx(si_sdr(clean, whole.audio), abs=0.1)
    assert pieces.posteriors["posteriors"].shape == whole.posteriors["posteriors"].shape


def drone(length, rate):
    time = np.arange(length) / rate
    phase = 2 * np.pi * 210 * time + 1.5 * np.sin(30 * time)
    return sum(np.sin(k * phase) / k for k in range(1, 12))


def radio(length, rate):
    loudspeaker = scipy.signal.butter(4, [1200, 3400], "band", fs=rate, output="sos")
    return scipy.signal.sosfilt(loudspeaker, np.resize(clip("cori-enrol", rate), length))


def gain_from_a_clip(make, loudness, rate, method):
    clean = clip("john-line", rate)
    both = make(2 * len(clean), rate)
    noise, sample = np.split(loudness * both * clean.std() / both.std() + hiss(len(both), 1e-3), 2)
    alone, helped = (
        voxprior.enhance(clean + noise, rate, method=method, noise=n).audio for n in (None, sample)
    )
    return si_sdr(clean, helped) - si_sdr(clean, alone)


@pytest.mark.parametrize("method", ["learned", "joint", "codebook"])
@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize(("make", "loudness", "least_db"), [(drone, 1, 3), (radio, 0.7, 1)])
def test_a_noise_clip_clearly_helps(make, loudness, least_db, rate, method):
    assert gain_from_a_clip(make, loudness, rate, method) > least_db


def test_a_noise_clip_does_no_harm_where_it_cannot_help():
    assert abs(gain_from_a_clip(lambda length, _: hiss(length, 1), 0.5, 16000, "learned")) < 0.05


@given(signals(), signals(), RATES, st.sampled_from(METHODS))
def test_any_noise_clip_gives_finite_audio(signal, noise, rate, options):
    assert np.isfinite(voxprior.enhance(signal, rate, noise=noise, **options).audio).all()


def test_integer_samples_are_fractions_of_full_scale():
    integers = (clip("noisy") * 32768).astype(np.int16)
    np.testing.assert_array_equal(
        *(voxprior.enhance(x, 16000).audio for x in (integers, integers / np.float32(32768)))
    )


@pytest.mark.parametrize(
    ("samples", "rate", "options", "cause"),
    [
        (np.zeros(0), 16000, {}, "no samples"),
        (np.array([0, np.nan]), 16000, {}, "NaN or infinite"),
        (np.zeros((2, 900)), 16000, {}, "900 channels"),
        (np.zeros((2, 2, 2)), 16000, {}, "shaped"),
        (np.zeros(9), 4000, {}, "4000 Hz"),
        (np.zeros(9), 16000, {"channel": 1}, "no channel 1"),
        (np.zeros(9), 16000, {"iterations": 5}, "only to method=joint"),
        (np.zeros(9), 16000, {"dereverb": True, "method": "joint"}, "only to method=learned"),
    ],
)
def test_bad_input_names_its_cause(samples, rate, options, cause):
    with pytest.raises(voxprior.InvalidInput, match=cause):
        voxprior.enhance(samples, rate, **options)


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="metod"):
        voxprior.enhance(np.zeros(9), 16000, metod="joint")


def test_the_shipped_models_stay_under_30_mb():
    assert 0 < sum(path.stat().st_size for path in models.FOLDER.glob("*/*.*")) < 30e6
