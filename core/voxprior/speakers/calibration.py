"""From the cosine between two voiceprints to a log-likelihood ratio."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from voxprior.errors import VoxpriorError
from voxprior.results import Record
from voxprior.speakers.embedder import unit

LONGEST_SECONDS = 20  # more speech from the same session adds little, and trials are no longer


class Points(NamedTuple):
    directions: np.ndarray  # (voiceprints, size)
    seconds: np.ndarray


class Calibration(Record):
    model: str  # the embedder's version
    mean: list[float]
    weights: list[float]  # of `trial_features`
    threshold: float  # at which 1 % of the trials between different speakers were accepted

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            detail = f"{path} is not a file that `voxprior calibrate` wrote."
            raise VoxpriorError("invalid_calibration", detail) from None

    def threshold_among(self, candidates: int) -> float:
        """A stranger gets a chance with every candidate. With 1 % for each at most, five make 5 %;
        beyond that, each must be less likely in proportion."""
        return self.threshold + math.log1p(max(candidates - 1, 0) / 5)

    def centre(self, prints: Sequence[tuple[np.ndarray, float]]) -> Points:
        return centre(prints, np.array(self.mean, np.float32))

    def scores(self, first: Points, second: Points) -> np.ndarray:
        terms = zip(self.weights, trial_features(first, second), strict=True)
        return np.sum([weight * feature for weight, feature in terms], axis=0)


def centre(prints: Sequence[tuple[np.ndarray, float]], mean: np.ndarray) -> Points:
    vectors = np.array([vector for vector, _ in prints], np.float32).reshape(-1, len(mean))
    seconds = np.array([max(seconds, 1e-3) for _, seconds in prints], np.float32)
    return Points(unit(vectors / seconds[:, None] - mean), seconds)


def trial_features(first: Points, second: Points) -> list[np.ndarray]:
    """Each is (first, second). Little speech lowers a true match's cosine, and its worth."""
    cosines = (second.directions @ first.directions.T).T
    inverses = (1 / np.clip(points.seconds, 1, LONGEST_SECONDS) for points in (first, second))
    doubt = np.sqrt(np.add.outer(*inverses))
    return [cosines, cosines * doubt, doubt, np.ones_like(doubt)]
