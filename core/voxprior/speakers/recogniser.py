"""An embedding model together with the calibration that turns its scores into likelihood ratios."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.dsp.stft import HOP_SECONDS
from voxprior.errors import VoxpriorError
from voxprior.prior.analysis import Analysis
from voxprior.speakers.calibration import Calibration
from voxprior.speakers.embedder import Embed, Embedder
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.space import Space
from voxprior.speakers.voice import Voice

PIECE_FRAMES = 500  # 8 s: longer speech is embedded in pieces, and the pieces are averaged


class Voiceprint(NamedTuple):
    """Unit embeddings weighted by their seconds, so that separate stretches add up."""

    vector: np.ndarray
    seconds: float

    @classmethod
    def of(cls, embed: Embed, frames: np.ndarray) -> "Voiceprint":
        pieces = np.array_split(frames, -(-len(frames) // PIECE_FRAMES))
        seconds = np.array([len(piece) * HOP_SECONDS for piece in pieces], np.float32)
        return cls(seconds @ embed(pieces), float(seconds.sum()))

    @classmethod
    def of_voice(cls, voice: Voice) -> "Voiceprint":
        return cls(voice.voiceprint, voice.speech_seconds)

    @classmethod
    def total(cls, parts: Sequence["Voiceprint"]) -> "Voiceprint":
        return cls(
            np.sum([part.vector for part in parts], axis=0), sum(part.seconds for part in parts)
        )


class Recogniser:
    def __init__(self, embedder: Embedder, calibration: Calibration | None) -> None:
        self.embedder = embedder
        self.version = f"{models.version()}-{embedder.version}"
        self.calibrated = calibration is not None and calibration.model == embedder.version
        self._calibration = calibration

    @property
    def calibration(self) -> Calibration:
        if not (self._calibration and self.calibrated):
            raise VoxpriorError(
                "uncalibrated_model",
                "The speaker model has no calibration of its own, so its scores cannot decide "
                "anything. Run `voxprior calibrate`, and set VOXPRIOR_SPEAKER_CALIBRATION.",
            )
        return self._calibration

    def voiceprints(self, analysis: Analysis) -> list[Voiceprint]:
        """One for all the speech that the chunk answers for, or none if it has none."""
        frames = analysis.own_speech_frames
        return [Voiceprint.of(self.embedder.listen(analysis), frames)] if len(frames) else []

    @cached_property
    def space(self) -> Space:
        return Space(np.array(self.calibration.mean), self.embedder.cohort)

    def compare(self, first: Sequence[Voiceprint], second: Sequence[Voiceprint]) -> np.ndarray:
        """Log-likelihood ratios, (first, second)."""
        return self.calibration.scores(self.space.points(first), self.space.points(second))


@cache
def shipped() -> Recogniser:
    return Recogniser(ShippedEmbedder(), Calibration.load(models.FOLDER / "calibration.json"))
