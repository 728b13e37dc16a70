"""From the likeness of two voiceprints to a log-likelihood ratio."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, ValidationError

from voxprior.errors import VoxpriorError
from voxprior.results import Record
from voxprior.speakers.scoring import FEATURES, Points, trial_features


class Fit(Record):
    """For the trials in one band."""

    mean: list[float]
    weights: list[float] = Field(min_length=4, max_length=FEATURES)  # release 0.1 fitted four

    def scores(self, first: Points, second: Points) -> np.ndarray:
        terms = zip(self.weights, trial_features(first, second), strict=False)
        return np.sum([weight * feature for weight, feature in terms], axis=0)


class Calibration(Fit):
    """It is itself the wide band's fit."""

    model: str  # the embedder's version
    narrow: Fit | None = None  # release 0.1 fitted none
    calls_only: bool = False  # it met too little wide-band speech, so all is heard as by telephone
    threshold: float  # at which 1 % of the trials between different speakers were accepted
    tail: float  # a threshold higher by this much accepts e times fewer of them

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except ValidationError, UnicodeDecodeError:
            detail = f"{path} is not a file that `voxprior calibrate` wrote."
            raise VoxpriorError("invalid_calibration", detail) from None
