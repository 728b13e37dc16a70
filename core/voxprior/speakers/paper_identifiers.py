"""Paper M's two identifiers. Both choose among the candidates, and know no stranger."""

from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.gmm import normalise
from voxprior.dsp.mel import mfcc
from voxprior.enhancement.estimate import Estimate
from voxprior.errors import InvalidInput
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.turns import follow_turns, likeliest_speakers

FRAME_WORTH = 0.1  # frames overlap and sounds last, so ten frames count as one observation


class Verdict(NamedTuple):
    """One channel's conclusion."""

    labels: np.ndarray  # for each frame, a candidate's index or -1
    scores: np.ndarray
    probabilities: np.ndarray


class JointIdentifier:
    """The speaker with the most posterior mass under q(z)."""

    def __init__(self, gallery: Gallery) -> None:
        _require_speakers(gallery)
        self._mass = np.full(len(gallery), 1e-3)
        self._labels: list[np.ndarray] = []

    def label(self, found: Estimate) -> Estimate:
        self._mass += found.posteriors[found.noisy.core, 1:].sum(axis=0)
        self._labels.append(likeliest_speakers(found.posteriors, found.talking)[found.noisy.core])
        return found

    def conclude(self) -> Verdict:
        shares = self._mass / self._mass.sum()
        return Verdict(np.concatenate(self._labels), np.log(shares * len(shares)), shares)


class MfccIdentifier:
    """The speaker whose GMM best explains the cepstra of the enhanced speech."""

    def __init__(self, gallery: Gallery) -> None:
        _require_speakers(gallery)
        self._gmms = [voice.mfcc_gmm for voice in gallery.voices.values()]
        self._states = ["silence", *gallery.names]
        self._scores = np.zeros(len(gallery))
        self._labels: list[np.ndarray] = []

    def label(self, found: Estimate) -> Estimate:
        talking, own, background = found.talking, found.own_talking, models.gmm("mfcc")
        moments = background.moments(mfcc(stft.power(found.wideband_speech(talking))))
        fits = np.column_stack([gmm.posterior(moments)[1] for gmm in self._gmms])
        evidence = FRAME_WORTH * (fits - background.posterior(moments)[1][:, None])
        self._scores += evidence[np.isin(talking, own)].sum(axis=0)
        posteriors = follow_turns(len(found.presence), talking, evidence)
        self._labels.append(likeliest_speakers(posteriors, talking)[found.noisy.core])
        versions = (*found.versions, models.CLASSIC.version)
        return found._replace(posteriors=posteriors, states=self._states, versions=versions)

    def conclude(self) -> Verdict:
        return Verdict(np.concatenate(self._labels), self._scores, normalise(self._scores)[0])


def _require_speakers(gallery: Gallery) -> None:
    if not gallery:
        detail = "`joint` and `mfcc` choose among speakers, so enrol some first."
        raise InvalidInput("no_speakers", detail)
