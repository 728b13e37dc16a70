"""What is known of a speaker."""

import io
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from voxprior import models
from voxprior.dsp.gmm import Gmm

AR_RELEVANCE, MFCC_RELEVANCE = 16, 8  # frames that the shipped GMM counts for, per component


@dataclass(frozen=True, eq=False)
class Voice:
    """Sums over a speaker's speech, so the voices from separate recordings add up with `+`."""

    version: str  # of the models that made it
    speech_seconds: float
    voiceprint: np.ndarray  # unit embeddings, each weighted by its seconds
    ar_statistics: np.ndarray
    mfcc_statistics: np.ndarray

    def __add__(self, other: Self) -> Self:
        sums = (getattr(self, f.name) + getattr(other, f.name) for f in fields(self)[1:])
        return type(self)(self.version if self.version == other.version else "mixed", *sums)

    @cached_property
    def ar_gmm(self) -> Gmm:
        """Paper M's prior on this speaker's AR coefficients (5)."""
        return models.gmm("classic", "ar").adapted(self.ar_statistics, AR_RELEVANCE)

    @cached_property
    def mfcc_gmm(self) -> Gmm:
        return models.gmm("classic", "mfcc").adapted(self.mfcc_statistics, MFCC_RELEVANCE)

    def to_bytes(self) -> bytes:
        """An `.npz` of plain arrays."""
        buffer = io.BytesIO()
        np.savez(buffer, **{field.name: getattr(self, field.name) for field in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as archive:
            version, seconds, *arrays = (archive[field.name] for field in fields(cls))
        return cls(str(version), float(seconds), *arrays)
