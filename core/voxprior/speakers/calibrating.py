"""Fits a calibration on labelled speech, with trials that always cross recording sessions.

First the likeness that 1 % of impostors pass is fitted as a function of length and noise, in each
band. The margin over it then becomes a log-likelihood ratio, so one threshold suits them all.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from voxprior.errors import InvalidInput
from voxprior.speakers.calibration import Calibration, Fit
from voxprior.speakers.embedder import Embedder
from voxprior.speakers.scoring import CONSTANT, FEATURES, Space, is_wide, trial_features
from voxprior.speakers.takes import Take

MIN_SPEAKERS = FOLDS = 5
FALSE_ACCEPTS = 0.01
# A few speakers can make the impostors' tail look far thinner than it is. The least is a normal
# distribution's, in deviations; and in nats.
MIN_EXCESS, MIN_TAIL = 0.34, 0.3


class Trials(NamedTuple):
    features: np.ndarray
    targets: np.ndarray  # is it the same speaker?
    shares: np.ndarray  # so that every pair of speakers counts alike


def calibrate(embedder: Embedder, takes: Sequence[Take]) -> tuple[Calibration, float]:
    """Returns the calibration, and the equal error rate of the trials that it was fitted on."""
    tests, enrolled = ([take for take in takes if take.enrols == side] for side in (False, True))
    sessions = {(take.speaker, take.session) for take in enrolled}
    matched = {
        t.speaker for t in tests for who, when in sessions if who == t.speaker and when != t.session
    }
    if len(matched) < MIN_SPEAKERS:
        raise InvalidInput(
            "too_few_speakers",
            f"Calibration needs {MIN_SPEAKERS} speakers with speech in two or more sessions, and "
            f"found {len(matched)}. Give each speaker a folder, and each session a file in it.",
        )
    wide, narrow = (_trials(tests, enrolled, embedder.cohort, band) for band in (0, 1))
    heard_wide = {take.speaker for take in enrolled if take.parts[0][-1]}
    calls_only = len(heard_wide) < MIN_SPEAKERS or len(set(wide.targets)) < 2
    bands = [(1, narrow) if calls_only else (0, wide), (1, narrow)]
    margins = [_margin_weights(trials) for _, trials in bands]
    found = [
        trials._replace(features=trials.features @ w)
        for (_, trials), w in zip(bands, margins, strict=True)
    ]
    margin, targets, shares = map(np.concatenate, zip(*found, strict=True))
    features = np.column_stack([margin, np.ones_like(margin)])
    slope, offset = _logistic_regression(Trials(features, targets, shares))
    slope, threshold = max(slope, MIN_TAIL), max(offset, 0)
    fits = [
        Fit(
            mean=_mean(enrolled, embedder.cohort, band).tolist(),
            weights=(slope * weights + threshold * np.eye(FEATURES)[CONSTANT]).tolist(),
        )
        for (band, _), weights in zip(bands, margins, strict=True)
    ]
    calibration = Calibration(
        **dict(fits[0]),
        model=embedder.version,
        narrow=fits[1],
        calls_only=calls_only,
        threshold=threshold,
        tail=slope,
    )
    return calibration, equal_error_rate(margin[targets], margin[~targets])


def _margin_weights(trials: Trials) -> np.ndarray:
    """Of the features, such that 1 % of impostors pass zero, and do so by one on average."""
    features, _, shares = (column[~trials.targets] for column in trials)
    likeness, conditions = features[:, 0], features[:, 2:]
    pulls, smallest = shares, 0.02 * likeness.std() + 1e-9
    for _ in range(40):  # quantile regression, by reweighted least squares
        normal = (conditions.T * pulls) @ conditions
        ridge = 1e-4 * pulls.sum() * np.diag(np.arange(2, FEATURES) != CONSTANT)
        shift = np.linalg.solve(normal + ridge, conditions.T @ (pulls * likeness))
        margin = likeness - conditions @ shift
        sides = np.where(margin > 0, 1 - FALSE_ACCEPTS, FALSE_ACCEPTS)
        pulls = shares * sides / np.maximum(np.abs(margin), smallest)
    edge = np.quantile(margin, 1 - FALSE_ACCEPTS, weights=shares, method="inverted_cdf")
    excess = np.average(margin[margin >= edge] - edge, weights=shares[margin >= edge])
    weights = np.append([1, 0], -shift) - edge * np.eye(FEATURES)[CONSTANT]
    return weights / max(excess, MIN_EXCESS * margin.std(), 1e-9)


def _trials(tests: list[Take], enrolled: list[Take], cohort: np.ndarray, band: int) -> Trials:
    """Those that would be scored in `band`, each centred on other speakers than its own two.

    A mean that held them would push them apart, and the threshold would be too low for strangers.
    """
    names = sorted({take.speaker for take in tests + enrolled})
    fold_of = {name: number % FOLDS for number, name in enumerate(names)}
    found = []
    for folds in product(range(FOLDS), repeat=2):
        others = [take for take in enrolled if fold_of[take.speaker] not in folds]
        sides = [
            [take for take in takes if fold_of[take.speaker] == fold]
            for takes, fold in zip((tests, enrolled), folds, strict=True)
        ]
        if all(sides):
            found.append(_block(Space(_mean(others, cohort, band), cohort), sides, band))
    return Trials(*map(np.concatenate, zip(*found, strict=True)))


def _block(space: Space, sides: list[list[Take]], band: int) -> Trials:
    def same(label: str) -> np.ndarray:
        return np.equal.outer(*([getattr(take, label) for take in side] for side in sides))

    parts = [np.array([take.parts for take in side]).swapaxes(0, 1) for side in sides]
    wide, targets = np.outer(*(is_wide(*part) for part in parts)), same("speaker")
    used = (wide != band) & same("group") & ~(targets & same("session"))
    features = np.stack(trial_features(*(space.points(part[band]) for part in parts)), axis=-1)
    return Trials(
        features[used], targets[used], np.outer(_shares(sides[0]), _shares(sides[1]))[used]
    )


def _shares(takes: list[Take]) -> list[float]:
    counts = Counter(take.speaker for take in takes)
    return [1 / counts[take.speaker] for take in takes]


def _mean(takes: list[Take], cohort: np.ndarray, band: int) -> np.ndarray:
    heard = [part[:-2] / part[-1] for take in takes if (part := take.parts[band])[-1]]
    return np.mean([*cohort, *heard] or [np.zeros(cohort.shape[1])], axis=0)


def _logistic_regression(trials: Trials) -> np.ndarray:
    """Both classes weigh the same, so that the log odds are a likelihood ratio."""
    features, targets, shares = trials
    shares = 0.5 * shares / np.where(targets, shares[targets].sum(), shares[~targets].sum())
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
