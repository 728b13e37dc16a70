"""From the cosine between two voiceprints to a log-likelihood ratio."""

import math
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError

from voxprior.errors import VoxpriorError
from voxprior.results import Record
from voxprior.speakers.scoring import Points, trial_features


class Calibration(Record):
    model: str  # the embedder's version
    mean: list[float]
    weights: list[float]  # of `trial_features`
    threshold: float  # at which 1 % of the trials between different speakers were accepted
    tail: float  # a threshold higher by this much accepts e times fewer of them

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            detail = f"{path} is not a file that `voxprior calibrate` wrote."
            raise VoxpriorError("invalid_calibration", detail) from None

    def threshold_among(self, candidates: int) -> float:
        """A stranger gets a chance with every candidate. With 1 % for each, five make 5 %; beyond
        that, each must be less likely in proportion."""
        return self.threshold + self.tail * math.log(max(candidates / 5, 1))

    def scores(self, first: Points, second: Points) -> np.ndarray:
        terms = zip(self.weights, trial_features(first, second), strict=True)
        return np.sum([weight * feature for weight, feature in terms], axis=0)
