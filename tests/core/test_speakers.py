import dataclasses

import numpy as np
import pytest

import voxprior
from tests.audio import call, clip, hiss, in_hiss


@pytest.mark.parametrize("method", ["voiceprint", "joint", "mfcc"])
@pytest.mark.parametrize("name", ["john", "cori"])
def test_every_method_names_an_enrolled_speaker(voices, method, name):
    result = voxprior.identify(in_hiss(clip(f"{name}-line"), 20), 16000, voices, method=method)
    assert (result.decision, result.speaker, result.candidates[0].speaker) == (
        "identified",
        name,
        name,
    )
    assert result.speakers[0].speaker == name
    posteriors = result.posteriors["posteriors"]
    assert posteriors.shape == (len(result.posteriors["times"]), len(result.posteriors["states"]))
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("enrolled", [[], ["john"], ["john", "cori"]])
def test_a_stranger_is_unknown_however_many_are_enrolled(voices, enrolled):
    result = voxprior.identify(
        clip("ljspeech-line"), 16000, {name: voices[name] for name in enrolled}
    )
    assert (result.decision, result.speaker, result.speakers) == ("unknown", None, [])
    assert result.segments
    assert not any(segment.speaker for segment in result.segments)


@pytest.mark.parametrize("method", ["voiceprint", "joint", "mfcc"])
@pytest.mark.parametrize(
    "samples",
    [np.zeros(48000), hiss(48000, 0.1), np.pad(clip("john-line")[4000:20000], 16000), np.ones(1)],
)
def test_too_little_speech_never_gets_a_name(voices, samples, method):
    result = voxprior.identify(samples, 16000, voices, method=method)
    assert (result.decision, result.speaker, result.candidates) == ("not_enough_speech", None, [])
    assert voxprior.verify(samples, 16000, voices["john"]).decision == "not_enough_speech"


def test_verify_follows_its_threshold(voices):
    true, false = (voxprior.verify(clip("noisy"), 16000, voices[name]) for name in ("john", "cori"))
    assert (true.decision, false.decision) == ("accepted", "rejected")
    assert (
        voxprior.verify(clip("noisy"), 16000, voices["john"], threshold=true.score + 1).decision
        == "rejected"
    )


def test_a_conversation_is_labelled_turn_by_turn(voices):
    result = voxprior.identify(clip("conversation"), 16000, voices)
    ends = (
        np.cumsum([len(clip(f"{name}-line")) + 3000 for name in ("john", "cori", "ljspeech")])
        / 16000
    )
    right = sum(
        segment.end - segment.start
        for segment in result.segments
        if segment.speaker
        == ["john", "cori", None][np.searchsorted(ends, (segment.start + segment.end) / 2)]
    )
    assert right > 0.9 * sum(segment.end - segment.start for segment in result.segments)
    assert result.speaker == result.speakers[0].speaker


def test_a_long_recording_is_one_talker_across_its_chunks(voices):
    result = voxprior.identify(np.tile(np.pad(clip("noisy"), (0, 9000)), 12), 16000, voices)
    assert {segment.speaker for segment in result.segments} == {"john"}


def test_joint_enhancement_names_the_speaker_in_the_same_run(voices):
    result = voxprior.enhance(
        in_hiss(clip("cori-line"), 20), 16000, method="joint", speakers=voices
    )
    assert (result.identification.method, result.identification.speaker) == ("joint", "cori")
    assert result.posteriors["states"].tolist() == ["silence", "john", "cori"]
    assert (np.diff(result.posteriors["lower_bound"]) > 0).all()


def test_a_call_needs_its_channel_chosen(voices):
    with pytest.raises(voxprior.InvalidInput, match="different talkers"):
        voxprior.verify(call(), 16000, voices["john"])
    assert voxprior.verify(call(), 16000, voices["cori"], channel=1).decision == "accepted"


def test_two_microphones_on_one_talker_are_not_a_call(voices):
    speech = clip("john-line")
    pair = np.column_stack([in_hiss(speech, 20), in_hiss(0.3 * np.roll(speech, 40), 3, seed=1)])
    assert voxprior.verify(pair, 16000, voices["john"]).decision == "accepted"


def test_voices_add_up_and_survive_storage():
    halves = np.array_split(clip("john-enrol"), 2)
    together = voxprior.enrol(halves, 16000)
    first, second = (
        voxprior.Voice.from_bytes(voxprior.enrol([h], 16000).to_bytes()) for h in halves
    )
    assert (first + second).speech_seconds == pytest.approx(together.speech_seconds)
    np.testing.assert_allclose((first + second).voiceprint, together.voiceprint)
    np.testing.assert_allclose((first + second).ar_gmm.means, together.ar_gmm.means)


def test_a_short_enrolment_says_how_much_is_missing():
    with pytest.raises(voxprior.InvalidInput, match=r"needs 5 s. Send it again with 3\.\d s more"):
        voxprior.enrol([clip("john-line")[:32000]], 16000)


def test_a_voice_from_other_models_is_never_matched(voices):
    with pytest.raises(voxprior.InvalidInput, match="other models"):
        voxprior.verify(clip("noisy"), 16000, dataclasses.replace(voices["john"], version="old"))
