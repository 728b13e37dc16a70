"""Floors a little under the published figures, on a part of the benchmark sets."""

import csv
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr

import voxprior
from benchmarks.channels import as_recorded, telephone
from benchmarks.corpus import Corpus
from benchmarks.metrics import noise_error, si_sdr
from benchmarks.trials import enrol, identified, verified
from tests.audio import SHARED, decibels, needs_corpus
from voxprior.audio.decode import open_source
from voxprior.audio.recording import Recording

pytestmark = needs_corpus
CORPUS = Corpus(SHARED / "corpus")
FORMATS = SHARED / "formats"
EXPECTED = (
    list(csv.DictReader((FORMATS / "expected.csv").read_text().splitlines()))
    if FORMATS.exists()
    else []
)


@pytest.mark.parametrize(("method", "floor"), [("learned", 13.8), ("joint", 12), ("codebook", 9)])
def test_enhancement(method, floor):
    scores = [
        si_sdr(clean, voxprior.enhance(noisy, 16000, method=method).audio)
        for clean, noisy in CORPUS.pairs
    ]
    assert np.mean(scores) > floor


@pytest.mark.parametrize(("method", "ceiling"), [("learned", 2.5), ("codebook", 5.5)])
def test_noise_error(method, ceiling):
    errors = [
        noise_error(y - x, voxprior.estimate_noise(y, 16000, method=method).psd)
        for x, y in CORPUS.pairs
    ]
    assert np.mean(errors) < ceiling


@pytest.mark.parametrize("name", ["singing", "whisper", "laugh"])
def test_a_voice_that_is_not_speaking_is_kept(name):
    samples, rate = soundfile.read(SHARED / "inputs" / f"{name}.flac")
    result = voxprior.enhance(samples, rate)
    assert (decibels(samples) - decibels(result.audio) < 3, bool(result.segments)) == (True, True)


def test_a_whisper_between_louder_speech_is_kept():
    whisper, rate = soundfile.read(SHARED / "inputs" / "whisper.flac")
    speech, whisper = CORPUS.pairs[0][0], soxr.resample(whisper, rate, 16000)
    whisper *= speech.std() / whisper.std() * 10 ** (-10 / 20)
    result = voxprior.enhance(np.r_[speech, whisper, speech], 16000)
    assert decibels(whisper) - decibels(result.audio[len(speech) : -len(speech)]) < 3
    middle = (len(speech) + len(whisper) / 2) / 16000
    assert any(segment.start < middle < segment.end for segment in result.segments)


@cache
def enrolled(channel):
    return enrol(CORPUS.enrolments, channel)


def test_identification():
    scores, named = identified(enrolled(as_recorded), CORPUS.trials("clean")[::2])
    assert scores.top_1() > 0.96
    assert named[~scores.truths.any(axis=1)].mean() < 0.1


@pytest.mark.parametrize(
    ("part", "enrolled_by", "tested_by"),
    [
        ("clean", as_recorded, as_recorded),
        ("noisy", as_recorded, as_recorded),
        ("clean", telephone, telephone),
        ("clean", as_recorded, telephone),
    ],
)
def test_verifys_threshold_means_the_same_in_each_condition(part, enrolled_by, tested_by):
    accepts, rejects = verified(enrolled(enrolled_by), CORPUS.trials(part), tested_by).mistakes()
    assert (accepts < 0.02, rejects < 0.12) == (True, True), (accepts, rejects)


def test_the_benchmarks_shortcut_scores_as_verify_does():
    voices, trials = enrolled(telephone), CORPUS.trials("noisy")[:1]
    own = [voxprior.verify(trials[0].samples, 16000, voice).score for voice in voices.values()]
    np.testing.assert_allclose(verified(voices, trials).values, [own], atol=1e-3)


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_files_from_other_programs(row):
    with (FORMATS / row["file"]).open("rb") as file:
        if row["note"].startswith("refuse"):
            with pytest.raises(voxprior.InvalidInput, match=r"no samples|header is cut"):
                list(Recording(open_source(file)).blocks())
            return
        recording = Recording(open_source(file))
        samples = np.concatenate(list(recording.blocks()))
    assert (recording.rate, samples.shape[1]) == (int(row["rate"]), int(row["channels"]))
    assert len(samples) / recording.rate == pytest.approx(float(row["seconds"]), abs=0.05)
    assert recording.source.damaged == ("cut short" in row["note"])
    if "RMS" in row["note"]:
        assert samples.std() == pytest.approx(0.078, abs=0.001)
