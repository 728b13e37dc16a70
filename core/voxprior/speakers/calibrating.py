"""Fits a calibration on labelled speech, with trials that always cross recording sessions."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from voxprior.dsp.chunks import chunks
from voxprior.dsp.stft import HOP_SECONDS, MODEL_HOP
from voxprior.enhancement.learned import learned
from voxprior.errors import InvalidInput
from voxprior.speakers.calibration import Calibration
from voxprior.speakers.embedder import Embedder, voiceprint
from voxprior.speakers.scoring import Space, trial_features

TEST_SECONDS = (1.3, 2.5, 2.5, 5, 10)
ENROL_SECONDS = (6, 20)
MIN_SPEAKERS = FOLDS = 5
FALSE_ACCEPTS = 0.01
MIN_TAIL = 0.5  # a few speakers can make the tail look far thinner than it is


class Session(NamedTuple):
    speaker: str
    name: str  # takes with the same name are of one session, and are never compared
    samples: np.ndarray  # mono, at 16 kHz
    enrols: bool = True  # false for a degraded copy, which should only be tested


class Take(NamedTuple):
    speaker: str
    session: str
    print: np.ndarray


def calibrate(embedder: Embedder, sessions: Iterable[Session]) -> tuple[Calibration, float]:
    """Returns the calibration, and the equal error rate of the trials that it was fitted on."""
    enrolled: list[Take] = []
    tests: list[Take] = []
    for session in sessions:
        chunk = next(chunks([session.samples[:, None]], MODEL_HOP, 1))  # the first 32 s
        found = learned(chunk.spectra()[0])
        if len(talking := found.talking) < TEST_SECONDS[0] / HOP_SECONDS:
            continue
        embed = embedder.read(found)
        ends = np.cumsum(np.divide(TEST_SECONDS, HOP_SECONDS)).astype(int)
        pieces = [piece for piece in np.split(talking, ends)[:-1] if len(piece) * HOP_SECONDS > 1]
        tails = [talking[-int(seconds / HOP_SECONDS) :] for seconds in ENROL_SECONDS]
        for takes, parts in [(tests, pieces), (enrolled, tails if session.enrols else [])]:
            takes += [
                Take(session.speaker, session.name, voiceprint(embed, part)) for part in parts
            ]
    return fit_calibration(embedder, tests, enrolled)


def fit_calibration(
    embedder: Embedder, tests: list[Take], enrolled: list[Take]
) -> tuple[Calibration, float]:
    speakers, sessions = np.array([take[:2] for take in tests + enrolled]).reshape(-1, 2).T
    same_speaker, same_session = (
        labels[: len(tests), None] == labels[len(tests) :] for labels in (speakers, sessions)
    )
    usable = ~(same_speaker & same_session)
    matched = {tests[i].speaker for i in np.flatnonzero((same_speaker & usable).any(axis=1))}
    if len(matched) < MIN_SPEAKERS:
        raise InvalidInput(
            "too_few_speakers",
            f"Calibration needs {MIN_SPEAKERS} speakers with speech in two or more sessions, and "
            f"found {len(matched)}. Give each speaker a folder, and each session a file in it.",
        )
    mean = _mean(enrolled, embedder.cohort)
    features = _features(tests, enrolled, embedder.cohort)[usable]
    targets = same_speaker[usable]
    weights = _logistic_regression(features, targets)
    scores = features @ weights
    impostors = scores[~targets]
    threshold = float(np.quantile(impostors, 1 - FALSE_ACCEPTS))
    excess = float(np.mean(impostors[impostors >= threshold])) - threshold
    calibration = Calibration(
        model=embedder.version,
        mean=mean.tolist(),
        weights=weights.tolist(),
        threshold=max(threshold, 0),
        tail=max(excess, MIN_TAIL),
    )
    return calibration, equal_error_rate(scores[targets], impostors)


def _features(tests: list[Take], enrolled: list[Take], cohort: np.ndarray) -> np.ndarray:
    """(tests, enrolled, features), each centred on other speakers than the trial's two.

    A mean that held them would push them apart, and the threshold would be too low for strangers.
    """
    names = sorted({take.speaker for take in enrolled})
    fold_of = {name: number % FOLDS for number, name in enumerate(names)}
    test_folds, enrolled_folds = (
        np.array([fold_of.get(take.speaker, 0) for take in takes]) for takes in (tests, enrolled)
    )
    features = np.zeros((len(tests), len(enrolled), 4))
    for folds in product(range(FOLDS), repeat=2):
        others = [take for take in enrolled if fold_of[take.speaker] not in folds]
        space = Space(_mean(others, cohort), cohort)
        rows = np.flatnonzero(test_folds == folds[0])
        columns = np.flatnonzero(enrolled_folds == folds[1])
        first = space.points([tests[row].print for row in rows])
        second = space.points([enrolled[column].print for column in columns])
        features[np.ix_(rows, columns)] = np.stack(trial_features(first, second), axis=-1)
    return features


def _mean(takes: list[Take], cohort: np.ndarray) -> np.ndarray:
    return np.mean([*cohort, *(take.print[:-1] / take.print[-1] for take in takes)], axis=0)


def _logistic_regression(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Both classes weigh the same, so that the log odds are a likelihood ratio."""
    shares = np.where(targets, 0.5 / targets.sum(), 0.5 / (~targets).sum())
    # As in Platt's scaling, labels fall just short of certain, or separable trials would diverge.
    doubt = 1 / (np.where(targets, targets.sum(), (~targets).sum()) + 2)
    labels, weights = np.abs(targets - doubt), np.zeros(features.shape[1])
    ridge = 1e-6 * np.eye(len(weights))
    for _ in range(30):
        odds = expit(features @ weights)
        curvature = (features.T * (shares * odds * (1 - odds))) @ features + ridge
        weights -= np.linalg.solve(
            curvature, features.T @ (shares * (odds - labels)) + ridge @ weights
        )
    return weights


def equal_error_rate(targets: np.ndarray, others: np.ndarray) -> float:
    thresholds = np.sort(np.concatenate([targets, others]))
    missed = np.searchsorted(np.sort(targets), thresholds) / len(targets)
    accepted = 1 - np.searchsorted(np.sort(others), thresholds) / len(others)
    crossing = np.abs(missed - accepted).argmin()
    return float(missed[crossing] + accepted[crossing]) / 2
