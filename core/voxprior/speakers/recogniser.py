"""An embedding model together with the calibration that turns its scores into likelihood ratios."""

import logging
import math
import os
from functools import cache
from pathlib import Path

import numpy as np

from voxprior import models
from voxprior.dsp.stft import HOP_SECONDS
from voxprior.enhancement.estimate import Estimate
from voxprior.errors import VoxpriorError
from voxprior.speakers.calibration import Calibration, Fit
from voxprior.speakers.embedder import Embedder
from voxprior.speakers.onnx_embedder import OnnxEmbedder, locate
from voxprior.speakers.scoring import Points, Space, is_wide
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.voice import Voice, classic_part
from voxprior.speakers.voiceprints import Prints, Reader

SHIPPED_VERSIONS = ("voiceprint-", "e2846736dcfa")  # how they start; the second is release 0.1's
INCOMPARABLE = -30.0  # the score of two voiceprints that have no band in common


class Recogniser:
    def __init__(self, embedder: Embedder, calibration: Calibration) -> None:
        if calibration.model != embedder.version:
            raise _uncalibrated()
        self.versions = [embedder.version, f"calibration-{models.digest(repr(calibration))}"]
        self.threshold, self._tail = calibration.threshold, calibration.tail
        self.calls_only = calibration.calls_only
        self.reader: Reader = Reader(embedder, embedder)
        self.fits: list[Fit] = [calibration, calibration.narrow or shipped().fits[1]]
        if not calibration.narrow:  # it has never met a telephone, so the shipped model takes calls
            self.reader = Reader(embedder, shipped().reader.narrow)
            self.threshold = max(self.threshold, shipped().threshold)
            self._tail = max(self._tail, shipped()._tail)
            self.versions += shipped().versions
        bands = zip(self.fits, self.reader, strict=True)
        self.spaces = [Space(np.array(fit.mean), model.cohort) for fit, model in bands]

    def threshold_among(self, candidates: int, talkers: int = 1) -> float:
        """A stranger gets a chance with every candidate. With 1 % for each, four make 4 %; beyond
        that, each must be less likely in proportion. So must each of several `talkers`."""
        return self.threshold + self._tail * math.log(max(candidates / 4, 1) * max(talkers, 1))

    def voice(self, found: Estimate) -> Voice:
        parts = zip(
            self.reader.keys, self.reader.split(self.reader.whole(found, True)), strict=True
        )
        classic = {models.CLASSIC.version: classic_part(found.wideband_speech(found.own_talking))}
        return Voice(len(found.own_talking) * HOP_SECONDS, classic | dict(parts))

    def voiceprint(self, voice: Voice) -> np.ndarray:
        wide, narrow = self.reader.keys
        unheard = np.zeros(self.reader.narrow.size + 2)  # in a voice from release 0.1
        return np.append(voice.part(wide), voice.parts.get(narrow, unheard))

    def compare(self, first: Prints, second: Prints) -> np.ndarray:
        return Placed(self, first).scores(Placed(self, second))


class Placed:
    """Voiceprints in a recogniser's spaces. A band's points are worked out when first needed."""

    def __init__(self, recogniser: Recogniser, prints: Prints) -> None:
        self._recogniser, reader = recogniser, recogniser.reader
        rows = np.reshape(prints, (len(prints), reader.wide.size + reader.narrow.size + 4))
        self._parts = reader.split(rows)
        self.wide = is_wide(*self._parts) & (not recogniser.calls_only)
        self.has_wide, self.has_narrow = (part[:, -1] > 0 for part in self._parts)
        self._points: dict[int, Points] = {}

    def scores(self, others: Placed) -> np.ndarray:
        """Log-likelihood ratios, (these, others). Like is compared with like."""
        wide = np.outer(self.wide, others.wide)
        scores = np.full(wide.shape, INCOMPARABLE)
        for band, used in enumerate([wide, ~wide & np.outer(self.has_narrow, others.has_narrow)]):
            if used.any():
                fit = self._recogniser.fits[band]
                np.copyto(scores, fit.scores(self._in(band), others._in(band)), where=used)
        return scores

    def _in(self, band: int) -> Points:
        if band not in self._points:
            self._points[band] = self._recogniser.spaces[band].points(self._parts[band])
        return self._points[band]


shipped_embedder = cache(ShippedEmbedder)


@cache
def shipped() -> Recogniser:
    calibration = Calibration.load(models.VOICEPRINT.folder / "calibration.json")
    return Recogniser(shipped_embedder(), calibration)


def load_embedder(model: str | Path | None) -> Embedder:
    return OnnxEmbedder(locate(str(model))) if model else shipped_embedder()


def load_recogniser(
    model: str | Path | None = None, calibration: str | Path | None = None
) -> Recogniser:
    """`model` is an ONNX file or a Hugging Face id, and `calibration` a file that `voxprior
    calibrate` wrote for it. Without `model`, the calibration is of the shipped model."""
    if not calibration:
        if model:
            raise _uncalibrated()
        return shipped()
    embedder, fitted = load_embedder(model), Calibration.load(Path(calibration))
    if not model and fitted.model != embedder.version and fitted.model.startswith(SHIPPED_VERSIONS):
        logging.getLogger("voxprior").warning(
            "The calibration is of an earlier built-in speaker model, so the present model's own "
            "is used. Run `voxprior calibrate` again to fit it to your audio."
        )
        return shipped()
    return Recogniser(embedder, fitted)


def configured() -> Recogniser:
    """The one that the service would use, by the same two settings."""
    names = "VOXPRIOR_SPEAKER_MODEL", "VOXPRIOR_SPEAKER_CALIBRATION"
    return _load_once(*map(os.environ.get, names))


_load_once = cache(load_recogniser)


def _uncalibrated() -> VoxpriorError:
    return VoxpriorError(
        "uncalibrated_model",
        "The speaker model has no calibration of its own, so its scores cannot decide "
        "anything. Run `voxprior calibrate`, and set VOXPRIOR_SPEAKER_CALIBRATION.",
    )
