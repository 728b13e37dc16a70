import numpy as np
import pytest

import voxprior
from benchmarks.channels import as_recorded, call_at_48_khz, telephone
from tests.audio import ROOT, call, clip, hiss, in_hiss
from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import hop_length
from voxprior.enhancement.learned import learned
from voxprior.speakers.voiceprints import is_narrow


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


def test_voices_from_two_halves_add_up_to_the_voice_of_the_whole(voices):
    first, second = (voxprior.enrol([h], 16000) for h in np.array_split(clip("john-enrol"), 2))
    whole, joined = voices["john"], voxprior.Voice.from_bytes((first + second).to_bytes())
    assert joined.speech_seconds == pytest.approx(whole.speech_seconds, abs=0.2)

    def distance(voice):
        return np.linalg.norm(voice.ar_gmm.means - whole.ar_gmm.means)

    assert distance(joined) < 0.3 * min(distance(first), distance(second))
    scores = [voxprior.verify(clip("noisy"), 16000, voice).score for voice in (joined, whole)]
    assert scores[0] == pytest.approx(scores[1], abs=0.7)


@pytest.mark.parametrize("method", ["learned", "joint", "codebook"])
def test_noise_alone_is_given_no_name_by_any_enhancer(voices, method):
    for seed in range(6):  # bursts, which `codebook` takes for speech and the network does not
        bursts = np.repeat(np.random.default_rng(seed).random(24) < 0.5, 4000)
        noise = hiss(len(bursts), 0.1, seed) * (bursts + 0.02)
        named = voxprior.enhance(noise, 16000, method=method, speakers=voices).identification
        assert (named.decision, named.speaker) == ("not_enough_speech", None)


def test_a_short_enrolment_says_how_much_is_missing():
    with pytest.raises(voxprior.InvalidInput, match=r"needs 5 s. Send it again with 3\.\d s more"):
        voxprior.enrol([clip("john-line")[:32000]], 16000)


def test_a_voice_saved_by_the_first_release_serves_the_models_that_are_unchanged(voices):
    john = voxprior.Voice.from_bytes((ROOT / "tests/fixtures/voice-0.1.npz").read_bytes())
    for method in ("joint", "mfcc"):
        found = voxprior.identify(clip("john-line"), 16000, voices | {"john": john}, method=method)
        assert found.speaker == "john"
    for voice in (john, john + voices["john"]):
        with pytest.raises(voxprior.InvalidInput, match="Enrol it again"):
            voxprior.verify(clip("noisy"), 16000, voice)


def test_a_voice_carries_its_speech_to_later_models(voices):
    john = voices["john"]
    older = voxprior.Voice(john.speech_seconds, {"retired": np.ones(3)}, john.speech)
    loaded = voxprior.Voice.from_bytes((older + older).to_bytes())
    expected = voxprior.verify(clip("noisy"), 16000, john + john)
    assert voxprior.verify(clip("noisy"), 16000, loaded).score == pytest.approx(expected.score)
    np.testing.assert_allclose(loaded.ar_gmm.means, (john + john).ar_gmm.means)


def crudely_upsampled(samples):
    return np.repeat(telephone(samples)[0], 2), 16000


def call_under_hiss(samples):
    return in_hiss(call_at_48_khz(samples)[0], 35), 48000


CALLS = [telephone, call_at_48_khz, crudely_upsampled, call_under_hiss]


@pytest.mark.parametrize("channel", [as_recorded, *CALLS])
@pytest.mark.parametrize("name", ["john", "cori", "ljspeech"])
def test_a_call_is_known_by_its_spectrum_and_not_its_rate(channel, name):
    samples, rate = channel(clip(f"{name}-line"))
    found = learned(Spectra(samples, hop_length(rate)))
    assert is_narrow(found.wideband_speech(found.talking)) == (channel in CALLS)


@pytest.mark.parametrize("enrolled_by", [as_recorded, telephone])
@pytest.mark.parametrize("tested_by", [as_recorded, telephone, call_at_48_khz])
def test_verify_tells_two_women_apart_in_any_pair_of_bandwidths(enrolled_by, tested_by):
    samples, rate = enrolled_by(clip("cori-enrol"))
    cori = voxprior.enrol([samples], rate)
    found = [voxprior.verify(*tested_by(clip(f"{n}-line")), cori) for n in ("cori", "ljspeech")]
    assert [result.decision for result in found] == ["accepted", "rejected"]


def test_callers_and_others_are_found_in_one_gallery(voices):
    mixed = voices | {"john": voxprior.enrol([telephone(clip("john-enrol"))[0]], 8000)}
    for name in ("john", "cori"):
        for channel in (as_recorded, telephone):
            assert voxprior.identify(*channel(clip(f"{name}-line")), mixed).speaker == name
