from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxprior
from tests.audio import call, clip, hiss, in_hiss
from voxprior.speakers import diarizer, vbx
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.names import give_names
from voxprior.speakers.recogniser import shipped
from voxprior.speakers.windows import Windows

NAMES = "john", "cori", "ljspeech"
TURN = 4  # seconds


def meeting(order, overlap=0.0):
    """Turn n starts at n x (TURN - overlap), and ends in a pause unless it overlaps."""
    step, length = round(16000 * (TURN - overlap)), 16000 * TURN - 4000 * (not overlap)
    samples = np.zeros(step * len(order) + length, np.float32)
    for n, who in enumerate(order):
        speech = np.roll(clip(f"{NAMES[who]}-enrol"), -length * order[:n].count(who))[:length]
        samples[n * step :][:length] += 0.05 * speech / speech.std()
    return in_hiss(samples, 25)


def talkers_at(result, seconds):
    return {s.talker for s in result.segments if s.start <= seconds < s.end}


def main_talkers(result, turns):
    def most(start):
        heard = [t for x in np.arange(0.2, 3.6, 0.1) for t in talkers_at(result, start + x)]
        return max(set(heard), key=heard.count)

    return [most(TURN * n) for n in range(turns)]


@given(st.integers(0, 1000), st.integers(1, 5))
def test_vbx_finds_the_talkers_of_its_own_model(seed, count):
    rng, between = np.random.default_rng(seed), np.full(64, 2.0)
    truth = np.repeat(rng.permutation(np.arange(4 * count) % count), 15)
    points = rng.normal(0, between**0.5, (count, 64))[truth] + rng.normal(5, 1, (len(truth), 64))
    windows = Windows(points, 24 * np.arange(len(truth)), *np.ones((2, len(truth))))
    guess = vbx.first_guess(windows, between, 1)
    found = vbx.infer(windows, np.zeros(len(truth)), between, guess, 1, 30).shares.argmax(axis=1)
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == count


@pytest.mark.parametrize("order", [[0, 0, 0], [1, 0, 1, 0], [2, 0, 1, 0, 2, 1]])
def test_it_finds_the_talkers_and_numbers_them_as_they_speak(order):
    result, firsts = voxprior.diarize(meeting(order), 16000), list(dict.fromkeys(order))
    assert main_talkers(result, len(order)) == [f"talker_{firsts.index(who) + 1}" for who in order]
    assert [(t.speaker, t.score) for t in result.talkers] == [(None, None)] * len(firsts)
    posteriors = result.posteriors
    assert posteriors["states"].tolist() == ["silence", *(t.talker for t in result.talkers)]
    assert posteriors["posteriors"].sum(axis=1) == pytest.approx(np.ones(len(posteriors["times"])))


@pytest.mark.parametrize(
    ("options", "count"),
    [({"talkers": 1}, 1), ({"talkers": 5}, 5), ({"max_talkers": 2}, 2), ({"min_talkers": 2}, 3)],
)
def test_it_takes_the_count(options, count):
    assert len(voxprior.diarize(meeting([0, 1, 2] * 2), 16000, **options).talkers) == count


def test_counts_that_disagree_are_refused():
    with pytest.raises(voxprior.InvalidInput, match="must not fall"):
        voxprior.diarize(clip("noisy"), 16000, min_talkers=3, max_talkers=2)


@pytest.mark.parametrize("samples", [np.zeros(1), hiss(32000, 0.1), clip("noisy")[8000:16000]])
def test_next_to_nothing_has_at_most_one_talker(samples):
    assert len(voxprior.diarize(samples, 16000).talkers) <= 1
    assert len(voxprior.diarize(samples, 16000, talkers=3).talkers) <= 3


def test_overlapping_speech_gets_both_labels():
    result = voxprior.diarize(meeting([0, 1] * 3, overlap=1.2), 16000)
    starts = np.arange(1, 6) * (TURN - 1.2)
    both = [len(talkers_at(result, start + x)) == 2 for start in starts for x in (0.3, 0.6, 0.9)]
    assert (len(result.talkers), np.mean(both) > 0.5) == (2, True)
    assert all(len(talkers_at(result, start + 2)) <= 1 for start in starts)


def test_labels_hold_across_blocks(monkeypatch):
    monkeypatch.setattr("voxprior.pipeline.diarization.BLOCK_FRAMES", diarizer.BLOCK_FRAMES // 6)
    order = [0, 1] * 6 + [2, 1] * 6 + [0, 2] * 4
    result = voxprior.diarize(meeting(order), 16000)
    assert main_talkers(result, len(order)) == [f"talker_{who + 1}" for who in order]


def test_labels_hold_across_the_channels_of_a_call():
    sides = [meeting([0, 0, 1, 1]), meeting([2, 2, 0, 0])]
    samples = np.column_stack([np.r_[sides[0], 0 * sides[0]], np.r_[0 * sides[1], sides[1]]])
    found = {(s.channel, s.talker) for s in voxprior.diarize(samples, 16000).segments}
    assert found == {(0, "talker_1"), (0, "talker_2"), (1, "talker_3"), (1, "talker_1")}
    assert len(voxprior.diarize(call(), 16000).talkers) == 2


def test_a_talkers_clip_enrols_them_for_the_next_recording():
    result = voxprior.diarize(meeting([0, 1] * 10), 16000)
    assert all(20 * 16000 < len(samples) <= 30 * 16000 for samples in result.clips.values())
    speakers = {"her": voxprior.enrol([result.clips["talker_2"]], 16000)}
    named = voxprior.diarize(clip("conversation"), 16000, speakers=speakers)
    assert [talker.speaker for talker in named.talkers] == [None, "her", None]


def test_verify_finds_one_talker_among_others(voices):
    alone, among = (
        voxprior.verify(meeting(order), 16000, voices["cori"]) for order in ([1], [0, 2, 1, 0, 2])
    )
    assert (among.decision, among.threshold > alone.threshold) == ("accepted", True)
    assert [bool(talkers_at(among, TURN * (n + 0.5))) for n in range(5)] == [0, 0, 1, 0, 0]
    absent = voxprior.verify(meeting([0, 2] * 2), 16000, voices["cori"])
    assert (absent.decision, absent.segments) == ("rejected", [])


def test_a_conversation_is_no_enrolment_but_a_stretch_of_it_is(voices):
    samples = meeting([0, 1, 1, 2])
    with pytest.raises(voxprior.InvalidInput, match=r"talker_2 from [34]\.\d to") as refusal:
        voxprior.enrol([samples], 16000)
    assert refusal.value.code == "several_talkers"
    voice = voxprior.enrol([samples], 16000, start=4, end=12)
    assert voxprior.verify(clip("cori-line"), 16000, voice).decision == "accepted"
    with pytest.raises(voxprior.InvalidInput, match="the audio ends at"):
        voxprior.enrol([samples], 16000, start=99)


@pytest.mark.parametrize("interrupting", [False, True])
def test_two_who_speak_at_once_are_never_one_speaker(voices, interrupting):
    halves = [voxprior.enrol([x], 16000) for x in np.array_split(clip("john-enrol"), 2)]
    prints, clash = np.array(list(map(shipped().voiceprint, halves))), ~np.eye(2, dtype=bool)
    names = give_names(Gallery.of(shipped(), voices), prints, clash & interrupting, 0)
    assert sorted(names.chosen) == ([-1, 0] if interrupting else [0, 0])


def test_a_speakers_segments_never_overlap_each_other(voices):
    result = voxprior.diarize(meeting([0, 1] * 3, overlap=1.2), 16000, speakers=voices, talkers=4)
    named = [segment for segment in result.segments if segment.speaker]
    assert named and all(
        a.speaker != b.speaker for a, b in combinations(named, 2) if b.start < a.end
    )


@pytest.mark.parametrize(("name", "talkers"), [("noisy", 1), ("cori-line", 1), ("conversation", 3)])
def test_a_recording_that_is_played_again_and_again_gains_no_talkers(name, talkers):
    looped = np.tile(np.pad(clip(name), (0, 9000)), 10)
    assert len(voxprior.diarize(looped, 16000).talkers) == talkers
