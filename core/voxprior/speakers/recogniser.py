"""An embedding model together with the calibration that turns its scores into likelihood ratios."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from voxprior import models
from voxprior.dsp.stft import HOP_SECONDS
from voxprior.enhancement.estimate import Estimate
from voxprior.errors import VoxpriorError
from voxprior.speakers.calibration import Calibration
from voxprior.speakers.embedder import Embedder, voiceprint
from voxprior.speakers.onnx_embedder import OnnxEmbedder, locate
from voxprior.speakers.scoring import Space
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.voice import Voice, classic_part


class Recogniser:
    def __init__(self, embedder: Embedder, calibration: Calibration) -> None:
        if calibration.model != embedder.version:
            raise _uncalibrated()
        self.embedder, self.calibration = embedder, calibration
        self.keys = [embedder.version]  # of the parts of a voice that make its voiceprint
        self.versions = [
            embedder.version,
            f"calibration-{models.digest(calibration.model_dump_json())}",
        ]
        self.space = Space(np.array(calibration.mean), embedder.cohort)

    def voiceprint(self, found: Estimate) -> np.ndarray:
        """Of all the speech that the chunk answers for."""
        if not len(frames := found.own_talking):
            return np.zeros(self.embedder.size + 1)
        return voiceprint(self.embedder.read(found), frames)

    def voice(self, found: Estimate) -> Voice:
        classic = classic_part(found.wideband_speech(found.own_talking))
        parts = {models.CLASSIC.version: classic, self.keys[0]: self.voiceprint(found)}
        return Voice(len(found.own_talking) * HOP_SECONDS, parts)

    def voiceprint_of(self, voice: Voice) -> np.ndarray:
        return np.concatenate([voice.part(key) for key in self.keys])

    def compare(self, first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
        """Log-likelihood ratios, (first, second)."""
        return self.calibration.scores(self.space.points(first), self.space.points(second))


@cache
def shipped() -> Recogniser:
    calibration = Calibration.load(models.VOICEPRINT.folder / "calibration.json")
    return Recogniser(ShippedEmbedder(), calibration)


def load_embedder(model: str | Path | None) -> Embedder:
    return OnnxEmbedder(locate(str(model))) if model else ShippedEmbedder()


def load_recogniser(
    model: str | Path | None = None, calibration: str | Path | None = None
) -> Recogniser:
    """`model` is an ONNX file or a Hugging Face id, and `calibration` a file that `voxprior
    calibrate` wrote for it. Without `model`, the calibration is of the shipped model."""
    if model and not calibration:
        raise _uncalibrated()
    if not calibration:
        return shipped()
    return Recogniser(load_embedder(model), Calibration.load(Path(calibration)))


def _uncalibrated() -> VoxpriorError:
    return VoxpriorError(
        "uncalibrated_model",
        "The speaker model has no calibration of its own, so its scores cannot decide "
        "anything. Run `voxprior calibrate`, and set VOXPRIOR_SPEAKER_CALIBRATION.",
    )
