import io
from unittest.mock import patch

import numpy as np
import pytest

import voxprior
from benchmarks.harness import encoded
from benchmarks.metrics import si_sdr
from tests.audio import clip, decibels, film, in_hiss, played
from voxprior.dsp import chunks


def talk(rate=16000, overlap=1.5):
    """John's and Cori's tracks: he begins, she cuts in before he ends, and he answers."""
    john, cori = clip("john-line", rate), clip("cori-line", rate)
    cori, start = cori * john.std() / cori.std(), len(john) - int(overlap * rate)
    answer = clip("john-enrol", rate)[: 4 * rate]
    his = np.concatenate([john, np.zeros(start + len(cori) + rate // 2 - len(john), "f4"), answer])
    spans = (
        slice(start - rate // 4),
        slice(start, len(john)),
        slice(len(john) + rate // 4, start + len(cori)),
    )
    return his, np.pad(cori, (start, len(his) - start - len(cori))), spans


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_others_are_turned_down_and_separated_and_the_rest_is_plain_enhancement(voices, rate):
    his, hers, (alone, both, other) = talk(rate)
    noisy = in_hiss(his + hers, 25)
    plain, result = (voxprior.enhance(noisy, rate, **how) for how in ({}, {"keep": voices["john"]}))
    assert si_sdr(plain.audio[alone], result.audio[alone]) > 30
    assert si_sdr(his[both], result.audio[both]) > si_sdr(his[both], noisy[both]) + 5
    assert decibels(result.audio[other]) == pytest.approx(decibels(noisy[other]) - 40, abs=3)
    assert result.keep.score > result.keep.threshold and plain.keep is None
    (removed,), (first, last) = result.keep.removed, result.keep.kept
    assert (removed.start, removed.end) == pytest.approx(
        (both.start / rate, other.stop / rate), abs=0.5
    )
    assert (first.end, last.start) == pytest.approx(
        (both.stop / rate, other.stop / rate + 0.5), abs=0.5
    )


@pytest.mark.parametrize("name", ["john", "cori"])
def test_two_who_talk_throughout(voices, name):
    tracks = {who: clip(f"{who}-line")[:64000] for who in voices}
    mixed = sum(track / track.std() for track in tracks.values()) / 20
    assert si_sdr(tracks[name], voxprior.enhance(mixed, 16000, keep=voices[name]).audio) > 7


def test_a_sample_and_the_main_talker_pick_the_same_voice(voices):
    noisy = in_hiss(sum(talk()[:2]), 25)
    enrolled = voxprior.enhance(noisy, 16000, keep=voices["john"]).audio
    sample = io.BytesIO(encoded(clip("john-enrol", 48000)[-300000:], 48000))
    for how in ({"keep_sample": sample}, {"keep_main": True}):
        assert si_sdr(enrolled, voxprior.enhance(noisy, 16000, **how).audio) > 25


def test_the_main_talker_is_kept_over_somebody_on_the_telephone():
    his, hers, (alone, _, other) = talk()
    caller = np.fft.irfft(np.fft.rfft(hers)[: len(hers) // 5], len(hers))
    mixed = np.concatenate([his + caller, np.zeros(8000), caller[other]])
    with patch.object(chunks, "CORE_FRAMES", 200):
        found = voxprior.enhance(mixed, 16000, keep_main=True).audio
    assert si_sdr(his[alone], found[alone]) > 20
    assert decibels(found[other]) < decibels(caller[other]) - 30


@pytest.mark.parametrize("overlap", [0, 4])
def test_an_absent_voice_fails_with_its_best_score_and_writes_nothing(tmp_path, overlap):
    stranger = voxprior.enrol([clip("ljspeech-enrol")], 16000)
    source = io.BytesIO(encoded(sum(talk(overlap=overlap)[:2]) / 2))
    with pytest.raises(voxprior.VoiceNotFound) as refusal:
        voxprior.enhance_file(source, tmp_path / "out.wav", keep=stranger)
    assert refusal.value.code == "voice_not_found"
    assert f"best score is {refusal.value.score:.1f}" in refusal.value.detail
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("length", [1, 16000])
def test_silence_has_no_main_talker(length):
    with pytest.raises(voxprior.VoiceNotFound, match="Nobody talks"):
        voxprior.enhance(np.zeros(length), 16000, keep_main=True)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"keep_main": True, "keep_sample": clip("john-line")}, "one of keep"),
        ({"keep": "john"}, "must be a Voice"),
        ({"keep_threshold": 0}, "needs keep"),
        ({"keep_sample": np.zeros(16000)}, "keep_sample: It has 0.0 s"),
        ({"keep_sample": clip("conversation")}, "keep_sample: More than one person"),
    ],
)
def test_refusals_name_their_cause(how, words):
    with pytest.raises(voxprior.InvalidInput, match=words):
        voxprior.enhance(clip("john-line"), 16000, **how)


@pytest.mark.parametrize(
    "options", [{"dereverb": True}, {"method": "joint"}, {"level": True, "loudness": -20}]
)
def test_it_goes_with_the_other_options(voices, options):
    his, hers, (alone, both, other) = talk()
    found = voxprior.enhance(in_hiss(his + hers, 25), 16000, keep=voices["john"], **options).audio
    assert decibels(found[other]) < decibels(found[alone]) - 30
    assert si_sdr(his[both], found[both]) > si_sdr(his[both], (his + hers)[both]) + 4


def test_chunk_edges_do_not_show(voices):
    his, hers, _ = talk()
    whole = voxprior.enhance(his + hers, 16000, keep=voices["john"]).audio
    with patch.object(chunks, "CORE_FRAMES", 200):
        pieces = voxprior.enhance(his + hers, 16000, keep=voices["john"]).audio
    assert si_sdr(his, pieces) > si_sdr(his, whole) - 2


def test_a_call_loses_the_other_side_and_a_stereo_scene_keeps_its_places(voices):
    his, hers, (alone, _, other) = talk()
    call = voxprior.enhance(in_hiss(np.column_stack([hers, his]), 30), 16000, keep=voices["john"])
    assert decibels(call.audio[:, 0]) < decibels(hers) - 35
    assert si_sdr(his, call.audio[:, 1]) > 20
    assert ({s.channel for s in call.keep.kept}, {s.channel for s in call.keep.removed}) == (
        {1},
        {0},
    )
    scene = np.column_stack([his + 0.8 * hers, 0.7 * his + hers])
    found = voxprior.enhance(scene, 16000, keep=voices["john"]).audio
    assert found[alone, 1].std() / found[alone, 0].std() == pytest.approx(0.7, abs=0.02)
    assert decibels(found[other]) < decibels(scene[other]) - 35


def test_a_video_comes_back_with_one_voice(voices, tmp_path):
    his, hers, (alone, _, other) = talk(48000)
    (source := tmp_path / "talk.mp4").write_bytes(film("mp4", [(0, (his + hers) / 2)]))
    voxprior.enhance_file(source, tmp_path / "hers.mp4", keep=voices["cori"])
    heard, _ = played((tmp_path / "hers.mp4").read_bytes())
    assert decibels(heard[other]) == pytest.approx(decibels(hers[other] / 2), abs=1)
    assert decibels(heard[alone]) < decibels(his[alone] / 2) - 35
