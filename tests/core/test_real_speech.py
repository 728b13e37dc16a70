"""Floors a little under the published figures, on a part of the benchmark sets."""

import csv

import numpy as np
import pytest

import voxprior
from benchmarks.corpus import Corpus
from benchmarks.metrics import noise_error, si_sdr
from tests.audio import SHARED, needs_corpus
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


def test_identification():
    voices = {name: voxprior.enrol([samples], 16000) for name, samples in CORPUS.enrolments.items()}
    trials = [trial for trial in CORPUS.trials("clean") if trial.speaker in voices][::3]
    results = [voxprior.identify(trial.samples, 16000, voices) for trial in trials]
    best = [result.candidates[0].speaker if result.candidates else None for result in results]
    assert np.mean([name == trial.speaker for name, trial in zip(best, trials, strict=True)]) > 0.85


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
