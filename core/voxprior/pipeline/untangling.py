"""Where two talk at once: separate them, and choose the wanted voice."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from voxprior.dsp import stft
from voxprior.dsp.runs import stretches
from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import HOP_SECONDS, MODEL_BINS
from voxprior.enhancement.estimate import Estimate
from voxprior.pipeline.wanted import Plan, Wanted
from voxprior.prior.features import PHASE_BINS
from voxprior.prior.separator import Part, separate

LONGEST, CONTEXT, FADE = 440, 40, 8  # frames: of a piece, and on each side of it
FEWEST_FRAMES = 20  # of speech, for a voiceprint
UNHEARD = -8.0  # the score of a part with fewer
# In nats: for a second of lone speech that a part holds, and for the plan's word on the piece.
AGREEMENT, EXPECTED, UNEXPECTED = 6.0, 5.0, -1.0
FAINTNESS = 0.5  # for each nat less energy: a faint part that sounds right is a leak of the other
SHARPNESS = 2.0  # scores are cautious for a choice between two


class Untangled(NamedTuple):
    own: Part  # which lets everything through, outside the tangles
    others: np.ndarray  # whether anybody else talks, within them


class Untangler:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted, self._reader = wanted, wanted.gallery.recogniser.reader
        self._heard: np.ndarray | None = None  # the sum of the chosen parts' voiceprints

    def score(self) -> float | None:
        return None if self._heard is None else self._wanted.gallery.scores([self._heard]).item()

    def untangle(self, noisy: Spectra, plan: Plan) -> Untangled:
        frames = len(noisy)
        gain, taps = np.ones((frames, MODEL_BINS), "f4"), np.zeros((5, frames, PHASE_BINS), "f4")
        presence, others = np.zeros(frames, "f4"), np.zeros(frames, bool)
        for first, stop, is_last in _pieces(plan.tangled, noisy.core):
            seen = slice(max(first - CONTEXT, 0), min(stop + CONTEXT, frames))
            parts = separate(noisy.wideband[seen])
            shares = self._shares(noisy.wideband[seen], parts, plan.cut(seen))
            rest, heard = _mix(parts, 1 - shares), shares @ [part.presence for part in parts]
            own = Part(1 - rest.gain, -rest.taps, heard)  # noise is left to the enhancer
            # It fades in over what is there. The next piece does the same over its end.
            places = np.arange(seen.start, seen.stop, dtype="f4")
            weights = np.clip((places - first) / FADE + 1, 0, 1)
            weights *= np.clip((stop - places) / FADE + (1 if is_last else 9), 0, 1)
            gain[seen] += weights[:, None] * (own.gain - gain[seen])
            taps[:, seen] += weights[:, None] * (own.taps - taps[:, seen])
            core = slice(first - seen.start, stop - seen.start)
            presence[first:stop] = own.presence[core]
            others[first:stop] = rest.presence[core] > 0.5
        return Untangled(Part(gain, taps, presence), others)

    def _shares(self, mixture: np.ndarray, parts: list[Part], plan: Plan) -> np.ndarray:
        """How likely each part is the voice, by its voiceprint and by who speaks alone beside it.

        In doubt both stay, as another's words do less harm than losing the voice's own.
        """
        voices = [part.of(mixture) for part in parts]
        prints = [self._voiceprint(v, part.presence) for v, part in zip(voices, parts, strict=True)]
        scores = np.array(
            [UNHEARD if x is None else self._wanted.gallery.scores([x]).item() for x in prints]
        )
        alone = (plan.own.astype(int) - plan.others) * ~plan.tangled
        held = np.array([part.presence for part in parts]) @ alone * HOP_SECONDS
        energies = np.array([stft.power(voice).sum() for voice in voices]) + stft.TINY_POWER
        evidence = scores + AGREEMENT * held + FAINTNESS * np.log(energies / energies.max())
        best = int(evidence.argmax())
        if (voiceprint := prints[best]) is not None:
            self._heard = voiceprint if self._heard is None else self._heard + voiceprint
        expected = plan.own[plan.tangled].any() or not self._wanted.is_sure
        is_there = evidence[best] + (EXPECTED if expected else UNEXPECTED) > 0
        return (is_there * softmax(SHARPNESS * evidence)).astype("f4")

    def _voiceprint(self, voice: np.ndarray, presence: np.ndarray) -> np.ndarray | None:
        if (presence > 0.5).sum() < FEWEST_FRAMES:
            return None
        found = Estimate(Spectra(stft.synthesise(voice)), voice, presence, presence, (), ())
        return self._reader.whole(found, self._wanted.gallery.has_callers)


def _mix(parts: list[Part], shares: np.ndarray) -> Part:
    return Part(*(np.tensordot(shares, each, 1) for each in zip(*parts, strict=True)))


def _pieces(tangled: np.ndarray, core: slice) -> Iterator[tuple[int, int, bool]]:
    """Those that the chunk answers for, and whether each ends its tangle."""
    reach = np.zeros_like(tangled)
    reach[max(core.start - FADE, 0) : core.stop + FADE] = True
    for first, stop in stretches(tangled & reach):
        edges = np.linspace(first, stop, -((first - stop) // LONGEST) + 1).round().astype(int)
        yield from zip(edges[:-1], edges[1:], edges[1:] == stop, strict=True)
