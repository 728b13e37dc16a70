"""Scores and thresholds, on simulated embeddings whose truth is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from voxprior.speakers.calibrating import Take, fit_calibration
from voxprior.speakers.embedder import unit
from voxprior.speakers.recogniser import Recogniser, Voiceprint
from voxprior.speakers.scoring import Space, trial_features

SIZE = 200
NO_COHORT = np.zeros((0, SIZE), np.float32)


def takes(rng, voices, session):
    vectors = unit(voices + rng.normal(0, 1.5, voices.shape) + 1)  # all share an offset
    return [Take(str(number), session, Voiceprint(4 * v, 4)) for number, v in enumerate(vectors)]


def strangers_scores(rng, speakers):
    """The calibration from a few speakers, and its scores between other people."""
    embedder = SimpleNamespace(version="simulated", cohort=NO_COHORT)
    known, strangers = rng.normal(size=(speakers, SIZE)), rng.normal(size=(2, 400, SIZE))
    tests, enrolled = (
        [take for number in range(12) for take in takes(rng, known, f"{side}{number}")]
        for side in "ab"
    )
    calibration, _ = fit_calibration(embedder, tests, enrolled)
    first, second = ([take.print for take in takes(rng, group, "c")] for group in strangers)
    return calibration, Recogniser(embedder, calibration).compare(first, second)


@pytest.mark.parametrize("speakers", [8, 30])
def test_the_threshold_holds_for_people_who_were_not_calibrated_on(speakers):
    calibration, scores = strangers_scores(np.random.default_rng(speakers), speakers)
    assert np.mean(scores >= calibration.threshold) < 0.015


@pytest.mark.parametrize("candidates", [1, 5, 40, 400])
def test_few_strangers_are_named_among_any_number_of_candidates(candidates):
    calibration, scores = strangers_scores(np.random.default_rng(0), 30)
    best = scores[:, :candidates].max(axis=1)
    assert np.mean(best >= calibration.threshold_among(candidates)) < 0.07


def test_a_cohort_discounts_what_a_microphone_has_in_common():
    rng = np.random.default_rng(0)
    microphone = rng.normal(0, 0.7, SIZE)

    def people(count, heard_through):
        return unit(rng.normal(size=(count, SIZE)) + heard_through).astype(np.float32)

    def share_that_stand_out(cohort):
        """Of the strangers who share the microphone, against those who do not."""
        space = Space(np.zeros(SIZE), cohort)
        shared, plain = (
            trial_features(*(space.points([(v, 1) for v in people(60, offset)]) for _ in "ab"))[0]
            for offset in (microphone, 0)
        )
        return np.mean(shared > np.quantile(plain, 0.99))

    assert share_that_stand_out(NO_COHORT) > 0.9
    assert share_that_stand_out(np.vstack([people(300, microphone), people(300, 0)])) < 0.05
