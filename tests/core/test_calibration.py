"""Scores and thresholds, on simulated embeddings whose truth is known."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from voxprior.speakers.calibrating import calibrate
from voxprior.speakers.embedder import unit
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.scoring import Space, trial_features
from voxprior.speakers.takes import Take

SIZE = 200
NO_COHORT = np.zeros((0, SIZE), np.float32)
EMBEDDER = SimpleNamespace(version="simulated", cohort=NO_COHORT, size=SIZE)
HISS, LINE = np.random.default_rng(9).normal(size=(2, SIZE))
# (noise's share, by telephone). Each makes all the voices that it is in more alike.
CLEAN, NOISY, CALL = CONDITIONS = [(0, False), (0.25, False), (0, True)]


def parts(rng, voices, condition):
    """Of each voice's voiceprint, in both bands."""
    noise, call = condition
    heard = voices + rng.normal(0, 1.2, voices.shape) + 1 + 3 * noise * HISS  # all share an offset
    tail = np.tile([noise, 1], (len(voices), 1))
    wide, narrow = (4 * np.hstack([unit(x), tail]) for x in (heard, heard + 2 * LINE))
    return np.stack([wide * (not call), narrow], axis=1)


@cache
def recogniser(speakers, conditions=tuple(CONDITIONS)):
    rng = np.random.default_rng(speakers)
    known = rng.normal(size=(speakers, SIZE))
    takes = [
        Take(str(speaker), f"{enrols}{session}", "", enrols, list(own))
        for enrols in (False, True)
        for session, condition in enumerate(conditions * 4)
        for speaker, own in enumerate(parts(rng, known, condition))
    ]
    return Recogniser(EMBEDDER, calibrate(EMBEDDER, takes)[0])


def scores(speakers, tested, enrolled):
    """Between 400 other people, whose true trials are on the diagonal."""
    rng = np.random.default_rng(0)
    people = rng.normal(size=(400, SIZE))
    sides = (parts(rng, people, condition).reshape(400, -1) for condition in (tested, enrolled))
    return recogniser(speakers).compare(*sides)


@pytest.mark.parametrize("speakers", [8, 30])
@pytest.mark.parametrize("tested", CONDITIONS)
@pytest.mark.parametrize("enrolled", CONDITIONS)
def test_one_threshold_holds_for_other_people_in_every_condition(speakers, tested, enrolled):
    accepted = scores(speakers, tested, enrolled) >= recogniser(speakers).threshold
    least = 0.003 if speakers == 30 else 0  # with few speakers, it errs on the safe side
    assert least < accepted[~np.eye(400, dtype=bool)].mean() < 0.025
    assert accepted.diagonal().mean() > 0.95


@pytest.mark.parametrize("candidates", [1, 5, 40, 200])
def test_few_strangers_and_most_enrolled_are_named_among_any_number_of_candidates(candidates):
    named = scores(30, CLEAN, CLEAN)[:, :candidates] >= recogniser(30).threshold_among(candidates)
    assert named[200:].any(axis=1).mean() < 0.07
    assert named.diagonal().mean() > 0.9


def test_a_calibration_on_calls_alone_is_safe_on_wide_band_speech():
    rng, calls = np.random.default_rng(0), recogniser(30, (CALL,))
    people = rng.normal(size=(400, SIZE))
    sides = (parts(rng, people, CLEAN).reshape(400, -1) for _ in "ab")
    accepted = calls.compare(*sides) >= calls.threshold
    assert accepted[~np.eye(400, dtype=bool)].mean() < 0.025 < 0.95 < accepted.diagonal().mean()


def test_a_cohort_discounts_what_a_microphone_has_in_common():
    rng = np.random.default_rng(0)
    microphone = rng.normal(0, 0.7, SIZE)

    def people(count, heard_through):
        return unit(rng.normal(size=(count, SIZE)) + heard_through).astype(np.float32)

    def share_that_stand_out(cohort):
        """Of the strangers who share the microphone, against those who do not."""
        space, tail = Space(np.zeros(SIZE), cohort), np.tile([0, 1], (60, 1))
        shared, plain = (
            trial_features(*(space.points(np.hstack([people(60, offset), tail])) for _ in "ab"))[0]
            for offset in (microphone, 0)
        )
        return np.mean(shared > np.quantile(plain, 0.99))

    assert share_that_stand_out(NO_COHORT) > 0.9
    assert share_that_stand_out(np.vstack([people(300, microphone), people(300, 0)])) < 0.05
