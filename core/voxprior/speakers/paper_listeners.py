"""Paper M's two identifiers. Both choose among the candidates, and know no stranger."""

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.gmm import normalise
from voxprior.dsp.mel import mfcc
from voxprior.enhancement.methods import Speech
from voxprior.prior.analysis import Analysis
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.listener import Verdict, follow_turns, likeliest_speakers

FRAME_WORTH = 0.1  # frames overlap and sounds last, so ten frames count as one observation


class JointListener:
    """The speaker with the most posterior mass under q(z)."""

    def __init__(self, gallery: Gallery) -> None:
        self._mass = np.full(len(gallery), 1e-3)
        self._labels: list[np.ndarray] = []

    def hear(self, analysis: Analysis, speech: Speech) -> np.ndarray:
        self._mass += speech.posteriors[analysis.core, 1:].sum(axis=0)
        talking = np.flatnonzero(speech.presence > 0.5)
        self._labels.append(likeliest_speakers(speech.posteriors, talking)[analysis.core])
        return speech.posteriors

    def conclude(self) -> Verdict:
        shares = self._mass / self._mass.sum()
        scores = np.log(shares * len(shares))
        seconds = self._mass.max() * stft.HOP_SECONDS
        return Verdict(np.concatenate(self._labels), scores, shares, True, seconds)


class MfccListener:
    """The speaker whose GMM best explains the cepstra of the enhanced speech."""

    def __init__(self, gallery: Gallery) -> None:
        self._background = models.gmm("classic", "mfcc")
        self._gmms = [voice.mfcc_gmm for voice in gallery.voices]
        self._scores, self._frames = np.zeros(len(gallery)), 0
        self._labels: list[np.ndarray] = []

    def hear(self, analysis: Analysis, speech: Speech) -> np.ndarray:
        talking = analysis.speech_frames
        enhanced = stft.fit_bins(speech.spectra[talking], stft.MODEL_BINS)
        moments = self._background.moments(mfcc(stft.power(enhanced)))
        fits = np.column_stack([gmm.posterior(moments)[1] for gmm in self._gmms])
        evidence = FRAME_WORTH * (fits - self._background.posterior(moments)[1][:, None])
        self._scores += evidence[np.isin(talking, analysis.own_speech_frames)].sum(axis=0)
        self._frames += len(analysis.own_speech_frames)
        posteriors = follow_turns(analysis, evidence)
        self._labels.append(likeliest_speakers(posteriors, talking)[analysis.core])
        return posteriors

    def conclude(self) -> Verdict:
        labels, seconds = np.concatenate(self._labels), self._frames * stft.HOP_SECONDS
        return Verdict(labels, self._scores, normalise(self._scores)[0], True, seconds)
