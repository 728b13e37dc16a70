import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxprior
from benchmarks.blocks import streamed
from benchmarks.metrics import si_sdr
from tests.audio import SHARED, clip, decibels, decoded, hiss, in_hiss, needs_corpus
from voxprior.dsp.runs import speech_mask, stretches
from voxprior.dsp.spectra import Spectra
from voxprior.live import pcm
from voxprior.live.events import Segmenter
from voxprior.live.line import Line, advance
from voxprior.options import SpeechRules, StreamOptions
from voxprior.prior.features import Past

SPEECH = clip("john-line")
NOISY = in_hiss(SPEECH, 5)


def events_of(samples, *types, rate=16000, **options):
    seen = []
    streamed(samples, rate, on_event=seen.append, **options)
    return [event for event in seen if event.type in types]


@settings(max_examples=10)
@given(st.lists(st.integers(0, 6000), max_size=12), st.sampled_from([8000, 16000, 44100]))
def test_any_blocks_give_the_same_samples(cuts, rate):
    samples, stream = NOISY[8000:14000], voxprior.Stream(rate)
    whole = np.append(stream.process(samples), stream.flush())
    blocks = np.split(samples, sorted(cuts))
    outputs = [stream.process(block) for block in blocks]
    assert list(map(len, outputs)) == list(map(len, blocks))
    np.testing.assert_array_equal(np.concatenate([*outputs, stream.flush()]), whole)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000])
def test_each_rate_is_cleaned_in_step_and_keeps_its_band(rate):
    speech = clip("john-line", rate)
    assert voxprior.Stream(rate).delay <= 0.04 * rate
    noisy = in_hiss(speech, 5)
    assert si_sdr(speech, streamed(noisy, rate)) > si_sdr(speech, noisy) + 6
    wide = hiss(rate // 2, 0.1)
    assert si_sdr(wide, streamed(wide, rate, max_attenuation_db=0)) > 30


def test_speech_above_8_khz_stays():
    speech = clip("cori-line", 16000)  # played faster, it reaches 11 kHz
    powers = [np.abs(np.fft.rfft(x)[-len(x) // 8 :]) for x in (speech, streamed(speech, 22050))]
    assert decibels(powers[1]) == pytest.approx(decibels(powers[0]), abs=2)


@pytest.mark.parametrize("gain", [1e-4, 1e6])
def test_the_level_does_not_matter(gain):
    assert si_sdr(streamed(NOISY), streamed(NOISY * gain) / gain) > 40


def test_a_mute_an_offset_and_a_jump_leave_it_in_step():
    parts = [1e-3 * NOISY, np.zeros(16000), np.full(8000, 0.2), 30 * NOISY, NOISY, NOISY + 0.1]
    heard = np.split(streamed(np.concatenate(parts)), np.cumsum(list(map(len, parts))))
    assert not heard[1][600:-600].any()
    usual = si_sdr(SPEECH[16000:], streamed(NOISY)[16000:])
    for found in (heard[0], *heard[3:6]):
        assert si_sdr(SPEECH[16000:], found[16000:] - found[16000:].mean()) > usual - 3


def test_what_it_remembers_does_not_grow():
    stream, sizes = voxprior.Stream(48000), []
    for _ in range(3):
        stream.process(hiss(48 * 768, 0.1))
        sizes.append(len(pickle.dumps([stream._line._state, stream._line._output, stream._events])))
    assert max(sizes) - min(sizes) < 16


def test_nothing_is_compiled_or_loaded_once_a_stream_is_open():
    program = """
import numba.core.event, numpy, voxprior
streams = [voxprior.Stream(rate) for rate in (8000, 16000, 44100)]
with numba.core.event.install_recorder("numba:compiler_lock") as compilations:
    for stream in streams:
        stream.process(numpy.pad(numpy.sin(numpy.arange(4000)), 2000))
        stream.flush()
print(len(compilations.buffer))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "0\n"


def test_events_come_on_time():
    samples = np.pad(SPEECH, 32000) + hiss(len(SPEECH) + 64000, SPEECH.std() / 6)
    (truth,) = voxprior.detect_speech(np.pad(SPEECH, 32000), 16000).segments
    seen, at = [], 0
    stream = voxprior.Stream(16000, on_event=lambda event: seen.append((event, at / 16000)))
    for at in range(320, len(samples), 320):
        stream.process(samples[at - 320 : at])
        if at == 48000:
            assert stream.speaking
    (start, _), (end, told) = (pair for pair in seen if pair[0].type.startswith("speech"))
    assert (start.time, end.time) == pytest.approx((truth.start, truth.end), abs=0.15)
    assert told <= truth.end + 0.5 + 0.1
    levels = [event.level_dbfs for event, _ in seen if event.type == "noise"]
    expected = decibels(SPEECH) - 20 * np.log10(6)
    assert [*levels, stream.noise_dbfs] == pytest.approx([expected] * (at // 16000 + 1), abs=1.5)


def test_a_flush_ends_speech_and_silence_has_no_level():
    assert events_of(SPEECH[:24000], "speech_end")[0].time <= 1.5
    assert [e.level_dbfs for e in events_of(np.zeros(40000), "noise", "speech_start")] == [None] * 2


@given(st.lists(st.booleans(), min_size=1), st.integers(0, 5), st.integers(1, 5))
def test_its_segments_are_those_of_a_whole_file(active, min_speech, min_silence):
    seen, rules = [], SpeechRules(min_speech=min_speech, min_silence=min_silence)
    segmenter = Segmenter(rules, 1, lambda event: seen.append(int(np.ceil(event.time))))
    for frame, talking in enumerate(active):
        segmenter.add(frame, talking - 0.5)
    segmenter.end()
    assert seen == [*np.ravel(stretches(speech_mask(np.array(active), min_speech, min_silence)))]


def test_speakers_are_named_and_a_stranger_is_not(voices):
    lines = [np.pad(clip(f"{name}-line"), (0, 16000)) for name in ("john", "ljspeech", "cori")]
    named = events_of(in_hiss(np.concatenate(lines), 20), "speaker", speakers=voices)
    assert list(dict.fromkeys(event.speaker for event in named)) == ["john", None, "cori"]


def test_streams_in_a_batch_keep_apart():
    sounds = {16000: NOISY[:12800], 48000: in_hiss(clip("cori-line", 48000), 0)[:38400]}
    sounds[8000] = np.zeros(6400, np.float32)
    lines = {rate: Line(StreamOptions(rate=rate), lambda _: None, None) for rate in sounds}
    for rate, line in lines.items():
        line.put(sounds[rate])
    while ready := [line for line in lines.values() if line.has_frame]:
        advance(ready)
    for rate, line in lines.items():
        alone = voxprior.Stream(rate).process(sounds[rate])
        np.testing.assert_allclose(line.take(len(alone)), alone, atol=1e-5)


def test_training_sees_what_a_stream_sees():
    spectra, past = Spectra(NOISY).wideband, Past()
    pieces = [past.describe(frame[None]) for frame in spectra]
    for whole, parts in zip(Past().describe(spectra), zip(*pieces, strict=True), strict=True):
        np.testing.assert_allclose(np.concatenate(parts), whole, atol=1e-4)


@pytest.mark.parametrize(
    ("block", "code"),
    [
        ([0.0, np.nan], "non_finite_samples"),
        (np.zeros((9, 2)), "unsupported_channels"),
        (b"ab", "invalid_samples"),
    ],
)
def test_a_refused_block_changes_nothing(block, code):
    stream = voxprior.Stream(16000)
    first = stream.process(NOISY[:4000])
    with pytest.raises(voxprior.InvalidInput) as refusal:
        stream.process(block)
    assert refusal.value.code == code
    whole = voxprior.Stream(16000).process(NOISY[:8000])
    np.testing.assert_array_equal(np.append(first, stream.process(NOISY[4000:8000])), whole)


def test_16_bit_samples_are_scaled_and_rates_are_checked():
    data = pcm.encode(NOISY[:8000])
    as_integers = voxprior.Stream(16000).process(np.frombuffer(data, "<i2")[:, None])
    as_floats = voxprior.Stream(16000).process(pcm.Decoder().decode(data))
    np.testing.assert_array_equal(as_integers, as_floats[:, None])
    with pytest.raises(voxprior.InvalidInput, match="rate"):
        voxprior.Stream(96000)


@needs_corpus
@pytest.mark.parametrize("name", ["singing", "whisper", "laugh"])
def test_any_human_voice_stays(name):
    samples, rate = decoded((SHARED / "inputs" / f"{name}.flac").read_bytes())
    seen = []
    assert decibels(streamed(samples, rate, on_event=seen.append)) > decibels(samples) - 3
    assert "speech_start" in {event.type for event in seen}
