"""Loudness, levelling, cuts for a recogniser and a meter's levels, against other programs'."""

import io
from itertools import pairwise

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import voxprior
from benchmarks.harness import encoded
from benchmarks.sound_meter import reference_levels
from tests.audio import clip, decibels, film, hiss, in_hiss, metered
from voxprior.audio.limiter import Limiter
from voxprior.audio.loudness import Meter


def published(samples, rate, **options):
    output = io.BytesIO()
    result = voxprior.enhance_file(io.BytesIO(encoded(samples, rate)), output, **options)
    return result, output.getvalue()


@pytest.mark.parametrize("rate", [8000, 44100, 96000])
def test_the_meter_agrees_with_ffmpegs(rate):
    samples = np.outer(np.pad(clip("noisy", rate), (rate, 0)), [0.5, 0.2])
    meter = Meter(rate, np.ones(2))
    for block in np.array_split(samples, 7):
        meter.add(block)
    expected = metered(encoded(samples, rate, subtype="FLOAT"))
    assert (meter.loudness(), meter.true_peak()) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("format", ["wav", "opus", "mp3", "m4a"])
@pytest.mark.parametrize(("target", "rate", "channels"), [(-23, 16000, 1), (-12, 44100, 2)])
def test_loudness_lands_and_true_peaks_stay_under(format, target, rate, channels):
    samples = 0.05 * np.tile(in_hiss(clip("john-enrol", rate)[: 8 * rate], 15), (channels, 1)).T
    result, output = published(samples, rate, format=format, loudness=target)
    loudness, peak = metered(output)
    assert (loudness, peak <= -1, result.warnings) == (pytest.approx(target, abs=0.5), True, [])
    assert (result.output.loudness, result.output.true_peak) == pytest.approx(
        (loudness, peak), abs=0.2
    )


@pytest.mark.parametrize("format", ["mp3", "m4a", "opus"])
@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_a_codecs_delay_is_not_heard(format, rate):
    samples = clip("john-line", rate)
    _, output = published(samples, rate, format=format, max_attenuation_db=0)
    heard = voxprior.enhance(io.BytesIO(output), max_attenuation_db=0).audio
    assert scipy.signal.correlate(heard, samples).argmax() - len(samples) + 1 == pytest.approx(
        0, abs=1
    )


def test_surround_loudness_weighs_its_channels():
    samples = np.outer(clip("john-line", 48000), [0, 0, 0.2, 0.5, 0.3, 0])
    data, output = (
        film("flac", [(0, samples)], codec="flac", video=None, layout="5.1"),
        io.BytesIO(),
    )
    voxprior.enhance_file(io.BytesIO(data), output, format="flac", loudness=-24)
    assert metered(output.getvalue())[0] == pytest.approx(-24, abs=0.3)


def test_what_is_left_of_noise_is_not_made_loud():
    result, _ = published(hiss(48000, 0.1), 16000, loudness=-16, level=True)
    assert [warning.code for warning in result.warnings] == ["loudness_missed"]
    assert result.output.loudness < -40


@given(st.lists(st.integers(0, 30000), max_size=6))
def test_the_limiter_gives_the_same_however_the_blocks_are_cut(cuts):
    samples = 3 * clip("noisy")[:30000, None]
    limiter, whole = (
        Limiter(0.5, 16000, true=True),
        Limiter(0.5, 16000, true=True).push(samples, True),
    )
    blocks = [limiter.push(block) for block in np.split(samples, sorted(cuts))]
    np.testing.assert_allclose(
        np.vstack([*blocks, limiter.push(samples[:0], True)]), whole, atol=1e-3
    )
    assert np.abs(scipy.signal.resample_poly(whole[:, 0], 8, 1)).max() < 0.51


@pytest.mark.parametrize("seconds", [2, 5])
def test_level_brings_talkers_together_and_leaves_the_pauses(seconds):
    length, pause = 16000 * seconds, np.zeros(16000)
    turns = [
        clip(f"{name}-enrol")[n * length :][:length] for n in (0, 1) for name in ("john", "cori")
    ]
    turns = [0.05 * turn / turn.std() * 10 ** (-18 / 20 * (n % 2)) for n, turn in enumerate(turns)]
    samples = np.concatenate([part for turn in turns for part in (turn, pause)])
    samples = samples + hiss(len(samples), 0.001)
    plain, even = (
        voxprior.enhance(samples, 16000, level=level).audio.reshape(4, -1)
        for level in (False, True)
    )
    assert np.ptp([decibels(row[:length]) for row in plain]) > 17
    assert np.ptp([decibels(row[:length]) for row in even]) < 4
    assert decibels(even[:, -11000:-5000]) < decibels(plain[:, -11000:-5000]) + 0.5


def test_speech_is_cut_for_a_recogniser_in_its_lulls():
    samples = clip("john-enrol")
    whole = voxprior.detect_speech(samples, 16000, min_silence=5).segments
    pieces = voxprior.detect_speech(samples, 16000, min_silence=5, max_speech=6).segments
    assert (pieces[0].start, pieces[-1].end) == (whole[0].start, whole[-1].end)
    assert len(pieces) > 2 and all(1 < piece.end - piece.start <= 6 for piece in pieces)
    for before, after in pairwise(pieces):
        assert before.end == after.start
        assert decibels(samples[round(16000 * before.end) - 400 :][:800]) < decibels(samples) - 15


def test_padding_widens_segments_but_never_overlaps_them():
    samples = in_hiss(np.tile(np.pad(clip("john-line"), 12000), 2), 30)
    plain, wider, widest = (
        voxprior.detect_speech(samples, 16000, pad=x).segments for x in (0, 0.3, 9)
    )
    edges = [(s.start - 0.3, s.end + 0.3) for s in plain]
    np.testing.assert_allclose([(s.start, s.end) for s in wider], edges, atol=0.01)
    assert (widest[0].start, widest[0].end, widest[1].end) == (
        0,
        widest[1].start,
        len(samples) / 16000,
    )


def noises(rate):
    white, time = hiss(12 * rate, 0.02), np.arange(12 * rate) / rate
    return {
        "white": white,
        "rumble": scipy.signal.lfilter([0.1], [1, -(0.99 ** (16000 / rate))], white),
        "hum": 0.02 * white + 0.1 * np.sin(100 * np.pi * time) + 0.01 * np.sin(300 * np.pi * time),
        "traffic": white * 10 ** (0.5 * np.sin(2 * np.pi * time / 4)),
    }


@pytest.mark.parametrize("rate", [16000, 48000])
@pytest.mark.parametrize("name", ["white", "rumble", "hum", "traffic"])
def test_levels_agree_with_a_sound_level_meter(name, rate):
    samples = noises(rate)[name]
    found = voxprior.estimate_noise(samples, rate, full_scale_spl=120).columns()
    expected = {key: level + 120 for key, level in reference_levels(samples, rate).items()}
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1)


def test_levels_are_those_of_the_noise_under_the_speech():
    speech = clip("john-enrol")
    noise = hiss(len(speech), 0.2 * speech.std())
    found, expected = voxprior.estimate_noise(speech + noise, 16000), reference_levels(noise, 16000)
    assert (found.level_a, found.l50) == pytest.approx(
        (expected["level_a"], expected["l50"]), abs=1.5
    )
